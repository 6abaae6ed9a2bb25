#include "firmware/host/llm/report.hpp"

#include <fmt/format.h>

#include <array>

namespace maia::llm {

namespace {

constexpr std::string_view kRow = "{:8} {:>6} {:>10} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9}\n";

std::string in_bytes(uint64_t bytes) {
    constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB"};
    auto amount = static_cast<double>(bytes);
    size_t unit = 0;
    for (; amount >= 999.5 && unit + 1 < kUnits.size(); ++unit) {
        amount /= 1000;
    }
    return bytes == 0 ? "-" : fmt::format("{:.3g} {}", amount, kUnits[unit]);
}

std::string row(const char* name, const Phase& phase) {
    if (phase.time_ns == 0) {
        return "";
    }
    const double seconds = static_cast<double>(phase.time_ns) / 1e9;
    const bool has_tokens = phase.tokens != 0;
    const auto& [tile, on_chip, hbm, pair, fabric, host] = phase.bytes;
    return fmt::format(
        kRow, name, has_tokens ? std::to_string(phase.tokens) : "-",
        fmt::format("{:.3f} ms", seconds * 1e3),
        has_tokens ? fmt::format("{:.0f}", static_cast<double>(phase.tokens) / seconds) : "-",
        in_bytes(tile), in_bytes(on_chip), in_bytes(hbm), in_bytes(pair), in_bytes(fabric),
        in_bytes(host));
}

}  // namespace

std::string tabulate(const Report& report) {
    return fmt::format(kRow, "phase", "tokens", "simulated", "tokens/s", "tile SRAM", "on chip",
                       "HBM", "pair link", "switch", "PCIe") +
           row("load", report.load) + row("prefill", report.prefill) +
           row("handover", report.handover) + row("decode", report.decode);
}

}  // namespace maia::llm
