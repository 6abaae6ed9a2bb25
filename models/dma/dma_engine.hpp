// Strided copies and fills between any memories within reach. It converts no types.
//
// An operation is cut into chunks. Each reserves its way when the one before has drained, and takes
// effect, read and write together, at its own finish time.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "models/common/channel.hpp"
#include "models/common/command_queue.hpp"
#include "models/dma/config.hpp"
#include "models/dma/strided_layout.hpp"

namespace maia {

class DmaEngine : public CommandQueue {
public:
    static constexpr uint64_t kChunkBytes = 0x10000;
    static constexpr size_t kMaxChunksInFlight = 64;

    DmaEngine(const sc_module_name& name, Unit unit, const DmaConfig& config);

    void declare_state(State& state) override;

private:
    struct Chunk {
        uint64_t offset;
        uint64_t bytes;
        uint64_t position;  ///< Of a remote source's bytes, in the stream of all requested.
        Time finish;

        void declare_state(State& state);
    };

    /// What follows from the descriptor.
    struct Plan {
        uint64_t bytes;
        bool is_copy;
        StridedLayout source;
        StridedLayout destination;
    };

    std::optional<maia_queue_error> check_operation() const override;
    void begin_operation() override;
    Progress advance_operation() override;

    Progress land_due_chunks(const Plan& plan);
    Progress issue_chunks(const Plan& plan);
    Progress issue_chunk(const Plan& plan);
    Progress gather(const Plan& plan, const Chunk& chunk, Time& delay);
    Progress scatter(const Plan& plan, const Chunk& chunk, Time& delay);

    Frequency clock_;
    Channel datapath_;

    std::deque<Chunk> in_flight_;
    uint64_t issued_ = 0;
    uint64_t requested_ = 0;
    Time issue_at_{};
    Time land_at_{};  ///< Later than now only while a target is being slow.

    std::vector<uint8_t> staging_;  ///< Holds nothing from one chunk to the next.
};

}  // namespace maia
