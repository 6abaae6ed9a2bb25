#include "models/common/router.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "models/common/memory.hpp"
#include "models/common/peripheral.hpp"

namespace maia {

namespace {

Address first_address(const Router::Mapping& mapping) {
    return mapping.range.first;
}

/// A range of the target's addresses as the initiator sees it, cut down to the mapping.
/// The two must overlap.
Range as_seen_through(const Router::Mapping& mapping, Range range) {
    return {std::max(range.first, mapping.range.first - mapping.base) + mapping.base,
            std::min(range.last, mapping.range.last - mapping.base) + mapping.base};
}

}  // namespace

Router::Router(const sc_module_name& name) : Component(name) {}

Router::~Router() = default;

TargetSocket& Router::add_input() {
    auto& input = inputs_.emplace_back(sc_core::sc_gen_unique_name("router_in"));
    input.register_b_transport(this, &Router::transport);
    input.register_transport_dbg(this, &Router::debug);
    input.register_get_direct_mem_ptr(this, &Router::grant_dmi);
    return input;
}

void Router::map(Range range, TargetSocket& target) {
    map(range, target, *target.get_parent_object());
}

void Router::map(Range range, TargetSocket& target, const sc_core::sc_object& block) {
    add_mapping({range, range.first, add_port(target), &block, false});
}

void Router::map(Address base, Memory& memory) {
    map(Range::at(base, memory.size()), memory.socket);
}

void Router::map(Address base, RegisterTarget& block) {
    map(Range::at(base, block.bank().byte_size()), block.socket);
}

void Router::route(std::span<const Range> ranges, TargetSocket& target) {
    const int port = add_port(target);
    for (const Range& range : ranges) {
        add_mapping({range, 0, port, target.get_parent_object(), true});
    }
}

void Router::route(Range range, Router& next) {
    add_mapping({range, 0, static_cast<int>(ports_.size()), &next, true});
    next.attach(new_port());
}

InitiatorSocket& Router::new_port() {
    const int number = static_cast<int>(ports_.size());
    auto& port = ports_.emplace_back(sc_core::sc_gen_unique_name("router_out"));
    port.register_invalidate_direct_mem_ptr(this, &Router::revoke_dmi, number);
    return port;
}

int Router::add_port(TargetSocket& target) {
    new_port().bind(target);
    return static_cast<int>(ports_.size()) - 1;
}

void Router::add_mapping(const Mapping& mapping) {
    for (const Mapping& other : mappings_) {
        if (other.range.overlaps(mapping.range)) {
            throw std::invalid_argument(fmt::format("{}: {} overlaps {} at {:#x}", name(),
                                                    mapping.target->name(), other.target->name(),
                                                    mapping.range.first));
        }
    }
    mappings_.insert(std::ranges::upper_bound(mappings_, mapping.range.first, {}, first_address),
                     mapping);
}

const Router::Mapping* Router::find(Address address) const {
    const auto above = std::ranges::upper_bound(mappings_, address, {}, first_address);
    return above != mappings_.begin() && above[-1].range.contains(address) ? &above[-1] : nullptr;
}

void Router::transport(Payload& payload, sc_core::sc_time& delay) {
    const Address address = payload.get_address();
    const Mapping* mapping = find(address);
    if (mapping == nullptr) {
        refuse(payload, delay, fmt::format("address {:#x}, where there is nothing", address), {},
               tlm::TLM_ADDRESS_ERROR_RESPONSE);
    } else if (!mapping->range.contains(address, address_span(payload))) {
        refuse(payload, delay,
               fmt::format("{} bytes at {:#x}, across the end of {}", payload.get_data_length(),
                           address, mapping->target->name()),
               {}, tlm::TLM_ADDRESS_ERROR_RESPONSE);
    } else {
        payload.set_address(address - mapping->base);
        ports_[mapping->port]->b_transport(payload, delay);
        payload.set_address(address);
    }
}

unsigned Router::debug(Payload& payload) {
    const Address address = payload.get_address();
    const unsigned length = payload.get_data_length();
    const Mapping* mapping = find(address);
    if (mapping == nullptr || length == 0) {
        return 0;
    }
    payload.set_address(address - mapping->base);
    payload.set_data_length(std::min<uint64_t>(length - 1, mapping->range.last - address) + 1);
    const unsigned moved = ports_[mapping->port]->transport_dbg(payload);
    payload.set_address(address);
    payload.set_data_length(length);
    return moved;
}

bool Router::grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) {
    const Address address = payload.get_address();
    const Mapping* mapping = find(address);
    if (mapping == nullptr) {
        dmi.set_start_address(address);
        dmi.set_end_address(address);
        return false;
    }
    payload.set_address(address - mapping->base);
    const bool granted = ports_[mapping->port]->get_direct_mem_ptr(payload, dmi);
    payload.set_address(address);

    const Range range = as_seen_through(*mapping, {dmi.get_start_address(), dmi.get_end_address()});
    if (granted) {
        dmi.set_dmi_ptr(dmi.get_dmi_ptr() +
                        (range.first - mapping->base - dmi.get_start_address()));
    }
    dmi.set_start_address(range.first);
    dmi.set_end_address(range.last);
    return granted;
}

void Router::revoke_dmi(int port, sc_dt::uint64 first, sc_dt::uint64 last) {
    // Cutting the range down at each router is also what ends its way round a loop of links.
    for (const Mapping& mapping : mappings_) {
        const Range mapped{mapping.range.first - mapping.base, mapping.range.last - mapping.base};
        if (mapping.port == port && mapped.overlaps({first, last})) {
            const Range range = as_seen_through(mapping, {first, last});
            for (auto& input : inputs_) {
                input->invalidate_direct_mem_ptr(range.first, range.last);
            }
        }
    }
}

std::vector<Range> ranges_outside(std::span<const Range> holes, Range whole) {
    std::vector<Range> parts;
    for (const Range& hole : holes) {
        if (hole.first > whole.first) {
            parts.push_back({whole.first, hole.first - 1});
        }
        if (hole.last == whole.last) {
            return parts;
        }
        whole.first = hole.last + 1;
    }
    parts.push_back(whole);
    return parts;
}

}  // namespace maia
