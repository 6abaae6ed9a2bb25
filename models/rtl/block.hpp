// A block from a plug-in library, Verilated RTL or a TLM model, as the platform sees either.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "models/common/bus_master.hpp"
#include "models/common/component.hpp"
#include "models/rtl/block_spec.hpp"
#include "models/rtl/wave_sink.hpp"

namespace maia {

/// A block has broken a protocol, stopped answering or called $fatal. It does nothing afterwards.
struct BlockFailed {
    Time time;
    std::string_view block;
    std::string_view what;       ///< "cycle 12: m_axi_arvalid fell before m_axi_arready rose"
    const Initiator* initiator;  ///< Whose access it was serving; may be null.
};

/// RTL has called $display or the like.
struct BlockPrinted {
    std::string_view text;
};

/// Each list is in the order of the specification. Every socket must be bound.
class Block : public Component {
public:
    std::vector<TargetSocket*> targets;
    std::vector<InitiatorSocket*> masters;
    std::deque<IrqOut> interrupts;
    std::deque<PulseIn<uint64_t>> pulses_in;
    std::deque<PulseOut<uint64_t>> pulses_out;

    /// What lies behind each of `masters`.
    std::vector<BusMaster*> buses;

    /// The master with this handle may ask again for what was deferred.
    PulseIn<Handle> transport_progress;

    /// Whether it has nothing to do or to deliver; none if the block does not say.
    virtual std::optional<bool> is_idle() const { return std::nullopt; }

    /// Shows all its signals to `sink` in each cycle from `from` until `until`, and earlier
    /// whenever it is idle. Call it before the simulation begins, at most once; it declares them at
    /// once. A TLM model shows none.
    virtual void trace(WaveSink& /*sink*/, Time /*from*/ = {}, Time /*until*/ = kNever) {}

    /// How many cycles it has been clocked for.
    virtual uint64_t cycles_run() const { return 0; }

protected:
    using Component::Component;

    /// For what `declare(state)` lists: it is saved, but a reset reaches it through a pin instead.
    template <class Declare>
    static void declare_behind_reset_pin(State& state, Declare declare) {
        struct {
            Declare declare_state;
        } insides{declare};
        state.retained("insides", insides);
    }
};

/// Its masters ask as `who`, each with the next handle. Throws BindError.
std::unique_ptr<Block> make_block(const char* name, const BlockSpec& spec, const Initiator& who);

}  // namespace maia
