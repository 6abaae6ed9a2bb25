#include "models/common/time.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

namespace maia {

std::string format_time(Time time) {
    constexpr std::array<std::pair<Time, const char*>, 4> kUnits{
        {{1s, "s"}, {1ms, "ms"}, {1us, "us"}, {1ns, "ns"}}};
    for (const auto& [unit, symbol] : kUnits) {
        if (time >= unit) {
            const double amount = std::chrono::duration<double>(time) / unit;
            return fmt::format("{:.6g} {}", amount, symbol);
        }
    }
    return fmt::format("{} ps", time.count());
}

}  // namespace maia
