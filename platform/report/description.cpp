#include "platform/report/description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "models/common/memory.hpp"
#include "models/common/peripheral.hpp"
#include "models/common/router.hpp"
#include "models/cpu/core.hpp"
#include "platform/config/names.hpp"
#include "platform/report/table.hpp"

namespace maia {

namespace {

using Components = std::vector<Component*>;

/// "tile" for tile3.
std::string_view stem_of(const sc_core::sc_object& object) {
    const std::string_view name = object.basename();
    return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

/// By name, with tile2 before tile10.
Components components_among(const std::vector<sc_core::sc_object*>& objects) {
    Components found;
    for (sc_core::sc_object* object : objects) {
        if (auto* component = dynamic_cast<Component*>(object)) {
            found.push_back(component);
        }
    }
    std::ranges::sort(found, {}, [](const Component* component) {
        const std::string_view name = component->basename();
        return std::tuple(stem_of(*component), name.size(), name);
    });
    return found;
}

/// Each before its children.
void add_subtrees(const Components& roots, Components& all) {
    for (Component* root : roots) {
        all.push_back(root);
        add_subtrees(components_among(root->get_child_objects()), all);
    }
}

Components all_components() {
    Components all;
    add_subtrees(components_among(sc_core::sc_get_top_level_objects()), all);
    return all;
}

std::string kind_of(const Component& component) {
    if (const auto* block = dynamic_cast<const RegisterTarget*>(&component)) {
        return fmt::format("{} registers", block->bank().block_name());
    }
    if (const auto* memory = dynamic_cast<const Memory*>(&component)) {
        return format_bytes(memory->size());
    }
    if (const auto* core = dynamic_cast<const Core*>(&component)) {
        return fmt::format("RV64GC, with {} of RAM at {:#x}", format_bytes(core->ram_size()),
                           MAIA_RAM_BASE);
    }
    return {};
}

/// Siblings that differ only in their number, and hold the same things, are listed as one.
bool are_alike(const Component* a, const Component* b) {
    return stem_of(*a) == stem_of(*b) &&
           std::ranges::equal(
               components_among(a->get_child_objects()), components_among(b->get_child_objects()),
               std::equal_to<std::string_view>{}, &Component::basename, &Component::basename);
}

std::string access_of(const RegisterSpec& spec, const FieldSpec& field) {
    const auto has = [&field](uint64_t mask) { return (mask >> field.low & 1) != 0; };
    if (has(spec.cleared_by_one)) {
        return "w1c";
    }
    return has(spec.readable) ? (has(spec.writable) ? "rw" : "r") : "w";
}

std::string registers_of(const RegisterBank& bank) {
    Table table;
    for (const RegisterSpec& spec : bank.specs()) {
        std::string name(spec.name);
        std::string shape = fmt::format("{} bits", 8 * spec.size);
        if (spec.count != 1) {
            name += fmt::format("[{}]", spec.count);
            shape += fmt::format(", every {:#x}", spec.stride);
        }
        table.add({fmt::format("{:#06x}", spec.offset), name, shape});
        for (const FieldSpec& field : spec.fields) {
            const unsigned high = field.low + field.width - 1;
            table.add({"", fmt::format("  {}", field.name),
                       fmt::format("  [{}{}] {}", field.width == 1 ? "" : fmt::format("{}:", high),
                                   field.low, access_of(spec, field))});
        }
    }
    return table.text();
}

/// Parameters are named for a kind of block: tile.sram.size is about every tileN.sram.
bool concerns(const Setting& setting, const Component& component) {
    const auto word_for = [](const sc_core::sc_object& object) {
        const std::string_view stem = stem_of(object);
        return stem == "xpu" ? "device" : stem == "stack" ? "hbm" : stem;
    };
    const sc_core::sc_object* parent = component.get_parent_object();
    return setting.key.starts_with(fmt::format("{}.", word_for(component))) ||
           (parent != nullptr &&
            setting.key.starts_with(fmt::format("{}.{}.", word_for(*parent), word_for(component))));
}

class Description {
public:
    /// Adds these and all below them, apart from siblings that would only repeat the first.
    void add_components(const Components& siblings, size_t depth = 0) {
        for (auto first = siblings.begin(); first != siblings.end();) {
            const auto end = std::find_if_not(first, siblings.end(), [&](const Component* each) {
                return are_alike(*first, each);
            });
            add_component(**first, depth, end - first > 1 ? end[-1] : nullptr);
            first = end;
        }
    }

    void add_component(Component& component, size_t depth, const Component* last_alike) {
        std::string label = depth == 0 ? component.name() : component.basename();
        if (last_alike != nullptr) {
            label += fmt::format(" to {}", last_alike->basename());
        }
        hierarchy_.add({std::string(2 * depth, ' ') + label, kind_of(component)});
        shown_.insert(&component);
        if (const auto* block = dynamic_cast<const RegisterTarget*>(&component)) {
            banks_.emplace(block->bank().block_name(), &block->bank());
        }
        add_components(components_among(component.get_child_objects()), depth + 1);
    }

    bool covers(const Setting& setting) const {
        return std::ranges::any_of(shown_,
                                   [&](const auto* each) { return concerns(setting, *each); });
    }

    std::string text(std::span<const Setting> settings) const {
        std::vector<std::string> sections;
        const auto add = [&sections](std::string_view title, const std::string& body) {
            if (!body.empty()) {
                sections.push_back(fmt::format("{}\n{}", title, body));
            }
        };
        add("Hierarchy", hierarchy_.text());
        add("Memory map", memory_map());
        for (const auto& [name, bank] : banks_) {
            add(fmt::format("Registers: {}", name), registers_of(*bank));
        }
        Table parameters;
        for (const Setting& setting : settings) {
            parameters.add({setting.key, setting.value, setting.mark,
                            fmt::format("{} ({})", setting.description, setting.range)});
        }
        add("Parameters", parameters.text());
        return fmt::format("{}", fmt::join(sections, "\n"));
    }

private:
    std::string memory_map() const {
        Table table;
        for (const Component* component : all_components()) {
            const auto* router = dynamic_cast<const Router*>(component);
            if (router == nullptr) {
                continue;
            }
            bool is_named = false;
            for (const Router::Mapping& mapping : router->mappings()) {
                if (mapping.is_route ||
                    !(shown_.contains(router) ||
                      shown_.contains(dynamic_cast<const Component*>(mapping.target)))) {
                    continue;
                }
                if (!std::exchange(is_named, true)) {
                    table.add({fmt::format("on {}", router->name())});
                }
                table.add({fmt::format("  {:#016x}", mapping.range.first),
                           format_bytes(mapping.range.last - mapping.range.first + 1),
                           mapping.target->name()});
            }
        }
        return table.text();
    }

    Table hierarchy_;
    std::set<const Component*> shown_;
    std::map<std::string_view, const RegisterBank*> banks_;
};

[[noreturn]] void fail_to_match(std::span<const Setting> settings, std::string_view pattern) {
    std::vector<std::string_view> names;
    for (const Component* component : all_components()) {
        names.emplace_back(component->name());
    }
    for (const Setting& setting : settings) {
        names.emplace_back(setting.key);
    }
    const std::string slip = did_you_mean(pattern, names);
    Place("maia-vp").fail(
        fmt::format("no component or parameter matches {}{}", quote(pattern),
                    slip.empty() ? "; paths look like xpu0.cluster1.tile7.dma" : slip));
}

}  // namespace

std::string describe_all(std::span<const Setting> settings) {
    Description description;
    description.add_components(components_among(sc_core::sc_get_top_level_objects()));
    return description.text(settings);
}

std::string describe_matching(std::span<const Setting> settings, std::string_view pattern) {
    Description description;
    for (Component* component : all_components()) {
        if (name_matches(pattern, component->name())) {
            description.add_component(*component, 0, nullptr);
        }
    }
    std::vector<Setting> chosen;
    std::ranges::copy_if(settings, std::back_inserter(chosen), [&](const Setting& setting) {
        return name_matches(pattern, setting.key) || description.covers(setting);
    });
    std::string text = description.text(chosen);
    if (text.empty()) {
        fail_to_match(settings, pattern);
    }
    return text;
}

}  // namespace maia
