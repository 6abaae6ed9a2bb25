#include "models/cpu/host_link.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

namespace maia {

using WordBytes = std::array<uint8_t, sizeof(uint64_t)>;

uint64_t HostLink::read_word(uint64_t address) {
    WordBytes bytes{};
    return read_guest(address, bytes) ? std::bit_cast<uint64_t>(bytes) : 0;
}

bool HostLink::write_word(uint64_t address, uint64_t value) {
    return write_guest(address, std::bit_cast<WordBytes>(value));
}

std::optional<uint64_t> HostLink::print_from(uint64_t address, uint64_t size) {
    std::string text(std::min(size, kLongestWrite), '\0');
    if (!text.empty()) {
        if (!read_guest(address, {reinterpret_cast<uint8_t*>(text.data()), text.size()})) {
            return std::nullopt;
        }
        print(text);
    }
    return text.size();
}

}  // namespace maia
