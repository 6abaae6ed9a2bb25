#include "platform/assembly/view_spelling.hpp"

#include <fmt/format.h>

#include <span>

#include "platform/assembly/spelling.hpp"

namespace maia {

namespace {

std::string spell_slice(int64_t first, int64_t step, int64_t count, int64_t length) {
    const int64_t stop = count == 0 ? first : first + (count - 1) * step + (step > 0 ? 1 : -1);
    const int64_t next = first + count * step;
    const auto unless = [](bool is_implied, int64_t number) {
        return is_implied ? "" : std::to_string(number);
    };
    return fmt::format("{}:{}{}{}", unless(first == (step > 0 ? 0 : length - 1), first),
                       unless(next < 0 || next >= length, stop), step == 1 ? "" : ":",
                       unless(step == 1, step));
}

}  // namespace

const Buffer* buffer_around(const BufferMap& buffers, Address address) {
    const auto above = buffers.upper_bound(address);
    if (above == buffers.begin()) {
        return nullptr;
    }
    const auto& [start, buffer] = *std::prev(above);
    return address - start < buffer->size() ? buffer : nullptr;
}

std::string Indexing::text() const {
    std::span<const std::string> shown = items;
    while (!shown.empty() && shown.back() == ":") {
        shown = shown.first(shown.size() - 1);
    }
    return spell_text(shown.empty() ? buffer->name
                                    : fmt::format("{}[{}]", buffer->name, fmt::join(shown, ", ")));
}

/// A stride belongs to the outermost axis of the buffer that is no coarser than it.
std::optional<Indexing> guess_indexing(const BufferMap& buffers, Address address, unsigned lane,
                                       const std::vector<Stride>& strides) {
    const Buffer* buffer = buffer_around(buffers, address);
    if (buffer == nullptr) {
        return std::nullopt;
    }
    const Shape& shape = buffer->shape;
    const Shape spacing = element_strides(shape, buffer->block());
    const uint64_t unit = buffer->type->row_bytes(1);
    uint64_t rest = (address - buffer->planned_address()) / unit * buffer->block() + lane;
    std::vector<std::string> items;
    std::vector<size_t> order(strides.size(), shape.size());
    size_t sliced = 0;
    for (size_t axis = 0; axis < shape.size(); rest %= spacing[axis++]) {
        const auto first = static_cast<int64_t>(rest / spacing[axis]);
        const auto apart = static_cast<int64_t>(spacing[axis] * (buffer->type->is_mx() ? 1 : unit));
        items.push_back(std::to_string(first));
        for (size_t index = 0; index < strides.size(); ++index) {
            const auto [count, stride] = strides[index];
            const int64_t step = stride / apart;
            const auto length = static_cast<int64_t>(shape[axis]);
            const bool fits = count > 1 ? step != 0 && step > -length && step < length &&
                                              std::abs(step) <= length / (count - 1)
                                        : step == 1;
            if (order[index] == shape.size() && fits) {
                items.back() = spell_slice(first, step, count, length);
                order[index] = sliced++;
                break;
            }
        }
    }
    if (sliced != strides.size()) {
        return std::nullopt;
    }
    return Indexing{buffer, std::move(items), std::move(order)};
}

}  // namespace maia
