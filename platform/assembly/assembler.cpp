#include "platform/assembly/assembly.hpp"
#include "platform/assembly/container.hpp"
#include "platform/assembly/spelling.hpp"

namespace maia {

std::string assemble(const std::filesystem::path& file, const PlatformConfig& config) {
    const YamlDocument document(file);
    const Program program = read_program(document.root(), {}, config, DataFiles::kIgnore);
    std::vector<Address> addresses;
    addresses.reserve(program.buffers.size());
    for (const Buffer& buffer : program.buffers) {
        addresses.push_back(buffer.planned_address());
    }
    Container container{spell_declarations(document.root())};
    for (const Queue& queue : program.queues) {
        container.lists.push_back({queue.handle(), queue.repeated ? addresses[*queue.repeated] : 0,
                                   lower(program, queue, addresses)});
    }
    return pack_container(container);
}

}  // namespace maia
