#include "platform/host/builtin_host.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/host/report_reader.hpp"
#include "platform/host/supervisor.hpp"
#include "platform/node/node.hpp"

namespace maia {

BuiltinHost::BuiltinHost(Node& node, Simulation& simulation, const HostConfig& config)
    : boot_timeout_(config.boot_timeout),
      root_(std::make_unique<RootComplex>("host", node.pcie_endpoints(), config.memory,
                                          simulation)) {}

BuiltinHost::~BuiltinHost() = default;

void BuiltinHost::boot(const Firmware& firmware) {
    const Time deadline = saturating_add(now(), boot_timeout_);
    sources_ =
        std::make_unique<CoreSources>([&firmware](Unit core) { return firmware.elf_files(core); });
    Address next_bar = RootComplex::kFirstBar;
    for (unsigned port = 0; port < root_->port_count(); ++port) {
        devices_.push_back(std::make_unique<PciDevice>(*root_, port, next_bar));
        report_readers_.push_back(std::make_unique<ReportReader>(*devices_.back()));
        supervisors_.push_back(
            std::make_unique<Supervisor>(*devices_.back(), firmware, *sources_, boot_timeout_));
    }
    if (!wait_until([this] { return std::ranges::all_of(supervisors_, &Supervisor::is_ready); },
                    deadline)) {
        give_up();
    }
    for (unsigned port = 0; port < root_->port_count(); ++port) {
        drivers_.push_back(std::make_unique<Driver>(*devices_[port], *supervisors_[port]));
    }
}

bool BuiltinHost::wait_until(const std::function<bool()>& done, Time deadline) {
    return root_->wait_until(done, deadline);
}

void BuiltinHost::collect_reports() {
    for (const auto& reader : report_readers_) {
        reader->collect();
    }
}

void BuiltinHost::collect_last_reports() {
    for (const auto& reader : report_readers_) {
        reader->collect_last();
    }
}

void BuiltinHost::give_up() {
    std::string message =
        fmt::format("error: {}: boot failed: not every XPU is ready after {} (host.boot_timeout)",
                    format_time(now()), format_time(boot_timeout_));
    for (const auto& supervisor : supervisors_) {
        message += "\n  " + supervisor->describe_stage();
    }
    throw RunEnded(Outcome::kGuestFailure, message);
}

}  // namespace maia
