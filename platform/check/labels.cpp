#include "platform/check/labels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "platform/program/lowering.hpp"

namespace maia {

namespace {

struct Whereabouts {
    std::string name;
    Address base;
};

Whereabouts memory_around(Address address) {
    const Unit unit = maia_unit_at(address);
    const Address base = maia_unit_base(unit);
    if (!maia_is_xpu_address(address) || address % MAIA_XPU_SIZE >= MAIA_HBM_OFFSET) {
        return {unit_name(unit), area_around(address).first};
    }
    if (address - base >= MAIA_RAM_OFFSET) {
        return {"the RAM of " + core_name(unit), base + MAIA_RAM_OFFSET};
    }
    if (address - base < MAIA_SRAM_OFFSET) {
        return {"the mailbox of " + core_name(unit), base + MAIA_MAILBOX_OFFSET};
    }
    const bool is_device = unit == maia_device_unit(maia_unit_xpu(unit));
    return {unit_name(unit) + (is_device ? ".boot_sram" : ".sram"), base + MAIA_SRAM_OFFSET};
}

/// Of an MX buffer, the first element of the block.
Shape element_at(const Buffer& buffer, uint64_t offset) {
    const uint64_t row_bytes = buffer.type->row_bytes(buffer.shape.back());
    Shape index = buffer.shape;
    index.back() = offset % row_bytes / buffer.type->row_bytes(buffer.block()) * buffer.block();
    for (uint64_t axis = index.size() - 1, row = offset / row_bytes; axis-- > 0;) {
        index[axis] = row % buffer.shape[axis];
        row /= buffer.shape[axis];
    }
    return index;
}

}  // namespace

const Place* Labels::place_of(Handle queue, uint32_t tag) const {
    const auto found = queues_.find(queue);
    const auto index = found != queues_.end() ? step_of(*found->second, tag) : std::nullopt;
    return index ? &found->second->steps[*index].place : nullptr;
}

std::string Labels::semaphore(Handle handle) const {
    const auto found = semaphores_.find(handle);
    return found != semaphores_.end() ? quote(found->second->name)
                                      : fmt::format("semaphore {}", maia_handle_number(handle));
}

std::string Labels::bytes(std::vector<Range> ranges) const {
    std::ranges::sort(ranges, {}, &Range::first);
    const Address first = ranges.front().first;
    const auto found = areas_.lower_bound(first);
    const Area* area =
        found != areas_.end() && found->second.range.contains(first) ? &found->second : nullptr;
    const Address limit = (area != nullptr ? area->range : area_around(first)).last;

    uint64_t count = 0;
    Address end = first;
    for (const Range& range : ranges) {
        const Address from = std::max(end, range.first);
        if (const Address to = std::min(range.last, limit) + 1; from < to) {
            count += to - from;
            end = to;
        }
    }
    const Whereabouts memory = memory_around(first);
    const Address base = area != nullptr ? area->range.first : memory.base;
    std::string text = count == 1 ? fmt::format("byte {}", first - base)
                                  : fmt::format("bytes {} to {}", first - base, end - 1 - base);
    if (count != end - first) {
        text = fmt::format("{} of the {}", count, text);
    }
    if (area == nullptr) {
        return fmt::format("{} of {}, from address {:#x}", text, memory.name, first);
    }
    if (area->buffer == nullptr) {
        return fmt::format("{} of the allocation at {:#x} in {}", text, base, memory.name);
    }
    return fmt::format("{} of {} in {}, from its element [{}]", text, quote(area->buffer->name),
                       memory.name, fmt::join(element_at(*area->buffer, first - base), ", "));
}

void Labels::add(const Area& area) {
    auto next = areas_.lower_bound(area.range.first);
    while (next != areas_.end() && next->second.range.overlaps(area.range)) {
        next = areas_.erase(next);
    }
    areas_[area.range.last] = area;
}

void Labels::on_program(const ProgramPlaced& placed) {
    for (size_t index = 0; index < placed.addresses.size(); ++index) {
        const Buffer& buffer = placed.program.buffers[index];
        add({Range::at(placed.addresses[index], buffer.size()), &buffer});
    }
    for (const Queue& queue : placed.program.queues) {
        queues_[queue.handle()] = &queue;
    }
    for (const Semaphore& semaphore : placed.program.semaphores) {
        semaphores_[semaphore.handle] = &semaphore;
    }
}

}  // namespace maia
