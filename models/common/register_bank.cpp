#include "models/common/register_bank.hpp"

#include <fmt/format.h>

namespace maia {

RegisterBank::RegisterBank(std::string_view block, uint64_t size,
                           std::span<const RegisterSpec> specs)
    : block_(block), size_(size), specs_(specs), hooks_(specs.size()) {
    for (const RegisterSpec& spec : specs) {
        first_.push_back(values_.size());
        values_.insert(values_.end(), spec.count, spec.reset);
    }
}

std::optional<RegisterBank::Location> RegisterBank::locate(uint64_t offset) const {
    for (unsigned number = 0; number < specs_.size(); ++number) {
        const RegisterSpec& spec = specs_[number];
        const uint64_t within = offset - spec.offset;
        if (within < spec.count * spec.stride && within % spec.stride < spec.size) {
            return Location{number, static_cast<unsigned>(within / spec.stride),
                            static_cast<unsigned>(within % spec.stride)};
        }
    }
    return std::nullopt;
}

std::string RegisterBank::name_at(Location at) const {
    const RegisterSpec& spec = specs_[at.spec];
    return spec.count == 1 ? std::string(spec.name) : fmt::format("{}[{}]", spec.name, at.index);
}

uint64_t RegisterBank::peek(Location at) const {
    const auto& compute = hooks_[at.spec].read_as;
    const uint64_t value = compute ? compute(at.index) : values_[first_[at.spec] + at.index];
    return value & specs_[at.spec].readable;
}

void RegisterBank::poke(Location at, uint64_t value, uint64_t mask) {
    const RegisterSpec& spec = specs_[at.spec];
    const uint64_t replaced = mask & spec.writable & ~spec.cleared_by_one;
    const uint64_t cleared = mask & spec.cleared_by_one & value;
    uint64_t& current = stored(at.spec, at.index);
    current = (current & ~replaced & ~cleared) | (value & replaced);
}

void RegisterBank::declare_state(State& state) {
    for (unsigned number = 0; number < specs_.size(); ++number) {
        const RegisterSpec& spec = specs_[number];
        std::span<uint64_t> values(&stored(number, 0), spec.count);
        if (spec.retained) {
            state.retained(spec.name, values);
        } else {
            state.field(spec.name, values);
        }
    }
}

void Register::read_as(std::function<uint64_t()> compute) const {
    hooks_.read_as = [compute = std::move(compute)](unsigned) { return compute(); };
}

void Register::on_read(std::function<void()> action) const {
    hooks_.on_read = [action = std::move(action)](unsigned) { action(); };
}

void Register::on_write(std::function<void()> action) const {
    hooks_.on_write = [action = std::move(action)](unsigned) { action(); };
}

}  // namespace maia
