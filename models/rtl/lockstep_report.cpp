// How lockstep puts a difference into words.

#include <fmt/format.h>
#include <maia/regs/sync.h>

#include <algorithm>
#include <ranges>

#include "models/common/probe.hpp"
#include "models/rtl/lockstep.hpp"

namespace maia {

namespace {

constexpr size_t kMostBytesShown = 16;

/// A register's bytes as one number.
std::string number_text(std::span<const uint8_t> data) {
    return fmt::format("0x{:02x}", fmt::join(data | std::views::reverse, ""));
}

/// "xpu0.sync.ADD[3]", if the range is one of the registers that engines write.
std::optional<std::string> semaphore_text(Range range) {
    const Address offset = range.first % MAIA_UNIT_SIZE - MAIA_SYNC_OFFSET;
    for (const auto& [name, first] :
         {std::pair("TAKE", MAIA_SYNC__TAKE(0)), std::pair("ADD", MAIA_SYNC__ADD(0))}) {
        const uint64_t number = (offset - first) / sizeof(uint32_t);
        if (number < MAIA_SYNC__COUNT_COUNT && range.last - range.first + 1 == sizeof(uint32_t) &&
            range.first % MAIA_XPU_SIZE < MAIA_HBM_OFFSET) {
            return fmt::format("{}.sync.{}[{}]", unit_name(maia_unit_at(range.first)), name,
                               number);
        }
    }
    return std::nullopt;
}

}  // namespace

/// Two answers are the same if their texts are.
std::string Lockstep::answer_text(const Step& step, Response response,
                                  std::span<const uint8_t> data) {
    if (response != Response::kOk) {
        return "a bus error";
    }
    if (step.direction == Direction::kWrite) {
        return "success";
    }
    std::vector<uint8_t> enabled(data.begin(), data.end());
    for (size_t index = 0; index < enabled.size() && !step.enables.empty(); ++index) {
        enabled[index] &= step.enables[index % step.enables.size()];
    }
    return enabled.size() <= sizeof(uint64_t) ? number_text(enabled)
                                              : fmt::format("{:02x}", fmt::join(enabled, " "));
}

std::string Lockstep::access_text(const Step& step) const {
    const std::string name = reference_.register_name(step.line, step.address);
    if (step.direction == Direction::kRead) {
        return "the read of " + name;
    }
    return fmt::format(
        "the write of {} to {}",
        step.data.size() <= sizeof(uint64_t) ? number_text(step.data) : bytes_text(step.data),
        name);
}

std::string Lockstep::wire_text(unsigned line, uint64_t word) const {
    const size_t interrupts = reference_.interrupts.size();
    if (!is_interrupt(line)) {
        return fmt::format("sends {} on {}", word, output_names_[line]);
    }
    return fmt::format("{} {}", word != 0 ? "raises" : "lowers",
                       interrupts == 1 ? "its interrupt" : output_names_[line]);
}

std::string Lockstep::bytes_text(std::span<const uint8_t> data) {
    return fmt::format("{:02x}{}",
                       fmt::join(data.first(std::min(data.size(), kMostBytesShown)), " "),
                       data.size() > kMostBytesShown ? " ..." : "");
}

std::string Lockstep::write_text(Address address, std::span<const uint8_t> data) {
    if (const auto semaphore = semaphore_text(Range::at(address, data.size()))) {
        return fmt::format("writes {} to {}", number_text(data), *semaphore);
    }
    return fmt::format("writes {} byte{} at {:#x}: {}", data.size(), data.size() == 1 ? "" : "s",
                       address, bytes_text(data));
}

/// The first of the reference's writes that the device has not made. There must be one.
std::pair<Provenance, std::string> Lockstep::owed() const {
    const Ledger::Entry* write = log_->writes.oldest();
    if (write == nullptr || write->sequence != first_owed()) {
        const Step& signal = *next_signal();
        return {signal.provenance, write_text(signal.address, signal.data)};
    }
    const auto [first, last] = log_->writes.first_open(*write);
    const auto data = std::span(write->data).subspan(first - write->address, last - first + 1);
    return {*write->provenance, write_text(first, data)};
}

void Lockstep::differ(const Provenance& provenance, const std::string& transaction,
                      const std::string& reference, const std::string& device, bool is_access) {
    if (std::exchange(has_ended_, true)) {
        return;
    }
    is_logging_ = false;
    const Provenance::Cause* cause = provenance.cause.get();
    emit(LockstepDifference{
        .time = provenance.time,
        .lockstep = *this,
        .transaction = provenance.tag != 0 ? fmt::format("{}, for the descriptor tagged {}",
                                                         transaction, provenance.tag)
                                           : transaction,
        .reference = reference,
        .device = device,
        .initiator = cause != nullptr && cause->initiator ? &*cause->initiator : nullptr,
        .after = cause != nullptr && !is_access ? cause->text : std::string_view()});
}

}  // namespace maia
