#include "platform/program/runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/host/builtin_host.hpp"
#include "platform/program/elements.hpp"
#include "platform/program/execution.hpp"
#include "platform/program/program.hpp"

namespace maia {

namespace {

/// Buffers are read back in pieces, since they may be larger than this machine's memory.
constexpr uint64_t kReadBackSize = 16 << 20;

/// The first XPU's driver looks after buffers in the host's memory.
Driver& driver_of(const Buffer& buffer, BuiltinHost& host) {
    return host.device(buffer.memory->position[0].value_or(0));
}

Address allocate(const Buffer& buffer, BuiltinHost& host) {
    try {
        return driver_of(buffer, host).allocate(buffer.memory->base, buffer.size());
    } catch (const DriverError& error) {
        if (error.kind == DriverError::Kind::kNoMemory) {
            buffer.place.fail(error.what());
        }
        throw;
    }
}

/// Writes the buffer to its output file, short of committing it, and returns how it differs from
/// what is expected of it, if it does.
std::optional<std::string> read_back(const Buffer& buffer, Address address, BuiltinHost& host) {
    Comparison comparison(*buffer.type,
                          buffer.expected ? buffer.expected->bytes : std::string_view());
    if (buffer.output) {
        buffer.output->write(npy_header(buffer.shape, dtype_of(*buffer.type)));
    }
    for (uint64_t offset = 0; offset < buffer.size(); offset += kReadBackSize) {
        std::string piece(std::min(kReadBackSize, buffer.size() - offset), '\0');
        driver_of(buffer, host)
            .read(address + offset, {reinterpret_cast<uint8_t*>(piece.data()), piece.size()});
        if (buffer.expected) {
            comparison.feed(piece);
        }
        if (buffer.output) {
            buffer.output->write(to_numpy(std::move(piece), *buffer.type));
        }
    }
    if (buffer.output) {
        buffer.output->close();
    }
    return comparison.difference(buffer.shape);
}

}  // namespace

ProgramRunner::ProgramRunner(const std::filesystem::path& file, const PlatformConfig& config)
    : config_(config), program_(std::make_unique<Program>(read_program(file, config))) {
    report_.queues = program_->queues.size();
}

ProgramRunner::~ProgramRunner() = default;

ProgramFiles ProgramRunner::files() const {
    ProgramFiles files;
    for (const Buffer& buffer : program_->buffers) {
        for (const Contents* contents : {buffer.initial.get(), buffer.expected.get()}) {
            if (contents != nullptr) {
                files.read.insert(contents->file);
            }
        }
        if (buffer.output) {
            files.saved.emplace(buffer.output->target(), buffer.place);
        }
    }
    return files;
}

void ProgramRunner::run(BuiltinHost& host) {
    try {
        const std::vector<Address> addresses = load(host);
        execute(*program_, addresses, host, config_, report_);
        verify(addresses, host);
    } catch (const DriverError& error) {
        const bool is_full = error.kind == DriverError::Kind::kNoMemory;
        throw RunEnded(is_full ? Outcome::kBadInput : Outcome::kGuestFailure,
                       Place().error(error.what()));
    }
    for (const Buffer& buffer : program_->buffers) {
        if (buffer.output) {
            buffer.output->commit();
            report_.saved.push_back(buffer.output->path());
        }
    }
}

std::vector<Address> ProgramRunner::load(BuiltinHost& host) {
    std::vector<Address> addresses;
    for (Buffer& buffer : program_->buffers) {
        addresses.push_back(allocate(buffer, host));
        if (const auto contents = std::move(buffer.initial)) {
            const std::string& bytes = contents->bytes;
            driver_of(buffer, host)
                .write(addresses.back(),
                       {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
            report_.bytes_loaded += bytes.size();
        }
    }
    return addresses;
}

void ProgramRunner::verify(const std::vector<Address>& addresses, BuiltinHost& host) {
    for (size_t index = 0; index < addresses.size(); ++index) {
        const Buffer& buffer = program_->buffers[index];
        if (!buffer.expected && !buffer.output) {
            continue;
        }
        if (const auto difference = read_back(buffer, addresses[index], host)) {
            throw RunEnded(
                Outcome::kGuestFailure,
                buffer.expected->place.error(fmt::format(
                    "buffer {} in {} differs from {}: {}", quote(buffer.name), buffer.memory->name,
                    quote(buffer.expected->file.native()), *difference)));
        }
        // The instances of one declaration are neighbours, and are listed once.
        std::vector<std::string>& verified = report_.verified;
        if (buffer.expected && (verified.empty() || verified.back() != buffer.name)) {
            verified.push_back(buffer.name);
        }
    }
}

}  // namespace maia
