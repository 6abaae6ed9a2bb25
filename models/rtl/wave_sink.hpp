// Where one block's signals go when it is traced. Free of SystemC.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "models/common/time.hpp"

namespace maia {

/// A block's times never fall, and are never before `now`, but may be ahead of another block's.
class WaveSink {
public:
    /// Signals are numbered from 0 in the order of declaring, and an alias repeats a number. The
    /// scopes begin below the block. `name` may end in a range: "count [31:0]". Reals are left out.
    virtual void declare(std::span<const std::string> scopes, std::string_view name, unsigned width,
                         unsigned signal) = 0;

    /// `bits` is a '0' or '1' for each bit, the highest first. The first dump gives every signal.
    virtual void change(Time time, unsigned signal, std::string_view bits) = 0;

protected:
    ~WaveSink() = default;
};

}  // namespace maia
