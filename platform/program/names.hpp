// The names that a program gives its buffers, or its semaphores.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "platform/config/yaml.hpp"
#include "platform/program/locations.hpp"

namespace maia {

/// A name declared at a location with a `*` has an instance in every match. To a queue it means the
/// instance whose numbers, where the stars are, equal the queue's own.
class Names {
public:
    explicit Names(std::string_view noun) : noun_(noun) {}

    /// The instances are numbered from `first`, in the order of the matches.
    void declare(const YamlNode& name, const Matches& matches, size_t first);

    size_t resolve(std::string_view name, const Location& queue, const Place& place) const;

    /// Which levels of a name that `resolve` would find have a `*`.
    decltype(Matches::starred) stars_of(std::string_view name, const Place& place) const;

private:
    struct Declaration {
        decltype(Matches::starred) starred;
        std::map<LevelNumbers, size_t> instances;  ///< By their starred numbers alone.

        LevelNumbers key_of(LevelNumbers position) const;
    };

    const Declaration& find(std::string_view name, const Place& place) const;

    std::string_view noun_;
    std::map<std::string, Declaration, std::less<>> declarations_;
};

}  // namespace maia
