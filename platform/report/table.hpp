// Text for people: columns that line up, and rounded amounts. Free of SystemC.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace maia {

class Table {
public:
    void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }

    /// Indented by two spaces. A row's last cell does not widen its column.
    std::string text() const;

private:
    std::vector<std::vector<std::string>> rows_;
};

/// "1.5 MiB".
std::string format_bytes(uint64_t bytes);

/// "2.25 TB/s".
std::string format_rate(double bytes_per_second);

}  // namespace maia
