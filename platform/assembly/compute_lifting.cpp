#include "platform/assembly/compute_lifting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "platform/program/compute_reader.hpp"

namespace maia {

namespace {

/// Spells the operand's first `rank` axes in their order. Those that do not move become `None`.
std::optional<std::string> spell_in_order(const ComputeOperand& operand, const BufferMap& buffers,
                                          unsigned rank = MAIA_DESCRIPTOR_AXES) {
    std::vector<Stride> strides;
    std::vector<unsigned> new_axes_after;
    for (unsigned axis = 0; axis < rank; ++axis) {
        if (operand.stride[axis] != 0) {
            strides.push_back({operand.shape[axis], operand.stride[axis]});
            new_axes_after.push_back(0);
        } else if (!strides.empty()) {
            ++new_axes_after.back();
        }
    }
    auto indexing = guess_indexing(buffers, operand.address, operand.lane, strides);
    if (!indexing || !std::ranges::is_sorted(indexing->order)) {
        return std::nullopt;
    }
    const std::vector<std::string> items = std::exchange(indexing->items, {});
    size_t slices = 0;
    unsigned owed = 0;
    for (size_t axis = 0; axis < items.size(); ++axis) {
        // An axis of the buffer that has length 1 saves a `None`.
        if (indexing->buffer->shape[axis] == 1 && (owed != 0 || slices == 0)) {
            indexing->items.emplace_back(":");
            owed -= std::min(owed, 1U);
            continue;
        }
        if (items[axis].find(':') != std::string::npos) {
            indexing->items.insert(indexing->items.end(), owed, "None");
            owed = new_axes_after[slices++];
        }
        indexing->items.push_back(items[axis]);
    }
    indexing->items.insert(indexing->items.end(), owed, "None");
    return indexing->text();
}

ComputeOperand transposed(ComputeOperand operand) {
    std::swap(operand.shape[MAIA_ROWS], operand.shape[MAIA_COLUMNS]);
    std::swap(operand.stride[MAIA_ROWS], operand.stride[MAIA_COLUMNS]);
    return operand;
}

}  // namespace

std::optional<Phrase> guess_computation(const maia_descriptor& descriptor,
                                        const BufferMap& buffers) {
    const Computation work(descriptor);
    const ComputeKeys keys = keys_of(work.kind);
    Phrase phrase{std::string(work.kind.name)};
    const auto add = [&phrase](std::string_view key, const auto& value) {
        phrase.entries.push_back(fmt::format("{}: {}", key, value));
    };
    std::vector<std::string_view> turned;
    for (const auto& [key, operand] :
         {std::pair(keys.source, &work.source), std::pair(keys.second, &work.second),
          std::pair(std::string_view("to"), &work.destination)}) {
        if (operand->type == nullptr) {
            continue;
        }
        const bool is_one_a_row =
            key == "lengths" || (key == "to" && work.kind.form == ComputeKind::Form::kReduction &&
                                 work.kind.opcode != MAIA_OPCODE_TOP_K);
        auto text =
            spell_in_order(*operand, buffers, is_one_a_row ? MAIA_COLUMNS : MAIA_DESCRIPTOR_AXES);
        if (!text && work.kind.opcode == MAIA_OPCODE_MATMUL) {
            text = spell_in_order(transposed(*operand), buffers);
            turned.push_back(key);
        }
        if (!text) {
            return std::nullopt;
        }
        add(key, *text);
    }
    if (!turned.empty()) {
        add("transpose", fmt::format("[{}]", fmt::join(turned, ", ")));
    }
    if (!keys.constant.empty() &&
        (work.kind.second != ComputeKind::Second::kOrConstant || work.second.type == nullptr)) {
        add(keys.constant, work.constant);
    }
    if ((descriptor.mode & MAIA_DESCRIPTOR__MODE__CAUSAL_bm) != 0) {
        add("causal", true);
    }
    spell_mode(descriptor, phrase.entries);
    return phrase;
}

}  // namespace maia
