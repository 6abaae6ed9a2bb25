#include "platform/report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <initializer_list>

namespace maia {

namespace {

std::string scaled(double amount, double step, std::initializer_list<const char*> units) {
    const auto* unit = units.begin();
    for (; amount >= step && unit + 1 != units.end(); ++unit) {
        amount /= step;
    }
    return fmt::format("{:.4g} {}", amount, *unit);
}

}  // namespace

std::string Table::text() const {
    std::vector<size_t> widths;
    for (const auto& row : rows_) {
        widths.resize(std::max(widths.size(), row.size()));
        for (size_t column = 0; column + 1 < row.size(); ++column) {
            widths[column] = std::max(widths[column], row[column].size());
        }
    }
    std::string text;
    for (const auto& row : rows_) {
        for (size_t column = 0; column < row.size(); ++column) {
            text += fmt::format("  {:{}}", row[column], widths[column]);
        }
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

std::string format_bytes(uint64_t bytes) {
    return scaled(static_cast<double>(bytes), 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
}

std::string format_rate(double bytes_per_second) {
    return scaled(bytes_per_second, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s", "PB/s"});
}

}  // namespace maia
