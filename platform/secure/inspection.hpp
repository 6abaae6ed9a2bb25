// What `maia-vp image inspect` says of an image, a key, a flash file or a fuse file.
// Free of SystemC.
#pragma once

#include <string>
#include <string_view>

#include "platform/secure/signing.hpp"

namespace maia {

struct Inspection {
    std::string text;
    bool is_sound = true;
};

Inspection inspect(const PackedImage& image);

/// Tells the four kinds apart by their contents. Throws InputError at `file` if it is none.
Inspection inspect(std::string_view contents, const Place& file);

}  // namespace maia
