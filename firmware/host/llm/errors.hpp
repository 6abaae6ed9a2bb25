// The two ways in which maia-llm fails.
#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace maia::llm {

/// The command line or the model is at fault, or asks for what the node cannot do.
class InputError : public std::runtime_error {
public:
    template <typename... Arguments>
    explicit InputError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
        : runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

/// A call of libmaia has failed.
class DeviceError : public std::runtime_error {
public:
    using runtime_error::runtime_error;
};

}  // namespace maia::llm
