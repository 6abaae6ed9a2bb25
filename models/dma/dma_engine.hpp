// Copies, fills, gathers and scatters between any memories within reach. This part decides when
// things happen; the reshaper moves the data. Sparsity is left out.
//
// An operation is cut into chunks. Each reserves its way when the one before has drained, and takes
// effect, read and write together, at its own finish time.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "models/common/channel.hpp"
#include "models/common/command_queue.hpp"
#include "models/dma/config.hpp"
#include "models/dma/reshaper.hpp"

namespace maia {

class DmaEngine : public CommandQueue {
public:
    static constexpr size_t kMaxChunksInFlight = 64;

    DmaEngine(const sc_module_name& name, Unit unit, const DmaConfig& config);

    void declare_state(State& state) override;

private:
    struct Chunk {
        Stretch stretch;
        uint64_t bytes_read = 0;
        uint64_t bytes_written = 0;  ///< To each destination.
        uint64_t position = 0;  ///< Of a remote source's bytes, in the stream of all requested.
        Time finish{};
        bool source_offers_dmi = false;
        bool offers_dmi = true;  ///< At both ends.

        void declare_state(State& state);
    };

    std::optional<maia_queue_error> check_operation() const override;
    void begin_operation() override;
    Progress advance_operation() override;

    Progress land_due_chunks(const Transfer& transfer);
    Progress issue_chunks(const Transfer& transfer);
    Progress issue_chunk(const Transfer& transfer);
    Progress ask_leave(Address address, maia_queue_error error);
    Progress fetch_indices(const Transfer& transfer, Chunk& chunk, Time& latency);
    Time reserve(Address address, const Burst& burst, Chunk& chunk);
    Time reserve_destinations(const Transfer& transfer, const Footprint& footprint, Chunk& chunk);

    Frequency clock_;
    Channel datapath_;
    Reshaper reshaper_{bus};
    std::optional<Transfer> transfer_;  ///< Follows from the descriptor, so it is not state.

    std::deque<Chunk> in_flight_;
    uint64_t issued_ = 0;  ///< In elements.
    uint64_t requested_ = 0;
    Time issue_at_{};
    Time land_at_{};  ///< Later than now only while a target is being slow.
};

}  // namespace maia
