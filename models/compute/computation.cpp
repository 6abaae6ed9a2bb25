#include "models/compute/computation.hpp"

#include <algorithm>
#include <bit>

#include "models/common/descriptor.hpp"

namespace maia {

namespace {

using Form = ComputeKind::Form;
using Second = ComputeKind::Second;

constexpr uint64_t kMaxElements = uint64_t{1} << 38;

constexpr std::array<ComputeKind, 19> kKinds{{
    {"matmul", MAIA_OPCODE_MATMUL, Form::kProduct, Second::kRequired, 0},
    {"convert", MAIA_OPCODE_CONVERT, Form::kElementWise, Second::kNone, 1},
    {"exp", MAIA_OPCODE_EXP, Form::kElementWise, Second::kNone, 2},
    {"reciprocal", MAIA_OPCODE_RECIPROCAL, Form::kElementWise, Second::kNone, 2},
    {"rsqrt", MAIA_OPCODE_RSQRT, Form::kElementWise, Second::kNone, 2},
    {"silu", MAIA_OPCODE_SILU, Form::kElementWise, Second::kOptional, 5},
    {"add", MAIA_OPCODE_ADD, Form::kElementWise, Second::kOrConstant, 1},
    {"subtract", MAIA_OPCODE_SUBTRACT, Form::kElementWise, Second::kOrConstant, 1},
    {"multiply", MAIA_OPCODE_MULTIPLY, Form::kElementWise, Second::kOrConstant, 1},
    {"divide", MAIA_OPCODE_DIVIDE, Form::kElementWise, Second::kOrConstant, 2},
    {"maximum", MAIA_OPCODE_MAXIMUM, Form::kElementWise, Second::kOrConstant, 1},
    {"minimum", MAIA_OPCODE_MINIMUM, Form::kElementWise, Second::kOrConstant, 1},
    {"sum", MAIA_OPCODE_SUM, Form::kReduction, Second::kNone, 1},
    {"max", MAIA_OPCODE_MAX, Form::kReduction, Second::kNone, 1},
    {"min", MAIA_OPCODE_MIN, Form::kReduction, Second::kNone, 1},
    {"softmax", MAIA_OPCODE_SOFTMAX, Form::kWholeRow, Second::kOptional, 6},
    {"rms_norm", MAIA_OPCODE_RMS_NORM, Form::kWholeRow, Second::kOptional, 3},
    {"rope", MAIA_OPCODE_ROPE, Form::kWholeRow, Second::kRequired, 2},
    {"top_k", MAIA_OPCODE_TOP_K, Form::kReduction, Second::kRequired, 1},
}};

ComputeOperand operand_of(const maia_operand& operand, unsigned type, unsigned lane,
                          const Coordinates& shape) {
    ComputeOperand result{find_data_type(type), operand.address, lane, shape};
    for (unsigned axis = 0; axis < MAIA_DESCRIPTOR_AXES; ++axis) {
        result.stride[axis] = shape[axis] > 1 ? static_cast<int64_t>(operand.stride[axis]) : 0;
    }
    return result;
}

Coordinates with_matrix(Coordinates shape, uint32_t rows, uint32_t columns) {
    shape[MAIA_ROWS] = rows;
    shape[MAIA_COLUMNS] = columns;
    return shape;
}

bool has_no_elements(const Coordinates& shape) {
    return std::ranges::count(shape, 0U) != 0;
}

bool uses_only_its_fields(const maia_descriptor& descriptor, const ComputeKind& kind) {
    const bool has_second = descriptor.second_type != MAIA_TYPE_RAW;
    const bool has_constant = kind.opcode == MAIA_OPCODE_SOFTMAX ||
                              kind.opcode == MAIA_OPCODE_RMS_NORM ||
                              (kind.second == Second::kOrConstant && !has_second);
    const bool has_limit = kind.opcode == MAIA_OPCODE_MATMUL || kind.opcode == MAIA_OPCODE_TOP_K;
    const auto is_zero = [](uint16_t padding) { return padding == 0; };
    return descriptor.pattern <= (has_constant ? UINT32_MAX : 0) &&
           (has_limit || descriptor.index_limit == 0) &&
           (has_second ? kind.second != Second::kNone
                       : descriptor.second_lane == 0 && is_all_zero(descriptor.second)) &&
           (descriptor.index_address | descriptor.index_stride | descriptor.index_axis |
            descriptor.multicast_clusters | descriptor.multicast_tiles) == 0 &&
           std::ranges::all_of(descriptor.pad_before, is_zero) &&
           std::ranges::all_of(descriptor.pad_after, is_zero);
}

unsigned modes_of(maia_opcode opcode) {
    constexpr unsigned kUsual =
        MAIA_DESCRIPTOR__MODE__ADD_bm | MAIA_DESCRIPTOR__MODE__STOCHASTIC_bm;
    switch (opcode) {
        case MAIA_OPCODE_MATMUL: return MAIA_DESCRIPTOR__MODE__ADD_bm;
        case MAIA_OPCODE_SOFTMAX: return kUsual | MAIA_DESCRIPTOR__MODE__CAUSAL_bm;
        default: return kUsual;
    }
}

bool has_valid_type(const ComputeOperand& operand) {
    return operand.type != nullptr && operand.lane < (operand.type->is_mx() ? kBlockElements : 1);
}

bool types_suit(const maia_descriptor& descriptor, const Computation& work) {
    const bool has_second =
        descriptor.second_type != MAIA_TYPE_RAW || work.kind.second == Second::kRequired;
    if (!has_valid_type(work.source) || !has_valid_type(work.destination) ||
        (has_second && !has_valid_type(work.second)) ||
        (descriptor.mode & ~modes_of(work.kind.opcode)) != 0) {
        return false;
    }
    switch (work.kind.opcode) {
        case MAIA_OPCODE_MATMUL:
            return work.destination.type->code == MAIA_TYPE_F32 &&
                   !work.source.type->is_integer() && !work.second.type->is_integer();
        case MAIA_OPCODE_SOFTMAX:
        case MAIA_OPCODE_TOP_K: return !has_second || work.second.type->code == MAIA_TYPE_U32;
        default: return true;
    }
}

bool size_suits(const Computation& work) {
    __uint128_t elements = 1;
    for (const uint32_t length : work.shape) {
        elements *= length;
    }
    return elements <= kMaxElements &&
           (work.kind.form != Form::kProduct || work.source.shape[MAIA_COLUMNS] <= MAIA_TTU_MAX_K);
}

bool rows_suit(const Computation& work) {
    const uint32_t length = work.shape[MAIA_COLUMNS];
    const bool is_cut_up = work.kind.form == Form::kProduct || work.kind.form == Form::kElementWise;
    return (is_cut_up || length <= MAIA_TVP_MAX_ROW) &&
           (work.kind.opcode != MAIA_OPCODE_ROPE || length % 2 == 0) &&
           work.destination.shape[MAIA_COLUMNS] <= length;
}

bool is_whole_blocks(const ComputeOperand& operand) {
    return (operand.shape[MAIA_COLUMNS] == 1 || operand.stride[MAIA_COLUMNS] == 1) &&
           std::ranges::all_of(std::span(operand.stride).first(MAIA_COLUMNS),
                               [](int64_t stride) { return stride % kBlockElements == 0; });
}

bool lies_in(const ComputeOperand& operand, Range memory) {
    if (operand.type == nullptr || has_no_elements(operand.shape)) {
        return true;
    }
    __int128_t lowest = operand.lane;
    __int128_t highest = operand.lane;
    for (unsigned axis = 0; axis < MAIA_DESCRIPTOR_AXES; ++axis) {
        const __int128_t span = __int128_t{operand.stride[axis]} * (operand.shape[axis] - 1);
        (span < 0 ? lowest : highest) += span;
    }
    // Far enough for any memory, and near enough for 64 bits.
    constexpr int64_t kFar = int64_t{1} << 40;
    return lowest > -kFar && highest < kFar &&
           memory.contains(operand.address_at(static_cast<int64_t>(lowest))) &&
           memory.contains(operand.address_at(static_cast<int64_t>(highest)),
                           operand.type->row_bytes(1));
}

}  // namespace

std::span<const ComputeKind> compute_kinds() {
    return kKinds;
}

const ComputeKind* find_compute_kind(unsigned opcode) {
    const auto* found = std::ranges::find_if(
        kKinds, [opcode](const ComputeKind& kind) { return kind.opcode == opcode; });
    return found != kKinds.end() ? found : nullptr;
}

const ComputeKind* find_compute_kind(std::string_view name) {
    const auto* found = std::ranges::find(kKinds, name, &ComputeKind::name);
    return found != kKinds.end() ? found : nullptr;
}

Address ComputeOperand::address_at(int64_t position) const {
    if (!type->is_mx()) {
        return address + position;
    }
    const int64_t block = position >> std::countr_zero(kBlockElements);
    return address + block * type->row_bytes(1);
}

Computation::Computation(const maia_descriptor& descriptor)
    : kind(*find_compute_kind(descriptor.opcode)),
      shape(std::to_array(descriptor.shape)),
      constant(std::bit_cast<float>(static_cast<uint32_t>(descriptor.pattern))),
      adds((descriptor.mode & MAIA_DESCRIPTOR__MODE__ADD_bm) != 0) {
    const uint32_t rows = shape[MAIA_ROWS];
    Coordinates source_shape = shape;
    Coordinates second_shape = shape;
    Coordinates destination_shape = shape;
    if (kind.opcode == MAIA_OPCODE_MATMUL) {
        source_shape = with_matrix(shape, rows, descriptor.index_limit);
        second_shape = with_matrix(shape, shape[MAIA_COLUMNS], descriptor.index_limit);
    } else if (kind.opcode == MAIA_OPCODE_TOP_K) {
        second_shape = destination_shape = with_matrix(shape, rows, descriptor.index_limit);
    } else if (kind.opcode == MAIA_OPCODE_SOFTMAX) {
        second_shape = with_matrix(shape, rows, 1);
    } else if (kind.form == Form::kReduction) {
        destination_shape = with_matrix(shape, rows, 1);
    }
    source =
        operand_of(descriptor.source, descriptor.source_type, descriptor.source_lane, source_shape);
    second =
        operand_of(descriptor.second, descriptor.second_type, descriptor.second_lane, second_shape);
    destination =
        operand_of(descriptor.destination, descriptor.destination_type, 0, destination_shape);
}

bool Computation::is_empty() const {
    return has_no_elements(destination.shape);
}

std::optional<maia_queue_error> find_compute_flaw(const maia_descriptor& descriptor, Handle queue) {
    const ComputeKind* kind = find_compute_kind(descriptor.opcode);
    if (kind == nullptr || kind->engine() != maia_handle_number(queue)) {
        return MAIA_QUEUE_ERROR_OPCODE;
    }
    if (!uses_only_its_fields(descriptor, *kind)) {
        return MAIA_QUEUE_ERROR_RESERVED;
    }
    const Computation work(descriptor);
    if (!types_suit(descriptor, work)) {
        return MAIA_QUEUE_ERROR_TYPES;
    }
    if (descriptor.element_size != 0 || !size_suits(work)) {
        return MAIA_QUEUE_ERROR_OPERAND;
    }
    if (work.is_empty()) {
        return std::nullopt;
    }
    if (!rows_suit(work)) {
        return MAIA_QUEUE_ERROR_ROW;
    }
    if (work.destination.type->is_mx() && !is_whole_blocks(work.destination)) {
        return MAIA_QUEUE_ERROR_BLOCKS;
    }
    const Range sram = Range::at(maia_sram_base(maia_handle_unit(queue)), MAIA_SRAM_LIMIT);
    if (!lies_in(work.source, sram) || !lies_in(work.second, sram) ||
        !lies_in(work.destination, sram)) {
        return MAIA_QUEUE_ERROR_SRAM;
    }
    return std::nullopt;
}

}  // namespace maia
