// AXI4-Stream in both directions: as bytes that accesses write and read, and as single words.
#pragma once

#include <functional>

#include "models/rtl/adapter.hpp"

namespace maia {

/// Feeds the design. Each write is a packet, whatever its address.
class StreamFeeder : public TargetAdapter {
public:
    StreamFeeder(Design& design, const BusPorts& ports, Chance stall);

    void drive(Time edge) override;
    void sample(Time edge) override;
    void reset() override;
    bool is_busy() const override { return tvalid_.is_high() || TargetAdapter::is_busy(); }
    const Pin& awaited() const override { return tready_; }

    void declare_state(State& state) override {
        TargetAdapter::declare_state(state);
        state.field("stall", stall_);
    }

private:
    PinAccess::Result check(const PinAccess& access) const override;

    Pin tvalid_, tready_, tdata_, tkeep_, tstrb_, tlast_;
    Chance stall_;
    size_t sent_ = 0;  ///< Bytes of the present write.
    bool offers_ = false;
};

/// Keeps the bytes that the design sends. A read, whatever its address, waits for the next ones.
class StreamDrain : public TargetAdapter {
public:
    /// With this many bytes unread, TREADY stays low.
    static constexpr size_t kCapacity = 1 << 20;

    StreamDrain(Design& design, const BusPorts& ports, Chance stall);

    void drive(Time edge) override;
    void sample(Time edge) override;
    void reset() override;
    bool is_busy() const override;
    const Pin& awaited() const override { return beats_.valid; }

    void declare_state(State& state) override {
        TargetAdapter::declare_state(state);
        state.field("beats", beats_);
        state.field("stall", stall_);
        state.field("bytes", bytes_);
    }

private:
    PinAccess::Result check(const PinAccess& access) const override;
    void serve_read();

    Offer beats_;
    Pin tdata_, tkeep_;
    Chance stall_;
    std::deque<uint8_t> bytes_;
    size_t given_ = 0;  ///< Bytes of the present read.
};

class WordFeeder : public Adapter {
public:
    WordFeeder(Design& design, const BusPorts& ports, Chance stall);

    void push(uint64_t word) {
        words_.push_back(word);
        set_resting(false);
    }

    void drive(Time edge) override;
    void sample(Time edge) override;
    void reset() override;
    bool is_busy() const override { return tvalid_.is_high() || !words_.empty(); }

    void declare_state(State& state) override {
        Adapter::declare_state(state);
        state.field("stall", stall_);
        state.field("words", words_);
        state.field("offers", offers_);
    }

private:
    Pin tvalid_, tready_, tdata_;
    Chance stall_;
    std::deque<uint64_t> words_;
    bool offers_ = false;
};

class WordDrain : public Adapter {
public:
    using Receiver = std::function<void(Time edge, uint64_t word)>;

    WordDrain(Design& design, const BusPorts& ports, Chance stall, Receiver receiver);

    void drive(Time edge) override;
    void sample(Time edge) override;
    void reset() override { words_.reset(); }
    bool is_busy() const override { return words_.valid.is_high(); }

    void declare_state(State& state) override {
        Adapter::declare_state(state);
        state.field("words", words_);
        state.field("stall", stall_);
    }

private:
    Offer words_;
    Pin tdata_;
    Chance stall_;
    Receiver receiver_;
};

}  // namespace maia
