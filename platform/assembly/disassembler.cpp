#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "models/common/descriptor.hpp"
#include "models/common/queue_name.hpp"
#include "platform/assembly/assembly.hpp"
#include "platform/assembly/container.hpp"
#include "platform/assembly/lifting.hpp"
#include "platform/assembly/spelling.hpp"
#include "platform/program/operation.hpp"

namespace maia {

namespace {

using SemaphoreNames = std::map<Handle, std::string>;

bool are_same(const maia_descriptor& one, const maia_descriptor& other) {
    return std::memcmp(&one, &other, sizeof one) == 0;
}

maia_descriptor operation_alone(maia_descriptor descriptor) {
    descriptor.tag = descriptor.key = 0;
    std::ranges::fill(descriptor.waits, maia_semaphore_use{});
    std::ranges::fill(descriptor.signals, maia_semaphore_use{});
    return descriptor;
}

class ListWriter {
public:
    ListWriter(const Container::List& list, const OperandReader& operands, const BufferMap& buffers,
               const SemaphoreNames& semaphores, std::string& text)
        : list_(list),
          operands_(operands),
          buffers_(buffers),
          semaphores_(semaphores),
          text_(text) {}

    /// Returns whether the repeats accounted for all the repeated descriptors.
    bool write() {
        write_block(list_.descriptors.outer, 0, 0);
        return repeated_ == list_.descriptors.repeated.size();
    }

private:
    void write_block(std::span<const maia_descriptor> block, unsigned depth, uint32_t key) {
        const std::string indent(4 + 6 * depth, ' ');
        for (const maia_descriptor& descriptor : block) {
            const maia_descriptor operation = operation_alone(descriptor);
            std::vector<std::string> common = spell_common(descriptor, key);
            const auto inner = depth < kMaxRepeatDepth ? inner_list(operation) : std::nullopt;
            if (inner) {
                text_ +=
                    fmt::format("{0}- repeat:\n{0}    times: {1}\n", indent, operation.shape[1]);
                for (const std::string& entry : common) {
                    text_ += fmt::format("{}    {}\n", indent, entry);
                }
                text_ += fmt::format("{}    steps:\n", indent);
                write_block(*inner, depth + 1, descriptor.key);
                repeated_ += inner->size();
            } else if (are_same(operation, {}) && !common.empty()) {
                text_ += fmt::format("{}- {{{}}}\n", indent, fmt::join(common, ", "));
            } else {
                Phrase phrase = lift(operation, buffers_, operands_);
                phrase.entries.insert(phrase.entries.end(), common.begin(), common.end());
                if (const auto flaw = flaw_of(operation)) {
                    text_ += fmt::format("{}# halts the queue: {}\n", indent,
                                         maia_queue_error_text(*flaw));
                }
                text_ += fmt::format("{}- {}: {{{}}}\n", indent, phrase.verb,
                                     fmt::join(phrase.entries, ", "));
            }
        }
    }

    /// The list of a chain that is a `repeat`: one that lies among those not yet accounted for.
    std::optional<std::span<const maia_descriptor>> inner_list(const maia_descriptor& chain) const {
        const DescriptorList& all = list_.descriptors.repeated;
        const uint64_t offset = chain.source.address - list_.repeated_at;
        const uint64_t first = offset / sizeof chain;
        const uint32_t count = chain.shape[0];
        if (!are_same(chain, maia_chain_descriptor(chain.source.address, count, chain.shape[1])) ||
            count == 0 || offset % sizeof chain != 0 || first < repeated_ ||
            first + count > all.size()) {
            return std::nullopt;
        }
        return std::span(all).subspan(first, count);
    }

    std::optional<maia_queue_error> flaw_of(const maia_descriptor& operation) const {
        if (!reserved_fields_are_zero(operation)) {
            return MAIA_QUEUE_ERROR_RESERVED;
        }
        const bool is_the_queues =
            operation.opcode == MAIA_OPCODE_NOP || operation.opcode == MAIA_OPCODE_CHAIN;
        return is_the_queues ? std::nullopt : find_operation_flaw(operation, operands_.queue());
    }

    std::vector<std::string> spell_common(const maia_descriptor& descriptor, uint32_t key) const {
        std::vector<std::string> entries;
        add_uses("wait", descriptor.waits, entries);
        add_uses("signal", descriptor.signals, entries);
        if (descriptor.key != key) {
            entries.push_back(fmt::format("key: {:#x}", descriptor.key));
        }
        return entries;
    }

    /// A semaphore that the program does not declare is shown by its place.
    void add_uses(std::string_view verb, std::span<const maia_semaphore_use> uses,
                  std::vector<std::string>& entries) const {
        std::vector<std::string> items;
        for (const auto [handle, amount] : uses) {
            if (handle == 0 && amount == 0) {
                continue;
            }
            const auto found = semaphores_.find(handle);
            const std::string name =
                spell_text(found != semaphores_.end()
                               ? found->second
                               : fmt::format("{}.sync[{}]", unit_name(maia_handle_unit(handle)),
                                             maia_handle_number(handle)));
            items.push_back(amount == 1 ? name
                                        : fmt::format("{{sem: {}, count: {}}}", name, amount));
        }
        if (items.size() == 1) {
            entries.push_back(fmt::format("{}: {}", verb, items.front()));
        } else if (!items.empty()) {
            entries.push_back(fmt::format("{}: [{}]", verb, fmt::join(items, ", ")));
        }
    }

    const Container::List& list_;
    const OperandReader& operands_;
    const BufferMap& buffers_;
    const SemaphoreNames& semaphores_;
    std::string& text_;
    size_t repeated_ = 0;  ///< How many of the repeated descriptors have been written.
};

}  // namespace

std::string disassemble(const std::filesystem::path& file, const PlatformConfig& config) {
    const Place place(file.native());
    const Container container =
        unpack_container(read_file(file, kMaxContainerBytes, Place("maia-vp")), place);
    const YamlDocument document(container.declarations, place);
    const Program program = read_program(document.root(), {}, config, DataFiles::kIgnore);
    BufferMap buffers;
    for (const Buffer& buffer : program.buffers) {
        buffers[buffer.planned_address()] = &buffer;
    }
    SemaphoreNames semaphores;
    for (const Semaphore& semaphore : program.semaphores) {
        semaphores[semaphore.handle] = semaphore.name;
    }

    std::string text = fmt::format("version: 1\n{}queues:\n", spell_declarations(document.root()));
    for (const Container::List& list : container.lists) {
        const std::string name = queue_name(list.queue);
        const Location& queue =
            *program.locations->match(Locations::Kind::kQueue, name, place).locations.front();
        text += fmt::format("  {}:\n", name);
        const OperandReader operands(program, queue);
        if (!ListWriter(list, operands, buffers, semaphores, text).write()) {
            place.fail(fmt::format("the chains of {} do not match its repeated descriptors", name));
        }
    }
    return text;
}

}  // namespace maia
