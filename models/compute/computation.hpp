// What a descriptor asks of a TTU or a TVP, checked and worked out. Free of SystemC.
#pragma once

#include <maia/compute.h>
#include <maia/regs/queue.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "models/common/address.hpp"
#include "models/numerics/data_type.hpp"

namespace maia {

/// An opcode, and the parts of a descriptor that it uses.
struct ComputeKind {
    enum class Form { kProduct, kElementWise, kReduction, kWholeRow };
    enum class Second { kNone, kOptional, kOrConstant, kRequired };

    std::string_view name;
    maia_opcode opcode;
    Form form;
    Second second;
    unsigned passes;  ///< How often a row goes through the TVP's lanes.

    maia_engine engine() const {
        return form == Form::kProduct ? MAIA_ENGINE_TTU : MAIA_ENGINE_TVP;
    }
};

std::span<const ComputeKind> compute_kinds();

/// Null if there is none such.
const ComputeKind* find_compute_kind(unsigned opcode);
const ComputeKind* find_compute_kind(std::string_view name);

/// A length, or a place, along each axis.
using Coordinates = std::array<uint32_t, MAIA_DESCRIPTOR_AXES>;

struct ComputeOperand {
    const DataType* type = nullptr;  ///< Null if the operand is left out.
    Address address = 0;
    unsigned lane = 0;
    Coordinates shape{};
    std::array<int64_t, MAIA_DESCRIPTOR_AXES> stride{};  ///< 0 along an axis of length 1.

    /// How far an element is from `address`: in bytes, or in elements for an MX type.
    int64_t position(const Coordinates& place) const {
        return lane + stride[0] * place[0] + stride[1] * place[1] + stride[2] * place[2] +
               stride[3] * place[3];
    }

    /// Of the element at that position, or of its MX block.
    Address address_at(int64_t position) const;

    /// Whether neighbours along the axis are neighbours in memory.
    bool is_dense_along(unsigned axis) const {
        return stride[axis] == (type->is_mx() ? 1 : type->scalar.size);
    }
};

struct Computation {
    /// The descriptor's opcode must be that of a ComputeKind.
    explicit Computation(const maia_descriptor& descriptor);

    bool is_empty() const;

    const ComputeKind& kind;
    Coordinates shape;
    ComputeOperand source;
    ComputeOperand second;
    ComputeOperand destination;
    float constant;
    bool adds;
};

/// Why that TTU or TVP would refuse the operation, if it would.
std::optional<maia_queue_error> find_compute_flaw(const maia_descriptor& descriptor, Handle queue);

}  // namespace maia
