#include "platform/assembly/lifting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "platform/assembly/compute_lifting.hpp"
#include "platform/assembly/spelling.hpp"
#include "platform/config/input_error.hpp"
#include "platform/program/operation.hpp"
#include "platform/program/raw_descriptor.hpp"

namespace maia {

namespace {

std::string spell_mask(uint32_t mask, unsigned count) {
    std::vector<unsigned> numbers;
    for (unsigned number = 0; mask != 0; ++number, mask >>= 1) {
        if ((mask & 1) != 0) {
            numbers.push_back(number);
        }
    }
    return numbers.size() == count && numbers.back() == count - 1
               ? "all"
               : fmt::format("[{}]", fmt::join(numbers, ", "));
}

/// Guesses the step that a descriptor without a flaw came from.
class Guess {
public:
    Guess(const maia_descriptor& descriptor, const BufferMap& buffers, const Locations& locations)
        : descriptor_(descriptor), buffers_(buffers), locations_(locations) {
        for (unsigned slot = 0; slot < MAIA_DESCRIPTOR_AXES; ++slot) {
            if (descriptor.shape[slot] != 1 || padding(slot) != 0 || is_indexed(slot)) {
                slots_.push_back(slot);
            }
        }
    }

    std::optional<Phrase> make() && {
        const DataType* type = find_data_type(descriptor_.source_type);
        const bool is_fill = descriptor_.opcode == MAIA_OPCODE_FILL;
        if (type == nullptr || (!is_fill && !add_end(Direction::kRead)) ||
            !add_end(Direction::kWrite) || (has_index() && !add_index())) {
            return std::nullopt;
        }
        const double value = type->scalar.decode(descriptor_.pattern);
        add_padding();
        if (is_fill || descriptor_.pattern != 0) {
            add(is_fill ? "value" : "pad_value",
                type->is_integer() ? fmt::format("{:.0f}", value)
                                   : fmt::format("{}", static_cast<float>(value)));
        }
        add_mode();
        const char* verb = descriptor_.opcode == MAIA_OPCODE_GATHER ? "gather" : "scatter";
        return Phrase{is_fill ? "fill" : has_index() ? verb : "copy", std::move(entries_)};
    }

private:
    void add(std::string_view key, std::string_view value) {
        entries_.push_back(fmt::format("{}: {}", key, value));
    }

    bool has_index() const {
        return descriptor_.opcode == MAIA_OPCODE_GATHER ||
               descriptor_.opcode == MAIA_OPCODE_SCATTER;
    }
    bool is_indexed(unsigned slot) const { return has_index() && slot == descriptor_.index_axis; }
    unsigned padding(unsigned slot) const {
        return descriptor_.pad_before[slot] + descriptor_.pad_after[slot];
    }

    bool add_end(Direction end) {
        const bool is_source = end == Direction::kRead;
        const maia_operand& operand = is_source ? descriptor_.source : descriptor_.destination;
        const bool is_listed = is_source == (descriptor_.opcode == MAIA_OPCODE_GATHER);
        std::vector<Stride> strides;
        for (const unsigned slot : slots_) {
            const uint32_t count = is_listed && is_indexed(slot)
                                       ? descriptor_.index_limit
                                       : descriptor_.shape[slot] - (is_source ? padding(slot) : 0);
            strides.push_back({count, static_cast<int64_t>(operand.stride[slot])});
        }
        return add_view(is_source ? "from" : "to", operand.address,
                        is_source ? descriptor_.source_lane : 0, strides);
    }

    bool add_index() {
        const Stride list{descriptor_.shape[descriptor_.index_axis],
                          static_cast<int32_t>(descriptor_.index_stride)};
        if (const auto axis = std::ranges::find(slots_, descriptor_.index_axis) - slots_.begin()) {
            add("axis", std::to_string(axis));
        }
        return add_view("index", descriptor_.index_address, 0, {list});
    }

    bool add_view(std::string_view key, Address address, unsigned lane,
                  const std::vector<Stride>& strides) {
        const auto indexing = guess_indexing(buffers_, address, lane, strides);
        if (!indexing) {
            return false;
        }
        add(key, indexing->text());
        if (key == "from" && !std::ranges::is_sorted(indexing->order)) {
            add("permute", fmt::format("[{}]", fmt::join(indexing->order, ", ")));
        }
        return true;
    }

    void add_padding() {
        if (std::ranges::none_of(slots_, [this](unsigned slot) { return padding(slot) != 0; })) {
            return;
        }
        std::vector<std::string> pairs;
        pairs.reserve(slots_.size());
        for (const unsigned slot : slots_) {
            pairs.push_back(
                fmt::format("[{}, {}]", descriptor_.pad_before[slot], descriptor_.pad_after[slot]));
        }
        add("pad", fmt::format("[{}]", fmt::join(pairs, ", ")));
    }

    void add_mode() {
        spell_mode(descriptor_, entries_);
        std::vector<std::string> levels;
        if (const uint32_t mask = descriptor_.multicast_clusters) {
            levels.push_back("clusters: " + spell_mask(mask, locations_.count_at(kClusterLevel)));
        }
        if (const uint32_t mask = descriptor_.multicast_tiles) {
            levels.push_back("tiles: " + spell_mask(mask, locations_.count_at(kTileLevel)));
        }
        if (!levels.empty()) {
            add("multicast", fmt::format("{{{}}}", fmt::join(levels, ", ")));
        }
    }

    const maia_descriptor& descriptor_;
    const BufferMap& buffers_;
    const Locations& locations_;
    std::vector<unsigned> slots_;  ///< The descriptor's axes that the step has.
    std::vector<std::string> entries_;
};

bool reads_back_as(const Phrase& phrase, const maia_descriptor& wanted,
                   const OperandReader& operands) {
    Step step;
    try {
        const YamlDocument document(fmt::format("{{{}}}", fmt::join(phrase.entries, ", ")),
                                    Place());
        read_operation(phrase.verb, document.root(), operands, step);
    } catch (const InputError&) {
        return false;
    }
    const auto address_of = [&operands](std::optional<size_t> buffer) {
        return buffer ? operands.program().buffers[*buffer].planned_address() : 0;
    };
    step.descriptor.source.address += address_of(step.source);
    step.descriptor.second.address += address_of(step.second);
    step.descriptor.destination.address += address_of(step.destination);
    step.descriptor.index_address += address_of(step.indices);
    return std::memcmp(&step.descriptor, &wanted, sizeof wanted) == 0;
}

/// A starred name may mean another instance to this queue, or none.
bool is_named(const Buffer& buffer, const Multicast& multicast, const OperandReader& operands) {
    try {
        return &operands.program().buffers[operands.find(buffer.name, {}, multicast)] == &buffer;
    } catch (const InputError&) {
        return false;
    }
}

}  // namespace

void spell_mode(const maia_descriptor& operation, std::vector<std::string>& entries) {
    if ((operation.mode & MAIA_DESCRIPTOR__MODE__ADD_bm) != 0) {
        entries.emplace_back("add: true");
    }
    if ((operation.mode & MAIA_DESCRIPTOR__MODE__STOCHASTIC_bm) != 0) {
        entries.push_back(fmt::format("round: stochastic, seed: {}", operation.seed));
    }
}

Phrase lift(const maia_descriptor& operation, const BufferMap& buffers,
            const OperandReader& operands) {
    if (!find_operation_flaw(operation, operands.queue())) {
        const auto guess = operands.queue().engine == MAIA_ENGINE_DMA
                               ? Guess(operation, buffers, *operands.program().locations).make()
                               : guess_computation(operation, buffers);
        if (guess && reads_back_as(*guess, operation, operands)) {
            return *guess;
        }
    }
    const auto spell_address = [&](Address address, const Multicast& multicast) {
        const Buffer* buffer = buffer_around(buffers, address);
        return buffer != nullptr && is_named(*buffer, multicast, operands)
                   ? fmt::format("{{buffer: {}, offset: {}}}", spell_text(buffer->name),
                                 address - buffer->planned_address())
                   : fmt::format("{:#x}", address);
    };
    return {"descriptor", spell_raw_descriptor(operation, spell_address)};
}

}  // namespace maia
