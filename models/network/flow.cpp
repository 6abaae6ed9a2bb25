#include "models/network/flow.hpp"

#include <algorithm>

namespace maia {

void Flow::open(const Packet& request, uint64_t position) {
    open_.emplace_hint(open_.end(), request.sequence, Request{request.length, position});
    bytes_under_way_ += request.length;
}

bool Flow::close(Packet& answer) {
    const auto request = open_.find(answer.sequence);
    if (request == open_.end()) {
        return false;
    }
    if (answer.refused) {
        give_up();
        return true;
    }
    if (answer.opcode == Packet::Opcode::kReadResponse) {
        answers_.emplace(request->second.position, std::move(answer.data));
    }
    bytes_under_way_ -= request->second.length;
    open_.erase(request);
    return true;
}

void Flow::give_up() {
    open_.clear();
    answers_.clear();
    bytes_under_way_ = 0;
    failed_ = true;
}

bool Flow::take_failure() {
    if (failed_) {
        give_up();
    }
    return std::exchange(failed_, false);
}

bool Flow::collect(uint64_t position, std::span<uint8_t> data) {
    answers_.erase(answers_.begin(), answers_.lower_bound(position));
    whole_until_ = std::max(whole_until_, position);
    const uint64_t end = position + data.size();
    for (auto answer = answers_.find(whole_until_);
         whole_until_ < end && answer != answers_.end() && answer->first == whole_until_;
         ++answer) {
        whole_until_ += answer->second.size();
    }
    if (whole_until_ != end) {
        return false;
    }
    const auto last = answers_.lower_bound(end);
    for (auto answer = answers_.begin(); answer != last; answer = answers_.erase(answer)) {
        std::ranges::copy(answer->second, &data[answer->first - position]);
    }
    return true;
}

void Flow::declare_state(State& state) {
    state.field("next_port", next_port);
    state.field("is_waiting", is_waiting);
    state.field("deadline", deadline);
    state.field("open", open_);
    state.field("answers", answers_);
    state.field("bytes_under_way", bytes_under_way_);
    state.field("failed", failed_);
    state.field("whole_until", whole_until_);
}

void Flow::Request::declare_state(State& state) {
    state.field("length", length);
    state.field("position", position);
}

}  // namespace maia
