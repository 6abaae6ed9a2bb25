#include "models/common/component.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

namespace maia {

namespace {

/// Walks the fields that a reset restores, a word at a time.
class ResettableState : public State {
    void bytes(std::span<uint8_t> data) final {
        for (uint8_t& byte : data) {
            field("", byte);
        }
    }

    bool includes_retained() const final { return false; }
};

class Recorder : public ResettableState {
public:
    explicit Recorder(std::vector<uint64_t>& words) : words_(words) {}

private:
    void number(std::string_view /*name*/, uint64_t& value) override { words_.push_back(value); }

    std::vector<uint64_t>& words_;
};

class Restorer : public ResettableState {
public:
    explicit Restorer(const std::vector<uint64_t>& words) : next_(words.begin()) {}

private:
    void number(std::string_view /*name*/, uint64_t& value) override { value = *next_++; }

    std::vector<uint64_t>::const_iterator next_;
};

void collect(sc_core::sc_object& object, std::vector<Component*>& found) {
    if (auto* component = dynamic_cast<Component*>(&object)) {
        found.push_back(component);
    }
    for (sc_core::sc_object* child : object.get_child_objects()) {
        collect(*child, found);
    }
}

}  // namespace

void Component::reset() {
    const std::vector<Component*> components = subtree();
    for (Component* component : components) {
        Restorer restorer(component->initial_state_);
        component->declare_state(restorer);
    }
    for (Component* component : components) {
        component->drive_outputs();
    }
}

std::vector<Component*> Component::subtree() {
    std::vector<Component*> found;
    collect(*this, found);
    std::ranges::sort(found, {}, [](Component* each) { return std::string_view(each->name()); });
    return found;
}

void Component::end_of_elaboration() {
    Recorder recorder(initial_state_);
    declare_state(recorder);
}

void Component::start_of_simulation() {
    drive_outputs();
}

std::string indexed_name(std::string_view stem, unsigned index) {
    return fmt::format("{}{}", stem, index);
}

}  // namespace maia
