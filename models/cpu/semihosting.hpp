// Arm's semihosting calls, as RISC-V adopted them and picolibc uses them: the console, exit, errno
// and simulated time. The only files are `:tt` and `:semihosting-features`; the host's are closed
// to the guest.

#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "models/common/state.hpp"
#include "models/cpu/host_link.hpp"

namespace maia {

class Semihosting {
public:
    explicit Semihosting(HostLink& host) : host_(host) {}

    /// The call's result, or nothing while it waits for console input and should be made again.
    std::optional<int64_t> call(uint64_t operation, uint64_t parameter);

    void declare_state(State& state);

private:
    enum class Kind : uint8_t { kClosed, kInput, kOutput, kFeatures };

    struct File {
        Kind kind = Kind::kClosed;
        uint64_t position = 0;

        void declare_state(State& state);
    };

    int64_t open(uint64_t name, uint64_t mode, uint64_t length);
    std::optional<int64_t> call_on_file(uint64_t operation, uint64_t parameter);
    std::optional<int64_t> read(File& file, uint64_t buffer, uint64_t size);
    int64_t write(const File& file, uint64_t buffer, uint64_t size);
    void print_string(uint64_t address);
    int64_t fail(int error, int64_t result = -1);

    /// picolibc reads and writes descriptors 0 to 2 without opening them.
    static constexpr size_t kStandardFiles = 3;

    HostLink& host_;
    std::array<File, 8> files_{{{Kind::kInput}, {Kind::kOutput}, {Kind::kOutput}}};
    int errno_ = 0;
};

}  // namespace maia
