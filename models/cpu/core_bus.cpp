// A core's dealings with the rest of the machine: its own accesses, its debug host's, and other
// initiators' accesses to its RAM.

#include <fmt/format.h>
#include <maia/regs/clint.h>
#include <maia/regs/uart.h>

#include <algorithm>

#include "models/common/events.hpp"
#include "models/common/probe.hpp"
#include "models/cpu/core.hpp"

namespace maia {
namespace {

constexpr Address kMtime = MAIA_CLINT_BASE + MAIA_CLINT__MTIME;
constexpr Address kUartData = MAIA_UART_BASE + MAIA_UART__DATA;
constexpr Address kUartStatus = MAIA_UART_BASE + MAIA_UART__LSR;

/// How long a semihosting call that finds no console input waits before it looks again.
constexpr Time kInputPollInterval = 10us;

/// This goes by the address map, not by what grants DMI, which must make no difference.
bool is_shared_register(Address address) {
    return maia_is_xpu_address(address) && address % MAIA_XPU_SIZE < MAIA_HBM_OFFSET &&
           address % MAIA_UNIT_SIZE < MAIA_SRAM_OFFSET;
}

bool is_private_register(Address address) {
    return address < MAIA_ROM_BASE;
}

}  // namespace

bool Core::must_wait(uint64_t address) {
    return is_shared_register(address) && time() > now();
}

void Core::act_as(riscv::Privilege privilege, uint64_t address) {
    const bool is_checked = privilege != riscv::Privilege::kMachine && address >= MAIA_PRIVATE_SIZE;
    bus.initiator.context = is_checked ? context.get() : 0;
}

/// Runs `transfer(delay)` at the core's own time. A target may annotate the delay, or wait.
template <typename Transfer>
Core::Reply Core::access(bool direct, Transfer transfer) {
    const uint64_t cycle = hart_.state().clock;
    const Time start = std::max(time(), now());
    bus.initiator.pc = pc();
    bus.initiator.is_atomic = hart_.is_in_atomic();
    Time delay = start - now();
    const bool ok = transfer(delay) == Response::kOk;
    const Time end = now() + delay;
    if (!direct && scheduler().is_stopping()) {
        hart_.yield();
    }
    return {ok, end > start ? first_cycle_from(end) - cycle : 0, direct};
}

Core::Reply Core::read(uint64_t address, std::span<uint8_t> bytes) {
    act_as(hart_.state().data_privilege(), address);
    return access(bus.find(address, bytes.size(), Direction::kRead) != nullptr,
                  [&](Time& delay) { return bus.read(address, bytes, delay); });
}

Core::Reply Core::write(uint64_t address, std::span<const uint8_t> bytes) {
    act_as(hart_.state().data_privilege(), address);
    return access(bus.find(address, bytes.size(), Direction::kWrite) != nullptr,
                  [&](Time& delay) { return bus.write(address, bytes, delay); });
}

/// By debug transport, so that how much is fetched, and how often, leaves no trace.
size_t Core::fetch(uint64_t address, std::span<uint8_t> bytes) {
    act_as(hart_.state().privilege, address);
    const uint64_t size = bus.usable_bytes(address, bytes.size());
    if (is_private_register(address) || is_shared_register(address) || size == 0) {
        return 0;
    }
    Payload payload;
    payload.set_read();
    payload.set_address(address);
    payload.set_data_ptr(bytes.data());
    payload.set_data_length(size);
    return bus.socket->transport_dbg(payload);
}

std::optional<uint64_t> Core::read_time() {
    uint64_t ticks = 0;
    act_as(riscv::Privilege::kMachine, kMtime);
    const Reply reply = access(false, [&](Time& delay) { return bus.load(kMtime, ticks, delay); });
    return reply.ok ? std::optional(ticks) : std::nullopt;
}

bool Core::semihost() {
    riscv::HartState& state = hart_.state();
    const std::optional<int64_t> result =
        semihosting_.call(state.x[riscv::kA0], state.x[riscv::kA1]);
    if (result) {
        state.x[riscv::kA0] = *result;
    } else {
        state.clock += first_cycle_from(kInputPollInterval);
    }
    return result.has_value();
}

void Core::stored_to_watched(uint64_t address, uint64_t size) {
    htif_.on_store(address, size);
}

void Core::fenced(unsigned predecessors, unsigned successors) {
    constexpr unsigned kReads = 0b1010;
    constexpr unsigned kWrites = 0b0101;
    const auto orders = [&](unsigned kind) {
        return (predecessors & kind) != 0 && (successors & kind) != 0;
    };
    emit(CoreFenced{bus.initiator, orders(kReads), orders(kWrites)});
}

bool Core::read_guest(uint64_t address, std::span<uint8_t> bytes) {
    if (!hart_.ram().holds(address, bytes.size())) {
        return read(address, bytes).ok;
    }
    std::copy_n(hart_.ram().at(address), bytes.size(), bytes.begin());
    return true;
}

bool Core::write_guest(uint64_t address, std::span<const uint8_t> bytes) {
    if (!hart_.ram().holds(address, bytes.size())) {
        return write(address, bytes).ok;
    }
    hart_.write_ram(address, bytes);
    return true;
}

void Core::print(std::string_view text) {
    emit(ConsoleOutput{time(), unit(), text});
    if (scheduler().is_stopping()) {
        hart_.yield();
    }
}

std::optional<uint8_t> Core::take_input() {
    uint8_t byte = 0;
    const bool ready =
        read(kUartStatus, {&byte, 1}).ok && (byte & MAIA_UART__LSR__DATA_READY_bm) != 0;
    return ready && read(kUartData, {&byte, 1}).ok ? std::optional(byte) : std::nullopt;
}

void Core::exit(uint64_t code) {
    activity_ = Activity::kExited;
    hart_.yield();
    emit(GuestExit{time(), unit(), code});
}

void Core::ram_transport(Payload& payload, sc_core::sc_time& delay) {
    const Address offset = payload.get_address();
    const size_t width = address_span(payload);
    if (!Range::at(0, ram_size()).contains(offset, width)) {
        refuse(payload, delay,
               fmt::format("beyond the end of the RAM of {}, at offset {:#x}", bus.initiator.name,
                           offset),
               {}, tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    const std::span<uint8_t> data = data_of(payload);
    const size_t step = payload.get_byte_enable_ptr() != nullptr ? 1 : width;
    for (size_t done = 0; done < data.size(); done += step) {
        if (byte_enabled(payload, done)) {
            move_ram(payload, offset + done % width,
                     data.subspan(done, std::min(step, data.size() - done)));
        }
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

unsigned Core::ram_debug(Payload& payload) {
    const Address offset = payload.get_address();
    if (offset >= ram_size() || payload.get_command() == tlm::TLM_IGNORE_COMMAND) {
        return 0;
    }
    const unsigned length = std::min<uint64_t>(payload.get_data_length(), ram_size() - offset);
    move_ram(payload, offset, data_of(payload).first(length));
    return length;
}

void Core::move_ram(const Payload& payload, uint64_t offset, std::span<uint8_t> data) {
    if (payload.is_write()) {
        write_guest(MAIA_RAM_BASE + offset, data);
    } else if (payload.is_read()) {
        read_guest(MAIA_RAM_BASE + offset, data);
    }
}

}  // namespace maia
