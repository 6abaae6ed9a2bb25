#include "platform/host/reports.hpp"

#include <fmt/format.h>
#include <maia/regs/host_interface.h>
#include <maia/report.h>

#include <algorithm>
#include <array>

namespace maia {

namespace {

struct ReportWords {
    unsigned value;
    std::string_view name;
    std::string_view text;  ///< In a fault's, {0} is the detail, and {1} and {2} are its halves.
};

constexpr auto kFaultWords = std::to_array<ReportWords>({
    {MAIA_FAULT_CORRECTED_ERROR, "corrected_error", "ECC corrected an error at {0:#x}"},
    {MAIA_FAULT_UNCORRECTABLE_ERROR, "uncorrectable_error", "an uncorrectable error at {0:#x}"},
    {MAIA_FAULT_BAD_LANE, "bad_lane", "lane {2} of stack {1} is bad"},
    {MAIA_FAULT_FAILED_TRAINING, "failed_training", "stack {0} failed its training"},
    {MAIA_FAULT_OVERHEATING, "overheating", "stack {1} is at {2} degrees Celsius"},
    {MAIA_FAULT_DEAD_TILE, "dead_tile", "the tile stopped answering"},
    {MAIA_FAULT_HUNG_ENGINE, "hung_engine", "an engine hung at the descriptor tagged {0}"},
    {MAIA_FAULT_LINK_DOWN, "link_down", "port {0} went down"},
    {MAIA_FAULT_PACKET_LOSS, "packet_loss", "packets are being lost ({0} sent again so far)"},
    {MAIA_FAULT_PACKET_CORRUPTION, "packet_corruption", "packets arrive corrupt ({0} so far)"},
    {MAIA_FAULT_PACKET_REORDERING, "packet_reordering", "packets arrive out of order ({0} so far)"},
    {MAIA_FAULT_WRONG_KEY, "wrong_key", "xpu{0} sent a request with a wrong key"},
    {MAIA_FAULT_UNREACHABLE, "unreachable", "xpu{0} does not answer"},
    {MAIA_FAULT_BAD_IMAGE, "bad_image", "flash slot {1} was refused"},
});

constexpr auto kRemedyWords = std::to_array<ReportWords>({
    {MAIA_REMEDY_NONE, "none", "did nothing about it"},
    {MAIA_REMEDY_SCRUBBED, "scrubbed", "scrubbed it"},
    {MAIA_REMEDY_RETIRED, "retired", "retired the page"},
    {MAIA_REMEDY_REPAIRED, "repaired", "repaired it"},
    {MAIA_REMEDY_RETRIED, "retried", "tried again"},
    {MAIA_REMEDY_THROTTLED, "throttled", "throttled it"},
    {MAIA_REMEDY_SHUT_DOWN, "shut_down", "shut it down"},
    {MAIA_REMEDY_HARVESTED, "harvested", "harvested it"},
    {MAIA_REMEDY_RESET_ENGINE, "reset_engine", "reset the engine"},
    {MAIA_REMEDY_RESET_XPU, "reset_xpu", "reset the XPU"},
    {MAIA_REMEDY_REROUTED, "rerouted", "rerouted the traffic"},
    {MAIA_REMEDY_RECOVERED, "recovered", "the fault has passed"},
    {MAIA_REMEDY_FELL_BACK, "fell_back", "fell back"},
});

const ReportWords* words_for(std::span<const ReportWords> table, unsigned value) {
    const auto found = std::ranges::find(table, value, &ReportWords::value);
    return found != table.end() ? &*found : nullptr;
}

std::string name_in(std::span<const ReportWords> table, unsigned value) {
    const ReportWords* words = words_for(table, value);
    return words != nullptr ? std::string(words->name) : std::to_string(value);
}

std::string what_was_seen(unsigned fault, uint64_t detail) {
    if (fault == MAIA_FAULT_FAILED_TRAINING && detail == MAIA_DETAIL_DIE_LINK) {
        return "the die-to-die link failed its training";
    }
    if (fault == MAIA_FAULT_DEAD_TILE && detail != MAIA_TILE_STOPPED_ANSWERING) {
        return detail == MAIA_TILE_FUSED_OUT ? "the tile is fused out"
                                             : "the tile did not check in";
    }
    const ReportWords* words = words_for(kFaultWords, fault);
    if (words == nullptr) {
        return fmt::format("fault {} with the detail {:#x}", fault, detail);
    }
    const auto lower = static_cast<uint32_t>(detail);
    const std::string text = fmt::format(fmt::runtime(words->text), detail, detail >> 32, lower);
    return fault == MAIA_FAULT_BAD_IMAGE ? fmt::format("{} ({})", text, maia_boot_error_text(lower))
                                         : text;
}

}  // namespace

std::string fault_name(unsigned fault) {
    return name_in(kFaultWords, fault);
}

std::string remedy_name(unsigned remedy) {
    return name_in(kRemedyWords, remedy);
}

std::string warning_for(const FaultReport& report) {
    const ReportWords* remedy = words_for(kRemedyWords, report.remedy);
    return fmt::format(
        "warning: {} {}: {}; {}", format_time(report.time), unit_name(report.unit),
        what_was_seen(report.fault, report.detail),
        remedy != nullptr ? std::string(remedy->text) : fmt::format("remedy {}", report.remedy));
}

std::string warning_for(const ReportsDropped& dropped) {
    return fmt::format("warning: {} xpu{}: the log was full, and dropped {} of firmware's reports",
                       format_time(dropped.time), dropped.xpu, dropped.count);
}

}  // namespace maia
