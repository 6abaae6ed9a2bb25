// For every byte, the accesses that a later one could race with. Free of SystemC.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "models/common/initiator.hpp"
#include "platform/check/clocks.hpp"
#include "platform/check/shadow.hpp"
#include "platform/debug/code_place.hpp"

namespace maia {

/// An access to memory, without its addresses.
struct Touch {
    enum class Kind : uint8_t {
        kRead,
        kFetch,  ///< A queue's read of a descriptor.
        kLoad,   ///< A core's read.
        kWrite,
        kAdd,       ///< An engine's addition.
        kFlag,      ///< A core's first store after a fence.
        kAtomic,    ///< The write of an AMO or `sc`.
        kPrepared,  ///< None: the bytes count as written from the start.
    };

    Kind kind = Kind::kPrepared;
    uint8_t opcode = 0;  ///< Of an engine's descriptor, as are `tag` and `descriptor`.
    uint32_t actor = 0;
    Epoch epoch = 0;
    uint32_t tag = 0;
    Address descriptor = 0;
    const Initiator* initiator = nullptr;
    CodePlace code{};  ///< A core's instruction, or the one that rang an engine's doorbell.

    bool writes() const { return kind >= Kind::kWrite; }
    bool operator==(const Touch&) const = default;
};

struct Hazard {
    Touch access;
    std::optional<Touch> earlier;  ///< That it races with. Without one, it read what nobody wrote.
    std::vector<Range> bytes;      ///< In any order.
};

class Histories {
public:
    Histories();

    /// Makes `touch` the access that `record` is about. For a flag or an atomic, it ends the
    /// actor's epoch, and leaves the stamp for whoever loads the bytes.
    void begin(const Touch& touch, Actor& actor);

    void record(Range range) {
        shadow_.update(range, [this](ShadowMap::Value old, Range bytes) {
            return old == last_old_ ? last_new_ : advance(old, bytes);
        });
    }

    /// The stamps of the flags that a load has read since `begin`.
    const std::vector<Stamp>& flags_read() const { return flags_read_; }

    /// The first there was, with all the bytes that its two accesses share.
    const std::optional<Hazard>& finding() const { return finding_; }

    void count_as_written(Range range);

private:
    /// A byte's value in the shadow is the number of the first entry of a list, the latest access
    /// first. Entries never change, so lists share them.
    struct Entry {
        Touch touch;
        uint32_t next = 0;
        std::shared_ptr<const Knowledge> knowledge{};  ///< For a flag's or an atomic's stamp.
    };

    static constexpr uint32_t kEmpty = 0;
    static constexpr uint32_t kPrepared = 1;
    static constexpr uint32_t kNoList = UINT32_MAX;

    uint32_t advance(uint32_t list, Range bytes);
    bool is_allowed(uint32_t list, Range bytes);
    void note(const std::optional<Touch>& earlier, Range bytes);
    uint32_t without_superseded(uint32_t list);
    uint32_t add(const Entry& entry);
    void collect_garbage();

    ShadowMap shadow_;
    std::vector<Entry> entries_;
    std::vector<uint32_t> spare_;
    std::vector<uint32_t> recent_;  ///< Entries by a hash, so that equal lists tend to be one.
    size_t collect_at_ = 0;

    Entry current_;
    const Actor* actor_ = nullptr;
    uint32_t last_old_ = kNoList;
    uint32_t last_new_ = kNoList;
    std::vector<Stamp> flags_read_;
    std::optional<Hazard> finding_;
};

}  // namespace maia
