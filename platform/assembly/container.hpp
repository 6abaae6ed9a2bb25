// The file that `maia-vp asm` writes. docs/descriptors.md gives its layout.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "platform/config/place.hpp"
#include "platform/program/lowering.hpp"

namespace maia {

/// Room for the most steps that a program may have, and for its declarations.
constexpr uint64_t kMaxContainerBytes = 512 << 20;

struct Container {
    struct List {
        Handle queue = 0;
        Address repeated_at = 0;  ///< Where the chains expect `descriptors.repeated`.
        LoweredQueue descriptors;
    };

    std::string declarations;  ///< The program's `buffers` and `semaphores`, as YAML.
    std::vector<List> lists;
};

std::string pack_container(const Container& container);

/// Anything but a whole, unaltered container is an InputError at `place`.
Container unpack_container(std::string_view bytes, const Place& place);

}  // namespace maia
