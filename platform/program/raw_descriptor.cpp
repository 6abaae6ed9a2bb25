#include "platform/program/raw_descriptor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

#include "models/compute/computation.hpp"
#include "platform/config/quantity.hpp"

namespace maia {

namespace {

enum class Form { kDecimal, kHex, kSigned, kOpcode, kType, kAddress };

struct RawField {
    std::string_view name;
    size_t offset;
    size_t size;   ///< Of one value.
    size_t count;  ///< More than one are written as a list.
    Form form;
};

#define MAIA_FIELD(name, member, form)                                                   \
    RawField {                                                                           \
        name, offsetof(maia_descriptor, member),                                         \
            sizeof(std::remove_extent_t<decltype(maia_descriptor().member)>),            \
            std::max<size_t>(std::extent_v<decltype(maia_descriptor().member)>, 1), form \
    }

/// All but the tag, the key and the semaphores. The multicast comes before the destination, whose
/// buffer depends on it.
constexpr std::array kRawFields{
    MAIA_FIELD("opcode", opcode, Form::kOpcode),
    MAIA_FIELD("flags", flags, Form::kHex),
    MAIA_FIELD("mode", mode, Form::kHex),
    MAIA_FIELD("seed", seed, Form::kDecimal),
    MAIA_FIELD("element_size", element_size, Form::kDecimal),
    MAIA_FIELD("shape", shape, Form::kDecimal),
    MAIA_FIELD("source", source.address, Form::kAddress),
    MAIA_FIELD("source_type", source_type, Form::kType),
    MAIA_FIELD("source_lane", source_lane, Form::kDecimal),
    MAIA_FIELD("source_stride", source.stride, Form::kSigned),
    MAIA_FIELD("second", second.address, Form::kAddress),
    MAIA_FIELD("second_type", second_type, Form::kType),
    MAIA_FIELD("second_lane", second_lane, Form::kDecimal),
    MAIA_FIELD("second_stride", second.stride, Form::kSigned),
    MAIA_FIELD("multicast_clusters", multicast_clusters, Form::kHex),
    MAIA_FIELD("multicast_tiles", multicast_tiles, Form::kHex),
    MAIA_FIELD("destination", destination.address, Form::kAddress),
    MAIA_FIELD("destination_type", destination_type, Form::kType),
    MAIA_FIELD("destination_stride", destination.stride, Form::kSigned),
    MAIA_FIELD("pattern", pattern, Form::kHex),
    MAIA_FIELD("pad_before", pad_before, Form::kDecimal),
    MAIA_FIELD("pad_after", pad_after, Form::kDecimal),
    MAIA_FIELD("index_address", index_address, Form::kAddress),
    MAIA_FIELD("index_axis", index_axis, Form::kDecimal),
    MAIA_FIELD("index_stride", index_stride, Form::kSigned),
    MAIA_FIELD("index_limit", index_limit, Form::kDecimal),
    MAIA_FIELD("context", context, Form::kHex),
    MAIA_FIELD("reserved", reserved, Form::kHex),
};

#undef MAIA_FIELD

using Word = std::pair<std::string_view, uint64_t>;

/// The names that may stand for a field's numbers.
std::vector<Word> words_of(Form form) {
    std::vector<Word> words;
    if (form == Form::kOpcode) {
        words = {{"nop", MAIA_OPCODE_NOP},       {"chain", MAIA_OPCODE_CHAIN},
                 {"copy", MAIA_OPCODE_COPY},     {"fill", MAIA_OPCODE_FILL},
                 {"gather", MAIA_OPCODE_GATHER}, {"scatter", MAIA_OPCODE_SCATTER}};
        for (const ComputeKind& kind : compute_kinds()) {
            words.emplace_back(kind.name, kind.opcode);
        }
    }
    if (form == Form::kType) {
        words.emplace_back("raw", MAIA_TYPE_RAW);
        for (const DataType& type : data_types()) {
            words.emplace_back(type.name, type.code);
        }
    }
    return words;
}

uint64_t all_ones(const RawField& field) {
    return UINT64_MAX >> (64 - 8 * field.size);
}

Multicast multicast_of(const RawField& field, const maia_descriptor& descriptor) {
    return field.offset == offsetof(maia_descriptor, destination)
               ? Multicast{descriptor.multicast_clusters, descriptor.multicast_tiles}
               : Multicast{};
}

uint64_t read_raw_number(const YamlNode& node, const RawField& field) {
    const std::string& text = node.text("a number");
    if (field.form == Form::kSigned && text.starts_with('-')) {
        const uint64_t magnitude = parse_quantity(text.substr(1), Quantity::kCount, node.place());
        if (magnitude > all_ones(field) / 2 + 1) {
            node.fail(fmt::format("{} does not fit in '{}'", text, field.name));
        }
        return -magnitude;
    }
    if (const std::vector<Word> words = words_of(field.form);
        !words.empty() && text.find_first_of("0123456789") != 0) {
        std::vector<std::string_view> names;
        for (const auto& [name, value] : words) {
            if (name == text) {
                return value;
            }
            names.push_back(name);
        }
        node.fail(
            fmt::format("unknown {} {}{}", field.name, quote(text), suggest_or_list(text, names)));
    }
    return node.number(quote(field.name), 0, all_ones(field));
}

/// {buffer: NAME, offset: BYTES}. Returns the offset.
uint64_t read_place(const YamlNode& node, const RawField& field, const OperandReader& operands,
                    Step& step) {
    node.allow_keys("an address", {"buffer", "offset"});
    const YamlNode& name = node.require("an address", "buffer");
    const size_t number = operands.find(name.text("a buffer's name"), name.place(),
                                        multicast_of(field, step.descriptor));
    (field.offset == offsetof(maia_descriptor, source)        ? step.source
     : field.offset == offsetof(maia_descriptor, second)      ? step.second
     : field.offset == offsetof(maia_descriptor, destination) ? step.destination
                                                              : step.indices) = number;
    const YamlNode* offset = node.find("offset");
    return offset != nullptr ? offset->number("the offset", 0, UINT64_MAX) : 0;
}

void check_raw_keys(const YamlNode& fields) {
    std::vector<std::string_view> keys{"wait", "signal", "key"};
    std::ranges::transform(kRawFields, std::back_inserter(keys), &RawField::name);
    fields.allow_keys("a descriptor", keys);
}

std::string spell_number(uint64_t value, const RawField& field) {
    for (const auto& [name, meaning] : words_of(field.form)) {
        if (meaning == value) {
            return std::string(name);
        }
    }
    if (field.form == Form::kSigned && value > all_ones(field) / 2) {
        return fmt::format("-{}", -value & all_ones(field));
    }
    return field.form == Form::kHex ? fmt::format("{:#x}", value) : fmt::format("{}", value);
}

}  // namespace

void read_raw_descriptor(const YamlNode& fields, const OperandReader& operands, Step& step) {
    check_raw_keys(fields);
    for (const RawField& field : kRawFields) {
        const YamlNode* node = fields.find(field.name);
        if (node == nullptr) {
            continue;
        }
        const auto items = field.count > 1 ? node->items(quote(field.name))
                                           : std::span<const YamlNode* const>(&node, 1);
        if (items.size() != field.count) {
            node->fail(
                fmt::format("'{}' has {} numbers, not {}", field.name, field.count, items.size()));
        }
        auto* bytes = reinterpret_cast<uint8_t*>(&step.descriptor) + field.offset;
        for (const YamlNode* item : items) {
            const uint64_t value =
                field.form == Form::kAddress && item->kind() == YamlNode::Kind::kMap
                    ? read_place(*item, field, operands, step)
                    : read_raw_number(*item, field);
            std::memcpy(bytes, &value, field.size);
            bytes += field.size;
        }
    }
}

std::vector<std::string> spell_raw_descriptor(
    const maia_descriptor& descriptor,
    const std::function<std::string(Address, const Multicast&)>& spell_address) {
    std::vector<std::string> entries;
    for (const RawField& field : kRawFields) {
        const auto* bytes = reinterpret_cast<const uint8_t*>(&descriptor) + field.offset;
        if (field.form != Form::kOpcode && std::all_of(bytes, bytes + field.count * field.size,
                                                       [](uint8_t byte) { return byte == 0; })) {
            continue;
        }
        std::vector<std::string> values;
        for (size_t index = 0; index < field.count; ++index) {
            uint64_t value = 0;
            std::memcpy(&value, bytes + index * field.size, field.size);
            values.push_back(field.form == Form::kAddress
                                 ? spell_address(value, multicast_of(field, descriptor))
                                 : spell_number(value, field));
        }
        entries.push_back(field.count > 1
                              ? fmt::format("{}: [{}]", field.name, fmt::join(values, ", "))
                              : fmt::format("{}: {}", field.name, values.front()));
    }
    return entries;
}

}  // namespace maia
