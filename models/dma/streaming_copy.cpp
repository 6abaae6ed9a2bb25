#include "models/dma/streaming_copy.hpp"

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace maia {

void copy_streaming(uint8_t* to, const uint8_t* from, size_t bytes) {
    size_t done = 0;
#ifdef __SSE2__
    constexpr size_t kLine = 64;
    constexpr size_t kLookAhead = 2048;
    done = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % kLine);
    std::memcpy(to, from, done);
    for (; done + kLine <= bytes; done += kLine) {
        __builtin_prefetch(from + std::min(done + kLookAhead, bytes), 0, 0);
#pragma GCC unroll 4
        for (size_t at = 0; at < kLine; at += sizeof(__m128i)) {
            _mm_stream_si128(reinterpret_cast<__m128i*>(to + done + at),
                             _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done + at)));
        }
    }
    _mm_sfence();
#endif
    std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace maia
