#include "platform/trace/register_log.hpp"

#include "models/common/peripheral.hpp"
#include "models/common/router.hpp"

namespace maia::trace {

namespace {

uint64_t low_bits(uint64_t width) {
    return width >= 64 ? UINT64_MAX : (uint64_t{1} << width) - 1;
}

/// "enable=1 period=0x40": the fields that the access has touched, and that work in its direction.
std::string fields_of(const RegisterSpec& spec, unsigned byte, const RegisterAccessed& access) {
    const uint64_t usable =
        access.direction == Direction::kRead ? spec.readable : spec.writable | spec.cleared_by_one;
    const uint64_t touched = low_bits(8 * access.size) << 8 * byte & usable;
    const uint64_t value = access.value << 8 * byte;
    std::string text;
    for (const FieldSpec& field : spec.fields) {
        if ((touched >> field.low & low_bits(field.width)) != 0) {
            const uint64_t bits = value >> field.low & low_bits(field.width);
            text += fmt::format("{}{}={}{:x}", text.empty() ? "" : " ", field.name,
                                bits < 10 ? "" : "0x", bits);
        }
    }
    return text;
}

}  // namespace

RegisterLog::RegisterLog(LogFile& file, const Selection& selection, CoreSources& sources,
                         std::span<Component* const> components)
    : file_(file), selection_(selection), sources_(sources) {
    file_.write("time_ns,initiator,direction,register,value,fields,source\n");
    for (const Component* component : components) {
        const auto* router = dynamic_cast<const Router*>(component);
        if (router == nullptr) {
            continue;
        }
        for (const Router::Mapping& mapping : router->mappings()) {
            if (mapping.is_route || !is_register(mapping.range.first)) {
                continue;
            }
            // All private systems are alike, so any one stands for the rest.
            const bool is_private = mapping.range.first < MAIA_PRIVATE_SIZE;
            const auto* block = dynamic_cast<const RegisterTarget*>(mapping.target);
            windows_.try_emplace(
                mapping.range.first,
                Window{mapping.base, mapping.range.last,
                       is_private ? mapping.target->basename() : mapping.target->name(),
                       block != nullptr ? &block->bank() : nullptr});
        }
    }
}

const RegisterLog::Window* RegisterLog::window_at(Address address) const {
    const auto after = windows_.upper_bound(address);
    if (after == windows_.begin() || address > std::prev(after)->second.last) {
        return nullptr;
    }
    return &std::prev(after)->second;
}

const std::string& RegisterLog::source_of(const Initiator& core) {
    const auto [entry, is_new] = known_sources_.try_emplace({core.unit, core.pc});
    if (is_new) {
        entry->second = csv_cell(sources_.locate(core.unit, core.pc));
    }
    return entry->second;
}

void RegisterLog::add(const RegisterAccessed& access) {
    const Initiator& who = access.initiator;
    const Window* window = window_at(access.address);
    std::string name = window == nullptr                    ? fmt::format("{:#x}", access.address)
                       : access.address < MAIA_PRIVATE_SIZE ? who.name + "." + window->path
                                                            : window->path;
    if (!selection_.holds(name) && !selection_.holds(who.name)) {
        return;
    }
    std::string fields;
    if (window != nullptr) {
        const uint64_t offset = access.address - window->base;
        const RegisterBank* bank = window->bank;
        if (const auto at = bank != nullptr ? bank->locate(offset) : std::nullopt) {
            name += "." + bank->name_at(*at);
            fields = fields_of(bank->specs()[at->spec], at->byte, access);
        } else {
            name += fmt::format("+{:#x}", offset);
        }
    }
    const std::string source = who.kind == Initiator::Kind::kCore ? source_of(who)
                               : who.handle != 0 ? fmt::format("descriptor {:#x}", who.pc)
                                                 : "";
    file_.print("{},{},{},{},{:#x},{},{}\n", access.time / 1ns, who.name,
                access.direction == Direction::kWrite ? "write" : "read", name, access.value,
                fields, source);
}

}  // namespace maia::trace
