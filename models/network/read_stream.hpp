// The bytes that a queue has asked other XPUs for, put back in order. Free of SystemC.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>

#include "models/network/packet.hpp"

namespace maia {

class ReadStream {
public:
    void put(uint64_t position, SharedBytes bytes) { pieces_.emplace(position, std::move(bytes)); }

    /// The queue wants nothing from before `position` any more.
    void skip_to(uint64_t position) {
        pieces_.erase(pieces_.begin(), pieces_.lower_bound(position));
        whole_until_ = std::max(whole_until_, position);
    }

    /// Whether all has come from the last `skip_to` up to `end`.
    bool has_all_until(uint64_t end) {
        for (auto piece = pieces_.find(whole_until_);
             piece != pieces_.end() && piece->first == whole_until_; ++piece) {
            whole_until_ += piece->second.size();
        }
        return whole_until_ >= end;
    }

    /// The bytes from `position` on, which must all have come.
    void take(uint64_t position, std::span<uint8_t> data) {
        const auto last = pieces_.lower_bound(position + data.size());
        for (auto piece = pieces_.begin(); piece != last; piece = pieces_.erase(piece)) {
            const std::span<uint8_t> room = data.subspan(piece->first - position);
            std::copy_n(piece->second.span().data(),
                        std::min<size_t>(piece->second.size(), room.size()), room.data());
        }
    }

    void declare_state(State& state) {
        state.field("pieces", pieces_);
        state.field("whole_until", whole_until_);
    }

private:
    std::map<uint64_t, SharedBytes> pieces_;  ///< By position.
    uint64_t whole_until_ = 0;
};

}  // namespace maia
