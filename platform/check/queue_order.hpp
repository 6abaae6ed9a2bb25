// The order that one command queue gives, and its engine's accesses.
//
// The jobs of an application are carried out by an actor of their own, which firmware never
// follows. Otherwise a job that happened to end before the next was passed on would come before it.
#pragma once

#include <deque>
#include <optional>
#include <unordered_map>

#include "models/common/queue_events.hpp"
#include "platform/check/core_tracker.hpp"
#include "platform/check/footprint.hpp"
#include "platform/check/histories.hpp"

namespace maia {

/// A descriptor of a ring in a core's RAM is no longer what it was when its doorbell was rung.
struct Tampering {
    Handle queue;
    uint32_t tag;
    CodePlace doorbell;
    std::vector<Range> bytes;
};

class QueueOrder {
public:
    /// Without an application, `own` and `jobs` are the same.
    QueueOrder(Handle handle, Actor& own, Actor& jobs, Histories& histories,
               const CoreTracker& cores)
        : handle_(handle), own_(own), jobs_(jobs), histories_(histories), cores_(cores) {}

    /// The engine's accesses are gathered, and checked when it next orders anything.
    void access(const MemoryAccessed& event) {
        if (engine_ == nullptr) {
            gather_for(event.initiator);
        }
        if (adds_) {
            access_while_adding(event);
        } else {
            TouchedBytes& bytes = event.direction == Direction::kRead ? read_ : written_;
            bytes.add(event.address, event.size);
        }
        if (read_.is_full() || written_.is_full()) {
            settle();
        }
    }

    void settle();

    /// These three settle. The first is the actor of the descriptor in hand.
    Actor& actor_for(const Initiator& engine) { return engine.context != 0 ? jobs() : own(); }
    Actor& own();
    Actor& jobs();

    void advance(const QueueProgress& event);
    void halt();

    /// By software, of the queue's registers.
    void write(uint64_t offset, const RegisterAccessed& access, Actor& writer,
               const CodePlace& place);
    void read(uint64_t offset, uint64_t value, Actor& reader);
    void interrupt(Actor& core) const { core.acquire(at_interrupt_); }

    /// Whether its ring runs in a context, as it does while a kernel has borrowed it.
    bool is_lent() const { return is_lent_; }

    /// The end of the oldest job that the driver has not yet heard of.
    Stamp take_job_end(bool is_done);

    /// The XPU has been reset.
    void reset();

    const std::optional<Tampering>& tampering() const { return tampering_; }

private:
    struct Doorbell {
        uint32_t count;
        Stamp stamp;
        CodePlace place;
    };

    void gather_for(const Initiator& engine);
    void access_while_adding(const MemoryAccessed& event);
    void ring(uint32_t count, Stamp stamp, const CodePlace& place);
    void follow_doorbell();
    void complete(const QueueProgress& event);
    void empty();
    Address entry_address(uint32_t number) const;
    void compare_with_queued(const maia_descriptor& descriptor);

    Handle handle_;
    Actor& own_;
    Actor& jobs_;
    Histories& histories_;
    const CoreTracker& cores_;

    // What has been gathered, for `engine_`.
    const Initiator* engine_ = nullptr;
    Actor* gatherer_ = nullptr;
    Touch touch_;
    TouchedBytes read_;
    TouchedBytes written_;
    std::optional<Range> addend_;  ///< The last read, which the next write may show to be no read.

    std::optional<uint8_t> operation_;  ///< The opcode that is running. Without one it fetches.
    bool adds_ = false;
    unsigned depth_ = 0;  ///< Of chains.

    Address ring_base_ = 0;
    uint32_t ring_entries_ = 0;
    uint32_t head_ = 0;
    uint32_t tail_ = 0;
    bool is_lent_ = false;
    std::deque<Doorbell> doorbells_;
    std::unordered_map<uint32_t, maia_descriptor> queued_;  ///< Those in a core's RAM, by number.

    Stamp at_head_;
    Stamp at_interrupt_;
    Stamp at_last_end_;  ///< Of any descriptor, by completion or by a halt.
    std::deque<Stamp> job_ends_;
    std::optional<Tampering> tampering_;
};

}  // namespace maia
