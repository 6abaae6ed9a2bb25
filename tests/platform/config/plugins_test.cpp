#include <gmock/gmock.h>

#include "platform/config/configuration.hpp"
#include "platform/config/input_error.hpp"

namespace maia {
namespace {

std::vector<PluginConfig> plugins_from(const std::string& yaml) {
    const std::string assignment = "plugins=" + yaml;
    return load_configuration(kDefaultPreset, {&assignment, 1}).platform.plugins;
}

TEST(Plugins, ANewBlockHasASiteInEachXpuWithNamesTakenFromThere) {
    const PluginConfig plugin = plugins_from(R"({dma: {
        library: dma.so, slot: 2, clock: CLK, frequency: 250 MHz,
        reset: {port: RST, active: High, cycles: 3}, tie: {mode: 0x10}, stress: {stalls: 25%},
        targets: [{protocol: AXI4-Lite, prefix: s_, rename: {AWADDR: a}, offset: 64 KiB, size: 0x100}],
        masters: [{windows: [{from: 0x1000, size: 1 MiB, to: hbm1, offset: 0x40},
                             {from: 2 GiB, size: 4 KiB, to: xpu0.io1.sram}]}],
        interrupts: [{port: irq, to: cluster1.ccp, source: 30}]}})")[0];
    EXPECT_EQ(plugin.block.frequency.hertz, 250'000'000U);
    EXPECT_FALSE(plugin.block.reset_active_low);
    EXPECT_EQ(plugin.block.reset_cycles, 3U);
    EXPECT_EQ(plugin.block.ties.at("mode"), 16U);
    EXPECT_EQ(plugin.block.stress.stalls, 0.25);
    EXPECT_EQ(plugin.block.targets.at(0).protocol, Protocol::kAxi4Lite);
    EXPECT_EQ(plugin.block.targets.at(0).ports.renames.at("awaddr"), "a");

    ASSERT_EQ(plugin.sites.size(), 4U);
    const PluginSite& site = plugin.sites[3];
    EXPECT_EQ(site.addresses.at(0).first, 0x40'0e60'0001'0000U);
    EXPECT_EQ(site.addresses.at(0).last, 0x40'0e60'0001'00ffU);
    EXPECT_EQ(site.windows.at(0).at(0).to, maia_hbm_base(3, 1) + 0x40);
    EXPECT_EQ(site.windows.at(0).at(1).to, maia_unit_base(maia_io_unit(0, 1)) + MAIA_SRAM_OFFSET);
    EXPECT_EQ(site.interrupts.at(0).core, maia_cluster_unit(3, 1));
}

TEST(Plugins, AReplacementAndItsReferenceShareWindows) {
    const PluginConfig plugin = plugins_from(R"({dma: {
        library: dma.so, replaces: xpu0.dma, masters: [{windows: [{from: 0, size: 8, to: xpu1.hbm0}]}],
        reference: {library: model.so, masters: [{socket: out}]}}})")[0];
    EXPECT_TRUE(plugin.sites.empty());
    EXPECT_EQ(plugin.block.masters.at(0).windows.at(0).to, maia_hbm_base(1, 0));
    EXPECT_EQ(plugin.reference->masters.at(0).windows.at(0).to, maia_hbm_base(1, 0));
}

TEST(Plugins, EachMistakeIsNamedAtItsPlace) {
    const std::pair<std::string, std::string> mistakes[] = {
        {"slot: 7", "1:27: error: the slot must be from 0 to 6"},
        {"clock: c", "needs a 'slot' as a new block, or the block that it 'replaces'"},
        {"slot: 0, clok: c", "did you mean 'clock'?"},
        {"slot: 0, in: xpu4", "no XPU matches 'xpu4'"},
        {"slot: 0, reset: rst", "{port: rst_n, active: low}"},
        {"slot: 0, frequency: 0 Hz", "from 1 kHz to 100 GHz"},
        {"slot: 0, stress: {stalls: 1}", "nothing would move"},
        {"slot: 0, targets: [{prefix: s}]", "needs the key 'protocol'"},
        {"slot: 0, targets: [{protocol: apb}]", "did you mean 'apb4'?"},
        {"slot: 0, targets: [{socket: a}, {socket: b}]", "overlaps an earlier one"},
        {"slot: 0, targets: [{socket: a, offset: 4 GiB}]", "the offset must be from"},
        {"slot: 0, interrupts: [{port: i, source: 2}]", "must be from 25 to 95"},
        {"slot: 0, interrupts: [{port: i, source: 25}, {port: j, source: 25}]",
         "source 25 of xpu0.dcp is taken by 'a'"},
        {"slot: 0, interrupts: [{port: i, source: 25, to: xpu0.dcp}]", "a core of another XPU"},
        {"slot: 0, masters: [{windows: [{from: 0, size: 1, to: cluster0.sarm}]}]",
         "did you mean 'cluster0.sram'?"},
        {"slot: 0, masters: [{windows: [{from: 0, size: 1, to: 0x8000}]}]",
         "a global address must"},
        {"slot: 0, masters: [{windows: [{from: 0, size: 2, to: host}, {from: 1, size: 1, to: "
         "host}]}]",
         "this window overlaps"},
        {"slot: 0}, b: {library: b.so, slot: 0", "slot 0 of xpu0 is taken by 'a'"},
        {"slot: 0}, b.c: {", "only letters, digits and '_'"},
        {"slot: 0, pulses_in: [{prefix: p}]", "only for a block that 'replaces'"},
        {"slot: 0, reference: {library: r.so, targets: [{socket: s}]}", "as many targets"},
        {"replaces: xpu0.sync, slot: 0", "'slot' has no place here"},
    };
    for (const auto& [keys, message] : mistakes) {
        const std::string yaml = "{a: {library: a.so, " + keys + "}}";
        EXPECT_THAT([&yaml] { plugins_from(yaml); },
                    testing::ThrowsMessage<InputError>(testing::HasSubstr(message)))
            << keys;
    }
}

}  // namespace
}  // namespace maia
