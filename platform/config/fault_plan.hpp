// The faults that a configuration asks for. What needs the node or the firmware to check is left to
// platform/faults.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "models/common/address.hpp"
#include "models/common/injection.hpp"
#include "platform/config/place.hpp"

namespace maia {

class YamlNode;

constexpr size_t kMaxFaultPlans = 10'000;

struct FaultPlan {
    /// A path, a pattern or a symbol, and where it was written.
    struct Name {
        std::string text;
        Place place;
    };

    /// A time that has passed means at once.
    struct AtTime {
        Time time{};
    };

    /// The `after`th time that any of the cores is about to execute the symbol.
    struct OnSymbol {
        Name cores;
        Name symbol;
        uint64_t after = 1;
    };

    /// The `after`th access to any of the blocks that meets all the conditions.
    struct OnAccess {
        Name blocks;
        std::optional<Name> register_name;
        std::optional<uint64_t> offset;
        std::optional<Direction> only;
        uint64_t after = 1;
    };

    Place place;
    Injection fault{};
    Name victims;
    std::variant<AtTime, OnSymbol, OnAccess> trigger = AtTime{Time{}};
    Time delay{};
};

/// "bit_error".
std::string_view name_of(Injection::Kind kind);

/// Reads the value of `faults.inject`. Throws InputError.
std::vector<FaultPlan> read_fault_plans(const YamlNode& list);

/// Reads one fault for a node that is running. `words` are KEY=VALUE, each followed by a NUL, and
/// a message counts them as its lines. Throws InputError.
FaultPlan read_fault_words(std::string_view words, const Place& place);

}  // namespace maia
