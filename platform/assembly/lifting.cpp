#include "platform/assembly/lifting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "models/dma/transfer.hpp"
#include "platform/assembly/spelling.hpp"
#include "platform/config/input_error.hpp"
#include "platform/program/raw_descriptor.hpp"
#include "platform/program/transfer_reader.hpp"

namespace maia {

namespace {

const Buffer* buffer_around(const BufferMap& buffers, Address address) {
    const auto above = buffers.upper_bound(address);
    if (above == buffers.begin()) {
        return nullptr;
    }
    const auto& [start, buffer] = *std::prev(above);
    return address - start < buffer->size() ? buffer : nullptr;
}

std::string spell_slice(int64_t first, int64_t step, int64_t count, int64_t length) {
    const int64_t stop = count == 0 ? first : first + (count - 1) * step + (step > 0 ? 1 : -1);
    const int64_t next = first + count * step;
    const auto unless = [](bool is_implied, int64_t number) {
        return is_implied ? "" : std::to_string(number);
    };
    return fmt::format("{}:{}{}{}", unless(first == (step > 0 ? 0 : length - 1), first),
                       unless(next < 0 || next >= length, stop), step == 1 ? "" : ":",
                       unless(step == 1, step));
}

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
    struct Stride {
        int64_t count;
        int64_t stride;  ///< In bytes, or MX elements.
    };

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

    /// A stride belongs to the outermost axis of the buffer that is no coarser than it.
    bool add_view(std::string_view key, Address address, unsigned lane,
                  const std::vector<Stride>& strides) {
        const Buffer* buffer = buffer_around(buffers_, address);
        if (buffer == nullptr) {
            return false;
        }
        const Shape& shape = buffer->shape;
        const Shape spacing = element_strides(shape, buffer->block());
        const uint64_t unit = buffer->type->row_bytes(1);
        uint64_t rest = (address - buffer->planned_address()) / unit * buffer->block() + lane;
        std::vector<std::string> items;
        std::vector<size_t> order(strides.size(), shape.size());
        size_t sliced = 0;
        for (size_t axis = 0; axis < shape.size(); rest %= spacing[axis++]) {
            const auto first = static_cast<int64_t>(rest / spacing[axis]);
            const auto apart =
                static_cast<int64_t>(spacing[axis] * (buffer->type->is_mx() ? 1 : unit));
            items.push_back(std::to_string(first));
            for (size_t index = 0; index < strides.size(); ++index) {
                const auto [count, stride] = strides[index];
                const int64_t step = stride / apart;
                const auto length = static_cast<int64_t>(shape[axis]);
                const bool fits = count > 1 ? step != 0 && step > -length && step < length &&
                                                  std::abs(step) <= length / (count - 1)
                                            : step == 1;
                if (order[index] == shape.size() && fits) {
                    items.back() = spell_slice(first, step, count, length);
                    order[index] = sliced++;
                    break;
                }
            }
        }
        while (!items.empty() && items.back() == ":") {
            items.pop_back();
        }
        add(key, spell_text(items.empty()
                                ? buffer->name
                                : fmt::format("{}[{}]", buffer->name, fmt::join(items, ", "))));
        if (key == "from" && !std::ranges::is_sorted(order)) {
            add("permute", fmt::format("[{}]", fmt::join(order, ", ")));
        }
        return sliced == strides.size();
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
        if ((descriptor_.mode & MAIA_DESCRIPTOR__MODE__ADD_bm) != 0) {
            add("add", "true");
        }
        if ((descriptor_.mode & MAIA_DESCRIPTOR__MODE__STOCHASTIC_bm) != 0) {
            add("round", "stochastic");
            add("seed", std::to_string(descriptor_.seed));
        }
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
        read_transfer(phrase.verb, document.root(), operands, step);
    } catch (const InputError&) {
        return false;
    }
    const auto address_of = [&operands](std::optional<size_t> buffer) {
        return buffer ? operands.program().buffers[*buffer].planned_address() : 0;
    };
    step.descriptor.source.address += address_of(step.source);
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

Phrase lift(const maia_descriptor& operation, const BufferMap& buffers,
            const OperandReader& operands) {
    if (!find_flaw(operation, operands.queue().unit)) {
        const auto guess = Guess(operation, buffers, *operands.program().locations).make();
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
