#include "platform/checkpoint/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "models/common/component.hpp"

namespace maia {

namespace {

/// A wire's receiver may drive another wire, but no chain of them is this long.
constexpr unsigned kMostRounds = 8;

std::vector<Component*> all_models() {
    std::vector<Component*> models;
    for (sc_core::sc_object* object : sc_core::sc_get_top_level_objects()) {
        if (auto* top = dynamic_cast<Component*>(object)) {
            std::ranges::copy(top->subtree(), std::back_inserter(models));
        }
    }
    return models;
}

Declare declaring(const std::vector<Component*>& models) {
    return [&models](State& state) {
        state.group("models", [&] {
            for (Component* model : models) {
                state.field(model->name(), *model);
            }
        });
    };
}

/// Copies the fields end to end, without their names.
class Copier : public State {
public:
    std::vector<uint8_t> copy;
    std::string obstacle;

    void cannot_be_saved(std::string_view why) override { obstacle = why; }

private:
    void number(std::string_view /*name*/, uint64_t& value) override {
        copy.resize(copy.size() + sizeof value);
        std::memcpy(&copy[copy.size() - sizeof value], &value, sizeof value);
    }

    void bytes(std::span<uint8_t> data) override {
        copy.insert(copy.end(), data.begin(), data.end());
    }
};

/// Gives the fields the values of such a copy.
class Corrector : public State {
public:
    bool has_corrected = false;

    explicit Corrector(std::span<const uint8_t> copy) : rest_(copy) {}

private:
    void number(std::string_view /*name*/, uint64_t& value) override {
        bytes({reinterpret_cast<uint8_t*>(&value), sizeof value});
    }

    void bytes(std::span<uint8_t> data) final {
        if (!std::ranges::equal(data, rest_.first(data.size()))) {
            std::ranges::copy(rest_.first(data.size()), data.begin());
            has_corrected = true;
        }
        rest_ = rest_.subspan(data.size());
    }

    std::span<const uint8_t> rest_;
};

}  // namespace

std::optional<std::string> obstacle_to_saving() {
    for (Component* model : all_models()) {
        Copier copier;
        model->declare_state(copier);
        if (!copier.obstacle.empty()) {
            return fmt::format("{} cannot be saved: {}", model->name(), copier.obstacle);
        }
    }
    return std::nullopt;
}

void save_checkpoint(OutputFile& file, const Declare& others) {
    Scheduler::skip_to(now());
    const std::vector<Component*> models = all_models();
    write_state_file(file, [&](State& state) {
        Time time = now();
        state.field("time", time);
        declaring(models)(state);
        others(state);
    });
}

void restore_checkpoint(StateFile& file, const Declare& others) {
    Time time{};
    file.read_fields([&time](State& state) { state.field("time", time); });
    Scheduler::skip_to(time);

    const std::vector<Component*> models = all_models();
    const Declare declare = declaring(models);
    file.read_fields(declare);
    Copier saved;
    declare(saved);
    const auto correct = [&] {
        Corrector corrector(saved.copy);
        declare(corrector);
        return corrector.has_corrected;
    };
    // Wires are not saved, but follow from the fields. A receiver takes a change for news, and may
    // react; so that is undone, until driving the wires disturbs nothing.
    unsigned round = 0;
    do {
        std::ranges::for_each(models, &Component::follow_state);
    } while (correct() && ++round < kMostRounds);

    // Filling a processor's RAM counts as a write, which may cost it its reservation.
    file.fill_memories();
    correct();
    file.read_fields(others);
}

}  // namespace maia
