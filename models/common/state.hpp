// Declared state: the one list of a model's fields that reset, checkpoints and inspection all walk.
// Free of SystemC.
#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "models/common/time.hpp"

namespace maia {

/// What a memory holds. It starts as zeros, and no reset touches it.
struct MemoryContents {
    using Visit = std::function<void(uint64_t offset, std::span<const uint8_t> bytes)>;

    /// Shows all that may not be zero, in the order of its offsets.
    std::function<void(const Visit&)> visit_all;

    /// False if the bytes do not fit.
    std::function<bool(uint64_t offset, std::span<const uint8_t> bytes)> write;
};

/// Visits named fields, to read or to overwrite them.
///
/// A field is an integer, an enumeration, a Time, a string, a type with a `declare_state(State&)`
/// member, or an optional, array, sequence, ordered set or ordered map of those. The elements of a
/// container have empty names. Checkpoints hold the names, so a name must keep its meaning.
class State {
public:
    virtual ~State() = default;

    template <class T>
    void field(std::string_view name, T& value) {
        if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
            auto word = static_cast<uint64_t>(value);
            number(name, word);
            value = static_cast<T>(word);
        } else if constexpr (std::is_same_v<T, Time>) {
            auto picoseconds = value.count();
            field(name, picoseconds);
            value = Time{picoseconds};
        } else {
            enter(name);
            members(value);
            leave();
        }
    }

    /// A field that keeps its value through a reset.
    template <class T>
    void retained(std::string_view name, T& value) {
        if (includes_retained()) {
            field(name, value);
        }
    }

    /// A structure whose layout the hardware defines, such as a descriptor.
    template <class T>
    void layout(std::string_view name, T& value) {
        static_assert(std::has_unique_object_representations_v<T>);
        enter(name);
        bytes({reinterpret_cast<uint8_t*>(&value), sizeof value});
        leave();
    }

    /// The fields that `declare()` lists, under one name.
    template <class Declare>
    void group(std::string_view name, Declare declare) {
        enter(name);
        declare();
        leave();
    }

    virtual void contents(std::string_view /*name*/, const MemoryContents& /*memory*/) {}

    /// Says that there is more to this component than it can list, so no checkpoint can hold it.
    virtual void cannot_be_saved(std::string_view /*why*/) {}

protected:
    virtual void number(std::string_view name, uint64_t& value) = 0;
    virtual void bytes(std::span<uint8_t> data) = 0;
    virtual void enter(std::string_view /*name*/) {}
    virtual void leave() {}
    virtual bool includes_retained() const { return true; }

private:
    template <class T>
    void members(T& value) {
        if constexpr (requires { value.declare_state(*this); }) {
            value.declare_state(*this);
        } else if constexpr (requires { typename T::mapped_type; }) {
            std::vector<std::pair<typename T::key_type, typename T::mapped_type>> entries(
                std::make_move_iterator(value.begin()), std::make_move_iterator(value.end()));
            members(entries);
            value =
                T(std::make_move_iterator(entries.begin()), std::make_move_iterator(entries.end()));
        } else if constexpr (requires { typename T::key_type; }) {
            std::vector<typename T::key_type> keys(value.begin(), value.end());
            members(keys);
            value = T(keys.begin(), keys.end());
        } else if constexpr (requires { value.has_value(); }) {
            bool present = value.has_value();
            field("present", present);
            if (!present) {
                value.reset();
            } else {
                field("value", value ? *value : value.emplace());
            }
        } else if constexpr (requires { value.second; }) {
            field("key", value.first);
            field("value", value.second);
        } else {
            elements(value);
        }
    }

    template <class T>
    void elements(T& container) {
        if constexpr (requires { container.resize(0); }) {
            auto size = container.size();
            field("size", size);
            container.resize(size);
        }
        if constexpr (std::is_convertible_v<T&, std::span<uint8_t>>) {
            bytes(container);
        } else if constexpr (std::is_same_v<T, std::string>) {
            bytes({reinterpret_cast<uint8_t*>(container.data()), container.size()});
        } else {
            for (auto& element : container) {
                field("", element);
            }
        }
    }
};

}  // namespace maia
