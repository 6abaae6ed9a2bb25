#include "models/numerics/kernels.hpp"

#include <algorithm>

#include "models/numerics/data_type.hpp"

// Each further target would cost a compilation and gain little: on x86 that leaves AVX2 and the
// portable code.
#define HWY_DISABLED_TARGETS                                                            \
    (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | \
     HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/numerics/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace maia::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, kBlockElements>;
using Words = hn::RebindToUnsigned<Floats>;
using Integers = hn::RebindToSigned<Floats>;
using Vector = hn::Vec<Words>;

constexpr int kFractionBits = kFloat32.mantissa_bits;
constexpr int kBias = 1 - kFloat32.least_exponent();
constexpr uint32_t kSign = kFloat32.sign_bit();
constexpr uint32_t kInfinity = kFloat32.ceiling();
constexpr uint32_t kNan = kFloat32.nan();

HWY_INLINE Vector all(uint32_t value) {
    return hn::Set(Words(), value);
}

HWY_INLINE Vector load_bits(const float* values) {
    return hn::BitCast(Words(), hn::LoadU(Floats(), values));
}

HWY_INLINE void store_bits(Vector bits, float* values) {
    hn::StoreU(hn::BitCast(Floats(), bits), Floats(), values);
}

template <class Code>
void decode_as(const FloatFormat format, const Code* codes, size_t count, float* values) {
    const int rebias = format.least_exponent() - kFloat32.least_exponent();
    // A format with the exponents of f32 has its subnormals too, and needs only the shift.
    const Vector least_normal = all(rebias == 0 ? 0 : format.least_normal());
    const auto subnormal_step = hn::Set(Floats(), rebias == 0 ? 0 : float(format.decode(1)));
    const bool has_infinity = format.specials == FloatFormat::Specials::kIeee;
    const Vector infinity = all(has_infinity ? format.largest() + 1 : UINT32_MAX);
    for (size_t at = 0; at < count; at += hn::Lanes(Words())) {
        const Vector code =
            hn::PromoteTo(Words(), hn::LoadU(hn::Rebind<Code, Words>(), codes + at));
        const Vector magnitude = hn::And(code, all(format.sign_bit() - 1));
        const Vector normal =
            hn::Add(hn::ShiftLeftSame(magnitude, kFractionBits - format.mantissa_bits),
                    all(rebias << kFractionBits));
        const auto subnormal =
            hn::Mul(hn::ConvertTo(Floats(), hn::BitCast(Integers(), magnitude)), subnormal_step);
        Vector bits = hn::IfThenElse(hn::Lt(magnitude, least_normal),
                                     hn::BitCast(Words(), subnormal), normal);
        bits = hn::IfThenElse(hn::Gt(magnitude, all(format.largest())), all(kNan), bits);
        bits = hn::IfThenElse(hn::Eq(magnitude, infinity), all(kInfinity), bits);
        const Vector sign = hn::ShiftLeftSame(hn::Xor(code, magnitude), 32 - int(format.bits()));
        store_bits(hn::Or(bits, sign), values + at);
    }
}

template <class Code>
void encode_as(const FloatFormat format, const float* values, const uint32_t* dithers, size_t count,
               Code* codes) {
    const Vector least_exponent = all(format.least_exponent() + kBias);
    const Vector ceiling = all(format.ceiling());
    const Vector nan = all(format.nan());
    for (size_t at = 0; at < count; at += hn::Lanes(Words())) {
        const Vector bits = load_bits(values + at);
        const Vector magnitude = hn::AndNot(all(kSign), bits);
        const Vector exponent = hn::Max(hn::ShiftRight<kFractionBits>(magnitude), all(1));
        const Vector significand =
            hn::Sub(magnitude, hn::ShiftLeft<kFractionBits>(hn::Sub(exponent, all(1))));
        const Vector binade = hn::Max(exponent, least_exponent);

        // The significand's `drop` lowest bits are lost, and become a fraction of 2^32.
        const Vector drop =
            hn::Add(hn::Sub(binade, exponent), all(kFractionBits - format.mantissa_bits));
        const Vector steps = hn::Shr(significand, hn::Min(drop, all(31)));
        const Vector near = hn::Min(drop, all(32));
        const Vector lost = hn::Shr(hn::Shl(significand, hn::Sub(all(32), near)),
                                    hn::Min(hn::Sub(drop, near), all(31)));

        // Nearest even is a dither of just under a half, or of a half if the steps are odd.
        const Vector dither = dithers != nullptr ? hn::LoadU(Words(), dithers + at)
                                                 : hn::Add(hn::And(steps, all(1)), all(kSign - 1));
        const Vector carry = hn::IfThenElseZero(hn::Gt(lost, hn::Not(dither)), all(1));
        const Vector base =
            hn::ShiftLeftSame(hn::Sub(binade, least_exponent), format.mantissa_bits);
        Vector code = hn::Min(hn::Add(base, hn::Add(steps, carry)), ceiling);
        code = hn::IfThenElse(hn::Gt(magnitude, all(kInfinity)), nan, code);
        code = hn::Or(code, hn::ShiftRightSame(hn::Xor(bits, magnitude), 32 - int(format.bits())));

        const hn::Rebind<Code, Words> narrow;
        hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(Integers(), code)), narrow, codes + at);
    }
}

void decode_blocks(const FloatFormat& format, const void* codes, size_t blocks, float* values) {
    if (format.bits() > 8) {
        decode_as(format, static_cast<const uint16_t*>(codes), blocks * kBlockElements, values);
    } else {
        decode_as(format, static_cast<const uint8_t*>(codes), blocks * kBlockElements, values);
    }
}

void encode_blocks(const FloatFormat& format, const float* values, const uint32_t* dithers,
                   size_t blocks, void* codes) {
    if (format.bits() > 8) {
        encode_as(format, values, dithers, blocks * kBlockElements, static_cast<uint16_t*>(codes));
    } else {
        encode_as(format, values, dithers, blocks * kBlockElements, static_cast<uint8_t*>(codes));
    }
}

void take_block_scales(const FloatFormat& element, float* values, size_t blocks, uint8_t* scales) {
    const int headroom = element.greatest_exponent();
    for (size_t block = 0; block < blocks; ++block, values += kBlockElements) {
        Vector most = all(0);
        for (size_t at = 0; at < kBlockElements; at += hn::Lanes(Words())) {
            most = hn::Max(most, hn::AndNot(all(kSign), load_bits(values + at)));
        }
        const uint32_t greatest = hn::GetLane(hn::MaxOfLanes(Words(), most));
        if (greatest >= kInfinity) {
            scales[block] = kNanScale;
            std::fill_n(values, kBlockElements, 0.0F);
            continue;
        }
        const int scale = std::max(int(greatest >> kFractionBits) - headroom, 0);
        scales[block] = scale;
        // The product is exact, unless it is so small that any rounding makes it zero.
        const auto inverse =
            hn::BitCast(Floats(), all((kBias + kScaleBias - scale) << kFractionBits));
        for (size_t at = 0; at < kBlockElements; at += hn::Lanes(Floats())) {
            hn::StoreU(hn::Mul(hn::LoadU(Floats(), values + at), inverse), Floats(), values + at);
        }
    }
}

/// Hosts differ in the sign and the payload of the NaN that arithmetic gives.
HWY_INLINE void store_result(hn::Vec<Floats> result, float* values) {
    const Vector bits = hn::BitCast(Words(), result);
    const auto is_nan = hn::Gt(hn::AndNot(all(kSign), bits), all(kInfinity));
    store_bits(hn::IfThenElse(is_nan, all(kNan), bits), values);
}

void apply_block_scales(const uint8_t* scales, size_t blocks, float* values) {
    for (size_t block = 0; block < blocks; ++block, values += kBlockElements) {
        const uint32_t scale = scales[block];
        const uint32_t bits = scale == kNanScale ? kNan
                              : scale == 0       ? kFloat32.least_normal() / 2
                                                 : scale << kFractionBits;
        const auto factor = hn::BitCast(Floats(), all(bits));
        for (size_t at = 0; at < kBlockElements; at += hn::Lanes(Floats())) {
            store_result(hn::Mul(hn::LoadU(Floats(), values + at), factor), values + at);
        }
    }
}

void add_blocks(const float* addends, size_t blocks, float* sums) {
    for (size_t at = 0; at < blocks * kBlockElements; at += hn::Lanes(Floats())) {
        store_result(hn::Add(hn::LoadU(Floats(), sums + at), hn::LoadU(Floats(), addends + at)),
                     sums + at);
    }
}

}  // namespace maia::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace maia::kernels {

HWY_EXPORT(decode_blocks);
HWY_EXPORT(encode_blocks);
HWY_EXPORT(take_block_scales);
HWY_EXPORT(apply_block_scales);
HWY_EXPORT(add_blocks);

void decode(const FloatFormat& format, const void* codes, size_t blocks, float* values) {
    HWY_DYNAMIC_DISPATCH(decode_blocks)(format, codes, blocks, values);
}

void encode(const FloatFormat& format, const float* values, const uint32_t* dithers, size_t blocks,
            void* codes) {
    HWY_DYNAMIC_DISPATCH(encode_blocks)(format, values, dithers, blocks, codes);
}

void take_scales(const FloatFormat& element, float* values, size_t blocks, uint8_t* scales) {
    HWY_DYNAMIC_DISPATCH(take_block_scales)(element, values, blocks, scales);
}

void apply_scales(const uint8_t* scales, size_t blocks, float* values) {
    HWY_DYNAMIC_DISPATCH(apply_block_scales)(scales, blocks, values);
}

void add(const float* addends, size_t blocks, float* sums) {
    HWY_DYNAMIC_DISPATCH(add_blocks)(addends, blocks, sums);
}

}  // namespace maia::kernels
#endif
