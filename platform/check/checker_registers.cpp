// The order that registers give: semaphores, doorbells, interrupts and all others.

#include <maia/regs/core_control.h>
#include <maia/regs/crypto.h>
#include <maia/regs/host_interface.h>
#include <maia/regs/plic.h>

#include <algorithm>

#include "platform/check/checker.hpp"

namespace maia {

namespace {

constexpr std::array kTileEngines{MAIA_ENGINE_DMA, MAIA_ENGINE_TTU, MAIA_ENGINE_TVP};

/// Each of the host's writes may set a bit of it.
Address host_events_register(unsigned xpu) {
    return maia_unit_base(maia_io_unit(xpu, 0)) + MAIA_HOST_INTERFACE_OFFSET +
           MAIA_HOST_INTERFACE__INTR_STATE;
}

/// Whether the register belongs to a block that is a bus master, yet has no command queue.
bool is_of_device(Address address) {
    const Unit unit = maia_unit_at(address);
    return maia_unit_group(unit) > MAIA_MAX_CLUSTERS ||
           (unit == maia_device_unit(maia_unit_xpu(unit)) &&
            offset_in_block(address, MAIA_CRYPTO_OFFSET, MAIA_CRYPTO_SIZE));
}

}  // namespace

SyncOrder& Checker::sync_order(Unit unit) {
    return sync_orders_.try_emplace(unit, actors_).first->second;
}

void Checker::on_register(const RegisterAccessed& access) {
    const Address address = access.address;
    const bool writes = access.direction == Direction::kWrite;
    if (writes && access.initiator.kind == Initiator::Kind::kCore) {
        fences_of(access.initiator.unit).has_released = false;
    }
    if (address < MAIA_PRIVATE_SIZE) {
        on_private_register(access);
    } else if (const auto use = semaphore_access_of(access)) {
        on_semaphore(access, *use);
    } else if (const auto at = queue_register_at(address)) {
        on_queue_register(access, *at);
    } else if (const auto offset = offset_in_block(address, MAIA_SYNC_OFFSET, MAIA_SYNC_SIZE)) {
        SyncOrder& sync = sync_order(maia_unit_at(address));
        writes ? sync.write(*offset, access.value)
               : sync.read(*offset, access.value, actor_of(access.initiator));
    } else {
        on_other_register(access);
    }
    report_findings();
}

void Checker::on_private_register(const RegisterAccessed& access) {
    const Unit unit = access.initiator.unit;
    const bool writes = access.direction == Direction::kWrite;
    const uint64_t offset = access.address - MAIA_PLIC_BASE;
    if (offset == MAIA_PLIC__ENABLE(0) && writes) {
        core_order(unit).enabled_sources = access.value;
    } else if (offset == MAIA_PLIC__PENDING(0) && !writes) {
        interrupt(unit, access.value);
    } else if (offset == MAIA_PLIC__CLAIM && !writes && access.value != 0) {
        interrupt(unit, 1U << std::min<uint64_t>(access.value, MAIA_IRQ_PLUGIN));
    }
}

/// The core follows whatever last raised each of the sources.
void Checker::interrupt(Unit core, uint32_t sources) {
    Actor& actor = core_order(core).own;
    const unsigned xpu = maia_unit_xpu(core);
    const auto has = [sources](unsigned source) { return (sources >> source & 1) != 0; };
    const auto follow_queue = [&](Unit unit, unsigned engine) {
        if (const auto found = queue_orders_.find(maia_handle(unit, engine));
            found != queue_orders_.end()) {
            found->second.interrupt(actor);
        }
    };
    if (has(MAIA_IRQ_SYNC)) {
        sync_order(core).interrupt(actor);
    }
    for (const maia_engine engine : kTileEngines) {
        if (has(unsigned{MAIA_IRQ_DMA} + engine)) {
            follow_queue(core, engine);
        }
    }
    if (core != maia_device_unit(xpu)) {
        return;
    }
    if (has(MAIA_IRQ_HOST_DMA)) {
        follow_queue(maia_io_unit(xpu, 0), MAIA_ENGINE_DMA);
    }
    if (has(MAIA_IRQ_HOST)) {
        actor.acquire(last_writes_[host_events_register(xpu)]);
    }
    for (const auto& [unit, device] : devices_) {
        if (maia_unit_xpu(unit) == xpu &&
            (unit == core ? has(MAIA_IRQ_CRYPTO) : sources >> MAIA_IRQ_PLUGIN != 0)) {
            actor.acquire(device->release());
        }
    }
}

void Checker::on_semaphore(const RegisterAccessed& access, const SemaphoreAccess& use) {
    const Initiator& initiator = access.initiator;
    const Unit unit = maia_handle_unit(use.semaphore);
    const unsigned number = maia_handle_number(use.semaphore);
    if (initiator.kind == Initiator::Kind::kTransport) {
        sync_order(unit).signal(number, use.amount, arrival_of(initiator, use));
        return;
    }
    // A queue looks at a count before it takes, and learns nothing by it.
    if (use.kind == SemaphoreAccess::Kind::kLook && queue_of(initiator) != nullptr) {
        return;
    }
    Actor& actor = actor_of(initiator);
    const unsigned xpu = maia_unit_xpu(initiator.unit);
    if (initiator.kind != Initiator::Kind::kHost && xpu != maia_unit_xpu(unit)) {
        if (initiator.handle != 0) {
            queue_signals_[initiator.handle] = actor.release();
        } else {
            core_signals_[{use.semaphore, xpu}].push_back({use.amount, actor.release()});
        }
        return;
    }
    SyncOrder& sync = sync_order(unit);
    switch (use.kind) {
        case SemaphoreAccess::Kind::kSignal:
            sync.signal(number, use.amount, actor.release());
            break;
        case SemaphoreAccess::Kind::kSet: sync.set(number, use.amount, actor.release()); break;
        case SemaphoreAccess::Kind::kTake: sync.take(number, use.amount, actor); break;
        case SemaphoreAccess::Kind::kLook: sync.observe(number, use.amount, actor); break;
    }
}

/// A queue stays with its descriptor until its signals have landed. Cores go on, and their packets
/// do not say which core sent them: equal signals from one XPU count as landing in order.
Stamp Checker::arrival_of(const Initiator& transport, const SemaphoreAccess& signal) {
    if (transport.origin != 0) {
        return queue_signals_[transport.origin];
    }
    std::deque<RemoteSignal>& under_way = core_signals_[{signal.semaphore, transport.origin_xpu}];
    const auto oldest = std::ranges::find(under_way, signal.amount, &RemoteSignal::amount);
    if (oldest == under_way.end()) {
        return {};
    }
    Stamp stamp = std::move(oldest->stamp);
    under_way.erase(oldest);
    return stamp;
}

void Checker::on_queue_register(const RegisterAccessed& access, const QueueRegister& at) {
    const Initiator& initiator = access.initiator;
    QueueOrder& queue = queue_order(at.queue);
    const bool is_core = initiator.kind == Initiator::Kind::kCore;
    const bool rings = at.offset == MAIA_QUEUE__DOORBELL;
    // Firmware pushes and awaits a kernel's descriptors on its behalf.
    const bool is_for_kernel =
        is_core && queue.is_lent() && (rings || at.offset == MAIA_QUEUE__HEAD);
    Actor& actor = is_for_kernel ? core_order(initiator.unit).kernel : actor_of(initiator);
    if (access.direction == Direction::kRead) {
        queue.read(at.offset, access.value, actor);
    } else {
        queue.write(at.offset, access, actor,
                    is_core && rings ? cores_.place_of(initiator.unit) : CodePlace{});
    }
}

void Checker::on_core_control(const RegisterAccessed& access, uint64_t offset) {
    const Unit unit = maia_unit_at(access.address);
    Actor& writer = actor_of(access.initiator);
    if (offset == MAIA_CORE_CONTROL__CONTROL) {
        Actor& core = core_order(unit).own;
        const bool starts = (access.value & MAIA_CORE_CONTROL__CONTROL__RUN_bm) != 0;
        starts ? core.acquire(writer.release()) : writer.acquire(core.release());
    } else if (offset == MAIA_CORE_CONTROL__CONTEXT && has_application_) {
        // A kernel starts after the earlier jobs of its tile's engines, and ends before later ones.
        CoreOrder& core = core_order(unit);
        core.kernel.acquire(writer.release());
        for (const maia_engine engine : kTileEngines) {
            core.kernel.acquire(queue_order(maia_handle(unit, engine)).jobs().release());
        }
        if (access.value == 0) {
            core.kernel_ends.push_back(core.kernel.release());
            for (const maia_engine engine : kTileEngines) {
                queue_order(maia_handle(unit, engine)).jobs().acquire(core.kernel_ends.back());
            }
        }
    }
}

/// Who reads a register follows the last write of it.
void Checker::on_other_register(const RegisterAccessed& access) {
    const Unit unit = maia_unit_at(access.address);
    const bool writes = access.direction == Direction::kWrite;
    Actor& actor = actor_of(access.initiator);
    if (is_of_device(access.address)) {
        Actor& device = device_actor(unit);
        writes ? device.acquire(actor.release()) : actor.acquire(device.release());
        return;
    }
    const bool is_host = access.initiator.kind == Initiator::Kind::kHost;
    const Stamp stamp = !writes ? Stamp{} : is_host ? posted_by_host_ : actor.release();
    const Address events = host_events_register(maia_unit_xpu(unit));
    for (uint64_t done = 0; done < access.size; done += sizeof(uint32_t)) {
        const Address word = access.address + done;
        if (!writes) {
            actor.acquire(last_writes_[word]);
        } else if (word != events) {
            last_writes_[word] = stamp;
        }
    }
    if (writes && is_host) {
        last_writes_[events] = stamp;
    }
    const bool has_core = maia_unit_group(unit) != 0 || maia_unit_member(unit) == 0;
    if (const auto offset =
            offset_in_block(access.address, MAIA_CORE_CONTROL_OFFSET, MAIA_CORE_CONTROL_SIZE);
        offset && writes && has_core) {
        on_core_control(access, *offset);
    }
}

}  // namespace maia
