#include "models/common/streaming_copy.hpp"

#include <algorithm>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace maia {

#ifdef __x86_64__
namespace {

constexpr size_t kCacheLine = 64;

/// Two halves side by side keep more reads under way than one stream does.
[[gnu::target("avx")]] void stream_halves(uint8_t* to, const uint8_t* from, size_t half) {
    for (size_t at = 0; at < half; at += kCacheLine) {
#pragma GCC unroll 2
        for (size_t side = 0; side < 2; ++side) {
            const auto* source = reinterpret_cast<const __m256i*>(from + side * half + at);
            auto* destination = reinterpret_cast<__m256i*>(to + side * half + at);
            _mm256_stream_si256(destination, _mm256_loadu_si256(source));
            _mm256_stream_si256(destination + 1, _mm256_loadu_si256(source + 1));
        }
    }
}

}  // namespace
#endif

void copy_streaming(uint8_t* to, const uint8_t* from, size_t bytes) {
    size_t done = 0;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx")) {
        const size_t head = std::min(bytes, -reinterpret_cast<uintptr_t>(to) % kCacheLine);
        const size_t half = (bytes - head) / 2 / kCacheLine * kCacheLine;
        std::memcpy(to, from, head);
        stream_halves(to + head, from + head, half);
        done = head + 2 * half;
    }
#endif
    std::memcpy(to + done, from + done, bytes - done);
}

void finish_streaming() {
#ifdef __x86_64__
    _mm_sfence();
#endif
}

}  // namespace maia
