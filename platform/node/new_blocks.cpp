#include "platform/node/new_blocks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/rtl/lockstep_pair.hpp"
#include "platform/config/place.hpp"

namespace maia {

namespace {

BlockSpec spec_at(const PluginSite& site, BlockSpec spec) {
    for (size_t index = 0; index < std::min(spec.masters.size(), site.windows.size()); ++index) {
        spec.masters[index].windows = site.windows[index];
    }
    return spec;
}

std::unique_ptr<Block> make_new_block(const Xpu& xpu, const PluginConfig& plugin,
                                      const PluginSite& site, bool lockstep) {
    const Initiator who{.name = fmt::format("{}.{}", xpu.name(), plugin.name),
                        .unit = site.unit,
                        .handle = maia_handle(site.unit, 0),
                        .reach = Reach::of_engine(site.unit)};
    if (sc_core::sc_find_object(who.name.c_str()) != nullptr) {
        throw BindError("that name is taken");
    }
    const BlockSpec device = spec_at(site, plugin.block);
    return lockstep ? make_lockstep(plugin.name.c_str(), device,
                                    spec_at(site, plugin.reference.value()), who)
                    : make_block(plugin.name.c_str(), device, who);
}

void wire_new_block(Xpu& xpu, Block& block, const PluginSite& site) {
    ComputeDie& die = xpu.compute_die();
    for (size_t index = 0; index < block.targets.size(); ++index) {
        die.level.bus.map(site.addresses[index], *block.targets[index], block);
    }
    for (InitiatorSocket* master : block.masters) {
        die.level.bus.attach(*master);
    }
    for (BusMaster* bus : block.buses) {
        bus->guard_with(die.level.protection.grants());
    }
    die.transport.progress.connect(block.transport_progress);
    const std::vector<Processor*> processors = xpu.processors();
    for (size_t index = 0; index < block.interrupts.size(); ++index) {
        const auto [core, source] = site.interrupts[index];
        block.interrupts[index].connect(
            (*std::ranges::find(processors, core, &Processor::unit))->irq(source));
    }
}

}  // namespace

std::vector<std::unique_ptr<Block>> add_new_blocks(Xpu& xpu, const PlatformConfig& config,
                                                   bool lockstep) {
    std::vector<std::unique_ptr<Block>> blocks;
    for (const PluginConfig& plugin : config.plugins) {
        for (const PluginSite& site : plugin.sites) {
            if (maia_unit_xpu(site.unit) != maia_unit_xpu(xpu.dcp().unit())) {
                continue;
            }
            try {
                blocks.push_back(make_new_block(xpu, plugin, site, lockstep));
            } catch (const BindError& error) {
                Place(plugin.place)
                    .fail(fmt::format("{}.{}: {}", xpu.name(), plugin.name, error.what()));
            }
            wire_new_block(xpu, *blocks.back(), site);
        }
    }
    return blocks;
}

}  // namespace maia
