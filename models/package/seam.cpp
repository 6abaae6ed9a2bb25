#include "models/package/seam.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "models/common/command_queue.hpp"
#include "models/network/transport.hpp"
#include "models/peripherals/watchdog.hpp"
#include "models/protection/protection.hpp"
#include "models/security/crypto_block.hpp"
#include "models/sync/synchronizer.hpp"

namespace maia {

namespace {

template <class Part>
Part* part_of(Unit unit, std::string_view name) {
    const std::string path = fmt::format("{}.{}", unit_name(unit), name);
    return dynamic_cast<Part*>(sc_core::sc_find_object(path.c_str()));
}

}  // namespace

std::optional<Seam::Kind> Seam::kind_of(const Component& block) {
    if (dynamic_cast<const Synchronizer*>(&block) != nullptr) {
        return Kind::kSynchronizer;
    }
    if (dynamic_cast<const CommandQueue*>(&block) != nullptr) {
        return Kind::kQueue;
    }
    if (dynamic_cast<const CryptoBlock*>(&block) != nullptr) {
        return Kind::kCrypto;
    }
    if (dynamic_cast<const Watchdog*>(&block) != nullptr) {
        return Kind::kWatchdog;
    }
    return std::nullopt;
}

Seam::Seam(const sc_module_name& name, Component& block)
    : Component(name), model(dynamic_cast<RegisterTarget&>(block)), kind(kind_of(block).value()) {
    if (kind == Kind::kSynchronizer) {
        open_synchronizer();
    } else if (kind == Kind::kQueue) {
        open_queue();
    } else if (kind == Kind::kCrypto) {
        auto& crypto = dynamic_cast<CryptoBlock&>(model);
        irq = &crypto.irq;
        bus = &crypto.bus;
        unit = bus->initiator.unit;
    } else {
        auto& watchdog = dynamic_cast<Watchdog&>(model);
        irq = &watchdog.irq;
        outputs.emplace_back();
        watchdog.bite.connect(bite_);
        bite_.on_pulse([this] { outputs[0].pulse(0); });
        speak_ = [&watchdog](uint64_t) { watchdog.bite.pulse(); };
    }
}

void Seam::open_synchronizer() {
    auto& sync = dynamic_cast<Synchronizer&>(model);
    unit = sync.unit();
    irq = &sync.irq;
    outputs.emplace_back();
    sync.semaphore_rose.connect(semaphore_rose_);
    semaphore_rose_.on_pulse(
        [this](Handle handle) { outputs[0].pulse(maia_handle_number(handle)); });
    speak_ = [this, &sync](uint64_t number) {
        sync.semaphore_rose.pulse(maia_handle(unit, maia_handle_number(number)));
    };
}

void Seam::open_queue() {
    auto& queue = dynamic_cast<CommandQueue&>(model);
    irq = &queue.irq;
    bus = &queue.bus;
    unit = bus->initiator.unit;
    inputs.resize(2);

    const Unit device = maia_device_unit(maia_unit_xpu(unit));
    for (Unit level = unit;; level = maia_unit_parent(level)) {
        if (auto* sync = part_of<Synchronizer>(level, "sync")) {
            sync->semaphore_rose.connect(semaphore_rose_);
        }
        if (level == device) {
            break;
        }
    }
    semaphore_rose_.on_pulse([this](Handle handle) {
        inputs[kWake].pulse(handle);
        const auto awaits = [handle](const maia_semaphore_use& use) {
            return use.semaphore == handle && use.amount != 0;
        };
        if (blocked_ && std::ranges::any_of(blocked_->waits, awaits)) {
            blocked_.reset();
        }
    });

    if (auto* protection = part_of<Protection>(device, "protection")) {
        protection->open_contexts.connect(open_contexts_);
    }
    const auto tell_contexts = [this] {
        inputs[kOpenContexts].pulse(open_contexts_.get());
        if (interrupts_work(kOpenContexts, open_contexts_.get())) {
            blocked_.reset();
        }
    };
    open_contexts_.on_change(tell_contexts);
    repeat_levels_.on_expiry(tell_contexts);

    if (auto* transport = part_of<Transport>(device, "transport")) {
        transport->progress.connect(transport_progress_);
    }
    transport_progress_.on_pulse([this](Handle handle) { transport_progress.pulse(handle); });

    progress_.emplace([this](const QueueProgress& event) {
        if (&event.queue == &bus->initiator) {
            const bool is_blocked = event.step == QueueProgress::Step::kBlocked;
            blocked_ = is_blocked ? std::optional(event.descriptor) : std::nullopt;
        }
    });
}

bool Seam::is_stopped_at_the_bus(const Payload& payload) const {
    if (payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        return true;
    }
    const uint64_t size = address_span(payload);
    const auto at = model.bank().locate(payload.get_address());
    if (!at) {
        // It must not run on into a register.
        return size != sizeof(uint32_t) || payload.get_address() % size != 0;
    }
    const RegisterSpec& spec = model.bank().specs()[at->spec];
    return !std::has_single_bit(size) || size < spec.narrowest_access || at->byte % size != 0 ||
           at->byte + size > spec.size;
}

bool Seam::declines(Address offset) const {
    return kind == Kind::kSynchronizer &&
           Range{MAIA_SYNC__TAKE(0), MAIA_SYNC__TAKE(MAIA_SYNC__TAKE_COUNT) - 1}.contains(offset);
}

std::string Seam::register_name(Address offset) const {
    const auto at = model.bank().locate(offset);
    if (!at) {
        return fmt::format("offset {:#x}", offset);
    }
    return model.bank().name_at(*at) + (at->byte != 0 ? fmt::format("+{}", at->byte) : "");
}

std::optional<bool> Seam::is_at_rest() const {
    if (kind != Kind::kQueue) {
        return kind == Kind::kSynchronizer ? std::optional(true) : std::nullopt;
    }
    switch (peek(MAIA_QUEUE__STATUS) & MAIA_QUEUE__STATUS__STATE_bm) {
        case MAIA_QUEUE_STATE_IDLE: return peek(MAIA_QUEUE__HEAD) == peek(MAIA_QUEUE__DOORBELL);
        case MAIA_QUEUE_STATE_WAITING: return blocked_.has_value();
        case MAIA_QUEUE_STATE_HALTED: return true;
        default: return false;
    }
}

bool Seam::is_flush(const Payload& payload) const {
    return kind == Kind::kQueue && payload.is_write() &&
           payload.get_address() == MAIA_QUEUE__COMMAND && byte_enabled(payload, 0) &&
           (data_of(payload)[0] & MAIA_QUEUE__COMMAND__FLUSH_bm) != 0;
}

bool Seam::interrupts_work(unsigned input, uint64_t word) const {
    return kind == Kind::kQueue && input == kOpenContexts && has_descriptor_in_hand() &&
           (word >> bus->initiator.context % MAIA_CONTEXTS & 1) == 0;
}

void Seam::declare_state(State& state) {
    state.field("repeat_levels", repeat_levels_);
}

/// A stream carries only changes, and whoever listens has just forgotten them.
void Seam::drive_outputs() {
    blocked_.reset();
    if (open_contexts_.get() != 1) {
        repeat_levels_.set(now());
    }
}

uint64_t Seam::peek(Address offset) const {
    return model.bank().peek(model.bank().locate(offset).value());
}

bool Seam::has_descriptor_in_hand() const {
    const uint64_t state = peek(MAIA_QUEUE__STATUS) & MAIA_QUEUE__STATUS__STATE_bm;
    return state != MAIA_QUEUE_STATE_IDLE && state != MAIA_QUEUE_STATE_HALTED;
}

}  // namespace maia
