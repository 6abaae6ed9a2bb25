#include "platform/program/compute_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "platform/program/elements.hpp"
#include "platform/program/modes.hpp"

namespace maia {

namespace {

/// An operand as a descriptor has it: with four axes, and an offset in its buffer for an address.
struct Argument {
    std::string_view key;
    const YamlNode* node;
    Operand operand;
    maia_tensor tensor;

    Coordinates shape() const { return std::to_array(tensor.shape); }

    std::string shown() const {
        return fmt::format("'{}' has shape {}", key, format_shape(operand.view.shape()));
    }
};

maia_tensor tensor_of(const Operand& operand, const YamlNode& node) {
    maia_tensor tensor = maia_no_tensor();
    tensor.address = operand.byte_offset();
    tensor.type = operand.buffer->type->code;
    tensor.lane = operand.view.offset() % operand.buffer->block();
    const std::vector<View::Axis>& axes = operand.view.axes();
    for (size_t from_end = 1; from_end <= axes.size(); ++from_end) {
        const auto [length, stride] = axes[axes.size() - from_end];
        if (length == 1) {
            continue;
        }
        if (from_end > MAIA_DESCRIPTOR_AXES) {
            node.fail(fmt::format("a descriptor has only {} axes", MAIA_DESCRIPTOR_AXES));
        }
        tensor.shape[MAIA_DESCRIPTOR_AXES - from_end] = length;
        tensor.stride[MAIA_DESCRIPTOR_AXES - from_end] =
            stride * static_cast<int64_t>(operand.stride_unit());
    }
    return tensor;
}

/// One value for each row becomes a column.
void stand_upright(Argument& argument) {
    if (argument.tensor.shape[0] != 1) {
        argument.node->fail(fmt::format("{}, but rows lie along at most {} axes", argument.shown(),
                                        MAIA_DESCRIPTOR_AXES - 1));
    }
    std::ranges::rotate(argument.tensor.shape, &argument.tensor.shape[1]);
    std::ranges::rotate(argument.tensor.stride, &argument.tensor.stride[1]);
}

Coordinates with_columns(Coordinates shape, uint32_t columns) {
    shape[MAIA_COLUMNS] = columns;
    return shape;
}

bool broadcasts_to(const Coordinates& shape, const Coordinates& wanted) {
    return std::ranges::equal(shape, wanted, [](uint32_t length, uint32_t goal) {
        return length == goal || length == 1;
    });
}

std::vector<std::string_view> allowed_keys(const ComputeKind& kind) {
    const auto [source, second, constant] = keys_of(kind);
    std::vector<std::string_view> keys{source, second, constant, "to", "add"};
    std::erase(keys, "");
    if (kind.opcode == MAIA_OPCODE_MATMUL) {
        keys.emplace_back("transpose");
    } else {
        keys.insert(keys.end(), {"round", "seed"});
    }
    if (kind.opcode == MAIA_OPCODE_SOFTMAX) {
        keys.emplace_back("causal");
    }
    keys.insert(keys.end(), {"wait", "signal", "key"});
    return keys;
}

class ComputeReader {
public:
    ComputeReader(const ComputeKind& kind, const YamlNode& fields, const OperandReader& operands)
        : kind_(kind),
          keys_(keys_of(kind)),
          what_(quote(kind.name)),
          fields_(fields),
          operands_(operands),
          source_(read_argument(keys_.source)),
          to_(read_argument("to")) {
        if (kind.second == ComputeKind::Second::kRequired ||
            (!keys_.second.empty() && fields.find(keys_.second) != nullptr)) {
            second_ = read_argument(keys_.second);
        }
    }

    void read(Step& step) {
        maia_descriptor& descriptor = step.descriptor;
        to_.operand.check_whole_blocks(*to_.node);
        switch (kind_.form) {
            case ComputeKind::Form::kProduct: descriptor = read_product(); break;
            case ComputeKind::Form::kReduction: descriptor = read_reduction(); break;
            default: descriptor = read_mapping();
        }
        read_constant(descriptor);
        read_rounding(fields_, descriptor);
        if (is_set(fields_, "add")) {
            maia_accumulate(&descriptor);
        }
        if (is_set(fields_, "causal")) {
            maia_mask_causally(&descriptor);
        }
        step.source = source_.operand.number;
        step.destination = to_.operand.number;
        check_apart(source_, to_);
        if (second_) {
            step.second = second_->operand.number;
            check_apart(*second_, to_);
        }
        check_with_the_engine(descriptor);
    }

private:
    Argument read_argument(std::string_view key) const {
        const YamlNode& node = fields_.require(what_, key);
        Operand operand = operands_.read(node);
        const maia_tensor tensor = tensor_of(operand, node);
        return {key, &node, std::move(operand), tensor};
    }

    void require_type(const Argument& argument, bool suits, std::string_view wanted) const {
        if (!suits) {
            const Buffer& buffer = *argument.operand.buffer;
            argument.node->fail(fmt::format("{} needs {} for '{}', and {} has type {}", what_,
                                            wanted, argument.key, quote(buffer.name),
                                            buffer.type->name));
        }
    }

    void read_transposition() {
        const YamlNode* node = fields_.find("transpose");
        if (node == nullptr) {
            return;
        }
        const auto items = node->kind() == YamlNode::Kind::kList
                               ? node->items("'transpose'")
                               : std::span<const YamlNode* const>(&node, 1);
        for (Argument* argument : {&source_, &*second_}) {
            if (std::ranges::any_of(items, [&](const YamlNode* item) {
                    if (item->text("a or b") != "a" && item->text() != "b") {
                        item->fail_expecting("a or b");
                    }
                    return item->text() == argument->key;
                })) {
                argument->tensor = maia_transpose(argument->tensor);
            }
        }
    }

    maia_descriptor read_product() {
        read_transposition();
        const Argument& a = source_;
        const Argument& b = *second_;
        require_type(a, !a.operand.buffer->type->is_integer(), "a floating-point type");
        require_type(b, !b.operand.buffer->type->is_integer(), "a floating-point type");
        require_type(to_, to_.tensor.type == MAIA_TYPE_F32, "f32");
        const auto [outer, inner, m, n] = to_.shape();
        const uint32_t k = a.shape()[MAIA_COLUMNS];
        const auto fits = [](const Argument& argument, const Coordinates& wanted) {
            return broadcasts_to(argument.shape(), wanted) &&
                   argument.shape()[MAIA_ROWS] == wanted[MAIA_ROWS] &&
                   argument.shape()[MAIA_COLUMNS] == wanted[MAIA_COLUMNS];
        };
        if (!fits(a, {outer, inner, m, k}) || !fits(b, {outer, inner, n, k})) {
            fields_.fail(fmt::format(
                "'matmul' needs a[..., M, K], b[..., N, K] and to[..., M, N]{}, but {}, {} and {}",
                fields_.find("transpose") != nullptr ? " after 'transpose'" : "", a.shown(),
                b.shown(), to_.shown()));
        }
        if (k > MAIA_TTU_MAX_K) {
            a.node->fail(fmt::format("K is at most {}, not {}", MAIA_TTU_MAX_K, k));
        }
        return maia_matmul_descriptor(to_.tensor, a.tensor, b.tensor);
    }

    maia_descriptor read_reduction() {
        const bool is_top_k = kind_.opcode == MAIA_OPCODE_TOP_K;
        const Coordinates wanted =
            with_columns(source_.shape(), is_top_k ? to_.shape()[MAIA_COLUMNS] : 1);
        if (!is_top_k && to_.shape() != wanted) {
            stand_upright(to_);
        }
        if (to_.shape() != wanted) {
            fields_.fail(fmt::format("{} gives {} for each row, but {} and {}", what_,
                                     is_top_k ? "k values" : "one value", source_.shown(),
                                     to_.shown()));
        }
        if (source_.shape()[MAIA_COLUMNS] < wanted[MAIA_COLUMNS]) {
            fields_.fail(fmt::format("the rows are too short for {}: {} and {}", what_,
                                     source_.shown(), to_.shown()));
        }
        if (!is_top_k) {
            return maia_reduce_descriptor(kind_.opcode, to_.tensor, source_.tensor);
        }
        require_type(*second_, second_->tensor.type == MAIA_TYPE_U32, "u32");
        if (second_->shape() != wanted) {
            second_->node->fail(fmt::format("{}, but {}", second_->shown(), to_.shown()));
        }
        check_apart(source_, *second_);
        return maia_top_k_descriptor(to_.tensor, second_->tensor, source_.tensor);
    }

    maia_descriptor read_mapping() {
        check_broadcast(source_, to_.shape(), "");
        maia_descriptor descriptor =
            maia_unary_descriptor(kind_.opcode, to_.tensor, source_.tensor);
        if (second_ && kind_.opcode == MAIA_OPCODE_SOFTMAX) {
            require_type(*second_, second_->tensor.type == MAIA_TYPE_U32, "u32");
            stand_upright(*second_);
            check_broadcast(*second_, with_columns(to_.shape(), 1), " the rows of");
            maia_mask_lengths(&descriptor, second_->tensor);
        } else if (second_) {
            check_broadcast(*second_, to_.shape(), "");
            maia_set_operand(&descriptor, &descriptor.second, &second_->tensor, descriptor.shape);
        }
        return descriptor;
    }

    void check_broadcast(const Argument& argument, const Coordinates& wanted,
                         std::string_view part) const {
        if (!broadcasts_to(argument.shape(), wanted)) {
            argument.node->fail(
                fmt::format("{}, which does not broadcast to{} the destination's {}",
                            argument.shown(), part, format_shape(to_.operand.view.shape())));
        }
    }

    void read_constant(maia_descriptor& descriptor) const {
        if (keys_.constant.empty()) {
            return;
        }
        const YamlNode* node = kind_.opcode == MAIA_OPCODE_RMS_NORM
                                   ? &fields_.require(what_, keys_.constant)
                                   : fields_.find(keys_.constant);
        if (kind_.second == ComputeKind::Second::kOrConstant &&
            second_.has_value() == (node != nullptr)) {
            fields_.fail(fmt::format("{} needs either 'b' or 'value'", what_));
        }
        if (node != nullptr) {
            descriptor.pattern =
                parse_element(node->text("a number"), float32_type().scalar, node->place());
        } else if (kind_.opcode == MAIA_OPCODE_SOFTMAX) {
            maia_set_constant(&descriptor, 1);
        }
    }

    void check_apart(const Argument& one, const Argument& other) const {
        if (one.operand.number != other.operand.number ||
            !one.operand.view.overlaps(other.operand.view)) {
            return;
        }
        const bool works_in_place = kind_.form == ComputeKind::Form::kElementWise ||
                                    kind_.form == ComputeKind::Form::kWholeRow;
        if (!works_in_place || one.operand.view.offset() != other.operand.view.offset() ||
            one.shape() != other.shape() ||
            !std::ranges::equal(one.tensor.stride, other.tensor.stride)) {
            fields_.fail(fmt::format("'{}' and '{}' overlap in {}{}", one.key, other.key,
                                     quote(one.operand.buffer->name),
                                     works_in_place ? ", and are not the same view of it" : ""));
        }
    }

    /// For what no message above covers, such as the limit on a row's length.
    void check_with_the_engine(maia_descriptor placed) const {
        const Address sram = to_.operand.buffer->memory->base;
        placed.source.address += sram;
        placed.second.address += second_ ? sram : 0;
        placed.destination.address += sram;
        if (const auto flaw = find_compute_flaw(placed, operands_.queue().queue_handle())) {
            fields_.fail(
                fmt::format("the engine would refuse this: {}", maia_queue_error_text(*flaw)));
        }
    }

    const ComputeKind& kind_;
    const ComputeKeys keys_;
    const std::string what_;
    const YamlNode& fields_;
    const OperandReader& operands_;
    Argument source_;
    Argument to_;
    std::optional<Argument> second_;
};

}  // namespace

ComputeKeys keys_of(const ComputeKind& kind) {
    switch (kind.opcode) {
        case MAIA_OPCODE_MATMUL: return {"a", "b"};
        case MAIA_OPCODE_SILU: return {"from", "times"};
        case MAIA_OPCODE_SOFTMAX: return {"from", "lengths", "scale"};
        case MAIA_OPCODE_RMS_NORM: return {"from", "weights", "epsilon"};
        case MAIA_OPCODE_ROPE: return {"from", "angles"};
        case MAIA_OPCODE_TOP_K: return {"from", "places"};
        default:
            return kind.second == ComputeKind::Second::kOrConstant ? ComputeKeys{"a", "b", "value"}
                                                                   : ComputeKeys{"from"};
    }
}

void read_computation(const ComputeKind& kind, const YamlNode& fields,
                      const OperandReader& operands, Step& step) {
    fields.allow_keys(quote(kind.name), allowed_keys(kind));
    ComputeReader(kind, fields, operands).read(step);
}

}  // namespace maia
