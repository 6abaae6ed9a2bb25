#include "platform/report/dma_log.hpp"

#include <fmt/format.h>

#include "models/pcie/outbound_port.hpp"
#include "platform/config/input_error.hpp"

namespace maia {

DmaLog::DmaLog(const std::string& path)
    : file_(path, Place("--dma-log")), listener_([this](const HostAccessed& access) {
          if (!failure_) {
              add(access);
          }
      }) {}

void DmaLog::finish() {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    file_.write(unwritten_);
    file_.commit();
}

/// It may run in a simulation thread, which no exception may leave.
void DmaLog::add(const HostAccessed& access) {
    const Initiator outsider;
    const Initiator& who = access.initiator != nullptr ? *access.initiator : outsider;
    fmt::format_to(std::back_inserter(unwritten_), "{},{},{},{:#x},{},{},{},{}\n",
                   access.time / 1ns, access.xpu,
                   access.direction == Direction::kWrite ? "write" : "read", access.bus_address,
                   access.bytes, who.name, who.context, access.succeeded ? "ok" : "refused");
    try {
        file_.write(unwritten_);
    } catch (const InputError&) {
        failure_ = std::current_exception();
    }
    unwritten_.clear();
}

}  // namespace maia
