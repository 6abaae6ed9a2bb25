#include "models/dma/dma_engine.hpp"

#include <algorithm>

#include "models/common/probe.hpp"

namespace maia {

DmaEngine::DmaEngine(const sc_module_name& name, Unit unit, const DmaConfig& config)
    : CommandQueue(name, unit, MAIA_ENGINE_DMA, config.clock),
      clock_(config.clock),
      datapath_(this->name(), {.bandwidth = config.bandwidth}) {}

void DmaEngine::declare_state(State& state) {
    CommandQueue::declare_state(state);
    state.field("datapath", datapath_);
    state.field("in_flight", in_flight_);
    state.field("issued", issued_);
    // Answers to requests from before a reset may still come, and must not pass for new ones.
    state.retained("requested", requested_);
    state.field("issue_at", issue_at_);
    state.field("land_at", land_at_);
}

void DmaEngine::Chunk::declare_state(State& state) {
    state.field("offset", offset);
    state.field("bytes", bytes);
    state.field("position", position);
    state.field("finish", finish);
}

std::optional<maia_queue_error> DmaEngine::check_operation() const {
    const maia_descriptor& operation = descriptor();
    const bool is_copy = operation.opcode == MAIA_OPCODE_COPY;
    if (!is_copy && operation.opcode != MAIA_OPCODE_FILL) {
        return MAIA_QUEUE_ERROR_OPCODE;
    }
    const auto bytes = operation_bytes(operation);
    const auto fits = [&](const maia_operand& operand) {
        return *bytes == 0 || StridedLayout(operation, operand).stays_in_its_area();
    };
    if (!bytes || !fits(operation.destination) || (is_copy && !fits(operation.source))) {
        return MAIA_QUEUE_ERROR_OPERAND;
    }
    return std::nullopt;
}

void DmaEngine::begin_operation() {
    in_flight_.clear();
    issued_ = 0;
}

CommandQueue::Progress DmaEngine::advance_operation() {
    const maia_descriptor& operation = descriptor();
    const uint64_t bytes = operation_bytes(operation).value_or(0);
    if (bytes == 0) {
        return Done{};
    }
    const Plan plan{bytes, operation.opcode == MAIA_OPCODE_COPY,
                    StridedLayout(operation, operation.source),
                    StridedLayout(operation, operation.destination)};

    const Progress landing = land_due_chunks(plan);
    if (std::holds_alternative<Fault>(landing)) {
        return landing;
    }
    const bool was_empty = in_flight_.empty();
    const Progress issuing = issue_chunks(plan);
    if (std::holds_alternative<Fault>(issuing)) {
        return issuing;
    }
    const auto until = [](const Progress& progress) {
        const auto* busy = std::get_if<Busy>(&progress);
        return busy != nullptr ? busy->until : kNever;
    };
    if (!in_flight_.empty()) {
        return Busy{std::min(until(issuing), was_empty ? in_flight_[0].finish : until(landing))};
    }
    if (issued_ < bytes) {
        return issuing;
    }
    if (now() < land_at_) {
        return Busy{land_at_};
    }
    const Address destination = operation.destination.address;
    if (const Response response = is_remote(destination) ? bus.fence(destination) : Response::kOk;
        response != Response::kOk) {
        return setback(response, MAIA_QUEUE_ERROR_WRITE, destination);
    }
    return Done{};
}

/// Done once no chunk is in flight.
CommandQueue::Progress DmaEngine::land_due_chunks(const Plan& plan) {
    while (!in_flight_.empty()) {
        const Chunk chunk = in_flight_.front();
        if (const Time due = std::max(chunk.finish, land_at_); now() < due) {
            return Busy{due};
        }
        Time delay{};
        Progress progress = gather(plan, chunk, delay);
        if (std::holds_alternative<Done>(progress)) {
            progress = scatter(plan, chunk, delay);
        }
        // A target that waits may have let a reset in.
        if (!std::holds_alternative<Done>(progress) || in_flight_.empty()) {
            return progress;
        }
        in_flight_.pop_front();
        land_at_ = now() + delay;
        emit(BytesMoved{now(), bus.initiator, plan.is_copy ? descriptor().source.address : 0,
                        descriptor().destination.address, chunk.bytes});
    }
    return Done{};
}

/// Done once all chunks have been issued.
CommandQueue::Progress DmaEngine::issue_chunks(const Plan& plan) {
    while (issued_ < plan.bytes) {
        if (in_flight_.size() == kMaxChunksInFlight) {
            return Busy{kNever};
        }
        if (now() < issue_at_) {
            return Busy{issue_at_};
        }
        if (const Progress progress = issue_chunk(plan); !std::holds_alternative<Done>(progress)) {
            return progress;
        }
    }
    return Done{};
}

CommandQueue::Progress DmaEngine::issue_chunk(const Plan& plan) {
    const uint64_t bytes = std::min(kChunkBytes, plan.bytes - issued_);
    const Address source = plan.is_copy ? plan.source.address_of(issued_) : 0;
    const Address destination = plan.destination.address_of(issued_);
    const auto may_go = [this](Address address) {
        if (!bus.admit(address, 1)) {
            return Response::kOutOfReach;
        }
        return is_remote(address) ? bus.credit(address) : Response::kOk;
    };
    if (const Response response = plan.is_copy ? may_go(source) : Response::kOk;
        response != Response::kOk) {
        return setback(response, MAIA_QUEUE_ERROR_READ, source);
    }
    if (const Response response = may_go(destination); response != Response::kOk) {
        return setback(response, MAIA_QUEUE_ERROR_WRITE, destination);
    }

    issue_at_ = datapath_.occupy(now(), bytes);
    Time latency{};
    const auto reserve = [&](const StridedLayout& layout, Address address, Direction direction) {
        const uint64_t runs = layout.count_runs(issued_, bytes);
        const auto reservation = bus.reserve(address, {direction, bytes, runs});
        issue_at_ = std::max({issue_at_, reservation.drained, now() + clock_.cycles(runs)});
        latency += reservation.latency;
    };
    if (plan.is_copy) {
        reserve(plan.source, source, Direction::kRead);
    }
    reserve(plan.destination, destination, Direction::kWrite);
    in_flight_.push_back({issued_, bytes, requested_, saturating_add(issue_at_, latency)});

    if (is_remote(source)) {
        // A request that fails is reported when its bytes are collected.
        plan.source.for_each_run(issued_, bytes, [this](Address at, uint64_t done, uint64_t size) {
            return bus.request(at, size, requested_ + done) == Response::kOk;
        });
        requested_ += bytes;
    }
    issued_ += bytes;
    return Done{};
}

CommandQueue::Progress DmaEngine::gather(const Plan& plan, const Chunk& chunk, Time& delay) {
    staging_.resize(std::max<size_t>(staging_.size(), chunk.bytes));
    const std::span<uint8_t> data = std::span(staging_).first(chunk.bytes);
    if (!plan.is_copy) {
        std::memcpy(data.data(), &descriptor().pattern, descriptor().element_size);
        for (size_t filled = descriptor().element_size; filled < data.size(); filled *= 2) {
            std::memcpy(&data[filled], data.data(), std::min(filled, data.size() - filled));
        }
        return Done{};
    }
    Address address = plan.source.address_of(chunk.offset);
    Response response = Response::kOk;
    if (is_remote(address)) {
        response = bus.collect(address, data, chunk.position);
    } else {
        plan.source.for_each_run(chunk.offset, chunk.bytes,
                                 [&](Address at, uint64_t done, uint64_t size) {
                                     address = at;
                                     response = bus.land_read(at, data.subspan(done, size), delay);
                                     return response == Response::kOk;
                                 });
    }
    return response == Response::kOk ? Done{} : setback(response, MAIA_QUEUE_ERROR_READ, address);
}

CommandQueue::Progress DmaEngine::scatter(const Plan& plan, const Chunk& chunk, Time& delay) {
    const std::span<const uint8_t> data = staging_;
    Address address = 0;
    Response response = Response::kOk;
    plan.destination.for_each_run(
        chunk.offset, chunk.bytes, [&](Address at, uint64_t done, uint64_t size) {
            address = at;
            response = bus.land_write(at, data.subspan(done, size), delay);
            return response == Response::kOk;
        });
    return response == Response::kOk ? Done{} : setback(response, MAIA_QUEUE_ERROR_WRITE, address);
}

}  // namespace maia
