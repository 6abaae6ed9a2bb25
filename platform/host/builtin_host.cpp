#include "platform/host/builtin_host.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/host/report_reader.hpp"
#include "platform/host/supervisor.hpp"
#include "platform/node/node.hpp"

namespace maia {

struct BuiltinHost::Slot {
    Slot(RootComplex& root, unsigned port, CoreSources& sources, Time boot_timeout)
        : device(root, port), supervisor(device, sources, boot_timeout) {}

    void declare_state(State& state) {
        state.field("device", device);
        state.field("reports", reports);
        state.field("supervisor", supervisor);
        state.field("driver", driver);
    }

    PciDevice device;
    ReportReader reports{device};
    Supervisor supervisor;
    Driver driver{device, supervisor};
};

BuiltinHost::BuiltinHost(Node& node, Simulation& simulation, const HostConfig& config)
    : simulation_(simulation),
      boot_timeout_(config.boot_timeout),
      root_(
          std::make_unique<RootComplex>("host", node.pcie_endpoints(), config.memory, simulation)),
      sources_(
          std::make_unique<CoreSources>([this](Unit core) { return firmware_->elf_files(core); })) {
    for (unsigned port = 0; port < root_->port_count(); ++port) {
        slots_.push_back(std::make_unique<Slot>(*root_, port, *sources_, boot_timeout_));
    }
    watch_links(node);
}

BuiltinHost::~BuiltinHost() = default;

void BuiltinHost::boot(const Firmware& firmware) {
    firmware_ = &firmware;
    if (enumerated_ == 0) {
        boot_deadline_ = saturating_add(now(), boot_timeout_);
        Address next_bar = RootComplex::kFirstBar;
        for (const auto& slot : slots_) {
            slot->device.enumerate(next_bar);
            ++enumerated_;
            slot->reports.start();
            slot->supervisor.start(firmware);
        }
    }
    if (has_booted_) {
        return;
    }
    const auto is_ready = [](const auto& slot) { return slot->supervisor.is_ready(); };
    if (!wait_until([&] { return std::ranges::all_of(slots_, is_ready); }, boot_deadline_,
                    Resumable::kYes)) {
        give_up();
    }
    for (const auto& slot : slots_) {
        slot->driver.start();
    }
    has_booted_ = true;
}

Driver& BuiltinHost::device(unsigned xpu) {
    return slots_.at(xpu)->driver;
}

bool BuiltinHost::wait_until(const std::function<bool()>& done, Time deadline,
                             Resumable resumable) {
    return root_->wait_until(done, deadline, resumable);
}

void BuiltinHost::collect_reports() {
    for (const auto& slot : std::span(slots_).first(enumerated_)) {
        slot->reports.collect();
    }
}

void BuiltinHost::collect_last_reports() {
    for (const auto& slot : std::span(slots_).first(enumerated_)) {
        slot->reports.collect_last();
    }
}

void BuiltinHost::declare_state(State& state) {
    for (unsigned port = 0; port < slots_.size(); ++port) {
        state.field(indexed_name("port", port), *slots_[port]);
    }
    state.field("boot_deadline", boot_deadline_);
    state.field("enumerated", enumerated_);
    state.field("has_booted", has_booted_);
}

/// A root port notices at once when its link goes down. Nothing else resets this host's functions.
void BuiltinHost::watch_links(Node& node) {
    for (unsigned xpu = 0; xpu < node.xpu_count(); ++xpu) {
        links_lost_.emplace_back().on_pulse([this, xpu] {
            simulation_.end(Outcome::kGuestFailure,
                            fmt::format("error: {} xpu{}: its PCIe link has gone down",
                                        format_time(now()), xpu));
        });
        node.xpu(xpu).pcie().function_was_reset.connect(links_lost_.back());
    }
}

void BuiltinHost::give_up() {
    std::string message =
        fmt::format("error: {}: boot failed: not every XPU is ready after {} (host.boot_timeout)",
                    format_time(now()), format_time(boot_timeout_));
    for (const auto& slot : slots_) {
        message += "\n  " + slot->supervisor.describe_stage();
    }
    throw RunEnded(Outcome::kGuestFailure, message + simulation().explain_deadlock());
}

}  // namespace maia
