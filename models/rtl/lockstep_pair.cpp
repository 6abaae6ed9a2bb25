#include "models/rtl/lockstep_pair.hpp"

#include <fmt/format.h>
#include <tlm_utils/simple_initiator_socket.h>

#include "models/common/target.hpp"
#include "models/rtl/lockstep.hpp"

namespace maia {

namespace {

/// Leads to one of the reference's targets, by way of the log.
class PairPort : public Target {
public:
    PairPort(const sc_module_name& name, Lockstep& lockstep, unsigned index, TargetSocket& target)
        : Target(name), lockstep_(lockstep), index_(index) {
        onward_.bind(target);
    }

private:
    void transport(Payload& payload, sc_core::sc_time& delay) override {
        lockstep_.transport(index_, payload, delay, [&] { onward_->b_transport(payload, delay); });
        payload.set_dmi_allowed(false);
    }

    unsigned debug(Payload& payload) override {
        return payload.is_read() ? onward_->transport_dbg(payload) : 0;
    }

    tlm_utils::simple_initiator_socket<PairPort> onward_{"onward"};
    Lockstep& lockstep_;
    unsigned index_;
};

class LockstepPair : public Block {
public:
    LockstepPair(const sc_module_name& name, const BlockSpec& device, const BlockSpec& reference,
                 const Initiator& who, size_t compared)
        : Block(name),
          reference_(make_block("model", reference, who)),
          lockstep_("lockstep", describe_reference(device, compared), device, who) {
        masters = reference_->masters;
        buses = reference_->buses;
        transport_progress.on_pulse(
            [this](Handle handle) { reference_->transport_progress.receive(handle); });
        for (unsigned index = 0; index < reference_->targets.size(); ++index) {
            auto& port = ports_.emplace_back(indexed_name("target", index).c_str(), lockstep_,
                                             index, *reference_->targets[index]);
            targets.push_back(&port.socket);
        }
        for (IrqOut& interrupt : reference_->interrupts) {
            IrqIn& level = levels_.emplace_back();
            interrupt.connect(level);
            level.on_change([&level, &out = interrupts.emplace_back()] { out.set(level.get()); });
        }
        for (unsigned index = 0; index < reference_->pulses_in.size(); ++index) {
            pulses_in.emplace_back().on_pulse([this, index](uint64_t word) {
                lockstep_.hear(index, word);
                reference_->pulses_in[index].receive(word);
            });
        }
        for (PulseOut<uint64_t>& output : reference_->pulses_out) {
            output.connect(words_.emplace_back());
            words_.back().on_pulse(
                [&out = pulses_out.emplace_back()](uint64_t word) { out.pulse(word); });
        }
    }

    std::optional<bool> is_idle() const override { return reference_->is_idle(); }

private:
    Lockstep::Reference describe_reference(const BlockSpec& device, size_t compared) const {
        Lockstep::Reference reference{
            .name = name(),
            .targets = reference_->targets.size(),
            .pulses_in = reference_->pulses_in.size(),
            .buses = reference_->buses,
            .is_at_rest = [this] { return reference_->is_idle(); },
            .register_name =
                [buses = device.targets](unsigned target, Address offset) {
                    return buses.size() == 1 ? fmt::format("offset {:#x}", offset)
                                             : fmt::format("offset {:#x} of {}", offset,
                                                           buses[target].ports.prefix);
                }};
        for (IrqOut& interrupt : reference_->interrupts) {
            reference.interrupts.push_back(&interrupt);
        }
        for (size_t index = 0; index < std::min(compared, reference_->pulses_out.size()); ++index) {
            reference.pulses_out.push_back(&reference_->pulses_out[index]);
        }
        return reference;
    }

    std::unique_ptr<Block> reference_;
    Lockstep lockstep_;
    std::deque<PairPort> ports_;
    std::deque<IrqIn> levels_;
    std::deque<PulseIn<uint64_t>> words_;
};

}  // namespace

std::unique_ptr<Block> make_lockstep(const char* name, const BlockSpec& device,
                                     const BlockSpec& reference, const Initiator& who,
                                     size_t compared) {
    return std::make_unique<LockstepPair>(name, device, reference, who, compared);
}

}  // namespace maia
