#include "models/cpu/htif.hpp"

namespace maia {
namespace {

// A command is a device (8 bits), an operation (8) and a payload (48).
constexpr int kPayloadBits = 48;
constexpr uint64_t kSystem = 0x0000;
constexpr uint64_t kPutCharacter = 0x0101;

// As in RISC-V Linux.
constexpr uint64_t kWriteCall = 64;
constexpr uint64_t kExitCall = 93;
constexpr int64_t kLinuxBadDescriptor = -9;
constexpr int64_t kLinuxBadAddress = -14;
constexpr int64_t kLinuxNoSuchCall = -38;

/// Long enough for an interrupt handler to run between the two halves of a command.
constexpr Time kPatience = 100us;

}  // namespace

void Htif::attach(uint64_t tohost, std::optional<uint64_t> fromhost) {
    tohost_ = tohost;
    fromhost_ = fromhost;
}

void Htif::on_store(uint64_t address, uint64_t size) {
    if (stored_bytes_ == 0) {
        begun_ = host_.time();
    }
    for (unsigned byte = 0; byte < sizeof(uint64_t); ++byte) {
        stored_bytes_ |= tohost_ + byte - address < size ? 1 << byte : 0;
    }
    if (stored_bytes_ == UINT8_MAX) {
        carry_out();
    }
}

void Htif::poll(bool asleep) {
    if (stored_bytes_ != 0 && (asleep || host_.time() - begun_ >= kPatience)) {
        carry_out();
    }
}

void Htif::carry_out() {
    stored_bytes_ = 0;
    const uint64_t command = host_.read_word(tohost_);
    if (command == 0) {
        return;
    }
    host_.write_word(tohost_, 0);
    const uint64_t operation = command >> kPayloadBits;
    const uint64_t payload = command - (operation << kPayloadBits);
    if (operation == kPutCharacter) {
        const auto character = static_cast<char>(payload);
        host_.print({&character, 1});
        answer(operation << kPayloadBits | 0x100 | (payload & 0xff));
    } else if (operation == kSystem && payload % 2 == 1) {
        host_.exit(payload / 2);
    } else if (operation == kSystem) {
        host_.write_word(payload, system_call(payload));
        answer(1);
    }
}

int64_t Htif::system_call(uint64_t arguments) {
    const auto argument = [&](uint64_t index) { return host_.read_word(arguments + 8 * index); };
    switch (argument(0)) {
        case kWriteCall: {
            if (argument(1) != 1 && argument(1) != 2) {
                return kLinuxBadDescriptor;
            }
            const std::optional<uint64_t> printed = host_.print_from(argument(2), argument(3));
            return printed ? static_cast<int64_t>(*printed) : kLinuxBadAddress;
        }
        case kExitCall: host_.exit(argument(1)); return 0;
        default: return kLinuxNoSuchCall;
    }
}

void Htif::answer(uint64_t value) {
    if (fromhost_) {
        host_.write_word(*fromhost_, value);
    }
}

void Htif::declare_state(State& state) {
    state.field("stored_bytes", stored_bytes_);
    state.field("begun", begun_);
}

}  // namespace maia
