// Copies part of something that is far larger than the host's caches, past them. The C library does
// that for one large copy, but cannot know that a chunk belongs to one.
#pragma once

#include <cstddef>
#include <cstdint>

namespace maia {

/// The two ends must not overlap.
void copy_streaming(uint8_t* to, const uint8_t* from, size_t bytes);

}  // namespace maia
