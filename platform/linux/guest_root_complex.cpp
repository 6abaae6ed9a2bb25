#include "platform/linux/guest_root_complex.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/pcie/pcie_endpoint.hpp"
#include "platform/host/bytes.hpp"

namespace maia {

namespace {

/// On x86, a write here is an interrupt message.
constexpr Range kInterruptWindow{0xfee00000, 0xfeefffff};

}  // namespace

GuestRootComplex::GuestRootComplex(const sc_module_name& name,
                                   std::span<PcieEndpoint* const> endpoints, const Timing& timing,
                                   Simulation& simulation)
    : Target(name),
      ports(*this, endpoints, simulation),
      channel_(fmt::format("{}.memory", this->name()), timing) {
    bus_.route({kAllAddresses}, socket);
    for (PcieEndpoint* endpoint : endpoints) {
        bus_.attach(endpoint->upstream);
    }
}

void GuestRootComplex::map_ram(std::span<uint8_t> ram, const RamMap& map) {
    if (map == map_) {
        return;
    }
    for (const RamRegion& region : map) {
        if (!Range::at(0, ram.size()).contains(region.offset, region.size)) {
            throw std::runtime_error("QEMU has mapped more RAM than the guest has");
        }
    }
    if (sc_core::sc_start_of_simulation_invoked()) {
        socket->invalidate_direct_mem_ptr(kAllAddresses.first, kAllAddresses.last);
    }
    ram_ = ram;
    map_ = map;
}

const RamRegion* GuestRootComplex::region_around(Address address, uint64_t size) const {
    const auto found = std::ranges::find_if(map_, [&](const RamRegion& region) {
        return Range::at(region.address, region.size).contains(address, size);
    });
    return found != map_.end() ? &*found : nullptr;
}

void GuestRootComplex::copy(Payload& payload, const RamRegion& region) {
    uint8_t* const memory = &ram_[region.offset + (payload.get_address() - region.address)];
    const std::span<uint8_t> data = data_of(payload);
    const size_t width = address_span(payload);
    const size_t step = payload.get_byte_enable_ptr() != nullptr ? 1 : width;
    for (size_t start = 0; start < data.size(); start += step) {
        const size_t size = byte_enabled(payload, start) ? std::min(step, data.size() - start) : 0;
        if (payload.is_write()) {
            std::memmove(memory + start % width, &data[start], size);
        } else if (payload.is_read()) {
            std::memmove(&data[start], memory + start % width, size);
        }
    }
}

void GuestRootComplex::transport(Payload& payload, sc_core::sc_time& delay) {
    const Address address = payload.get_address();
    if (const RamRegion* region = region_around(address, address_span(payload))) {
        channel_.carry(payload, delay);
        if (payload.get_command() != tlm::TLM_IGNORE_COMMAND) {
            copy(payload, *region);
        }
        payload.set_dmi_allowed(true);
    } else if (kInterruptWindow.contains(address) && payload.is_write() &&
               payload.get_data_length() == sizeof(uint32_t)) {
        on_interrupt(address, from_bytes<uint32_t>(data_of(payload)));
    } else {
        refuse(payload, delay,
               fmt::format("bus address {:#x}, where the guest has no RAM", address), {},
               tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

unsigned GuestRootComplex::debug(Payload& payload) {
    const RamRegion* region = region_around(payload.get_address(), address_span(payload));
    if (region == nullptr) {
        return 0;
    }
    copy(payload, *region);
    return payload.get_data_length();
}

bool GuestRootComplex::grant_dmi(Payload& payload, tlm::tlm_dmi& dmi) {
    const RamRegion* region = region_around(payload.get_address(), 1);
    if (region == nullptr) {
        return false;
    }
    dmi.set_dmi_ptr(&ram_[region->offset]);
    dmi.set_start_address(region->address);
    dmi.set_end_address(region->address + region->size - 1);
    dmi.allow_read_write();
    dmi.set_read_latency(to_sc(channel_.timing().latency));
    dmi.set_write_latency(to_sc(channel_.timing().latency));
    return true;
}

}  // namespace maia
