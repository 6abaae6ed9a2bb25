// One port of a Verilated design, as an adapter reads or drives it. Free of SystemC.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace maia {

static_assert(std::endian::native == std::endian::little, "a port's bytes are a bus's lanes");

/// The lowest `count` bits, up to 64.
constexpr uint64_t low_bits(uint64_t count) {
    return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1;
}

/// A signal that the design lacks is a pin too: a word that only the adapter sees.
class Pin {
public:
    Pin() = default;

    Pin(std::string_view name, void* value, unsigned width, unsigned low_bit)
        : name_(name),
          value_(static_cast<uint8_t*>(value)),
          mask_(low_bits(width)),
          width_(width),
          low_bit_(low_bit) {}

    static Pin absent(uint64_t& stand_in) { return {{}, &stand_in, 64, 0}; }

    bool is_present() const { return !name_.empty(); }
    std::string_view name() const { return name_; }
    unsigned width() const { return width_; }
    uint64_t mask() const { return mask_; }

    /// For a pin of one bit.
    bool is_high() const { return *value_ != 0; }
    void drive(bool level) const { *value_ = level ? 1 : 0; }

    /// For a wider pin, its lowest 64 bits.
    uint64_t get() const {
        return width_ <= 8    ? *value_
               : width_ <= 16 ? load<uint16_t>()
               : width_ <= 32 ? load<uint32_t>()
                              : load<uint64_t>();
    }

    void set(uint64_t value) const {
        value &= mask_;
        if (width_ <= 8) {
            *value_ = static_cast<uint8_t>(value);
        } else if (width_ <= 16) {
            store(static_cast<uint16_t>(value));
        } else if (width_ <= 32) {
            store(static_cast<uint32_t>(value));
        } else {
            store(value);
        }
    }

    /// An address port may leave out its lowest bits, as `paddr[11:2]` does.
    uint64_t address() const { return get() << low_bit_; }
    void set_address(uint64_t address) const { set(address >> low_bit_); }
    unsigned address_bits() const { return width_ + low_bit_; }

    std::span<uint8_t> bytes() const { return {value_, (width_ + 7) / 8}; }

private:
    template <class T>
    T load() const {
        T value;
        std::memcpy(&value, value_, sizeof value);
        return value;
    }

    template <class T>
    void store(T value) const {
        std::memcpy(value_, &value, sizeof value);
    }

    std::string_view name_;
    uint8_t* value_ = nullptr;
    uint64_t mask_ = 0;
    unsigned width_ = 0;
    unsigned low_bit_ = 0;
};

}  // namespace maia
