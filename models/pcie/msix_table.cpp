#include "models/pcie/msix_table.hpp"

#include "models/pcie/function_reset.hpp"

namespace maia {

MsixTable::MsixTable(const sc_module_name& name)
    : Peripheral(name, StrayAccess::kIgnore), bus("bus", {.name = this->name()}) {
    raise.on_pulse([this](unsigned vector) {
        if (enabled.get()) {
            regs.pending.set(regs.pending.value() | uint64_t{1} << vector);
            drive_outputs();
        }
    });
    allowed.on_change([this] { drive_outputs(); });
    sender_.on_expiry([this] { send_due(); });
}

void MsixTable::reset_function() {
    restore_reset_values(regs);
}

void MsixTable::lose(std::optional<unsigned> vector, unsigned count) {
    (vector ? to_lose_.at(*vector) : to_lose_of_any_) += count;
}

void MsixTable::declare_state(State& state) {
    state.retained("registers", regs);
    state.retained("sender", sender_);
    state.retained("to_lose", to_lose_);
    state.retained("to_lose_of_any", to_lose_of_any_);
}

void MsixTable::drive_outputs() {
    for (unsigned vector = 0; vector < regs.vector_control.size(); ++vector) {
        if (is_due(vector)) {
            sender_.set_by(now());
        }
    }
}

bool MsixTable::is_due(unsigned vector) const {
    return allowed.get() && (regs.pending.value() >> vector & 1) != 0 &&
           !regs.vector_control[vector].masked();
}

bool MsixTable::is_lost(unsigned vector) {
    uint64_t& left = to_lose_[vector] != 0 ? to_lose_[vector] : to_lose_of_any_;
    if (left == 0) {
        return false;
    }
    --left;
    return true;
}

void MsixTable::send_due() {
    for (unsigned vector = 0; vector < regs.vector_control.size(); ++vector) {
        if (is_due(vector)) {
            regs.pending.set(regs.pending.value() & ~(uint64_t{1} << vector));
            if (is_lost(vector)) {
                continue;
            }
            const Address address = regs.vector_address[vector].value() % MAIA_HOST_SIZE;
            const auto data = static_cast<uint32_t>(regs.vector_data[vector].value());
            // A posted write: the sender never learns what became of it.
            Time delay{};
            bus.store(MAIA_HOST_BASE + address, data, delay);
        }
    }
}

}  // namespace maia
