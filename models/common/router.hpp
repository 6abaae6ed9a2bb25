// Passes transactions on by address. It takes no time: links do.
#pragma once

#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include <deque>
#include <initializer_list>
#include <span>
#include <vector>

#include "models/common/access.hpp"
#include "models/common/component.hpp"

namespace maia {

class Memory;
class RegisterTarget;

/// Wire it up in the constructor of a module above it, which then owns its sockets' names.
class Router : public Component {
public:
    struct Mapping {
        Range range;
        Address base;  ///< What the target sees as address 0.
        int port;
        const sc_core::sc_object* target;
        bool is_route;  ///< Whether it leads to more of the map, rather than to one block.
    };

    explicit Router(const sc_module_name& name);
    ~Router() override;

    /// Lets an initiator use this router.
    void attach(InitiatorSocket& initiator) { initiator.bind(add_input()); }

    /// A further way in, for another router to map.
    TargetSocket& add_input();

    /// The target sees offsets from the start of the range. Ranges must not overlap.
    void map(Range range, TargetSocket& target);
    void map(Address base, Memory& memory);
    void map(Address base, RegisterTarget& block);

    /// For a block that lies behind the target, and that listings should name in its place.
    void map(Range range, TargetSocket& target, const sc_core::sc_object& block);

    /// The target sees addresses unchanged.
    void route(std::span<const Range> ranges, TargetSocket& target);
    void route(std::initializer_list<Range> ranges, TargetSocket& target) {
        route(std::span(ranges.begin(), ranges.size()), target);
    }

    /// The same to another router, with no link between.
    void route(Range range, Router& next);

    /// Sorted by address.
    std::span<const Mapping> mappings() const { return mappings_; }

private:
    InitiatorSocket& new_port();
    int add_port(TargetSocket& target);
    void add_mapping(const Mapping& mapping);
    const Mapping* find(Address address) const;

    void transport(Payload& payload, sc_core::sc_time& delay);
    unsigned debug(Payload& payload);
    bool grant_dmi(Payload& payload, tlm::tlm_dmi& dmi);
    void revoke_dmi(int port, sc_dt::uint64 first, sc_dt::uint64 last);

    std::deque<tlm_utils::simple_target_socket<Router>> inputs_;
    std::deque<tlm_utils::simple_initiator_socket_tagged<Router>> ports_;
    std::vector<Mapping> mappings_;
};

/// The parts of `whole` that lie in none of `holes`, which must be sorted and inside it.
std::vector<Range> ranges_outside(std::span<const Range> holes, Range whole = kAllAddresses);

}  // namespace maia
