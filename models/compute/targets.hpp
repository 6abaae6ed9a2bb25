// Include this before Highway. Each further instruction set would cost a compilation and gain
// little: on x86 that leaves AVX-512, AVX2 and the portable code.
#pragma once

#define HWY_DISABLED_TARGETS \
    (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
