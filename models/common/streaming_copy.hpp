// Copies part of something that is far larger than the host's caches, past them. The C library does
// that for one large copy, but cannot know that a chunk belongs to one.
#pragma once

#include <cstddef>
#include <cstdint>

namespace maia {

/// A transfer of this many bytes would only churn the host's caches.
constexpr uint64_t kStreamingBytes = 16 << 20;

/// The two ends must not overlap.
void copy_streaming(uint8_t* to, const uint8_t* from, size_t bytes);

/// Lets other processes see what has been copied, before anything that is written later.
void finish_streaming();

}  // namespace maia
