#include "models/cpu/semihosting.hpp"

#include <algorithm>
#include <string>

namespace maia {
namespace {

enum Operation : uint64_t {
    kOpen = 0x01,
    kClose = 0x02,
    kWriteCharacter = 0x03,
    kWriteString = 0x04,
    kWrite = 0x05,
    kRead = 0x06,
    kReadCharacter = 0x07,
    kIsError = 0x08,
    kIsTerminal = 0x09,
    kSeek = 0x0a,
    kLength = 0x0c,
    kClock = 0x10,
    kTime = 0x11,
    kErrno = 0x13,
    kCommandLine = 0x15,
    kExit = 0x18,
    kExitExtended = 0x20,
    kElapsed = 0x30,
    kTickFrequency = 0x31,
};

// As picolibc numbers them.
constexpr int kNoSuchFile = 2;
constexpr int kBadDescriptor = 9;
constexpr int kBadAddress = 14;
constexpr int kTooManyFiles = 24;
constexpr int kCannotSeek = 29;
constexpr int kNoSuchCall = 88;

constexpr uint64_t kApplicationExit = 0x20026;
constexpr uint64_t kFirstWritingMode = 4;
constexpr std::string_view kConsoleName = ":tt";
constexpr std::string_view kFeaturesName = ":semihosting-features";
/// The magic number, then the bits for the extended exit and for a separate standard error.
constexpr std::array<uint8_t, 5> kFeatures{'S', 'H', 'F', 'B', 0b11};

/// picolibc's clock() takes a tick to be 1 / CLOCKS_PER_SEC, which is this on RISC-V.
constexpr Time kTick = 1us;

}  // namespace

std::optional<int64_t> Semihosting::call(uint64_t operation, uint64_t parameter) {
    const auto argument = [&](uint64_t index) { return host_.read_word(parameter + 8 * index); };
    switch (operation) {
        case kOpen: return open(argument(0), argument(1), argument(2));
        case kClose:
        case kWrite:
        case kRead:
        case kIsTerminal:
        case kSeek:
        case kLength: return call_on_file(operation, parameter);
        case kWriteCharacter: host_.print_from(parameter, 1); return 0;
        case kWriteString: print_string(parameter); return 0;
        case kReadCharacter: return host_.take_input();
        case kIsError: return static_cast<int64_t>(argument(0)) < 0;
        case kErrno: return errno_;
        case kClock: return host_.time() / 10ms;
        case kTime: return host_.time() / 1s;
        case kTickFrequency: return 1s / kTick;
        case kElapsed:
            return host_.write_word(parameter, host_.time() / kTick) ? 0 : fail(kBadAddress);
        case kCommandLine: {  // It is empty.
            const bool written = argument(1) != 0 &&
                                 host_.write_guest(argument(0), std::array<uint8_t, 1>{}) &&
                                 host_.write_word(parameter + 8, 0);
            return written ? 0 : fail(kBadAddress);
        }
        case kExit:
        case kExitExtended:
            host_.exit(argument(0) == kApplicationExit ? static_cast<int32_t>(argument(1)) : 1);
            return 0;
        default: return fail(kNoSuchCall);
    }
}

int64_t Semihosting::open(uint64_t name, uint64_t mode, uint64_t length) {
    const auto named = [&](std::string_view wanted) {
        std::string text(wanted.size(), '\0');
        return length == text.size() &&
               host_.read_guest(name, {reinterpret_cast<uint8_t*>(text.data()), text.size()}) &&
               text == wanted;
    };
    const bool reading = mode < kFirstWritingMode;
    const bool console = named(kConsoleName);
    if (!console && !(reading && named(kFeaturesName))) {
        return fail(kNoSuchFile);
    }
    for (size_t handle = kStandardFiles; handle < files_.size(); ++handle) {
        if (files_[handle].kind == Kind::kClosed) {
            files_[handle] = {!console ? Kind::kFeatures : reading ? Kind::kInput : Kind::kOutput};
            return static_cast<int64_t>(handle);
        }
    }
    return fail(kTooManyFiles);
}

std::optional<int64_t> Semihosting::call_on_file(uint64_t operation, uint64_t parameter) {
    const auto argument = [&](uint64_t index) { return host_.read_word(parameter + 8 * index); };
    const uint64_t handle = argument(0);
    File closed;
    File& file = handle < files_.size() ? files_[handle] : closed;
    if (operation == kRead) {
        return read(file, argument(1), argument(2));
    }
    if (operation == kWrite) {
        return write(file, argument(1), argument(2));
    }
    if (file.kind == Kind::kClosed) {
        return fail(kBadDescriptor);
    }
    const bool console = file.kind != Kind::kFeatures;
    switch (operation) {
        case kClose: file = {}; return 0;
        case kIsTerminal: return console;
        case kLength: return console ? 0 : std::ssize(kFeatures);
        default:
            file.position = std::min<uint64_t>(argument(1), kFeatures.size());
            return console ? fail(kCannotSeek) : 0;
    }
}

/// Like `write`, it returns how many bytes it did not move.
std::optional<int64_t> Semihosting::read(File& file, uint64_t buffer, uint64_t size) {
    const auto all = static_cast<int64_t>(size);
    std::optional<uint8_t> typed;
    std::span<const uint8_t> bytes;
    if (file.kind == Kind::kFeatures) {
        bytes = std::span(kFeatures).subspan(file.position);
        bytes = bytes.first(std::min<uint64_t>(bytes.size(), size));
        file.position += bytes.size();
    } else if (file.kind != Kind::kInput) {
        return fail(kBadDescriptor, all);
    } else if (size != 0) {
        typed = host_.take_input();
        if (!typed) {
            return std::nullopt;
        }
        bytes = {&*typed, 1};
    }
    const bool moved = bytes.empty() || host_.write_guest(buffer, bytes);
    return moved ? static_cast<int64_t>(size - bytes.size()) : fail(kBadAddress, all);
}

int64_t Semihosting::write(const File& file, uint64_t buffer, uint64_t size) {
    const auto all = static_cast<int64_t>(size);
    if (file.kind != Kind::kOutput) {
        return fail(kBadDescriptor, all);
    }
    const std::optional<uint64_t> printed = host_.print_from(buffer, size);
    return printed ? static_cast<int64_t>(size - *printed) : fail(kBadAddress, all);
}

void Semihosting::print_string(uint64_t address) {
    std::string text;
    uint8_t byte = 0;
    while (text.size() < HostLink::kLongestWrite &&
           host_.read_guest(address + text.size(), {&byte, 1}) && byte != 0) {
        text += static_cast<char>(byte);
    }
    host_.print(text);
}

int64_t Semihosting::fail(int error, int64_t result) {
    errno_ = error;
    return result;
}

void Semihosting::File::declare_state(State& state) {
    state.field("kind", kind);
    state.field("position", position);
}

void Semihosting::declare_state(State& state) {
    state.field("files", files_);
    state.field("errno", errno_);
}

}  // namespace maia
