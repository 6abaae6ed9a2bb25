// A hart for tests, with 64 KiB of RAM and a bus that holds one small memory.

#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "models/cpu/hart.hpp"
#include "tests/models/cpu/assembler.hpp"

namespace maia::riscv {

using namespace assembler;

constexpr uint64_t kRam = 0x8000'0000;
constexpr uint64_t kRamSize = 0x1'0000;
constexpr uint64_t kHandler = kRam + 0x1000;
constexpr uint64_t kData = kRam + 0x2000;
/// The memory on the bus ends where the RAM begins.
constexpr uint64_t kOutsideSize = 0x1000;
constexpr uint64_t kOutside = kRam - kOutsideSize;
constexpr uint64_t kNothing = 0x4000;

/// It starts at kRam. Unless a test says otherwise, a trap leads to a `wfi` at kHandler.
class HartRig : public HartBus {
public:
    explicit HartRig(size_t max_ops = 1 << 20) : cache(max_ops), hart(kRamSize, *this, cache) {
        hart.reset(kRam);
        state.mtvec = kHandler;
        put(kHandler, {kWfi});
    }

    void put(uint64_t address, const Program& program) {
        for (const uint8_t byte : bytes_of(program)) {
            if (address >= kRam) {
                hart.write_ram(address, {&byte, 1});
            } else {
                outside.at(address - kOutside) = byte;
            }
            ++address;
        }
    }

    /// Runs from `address` until the hart stops, or for a million cycles.
    Hart::Stop run_from(uint64_t address) {
        state.pc = address;
        state.asleep = false;
        state.mcause = 0;
        return hart.run(state.clock + 1'000'000);
    }

    /// Runs a program and then a `wfi`.
    Hart::Stop run(Program program, uint64_t address = kRam) {
        program.push_back(kWfi);
        put(address, program);
        return run_from(address);
    }

    Trap trap() const { return {static_cast<Cause>(state.mcause), state.mepc, state.mtval}; }

    bool must_wait(uint64_t /*address*/) override { return false; }

    Reply read(uint64_t address, std::span<uint8_t> bytes) override {
        return {fetch(address, bytes) == bytes.size(), 0, true};
    }

    Reply write(uint64_t address, std::span<const uint8_t> bytes) override {
        const std::span<uint8_t> rest = outside_from(address);
        if (rest.size() < bytes.size()) {
            return {};
        }
        std::ranges::copy(bytes, rest.begin());
        return {true, 0, true};
    }

    size_t fetch(uint64_t address, std::span<uint8_t> bytes) override {
        ++fetches;
        const std::span<uint8_t> rest = outside_from(address);
        const size_t size = std::min(rest.size(), bytes.size());
        std::copy_n(rest.begin(), size, bytes.begin());
        return size;
    }

    std::optional<uint64_t> read_time() override { return state.clock / 100; }
    bool semihost() override { return true; }
    void stored_to_watched(uint64_t /*address*/, uint64_t /*size*/) override {}

    CodeCache cache;
    Hart hart;
    HartState& state = hart.state();
    std::vector<uint8_t> outside = std::vector<uint8_t>(kOutsideSize);
    unsigned fetches = 0;

private:
    std::span<uint8_t> outside_from(uint64_t address) {
        return std::span(outside).subspan(std::min(address - kOutside, kOutsideSize));
    }
};

class HartTest : public testing::Test, public HartRig {};

inline void PrintTo(const Trap& trap, std::ostream* out) {
    *out << cause_name(trap.cause) << std::hex << " at 0x" << trap.pc << ", mtval 0x" << trap.value;
}

}  // namespace maia::riscv
