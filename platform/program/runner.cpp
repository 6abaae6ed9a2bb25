#include "platform/program/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "platform/host/builtin_host.hpp"
#include "platform/host/bytes.hpp"
#include "platform/program/elements.hpp"
#include "platform/program/execution.hpp"
#include "platform/program/health.hpp"
#include "platform/program/lowering.hpp"
#include "platform/program/program.hpp"

namespace maia {

namespace {

/// Buffers are read back in pieces, since they may be larger than this machine's memory.
constexpr uint64_t kReadBackElements = 4 << 20;

/// A checkpoint can be written between two pieces of this size.
constexpr uint64_t kLoadBytes = 4 << 20;

/// The first XPU's driver looks after buffers in the host's memory.
Driver& driver_of(const Buffer& buffer, BuiltinHost& host) {
    return host.device(buffer.memory->position[0].value_or(0));
}

/// `end` is where the buffer before it in the same memory ended.
Address allocate(const Buffer& buffer, Address end, BuiltinHost& host, std::vector<Address>& gaps) {
    try {
        Driver& driver = driver_of(buffer, host);
        if (const Address planned = buffer.planned_address();
            end < planned && buffer.memory->base != MAIA_HOST_BASE) {
            gaps.push_back(driver.allocate(buffer.memory->base, planned - end));
        }
        return driver.allocate(buffer.memory->base, buffer.size());
    } catch (const DriverError& error) {
        if (error.kind == DriverError::Kind::kNoMemory) {
            buffer.place.fail(error.what());
        }
        throw;
    }
}

/// The driver may have had to put a buffer elsewhere than was planned.
void check_multicasts(const Program& program, std::span<const Address> addresses) {
    std::set<std::string_view> displaced;
    for (size_t index = 0; index < addresses.size(); ++index) {
        const Buffer& buffer = program.buffers[index];
        if (addresses[index] != buffer.planned_address()) {
            displaced.insert(buffer.name);
        }
    }
    for (const Queue& queue : program.queues) {
        for (const Step& step : queue.steps) {
            if ((step.descriptor.multicast_clusters | step.descriptor.multicast_tiles) != 0 &&
                step.destination && displaced.contains(program.buffers[*step.destination].name)) {
                step.place.fail(
                    "the driver has no room for this multicast's destinations at one offset");
            }
        }
    }
}

/// Writes the buffer to its output file, short of committing it, and returns how it differs from
/// what is expected of it, if it does.
std::optional<std::string> read_back(const Buffer& buffer, Address address, BuiltinHost& host) {
    const DataType& type = *buffer.type;
    Comparison comparison(type.scalar,
                          buffer.expected ? buffer.expected->bytes : std::string_view());
    if (buffer.output) {
        buffer.output->write(npy_header(buffer.shape, dtype_of(*buffer.type)));
    }
    const uint64_t piece_size = type.row_bytes(kReadBackElements);
    for (uint64_t offset = 0; offset < buffer.size(); offset += piece_size) {
        std::string piece(std::min(piece_size, buffer.size() - offset), '\0');
        driver_of(buffer, host)
            .read(address + offset, {reinterpret_cast<uint8_t*>(piece.data()), piece.size()});
        if (buffer.expected && !type.is_mx()) {
            comparison.feed(piece);
        }
        piece = to_numpy(std::move(piece), type, buffer.shape.back(), offset);
        if (buffer.expected && type.is_mx()) {
            comparison.feed(piece);
        }
        if (buffer.output) {
            buffer.output->write(piece);
        }
    }
    if (buffer.output) {
        buffer.output->close();
    }
    return comparison.difference(buffer.shape);
}

}  // namespace

ProgramRunner::ProgramRunner(const std::filesystem::path& file, const PlatformConfig& config)
    : ProgramRunner(read_program(file, config), config) {}

ProgramRunner::ProgramRunner(Program program, const PlatformConfig& config)
    : config_(config),
      program_(std::make_unique<Program>(std::move(program))),
      earlier_resets_(config.xpus) {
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
    if (!std::exchange(has_begun_, true)) {
        check_tiles_are_alive(*program_, host);
        for (unsigned xpu = 0; xpu < host.device_count(); ++xpu) {
            earlier_resets_[xpu] = host.device(xpu).info().resets;
        }
    }
    try {
        load(host);
        begin_execution(host);
        execution_->run();
        host.simulation().offer_last_pause();
        execution_.reset();
        verify(host);
        check_no_xpu_was_reset(host, earlier_resets_);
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

void ProgramRunner::declare_state(State& state, BuiltinHost& host) {
    state.field("has_begun", has_begun_);
    state.field("addresses", addresses_);
    state.field("gaps", gaps_);
    state.field("earlier_resets", earlier_resets_);
    state.field("bytes_written", bytes_written_);
    state.field("start", report_.start);
    state.field("duration", report_.duration);
    state.field("descriptors", report_.descriptors);
    state.field("bytes_moved", report_.bytes_moved);
    state.field("bytes_loaded", report_.bytes_loaded);
    bool is_executing = execution_ != nullptr;
    state.field("is_executing", is_executing);
    if (is_executing) {
        begin_execution(host);
        state.field("execution", *execution_);
    }
}

void ProgramRunner::load(BuiltinHost& host) {
    std::map<const Location*, Address> ends;
    for (size_t index = 0; index < program_->buffers.size(); ++index) {
        Buffer& buffer = program_->buffers[index];
        Address& end = ends.try_emplace(buffer.memory, buffer.memory->base).first->second;
        if (index == addresses_.size()) {
            addresses_.push_back(allocate(buffer, end, host, gaps_));
            bytes_written_ = 0;
        }
        end = addresses_[index] +
              (buffer.size() + kAllocationUnit - 1) / kAllocationUnit * kAllocationUnit;
        const auto contents = std::move(buffer.initial);
        while (contents && index + 1 == addresses_.size() &&
               bytes_written_ < contents->bytes.size()) {
            host.simulation().offer_pause();
            const auto piece = std::string_view(contents->bytes).substr(bytes_written_, kLoadBytes);
            driver_of(buffer, host)
                .write(addresses_[index] + bytes_written_, bytes_of(std::span(piece)));
            bytes_written_ += piece.size();
            report_.bytes_loaded += piece.size();
        }
    }
    check_multicasts(*program_, addresses_);
}

void ProgramRunner::begin_execution(BuiltinHost& host) {
    if (!execution_) {
        execution_ = std::make_unique<Execution>(*program_, addresses_, host, config_, report_);
    }
}

void ProgramRunner::verify(BuiltinHost& host) {
    for (size_t index = 0; index < addresses_.size(); ++index) {
        const Buffer& buffer = program_->buffers[index];
        if (!buffer.expected && !buffer.output) {
            continue;
        }
        if (const auto difference = read_back(buffer, addresses_[index], host)) {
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

std::string ProgramRunner::place_of(uint32_t queue, uint32_t tag) const {
    const auto found = std::ranges::find(program_->queues, queue, &Queue::handle);
    const auto step = found != program_->queues.end() ? step_of(*found, tag) : std::nullopt;
    return step ? found->steps[*step].place.text() : "";
}

}  // namespace maia
