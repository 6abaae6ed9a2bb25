#include "platform/check/queue_order.hpp"

#include <maia/field.h>

#include <cstring>
#include <utility>

#include "platform/host/bytes.hpp"

namespace maia {

namespace {

/// No core's RAM holds more descriptors that anybody would queue at once.
constexpr uint32_t kMostCopiedAtOnce = 1 << 16;

}  // namespace

void QueueOrder::gather_for(const Initiator& engine) {
    engine_ = &engine;
    gatherer_ = engine.context != 0 ? &jobs_ : &own_;
    touch_ = {.opcode = operation_.value_or(0),
              .tag = operation_ ? engine.tag : 0,
              .descriptor = engine.pc,
              .initiator = &engine,
              .code = doorbells_.empty() ? CodePlace{} : doorbells_.front().place};
}

/// An addition is a read, and at once a write of the same bytes.
void QueueOrder::access_while_adding(const MemoryAccessed& event) {
    const Range range = Range::at(event.address, event.size);
    const bool writes = event.direction == Direction::kWrite;
    const auto read = std::exchange(addend_, writes ? std::nullopt : std::optional(range));
    if (read && (!writes || read->first != range.first || read->last != range.last)) {
        read_.add(read->first, read->last - read->first + 1);
    }
    if (writes) {
        written_.add(event.address, event.size);
    }
}

void QueueOrder::settle() {
    if (std::exchange(engine_, nullptr) == nullptr) {
        return;
    }
    const auto record = [this](TouchedBytes& bytes, Touch::Kind kind) {
        if (!bytes.is_empty()) {
            touch_.kind = kind;
            histories_.begin(touch_, *gatherer_);
            bytes.drain([this](Range range) { histories_.record(range); });
        }
    };
    record(read_, operation_ ? Touch::Kind::kRead : Touch::Kind::kFetch);
    record(written_, adds_ ? Touch::Kind::kAdd : Touch::Kind::kWrite);
}

Actor& QueueOrder::own() {
    settle();
    return own_;
}

Actor& QueueOrder::jobs() {
    settle();
    return jobs_;
}

void QueueOrder::advance(const QueueProgress& event) {
    const maia_descriptor& descriptor = event.descriptor;
    settle();
    switch (event.step) {
        case QueueProgress::Step::kFetched:
            if (depth_ == 0) {
                compare_with_queued(descriptor);
            }
            break;
        case QueueProgress::Step::kStarted:
            if (depth_ == 0 && !is_lent_) {
                jobs_.acquire(own_.release());
            }
            if (descriptor.opcode == MAIA_OPCODE_CHAIN) {
                ++depth_;
            } else {
                operation_ = descriptor.opcode;
                adds_ = (descriptor.mode & MAIA_DESCRIPTOR__MODE__ADD_bm) != 0;
            }
            break;
        case QueueProgress::Step::kCompleted: complete(event); break;
        case QueueProgress::Step::kFlushed: empty(); break;
        case QueueProgress::Step::kBlocked: break;
    }
}

void QueueOrder::complete(const QueueProgress& event) {
    operation_.reset();
    addend_.reset();
    adds_ = false;
    at_last_end_ = own_.release();
    if ((event.descriptor.flags & MAIA_DESCRIPTOR__FLAGS__INTERRUPT_bm) != 0) {
        at_interrupt_ = at_last_end_;
    }
    if (event.descriptor.opcode == MAIA_OPCODE_CHAIN && depth_ != 0) {
        --depth_;
    }
    if (depth_ != 0) {
        return;
    }
    at_head_ = is_lent_ ? jobs_.release() : at_last_end_;
    if (!is_lent_ && event.queue.context != 0 && &jobs_ != &own_) {
        job_ends_.push_back(jobs_.release());
    }
    if (maia_descriptor held{}; cores_.read_ram(entry_address(head_), writable_bytes_of(held))) {
        compare_with_queued(held);
    }
    queued_.erase(head_++);
    follow_doorbell();
}

void QueueOrder::halt() {
    at_interrupt_ = at_last_end_ = own().release();
}

void QueueOrder::empty() {
    operation_.reset();
    addend_.reset();
    adds_ = false;
    depth_ = 0;
    head_ = tail_;
    doorbells_.clear();
    queued_.clear();
}

void QueueOrder::reset() {
    settle();
    tail_ = 0;
    is_lent_ = false;
    empty();
}

void QueueOrder::write(uint64_t offset, const RegisterAccessed& access, Actor& writer,
                       const CodePlace& place) {
    const auto value = static_cast<uint32_t>(access.value);
    switch (offset) {
        case MAIA_QUEUE__RING_BASE:
            ring_base_ =
                access.size == sizeof ring_base_ ? access.value : ring_base_ >> 32 << 32 | value;
            break;
        case MAIA_QUEUE__RING_BASE + sizeof value:
            ring_base_ = Address{value} << 32 | static_cast<uint32_t>(ring_base_);
            break;
        case MAIA_QUEUE__RING_ENTRIES: ring_entries_ = value; break;
        case MAIA_QUEUE__DOORBELL: ring(value, writer.release(), place); break;
        case MAIA_QUEUE__COMMAND: writer.acquire(own().release()); break;
        case MAIA_QUEUE__CONTEXT:
            is_lent_ = value != 0;
            at_head_ = at_last_end_;
            break;
        default: break;
    }
}

void QueueOrder::read(uint64_t offset, uint64_t value, Actor& reader) {
    const auto state = MAIA_FIELD_GET(MAIA_QUEUE__STATUS__STATE, value);
    const bool has_stopped = state == MAIA_QUEUE_STATE_IDLE || state == MAIA_QUEUE_STATE_HALTED;
    if (offset == MAIA_QUEUE__HEAD) {
        reader.acquire(at_head_);
    } else if (offset == MAIA_QUEUE__INTR_STATE && value != 0) {
        interrupt(reader);
    } else if ((offset == MAIA_QUEUE__STATUS && has_stopped) || offset == MAIA_QUEUE__TAG ||
               offset == MAIA_QUEUE__CURRENT) {
        reader.acquire(at_last_end_);
    }
}

void QueueOrder::ring(uint32_t count, Stamp stamp, const CodePlace& place) {
    if (count - tail_ <= std::min(ring_entries_, kMostCopiedAtOnce)) {
        maia_descriptor held{};
        for (; tail_ != count && cores_.read_ram(entry_address(tail_), writable_bytes_of(held));
             ++tail_) {
            queued_[tail_] = held;
        }
    }
    tail_ = count;
    doorbells_.push_back({count, std::move(stamp), place});
    follow_doorbell();
}

/// A descriptor follows the doorbell that announced it, and no later one.
void QueueOrder::follow_doorbell() {
    while (!doorbells_.empty() && static_cast<int32_t>(doorbells_.front().count - head_) <= 0) {
        doorbells_.pop_front();
    }
    if (!doorbells_.empty()) {
        (is_lent_ ? jobs_ : own_).acquire(doorbells_.front().stamp);
    }
}

Stamp QueueOrder::take_job_end(bool is_done) {
    if (!is_done || job_ends_.empty()) {
        jobs().acquire(own_.release());
        return jobs_.release();
    }
    Stamp end = std::move(job_ends_.front());
    job_ends_.pop_front();
    return end;
}

Address QueueOrder::entry_address(uint32_t number) const {
    return ring_base_ + (number & (ring_entries_ - 1)) * sizeof(maia_descriptor);
}

void QueueOrder::compare_with_queued(const maia_descriptor& descriptor) {
    const auto found = queued_.find(head_);
    if (found == queued_.end() || tampering_ || doorbells_.empty() ||
        std::memcmp(&found->second, &descriptor, sizeof descriptor) == 0) {
        return;
    }
    tampering_ = {handle_, found->second.tag, doorbells_.front().place, {}};
    for (size_t offset = 0; offset < sizeof descriptor; ++offset) {
        if (bytes_of(descriptor)[offset] != bytes_of(found->second)[offset]) {
            tampering_->bytes.push_back(Range::at(entry_address(head_) + offset, 1));
        }
    }
}

}  // namespace maia
