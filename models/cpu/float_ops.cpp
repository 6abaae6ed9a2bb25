// What the instructions of F and D mean. SoftFloat defines every result; the host's unit stands in
// for it only where IEEE 754 leaves no room for a difference.

#include <bit>
#include <cfloat>
#include <cmath>
#include <limits>
#include <utility>

#include "models/cpu/interpreter.hpp"

namespace maia::riscv {
namespace {

static_assert(std::numeric_limits<double>::is_iec559 && FLT_EVAL_METHOD == 0);

template <typename Host>
using Bits = typename SoftFloat<Host>::Bits;

template <typename Host>
Bits<Host> unbox(uint64_t value) {
    const bool boxed = sizeof(Host) == 8 || value == nan_box(value);
    return boxed ? static_cast<Bits<Host>>(value) : SoftFloat<Host>::kCanonicalNan;
}

template <typename T>
void write_f(Datapath& path, const Op& op, T bits) {
    path.f[op.rd] = sizeof(T) == 8 ? bits : nan_box(bits);
    path.status.fs = FloatStatus::kDirty;
}

unsigned rounding_of(const Datapath& path, const Op& op) {
    return op.rounding == kDynamicRounding ? path.frm : op.rounding;
}

/// One instruction in execution: its operands, and where its result goes.
template <typename Host>
struct Operation : FloatContext {
    Datapath& path;
    const Op& op;

    Bits<Host> a() const { return unbox<Host>(path.f[op.rs1]); }
    Bits<Host> b() const { return unbox<Host>(path.f[op.rs2]); }
    Bits<Host> c() const { return unbox<Host>(path.f[op.rs3]); }
    uint64_t integer() const { return path.x[op.rs1]; }

    void to_f(Bits<Host> bits) { write_f(path, op, bits); }
    void to_x(uint64_t value) { path.x[op.rd == kZero ? HartState::kDiscard : op.rd] = value; }
};

template <typename Host>
struct Meanings {
    using Soft = SoftFloat<Host>;
    using Other = std::conditional_t<sizeof(Host) == 4, double, float>;
    using In = Operation<Host>&;
    static constexpr Bits<Host> kSign = Soft::kSign;

    // clang-format off
    static void fadd(In i)   { i.to_f(Soft::add(i.a(), i.b(), i)); }
    static void fsub(In i)   { i.to_f(Soft::subtract(i.a(), i.b(), i)); }
    static void fmul(In i)   { i.to_f(Soft::multiply(i.a(), i.b(), i)); }
    static void fdiv(In i)   { i.to_f(Soft::divide(i.a(), i.b(), i)); }
    static void fsqrt(In i)  { i.to_f(Soft::square_root(i.a(), i)); }
    static void fmadd(In i)  { i.to_f(Soft::multiply_add(i.a(), i.b(), i.c(), i)); }
    static void fmsub(In i)  { i.to_f(Soft::multiply_add(i.a(), i.b(), i.c() ^ kSign, i)); }
    static void fnmsub(In i) { i.to_f(Soft::multiply_add(i.a() ^ kSign, i.b(), i.c(), i)); }
    static void fnmadd(In i) { i.to_f(Soft::multiply_add(i.a() ^ kSign, i.b(), i.c() ^ kSign, i)); }
    static void fmin(In i)   { i.to_f(Soft::minimum(i.a(), i.b(), i)); }
    static void fmax(In i)   { i.to_f(Soft::maximum(i.a(), i.b(), i)); }
    static void fsgnj(In i)  { i.to_f((i.a() & ~kSign) | (i.b() & kSign)); }
    static void fsgnjn(In i) { i.to_f((i.a() & ~kSign) | (~i.b() & kSign)); }
    static void fsgnjx(In i) { i.to_f(i.a() ^ (i.b() & kSign)); }
    static void feq(In i)    { i.to_x(Soft::equal(i.a(), i.b(), i)); }
    static void flt(In i)    { i.to_x(Soft::less(i.a(), i.b(), i)); }
    static void fle(In i)    { i.to_x(Soft::less_or_equal(i.a(), i.b(), i)); }
    static void fclass(In i) { i.to_x(Soft::classify(i.a())); }
    // clang-format on

    static void fmv_from_x(In i) { i.to_f(static_cast<Bits<Host>>(i.integer())); }
    static void fmv_to_x(In i) {
        i.to_x(static_cast<std::make_signed_t<Bits<Host>>>(i.path.f[i.op.rs1]));
    }

    template <typename Integer>
    static void fcvt_to(In i) {
        using Limits = std::numeric_limits<Integer>;
        const uint64_t value = Soft::to_integer(i.a(), Limits::min(), Limits::max(), i);
        i.to_x(static_cast<std::make_signed_t<Integer>>(value));
    }

    template <typename Integer>
    static void fcvt_from(In i) {
        const auto value = static_cast<Integer>(i.integer());
        const auto extended = static_cast<uint64_t>(value);
        const bool negative = std::cmp_less(value, 0);
        i.to_f(Soft::from_integer(negative, negative ? -extended : extended, i));
    }

    static void fcvt_from_float(In i) {
        i.to_f(Soft::from_other_format(unbox<Other>(i.path.f[i.op.rs1]), i));
    }
};

/// Instructions that do not round use the field to tell themselves apart, with values that pass.
template <typename Host, void Meaning(Operation<Host>&)>
[[gnu::noinline]] bool execute(Datapath& path, const Op& op) {
    const auto rounding = static_cast<Rounding>(rounding_of(path, op));
    if (path.status.fs == FloatStatus::kOff || rounding > Rounding::kNearestAway) {
        return false;
    }
    Operation<Host> operation{{rounding}, path, op};
    Meaning(operation);
    if (operation.flags != 0) {
        path.fflags |= operation.flags;
        path.status.fs = FloatStatus::kDirty;
    }
    return true;
}

template <typename Host, void Meaning(Operation<Host>&)>
[[gnu::noinline]] void soft(Datapath& path, const Op* op, uint64_t budget) {
    if (!execute<Host, Meaning>(path, *op)) {
        return stop_at(path, op, budget);
    }
    retire(path, op + 1, budget);
}

/// When rounding to nearest even, a result that is finite and above the smallest normal number is
/// the same on every IEEE 754 unit, and can raise no flag but inexact. If that flag is up already,
/// as it soon is in any real computation, the host's result is the whole answer.
template <typename Host, void Meaning(Operation<Host>&), auto OnHost>
void accelerated(Datapath& path, const Op* op, uint64_t budget) {
    using Soft = SoftFloat<Host>;
    if (path.status.fs == FloatStatus::kDirty && (path.fflags & kInexact) != 0 &&
        static_cast<Rounding>(rounding_of(path, *op)) == Rounding::kNearestEven) [[likely]] {
        const auto value = [&](uint8_t index) {
            return std::bit_cast<Host>(unbox<Host>(path.f[index]));
        };
        const auto bits =
            std::bit_cast<Bits<Host>>(OnHost(value(op->rs1), value(op->rs2), value(op->rs3)));
        const Bits<Host> magnitude = bits & ~Soft::kSign;
        if (magnitude > Soft::kSmallestNormal && magnitude < Soft::kInfinity) [[likely]] {
            write_f(path, *op, bits);
            return retire(path, op + 1, budget);
        }
    }
    soft<Host, Meaning>(path, op, budget);
}

template <typename Host>
void load_float(Datapath& path, const Op* op, uint64_t budget) {
    Bits<Host> bits;
    if (path.status.fs == FloatStatus::kOff || !try_load(path, *op, bits)) {
        return stop_at(path, op, budget);
    }
    write_f(path, *op, bits);
    retire(path, op + 1, budget);
}

template <typename Host>
void store_float(Datapath& path, const Op* op, uint64_t budget) {
    if (path.status.fs == FloatStatus::kOff ||
        !try_store(path, *op, static_cast<Bits<Host>>(path.f[op->rs2]))) {
        return stop_at(path, op, budget);
    }
    retire(path, op + 1, budget);
}

template <typename T>
struct OnHost {
    static T fadd(T a, T b, T /*c*/) { return a + b; }
    static T fsub(T a, T b, T /*c*/) { return a - b; }
    static T fmul(T a, T b, T /*c*/) { return a * b; }
    static T fdiv(T a, T b, T /*c*/) { return a / b; }
    static T fsqrt(T a, T /*b*/, T /*c*/) { return std::sqrt(a); }
    static T fmadd(T a, T b, T c) { return std::fma(a, b, c); }
    static T fmsub(T a, T b, T c) { return std::fma(a, b, -c); }
    static T fnmsub(T a, T b, T c) { return std::fma(-a, b, c); }
    static T fnmadd(T a, T b, T c) { return std::fma(-a, b, -c); }
};

template <typename T>
Handler handler_for(Opcode opcode) {
    using enum Opcode;
    using M = Meanings<T>;
    using H = OnHost<T>;
    switch (opcode) {
        case kFload: return load_float<T>;
        case kFstore: return store_float<T>;
        case kFadd: return accelerated<T, M::fadd, H::fadd>;
        case kFsub: return accelerated<T, M::fsub, H::fsub>;
        case kFmul: return accelerated<T, M::fmul, H::fmul>;
        case kFdiv: return accelerated<T, M::fdiv, H::fdiv>;
        case kFsqrt: return accelerated<T, M::fsqrt, H::fsqrt>;
        case kFmadd: return accelerated<T, M::fmadd, H::fmadd>;
        case kFmsub: return accelerated<T, M::fmsub, H::fmsub>;
        case kFnmsub: return accelerated<T, M::fnmsub, H::fnmsub>;
        case kFnmadd: return accelerated<T, M::fnmadd, H::fnmadd>;
        case kFsgnj: return soft<T, M::fsgnj>;
        case kFsgnjn: return soft<T, M::fsgnjn>;
        case kFsgnjx: return soft<T, M::fsgnjx>;
        case kFmin: return soft<T, M::fmin>;
        case kFmax: return soft<T, M::fmax>;
        case kFeq: return soft<T, M::feq>;
        case kFlt: return soft<T, M::flt>;
        case kFle: return soft<T, M::fle>;
        case kFclass: return soft<T, M::fclass>;
        case kFmvToX: return soft<T, M::fmv_to_x>;
        case kFmvFromX: return soft<T, M::fmv_from_x>;
        case kFcvtToW: return soft<T, M::template fcvt_to<int32_t>>;
        case kFcvtToWu: return soft<T, M::template fcvt_to<uint32_t>>;
        case kFcvtToL: return soft<T, M::template fcvt_to<int64_t>>;
        case kFcvtToLu: return soft<T, M::template fcvt_to<uint64_t>>;
        case kFcvtFromW: return soft<T, M::template fcvt_from<int32_t>>;
        case kFcvtFromWu: return soft<T, M::template fcvt_from<uint32_t>>;
        case kFcvtFromL: return soft<T, M::template fcvt_from<int64_t>>;
        case kFcvtFromLu: return soft<T, M::template fcvt_from<uint64_t>>;
        case kFcvtFromFloat: return soft<T, M::fcvt_from_float>;
        default: return stop_at;
    }
}

}  // namespace

Handler float_handler(const Instruction& instruction) {
    return instruction.width == sizeof(float) ? handler_for<float>(instruction.opcode)
                                              : handler_for<double>(instruction.opcode);
}

}  // namespace maia::riscv
