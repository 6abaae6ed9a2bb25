#include "models/security/flash_controller.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "models/common/probe.hpp"

namespace maia {

namespace {

/// On the SPI bus an opcode and a 32-bit address go before the data.
constexpr uint64_t kSpiPreamble = 5;

using PageWords = std::array<uint64_t, MAIA_FLASH__BUFFER_COUNT>;

PageWords words_in(const regs::Flash& bank) {
    PageWords words{};
    for (unsigned index = 0; index < words.size(); ++index) {
        words[index] = bank.buffer[index].value();
    }
    return words;
}

}  // namespace

FlashController::FlashController(const sc_module_name& name, unsigned xpu,
                                 const FlashConfig& config)
    : InterruptingPeripheral(name), xpu_(xpu), config_(config), cells_(this->name()) {
    regs.size.set(config.size);
    regs.address.on_write([this] { refuse_if_busy(); });
    regs.length.on_write([this] { refuse_if_busy(); });
    regs.write_enable.on_write([this] { refuse_if_busy(); });
    regs.buffer.on_write([this](unsigned /*index*/) { refuse_if_busy(); });
    regs.command.on_write([this] { start(); });
    done_.on_expiry([this] { finish(); });
}

void FlashController::lose_power() {
    const Time passed = std::max(now() - operation_.start, Time{});
    end_operation({static_cast<uint64_t>(passed.count()),
                   static_cast<uint64_t>((operation_.end - operation_.start).count())});
}

void FlashController::Operation::declare_state(State& state) {
    state.field("command", command);
    state.field("address", address);
    state.field("data", data);
    state.field("start", start);
    state.field("end", end);
}

void FlashController::declare_state(State& state) {
    InterruptingPeripheral::declare_state(state);
    state.field("done", done_);
    state.retained("operation", operation_);
    state.retained("cells", cells_);
}

/// The flash shares the XPU's reset line, so it stops when the controller has forgotten it.
void FlashController::drive_outputs() {
    if (operation_.command != 0 && !done_.is_set()) {
        lose_power();
    }
    InterruptingPeripheral::drive_outputs();
}

bool FlashController::refuse_if_busy() {
    if (regs.status.busy()) {
        refuse_access("while a command was running", "wait for STATUS.busy to clear first");
    }
    return regs.status.busy();
}

bool FlashController::accept(uint64_t command) {
    const uint64_t address = regs.address.value();
    const bool erases = command == MAIA_FLASH_COMMAND_ERASE;
    const uint64_t length = erases ? MAIA_FLASH_SECTOR_SIZE : regs.length.value();
    if (command == 0) {
        refuse_access("with 0, which is no command");
    } else if (!erases && (length == 0 || length > MAIA_FLASH_PAGE_SIZE)) {
        refuse_access(fmt::format("with a LENGTH of {}", length),
                      fmt::format("it must be 1 to {}", MAIA_FLASH_PAGE_SIZE));
    } else if (erases && address % MAIA_FLASH_SECTOR_SIZE != 0) {
        refuse_access(fmt::format("to erase at {:#x}, where no sector starts", address));
    } else if (address + length > config_.size) {
        refuse_access(fmt::format("for {} bytes at {:#x}, but the flash ends at {:#x}", length,
                                  address, config_.size));
    } else if (command == MAIA_FLASH_COMMAND_PROGRAM &&
               address % MAIA_FLASH_PAGE_SIZE + length > MAIA_FLASH_PAGE_SIZE) {
        refuse_access(
            fmt::format("to program {} bytes at {:#x}, across the end of a page", length, address));
    } else if (command != MAIA_FLASH_COMMAND_READ && !regs.write_enable.latch()) {
        refuse_access("to change a flash that is not enabled for writing",
                      "set WRITE_ENABLE before each erase or program");
    } else {
        return true;
    }
    return false;
}

void FlashController::start() {
    const uint64_t command = regs.command.value();
    if (refuse_if_busy() || !accept(command)) {
        return;
    }
    const bool erases = command == MAIA_FLASH_COMMAND_ERASE;
    const uint64_t on_the_bus = erases ? 0 : regs.length.value();
    operation_.command = static_cast<uint8_t>(command);
    operation_.address = static_cast<uint32_t>(regs.address.value());
    operation_.data.resize(erases ? MAIA_FLASH_SECTOR_SIZE : on_the_bus);
    std::memcpy(operation_.data.data(), words_in(regs).data(), on_the_bus);
    operation_.start = access_time() + config_.bandwidth.time_for(kSpiPreamble + on_the_bus);
    operation_.end = operation_.start;
    if (command != MAIA_FLASH_COMMAND_READ) {
        operation_.end += erases ? config_.erase_time : config_.program_time;
        regs.write_enable.set_latch(false);
    }
    regs.status.set_busy(true);
    done_.set(operation_.end);
}

void FlashController::finish() {
    if (operation_.command == MAIA_FLASH_COMMAND_READ) {
        PageWords words = words_in(regs);
        cells_.read(operation_.address, operation_.data);
        std::memcpy(words.data(), operation_.data.data(), operation_.data.size());
        for (unsigned index = 0; index < words.size(); ++index) {
            regs.buffer[index].set(words[index]);
        }
    }
    end_operation({});
    regs.status.set_busy(false);
    regs.intr_state.set_done(true);
    drive_outputs();
}

void FlashController::end_operation(Completeness completeness) {
    Operation ended = std::exchange(operation_, {});
    if (ended.command == MAIA_FLASH_COMMAND_ERASE) {
        cells_.erase(ended.address, completeness);
    } else if (ended.command == MAIA_FLASH_COMMAND_PROGRAM) {
        cells_.program(ended.address, ended.data, completeness);
    } else {
        return;
    }
    cells_.read(ended.address, ended.data);
    emit(FlashChanged{xpu_, ended.address, ended.data});
}

}  // namespace maia
