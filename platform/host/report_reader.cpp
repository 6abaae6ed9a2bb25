#include "platform/host/report_reader.hpp"

#include <maia/field.h>
#include <maia/regs/host_interface.h>

#include "models/common/probe.hpp"
#include "platform/host/reports.hpp"

namespace maia {

ReportReader::ReportReader(PciDevice& device) : device_(device) {
    device.on_interrupt(MAIA_VECTOR_REPORT, [this] { collect(); });
}

void ReportReader::start() {
    device_.write(
        MAIA_HOST_INTERFACE__REPORT_INTERRUPT,
        MAIA_FIELD_PUT(MAIA_HOST_INTERFACE__REPORT_INTERRUPT__VECTOR, MAIA_VECTOR_REPORT) |
            MAIA_HOST_INTERFACE__REPORT_INTERRUPT__ENABLE_bm);
    collect();
}

void ReportReader::collect() {
    read_log([this](uint64_t offset) { return device_.read(offset); });
    device_.write(MAIA_HOST_INTERFACE__REPORT_HEAD, head_);
}

void ReportReader::collect_last() {
    if (device_.inspect(MAIA_HOST_INTERFACE__XPU) != device_.xpu()) {
        return;  // It has lost its link, and with that its BARs.
    }
    read_log([this](uint64_t offset) { return device_.inspect(offset); });
}

void ReportReader::declare_state(State& state) {
    state.field("head", head_);
    state.field("dropped", dropped_);
}

/// Any read may end the run. What has not been passed on by then is read again by `collect_last`.
void ReportReader::read_log(const Read& read) {
    constexpr uint32_t kEntries = MAIA_HOST_INTERFACE__REPORT__EVENT_COUNT;
    const auto read64 = [&read](uint64_t offset) {
        const uint64_t lower = read(offset);
        return lower | uint64_t{read(offset + sizeof(uint32_t))} << 32;
    };
    const uint32_t tail = read(MAIA_HOST_INTERFACE__REPORT_TAIL);
    // Only if firmware has moved REPORT_HEAD can entries have been written over.
    if (tail - head_ > kEntries) {
        emit(ReportsDropped{now(), device_.xpu(), tail - head_ - kEntries});
        head_ = tail - kEntries;
    }
    for (; head_ != tail; ++head_) {
        const uint32_t slot = head_ % kEntries;
        const uint32_t event = read(MAIA_HOST_INTERFACE__REPORT__EVENT(slot));
        const FaultReport report{
            .time = static_cast<int64_t>(read64(MAIA_HOST_INTERFACE__REPORT__TIME_NS(slot))) * 1ns,
            .fault = static_cast<uint16_t>(
                MAIA_FIELD_GET(MAIA_HOST_INTERFACE__REPORTX__EVENT__FAULT, event)),
            .remedy = static_cast<uint16_t>(
                MAIA_FIELD_GET(MAIA_HOST_INTERFACE__REPORTX__EVENT__REMEDY, event)),
            .unit = read(MAIA_HOST_INTERFACE__REPORT__UNIT(slot)),
            .detail = read64(MAIA_HOST_INTERFACE__REPORT__DETAIL(slot))};
        emit(ReportRead{device_.xpu(), report});
    }
    if (const uint32_t dropped = read(MAIA_HOST_INTERFACE__REPORTS_DROPPED); dropped != dropped_) {
        emit(ReportsDropped{now(), device_.xpu(), dropped - std::exchange(dropped_, dropped)});
    }
}

}  // namespace maia
