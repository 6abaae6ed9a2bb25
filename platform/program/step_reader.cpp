#include "platform/program/step_reader.hpp"

#include <fmt/format.h>
#include <maia/regs/descriptor.h>

#include <algorithm>
#include <type_traits>

#include "models/common/initiator.hpp"
#include "platform/config/quantity.hpp"
#include "platform/program/elements.hpp"

namespace maia {

namespace {

constexpr size_t kMaxUses = std::extent_v<decltype(maia_descriptor::waits)>;

/// The items of a list, or the node alone.
std::vector<const YamlNode*> uses_in(const YamlNode* node, std::string_view verb) {
    if (node == nullptr) {
        return {};
    }
    if (node->kind() != YamlNode::Kind::kList) {
        return {node};
    }
    const auto items = node->items(verb);
    if (items.size() > kMaxUses) {
        items[kMaxUses]->fail(
            fmt::format("a step has at most {} {}s; put the rest in a step of "
                        "their own",
                        kMaxUses, verb));
    }
    return {items.begin(), items.end()};
}

std::vector<size_t> read_permutation(const YamlNode& node, size_t rank) {
    std::vector<size_t> order;
    const auto items = node.items("'permute'");
    if (items.size() != rank) {
        node.fail(fmt::format("'permute' lists {} axes, but the sliced source has {}", items.size(),
                              rank));
    }
    for (const YamlNode* item : items) {
        const std::string_view text = item->text("an axis");
        const bool from_end = text.starts_with('-');
        const uint64_t number =
            parse_quantity(text.substr(from_end ? 1 : 0), Quantity::kCount, item->place());
        const size_t axis = from_end ? rank - number : number;
        if (axis >= rank || number > rank) {
            item->fail(
                fmt::format("the sliced source has axes 0 to {}, and no axis {}", rank - 1, text));
        }
        if (std::ranges::count(order, axis) != 0) {
            item->fail(fmt::format("'permute' lists axis {} twice", axis));
        }
        order.push_back(axis);
    }
    return order;
}

}  // namespace

StepReader::StepReader(const Program& program, const Names& buffers, const Names& semaphores,
                       const Location& queue)
    : program_(program), buffers_(buffers), semaphores_(semaphores), queue_(queue) {
    for (size_t level = 0; level < kLevelNames.size() && queue.position[level]; ++level) {
        variables_.push_back({kLevelNames[level], *queue.position[level]});
    }
}

Step StepReader::read(const YamlNode& node) const {
    struct Kind {
        std::string_view key;
        Step::Operation (StepReader::*read)(const YamlNode&) const;
    };
    static constexpr std::array<Kind, 2> kOperations{
        {{"copy", &StepReader::read_copy}, {"fill", &StepReader::read_fill}}};

    if (const YamlNode* matmul = node.find("matmul")) {
        matmul->fail("'matmul' needs the tensor unit, which is not modelled");
    }
    const std::vector<YamlNode::Entry> entries = node.entries("a step");
    if (entries.empty()) {
        node.fail("an empty step; expected copy, fill, wait or signal");
    }
    Step step{node.place()};
    const YamlNode* fields = &node;
    for (const Kind& kind : kOperations) {
        const YamlNode* found = node.find(kind.key);
        if (found != nullptr && entries.size() > 1) {
            const YamlNode& other = entries[entries[0].key.text() == kind.key ? 1 : 0].key;
            other.fail(fmt::format("{} stands beside '{}'; put it inside, or in a step of its own",
                                   quote(other.text()), kind.key));
        }
        if (found != nullptr) {
            fields = found;
            step.operation = (this->*kind.read)(*found);
        }
    }
    node.allow_keys("a step", {"copy", "fill", "wait", "signal"});
    step.waits = read_waits(fields->find("wait"));
    step.signals = read_signals(fields->find("signal"));
    return step;
}

Step::Operation StepReader::read_copy(const YamlNode& fields) const {
    fields.allow_keys("a copy", {"from", "to", "permute", "wait", "signal"});
    Copy copy{read_operand(fields.require("a copy", "from")),
              read_operand(fields.require("a copy", "to"))};
    const YamlNode* permute = fields.find("permute");
    if (permute != nullptr) {
        copy.from.view.permute(read_permutation(*permute, copy.from.view.axes().size()));
    }
    const Buffer& from = program_.buffers[copy.from.buffer];
    const Buffer& to = program_.buffers[copy.to.buffer];
    if (copy.from.view.shape() != copy.to.view.shape()) {
        fields.fail(fmt::format("the source has shape {}{}, but the destination has shape {}",
                                format_shape(copy.from.view.shape()),
                                permute != nullptr ? " once permuted" : "",
                                format_shape(copy.to.view.shape())));
    }
    if (from.type != to.type) {
        fields.fail(
            fmt::format("{} has type {} and {} has type {}; converting between types needs "
                        "the reshaper, which is not modelled",
                        quote(from.name), from.type->name, quote(to.name), to.type->name));
    }
    if (&from == &to && copy.from.view.overlaps(copy.to.view)) {
        fields.fail(
            fmt::format("the source and the destination overlap in {}; copy through "
                        "another buffer",
                        quote(from.name)));
    }
    return copy;
}

Step::Operation StepReader::read_fill(const YamlNode& fields) const {
    fields.allow_keys("a fill", {"to", "value", "wait", "signal"});
    Operand to = read_operand(fields.require("a fill", "to"));
    const YamlNode& value = fields.require("a fill", "value");
    const ScalarType& type = *program_.buffers[to.buffer].type;
    return Fill{std::move(to), parse_element(value.text("a number"), type, value.place())};
}

Operand StepReader::read_operand(const YamlNode& node) const {
    const std::string_view text = trim(node.text("a buffer's name, with or without an index"));
    const size_t bracket = text.find('[');
    std::string_view index = "...";
    if (bracket != std::string_view::npos) {
        index = text.substr(bracket + 1, text.size() - bracket - 2);
        if (!text.ends_with(']') || index.find_first_of("[]") != std::string_view::npos) {
            node.fail(fmt::format("expected NAME[INDEX] with one pair of brackets, found {}",
                                  quote(text)));
        }
    }
    const size_t number = buffers_.resolve(trim(text.substr(0, bracket)), queue_, node.place());
    const Buffer& buffer = program_.buffers[number];
    if (!Reach::of_engine(queue_.unit).allows(buffer.memory->base, buffer.size())) {
        node.fail(
            fmt::format("{} in {} is out of reach of {}: a tile's engine reaches only the "
                        "SRAMs and the HBM region of its own cluster",
                        quote(buffer.name), buffer.memory->name, queue_.name));
    }
    View view(buffer.shape, index, node.place(), variables_);
    for (const View::Axis& axis : view.axes()) {
        if (axis.length > UINT32_MAX) {
            node.fail(fmt::format("a descriptor moves at most {} elements along an axis, not {}",
                                  UINT32_MAX, axis.length));
        }
    }
    return {number, std::move(view)};
}

std::vector<SemaphoreUse> StepReader::read_waits(const YamlNode* node) const {
    std::vector<SemaphoreUse> waits;
    for (const YamlNode* item : uses_in(node, "wait")) {
        const SemaphoreUse use = read_use(*item);
        const Semaphore& semaphore = program_.semaphores[use.semaphore];
        const Unit unit = semaphore.synchronizer->unit;
        if (unit != queue_.unit && unit != maia_unit_parent(queue_.unit) &&
            unit != maia_device_unit(maia_unit_xpu(queue_.unit))) {
            item->fail(
                fmt::format("{} cannot wait on {} at {}: a queue waits only on the "
                            "synchronizer of its own tile, cluster or device",
                            queue_.name, quote(semaphore.name), semaphore.synchronizer->name));
        }
        const auto earlier = std::ranges::find(waits, use.semaphore, &SemaphoreUse::semaphore);
        if (earlier == waits.end()) {
            waits.push_back(use);
        } else if (__builtin_add_overflow(earlier->amount, use.amount, &earlier->amount)) {
            item->fail(fmt::format("these waits need more of {} than its 32 bits can hold",
                                   quote(semaphore.name)));
        }
    }
    return waits;
}

std::vector<SemaphoreUse> StepReader::read_signals(const YamlNode* node) const {
    std::vector<SemaphoreUse> signals;
    for (const YamlNode* item : uses_in(node, "signal")) {
        signals.push_back(read_use(*item));
    }
    return signals;
}

SemaphoreUse StepReader::read_use(const YamlNode& node) const {
    const YamlNode* name = &node;
    uint64_t amount = 1;
    if (node.kind() == YamlNode::Kind::kMap) {
        node.allow_keys("a wait or a signal", {"sem", "count"});
        name = &node.require("a wait or a signal", "sem");
        if (const YamlNode* count = node.find("count")) {
            amount = count->number("the count", 0, UINT32_MAX);
        }
    }
    return {semaphores_.resolve(name->text("a semaphore's name"), queue_, name->place()),
            static_cast<uint32_t>(amount)};
}

}  // namespace maia
