// What the kernels share. Highway has it included once for each instruction set.
#if defined(MAIA_COMPUTE_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef MAIA_COMPUTE_LANES_INL
#undef MAIA_COMPUTE_LANES_INL
#else
#define MAIA_COMPUTE_LANES_INL
#endif

#include <hwy/highway.h>

#include <cmath>

HWY_BEFORE_NAMESPACE();
namespace maia::arithmetic::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Without a fused multiply-add in the instruction set, each number goes through the C library's.
constexpr size_t kMostLanes = HWY_NATIVE_FMA ? 16 : 1;

using Floats = hn::CappedTag<float, kMostLanes>;
using Vector = hn::Vec<Floats>;
constexpr size_t kWidth = hn::MaxLanes(Floats());

/// `a * b + c`, rounded once.
template <class V>
HWY_INLINE V fused(V a, V b, V c) {
#if HWY_NATIVE_FMA
    return hn::MulAdd(a, b, c);
#else
    return hn::Set(hn::DFromV<V>(), std::fma(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#endif
}

}  // namespace maia::arithmetic::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
