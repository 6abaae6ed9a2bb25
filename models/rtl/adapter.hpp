// What the adapters between transactions and pins have in common. Free of SystemC.
#pragma once

#include <deque>
#include <initializer_list>
#include <vector>

#include "models/common/random.hpp"
#include "models/rtl/design.hpp"

namespace maia {

/// Works one bus of a design. A cycle is `drive`, the clock's fall, `sample`, and its rise at
/// `edge`.
class Adapter {
public:
    virtual ~Adapter() = default;

    virtual void drive(Time edge) = 0;

    /// Throws DesignFault if the design has broken the protocol.
    virtual void sample(Time edge) = 0;

    /// Drops whatever is under way, and lowers its pins.
    virtual void reset() = 0;

    /// Whether it needs the clock.
    virtual bool is_busy() const = 0;

    /// Between two accesses. An override must call it.
    virtual void declare_state(State& state) { state.field("rests", rests_); }

    /// While it rests, `drive` and `sample` would do nothing, and need not be called.
    bool rests() const { return rests_; }

protected:
    void set_resting(bool rests) { rests_ = rests; }

private:
    bool rests_ = false;
};

/// Comes true in a share of the tries, by the seed.
class Chance {
public:
    Chance(std::string_view path, double share)
        : random_(path), threshold_(static_cast<uint64_t>(share * kOutcomes)) {}

    bool strikes() { return threshold_ != 0 && random_.below(kOutcomes) < threshold_; }

    void declare_state(State& state) { random_.declare_state(state); }

private:
    static constexpr uint64_t kOutcomes = uint64_t{1} << 32;

    Random random_;
    uint64_t threshold_;
};

/// A channel whose VALID the design drives. It checks that nothing changes while READY is low.
class Offer {
public:
    Pin valid;
    Pin ready;

    Offer() = default;
    Offer(Pin valid_pin, Pin ready_pin, std::initializer_list<Pin> payload);

    /// Whether a transfer takes place at the coming edge.
    bool is_taken() {
        if (stalled_) {
            check_held();
        }
        if (!valid.is_high()) {
            return false;
        }
        if (!ready.is_high() && !stalled_) {
            remember();
        }
        stalled_ = !ready.is_high();
        return !stalled_;
    }

    bool is_stalled() const { return stalled_; }

    void reset() {
        stalled_ = false;
        ready.drive(!ready.is_present());
    }

    void declare_state(State& state) {
        state.field("held", held_);
        state.field("stalled", stalled_);
    }

private:
    void remember();
    void check_held() const;

    std::vector<Pin> payload_;
    std::vector<uint8_t> held_;
    bool stalled_ = false;
};

/// A read or write of consecutive bytes, on its way through a bus on which the design answers.
struct PinAccess {
    enum class Result {
        kPending,
        kDone,
        kError,        ///< The design's answer.
        kNoStrobes,    ///< It covers part of a word, and the bus cannot say so.
        kWrongWay,     ///< The bus can only be read, or only be written.
        kBeyondPort,   ///< Its address has more bits than the design's port.
        kInterrupted,  ///< By a reset.
    };

    Direction direction = Direction::kRead;
    Address address = 0;
    std::span<uint8_t> data;
    std::span<const uint8_t> enables;  ///< Non-zero for each byte that counts; empty if all do.
    Result result = Result::kPending;

    Address end() const { return address + data.size(); }

    /// A bit for each of the `lanes` bytes from `word` on that it covers and enables.
    uint64_t strobes(Address word, unsigned lanes) const;

    /// Copy those bytes to or from a data pin.
    void put(Address word, const Pin& pin) const;
    void take(Address word, const Pin& pin) const;
};

/// Serves accesses one at a time, in order.
class TargetAdapter : public Adapter {
public:
    /// `access` must last until it has a result, which it may get at once.
    void submit(PinAccess& access);

    void reset() override;
    bool is_busy() const override { return !accesses_.empty(); }

    /// Goes up with every transfer, to tell a long access from a stuck one.
    uint64_t transfers() const { return transfers_; }

    /// The signal that keeps the present access waiting.
    virtual const Pin& awaited() const = 0;

    /// How many addresses the design can tell apart, as a power of two.
    virtual unsigned address_bits() const { return 64; }

protected:
    /// Why the bus cannot carry it, or kPending if it can.
    virtual PinAccess::Result check(const PinAccess& access) const = 0;

    PinAccess* current() const { return accesses_.empty() ? nullptr : accesses_.front(); }
    void count_transfer() { ++transfers_; }
    void complete(PinAccess::Result result);

    /// kNoStrobes if the access needs `strobes` and the design has none.
    static PinAccess::Result check_strobes(const PinAccess& access, const Pin& strobes,
                                           const Pin& data);

private:
    std::deque<PinAccess*> accesses_;
    uint64_t transfers_ = 0;
};

}  // namespace maia
