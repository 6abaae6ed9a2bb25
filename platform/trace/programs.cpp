#include "platform/trace/programs.hpp"

#include <gelf.h>

#include <algorithm>

#include "platform/config/input_error.hpp"

namespace maia::trace {

bool peek(Core& core, Address address, std::span<uint8_t> bytes) {
    if (const riscv::PrivateRam& ram = core.hart().ram(); ram.holds(address, bytes.size())) {
        std::copy_n(ram.at(address), bytes.size(), bytes.begin());
        return true;
    }
    Payload payload;
    payload.set_read();
    payload.set_address(address);
    payload.set_data_ptr(bytes.data());
    payload.set_data_length(bytes.size());
    return core.bus.socket->transport_dbg(payload) == bytes.size();
}

Program::Program(ElfFile elf) : map_(std::move(elf)) {
    Elf* const handle = map_.elf().handle();
    uint64_t room = map_.elf().contents().size();  // A damaged file's sections may claim any size.
    for (Elf_Scn* each = elf_nextscn(handle, nullptr); each != nullptr;
         each = elf_nextscn(handle, each)) {
        GElf_Shdr header;
        if (gelf_getshdr(each, &header) != nullptr && (header.sh_flags & SHF_EXECINSTR) != 0 &&
            header.sh_size <= room) {
            room -= header.sh_size;
            code_.push_back({header.sh_addr, std::vector<uint64_t>(header.sh_size / 2)});
        }
    }
}

uint64_t* Program::runs_at(Address pc) {
    for (Section& section : code_) {
        if (const uint64_t index = (pc - section.start) / 2; index < section.runs.size()) {
            return &section.runs[index];
        }
    }
    return nullptr;
}

const std::vector<std::string>& Program::places_at(Address pc) {
    const auto [entry, is_new] = places_.try_emplace(pc);
    if (is_new) {
        entry->second = map_.locate_with_callers(pc);
    }
    return entry->second;
}

Programs::Programs(std::span<Core* const> cores, const CoreSources& sources) {
    std::map<std::filesystem::path, Program*> by_file;
    for (const Core* core : cores) {
        for (const std::filesystem::path& file : sources.files_of(core->unit())) {
            Program*& program = by_file[file];
            if (program == nullptr) {
                program = &all_.emplace_back(ElfFile(file));
            }
            by_core_[core->unit()].push_back(program);
        }
    }
}

std::vector<Program*> Programs::held_by(Core& core) {
    std::vector<Program*> held = by_core_[core.unit()];
    const auto kernel = std::ranges::find_if(kernels_, [&core](Program* each) {
        const ElfFile::Segment& code = each->map().elf().segments().front();
        const riscv::PrivateRam& ram = core.hart().ram();
        return ram.holds(code.address, code.bytes.size()) &&
               std::equal(code.bytes.begin(), code.bytes.end(), ram.at(code.address));
    });
    if (kernel != kernels_.end()) {
        held.insert(held.begin(), *kernel);
    }
    return held;
}

void Programs::add_kernel(std::span<const uint8_t> file) {
    const auto is_same = [file](Program* known) {
        return std::ranges::equal(known->map().elf().contents(), file);
    };
    try {
        if (std::ranges::none_of(kernels_, is_same)) {
            kernels_.insert(kernels_.begin(), &all_.emplace_back(ElfFile("a kernel", file)));
        }
    } catch (const InputError&) {
        return;  // It may run all the same, and its places are then addresses.
    }
}

Program* program_at(std::span<Program* const> programs, Address pc) {
    const auto found = std::ranges::find_if(
        programs, [pc](Program* each) { return each->runs_at(pc) != nullptr; });
    return found != programs.end() ? *found : nullptr;
}

}  // namespace maia::trace
