// Vector clocks: who is known to have done how much. Free of SystemC.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace maia {

/// Counts an actor's releases, from 1. It is signed, since that is what SSE2 can compare.
using Epoch = int32_t;

/// By actor, the last epoch that has ended in one's past.
using Knowledge = std::vector<Epoch>;

/// All that an actor had done and learnt when it released. The default stands for nothing.
struct Stamp {
    uint32_t actor = 0;
    Epoch epoch = 0;
    std::shared_ptr<const Knowledge> knowledge;  ///< Of the other actors.
};

/// Something that does one thing after another. Its stamps share its knowledge until that grows,
/// so only an acquisition that brings news costs more than a comparison.
class Actor {
public:
    /// Numbers are best small, and no two actors may share one.
    explicit Actor(uint32_t number) : number_(number) {}

    uint32_t number() const { return number_; }
    Epoch epoch() const { return epoch_; }

    /// Whether what `actor` did in that epoch happens before what this one does now.
    bool follows(uint32_t actor, Epoch epoch) const {
        return actor == number_ || epoch <= (actor < knowledge_->size() ? (*knowledge_)[actor] : 0);
    }

    /// Ends the epoch.
    Stamp release();

    void acquire(const Stamp& stamp) {
        if (!follows(stamp.actor, stamp.epoch)) {
            learn(stamp);
        }
    }

private:
    void learn(const Stamp& stamp);

    uint32_t number_;
    Epoch epoch_ = 1;
    std::shared_ptr<Knowledge> knowledge_ = std::make_shared<Knowledge>();
};

/// Numbers actors in the order that they are first needed.
class Actors {
public:
    Actor& add() { return *all_.emplace_back(std::make_unique<Actor>(all_.size())); }

private:
    std::vector<std::unique_ptr<Actor>> all_;
};

}  // namespace maia
