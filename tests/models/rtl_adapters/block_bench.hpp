// A fixture with one plug-in block, and RAM for its masters.
#pragma once

#include <fmt/format.h>

#include "models/common/memory.hpp"
#include "models/common/random.hpp"
#include "models/rtl/block.hpp"
#include "tests/support/bench.hpp"

namespace maia {

class BlockBench : public Bench {
protected:
    static constexpr Address kRam = 0x1000'0000;
    static constexpr uint64_t kRamSize = 0x4'0000;
    static constexpr Time kRamLatency = 20ns;
    static constexpr uint64_t kTargetSize = 0x10000;

    /// Where the block's `index`th target lies.
    static constexpr Address target(unsigned index) { return 0x2000'0000 + index * kTargetSize; }

    BlockBench() { bus.map(kRam, ram); }

    void place(std::unique_ptr<Block> made) {
        block = std::move(made);
        for (unsigned index = 0; index < block->targets.size(); ++index) {
            bus.map(Range::at(target(index), kTargetSize), *block->targets[index]);
        }
        for (InitiatorSocket* socket : block->masters) {
            bus.attach(*socket);
        }
        if (!block->interrupts.empty()) {
            block->interrupts[0].connect(irq);
            irq.on_change([this] { irq_changes.push_back(now()); });
        }
    }

    static std::vector<uint8_t> random_bytes(size_t count, std::string_view seed) {
        Random random(seed);
        std::vector<uint8_t> bytes(count);
        std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random.next()); });
        return bytes;
    }

    /// These two let the time of the access pass.
    Response put(Address address, std::span<const uint8_t> bytes) {
        Response response{};
        Time delay{};
        in_thread([&] { response = master->write(address, bytes, delay); });
        run(delay);
        return response;
    }

    std::vector<uint8_t> get(Address address, size_t size) {
        std::vector<uint8_t> bytes(size);
        Time delay{};
        in_thread([&] { EXPECT_EQ(master->read(address, bytes, delay), Response::kOk); });
        run(delay);
        return bytes;
    }

    void reset_block() {
        in_thread([this] { block->reset(); });
    }

    template <class Make>
    static std::string bind_error_of(Make make) {
        try {
            make();
        } catch (const BindError& error) {
            return error.what();
        }
        return "no error";
    }

    Memory ram{"ram", MemoryConfig{kRamSize, {kRamLatency, {1'000'000'000'000}}}};
    std::unique_ptr<Block> block;
    IrqIn irq;
    std::vector<Time> irq_changes;
    std::vector<std::string> failures;

private:
    Listener<BlockFailed> failure_listener_{
        [this](const BlockFailed& failure) { failures.emplace_back(failure.what); }};
};

}  // namespace maia
