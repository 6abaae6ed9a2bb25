// The cells of a NOR flash: erasing sets bits, and programming only clears them. It leaves out wear
// and cells that read differently each time. Free of SystemC.
#pragma once

#include <maia/address.h>

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "models/common/random.hpp"

namespace maia {

/// How much of an operation's time has passed.
struct Completeness {
    uint64_t passed = 1;
    uint64_t whole = 1;
};

/// It starts erased, and erased sectors cost no memory. An operation that is not complete changes
/// each bit that it should with that probability.
class NorFlash {
public:
    static constexpr uint8_t kErased = 0xff;

    explicit NorFlash(std::string_view path) : random_(path) {}

    void read(uint32_t offset, std::span<uint8_t> data) const;
    void program(uint32_t offset, std::span<const uint8_t> data, Completeness completeness = {});
    void erase(uint32_t sector_offset, Completeness completeness = {});

    void declare_state(State& state);

private:
    uint8_t bits_reached(Completeness completeness);

    std::map<uint32_t, std::vector<uint8_t>> sectors_;  ///< By number.
    Random random_;
};

}  // namespace maia
