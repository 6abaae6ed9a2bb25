#include "platform/debug/elf_file.hpp"

#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "platform/config/input_copies.hpp"
#include "platform/config/input_error.hpp"

namespace maia {

namespace {

/// Calls `visit(name, symbol)` for each symbol that the file defines.
template <class Visit>
void visit_symbols(Elf* elf, Visit visit) {
    for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
         section = elf_nextscn(elf, section)) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) {
            continue;
        }
        Elf_Data* table = elf_getdata(section, nullptr);
        GElf_Sym symbol;
        for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
            const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name != nullptr && *name != '\0' && symbol.st_shndx != SHN_UNDEF) {
                visit(std::string_view(name), symbol);
            }
        }
    }
}

/// A label has no size, so it reaches to the end of its section.
bool holds_code_at(Elf* elf, const GElf_Sym& symbol, Address address) {
    GElf_Shdr section;
    if (gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) == nullptr ||
        (section.sh_flags & SHF_EXECINSTR) == 0 || address < symbol.st_value) {
        return false;
    }
    return symbol.st_size != 0 ? address - symbol.st_value < symbol.st_size
                               : address - section.sh_addr < section.sh_size;
}

std::string machine_name(unsigned machine) {
    switch (machine) {
        case EM_386: return "x86";
        case EM_X86_64: return "x86-64";
        case EM_ARM: return "Arm";
        case EM_AARCH64: return "AArch64";
        default: return fmt::format("machine {}", machine);
    }
}

}  // namespace

ElfFile::ElfFile(std::filesystem::path path) : path_(std::move(path)), elf_(nullptr, elf_end) {
    read_file();
    parse();
}

ElfFile::ElfFile(std::filesystem::path name, std::span<const uint8_t> contents)
    : path_(std::move(name)), contents_(contents.begin(), contents.end()), elf_(nullptr, elf_end) {
    parse();
}

void ElfFile::parse() {
    check_header();
    elf_version(EV_CURRENT);
    elf_.reset(elf_memory(reinterpret_cast<char*>(contents_.data()), contents_.size()));
    if (elf_kind(elf_.get()) != ELF_K_ELF) {
        fail("the ELF header is damaged");
    }
    read_segments();
}

std::vector<ElfFile::Segment> ElfFile::segments_within(Range memory, std::string_view name) const {
    const std::string where = fmt::format("{} ({:#x} to {:#x})", name, memory.first, memory.last);
    std::vector<Segment> placed;
    for (Segment segment : segments_) {
        if (const uint64_t below = memory.first - segment.address;
            segment.address < memory.first && starts_with_only_headers(segment, below)) {
            segment = {memory.first, segment.bytes.subspan(below), segment.size - below};
        }
        if (!memory.contains(segment.address, segment.size)) {
            fail(fmt::format("the segment of {} bytes at {:#x} lies outside {}", segment.size,
                             segment.address, where));
        }
        placed.push_back(segment);
    }
    if (!memory.contains(entry_)) {
        fail(fmt::format("the entry point {:#x} lies outside {}", entry_, where));
    }
    return placed;
}

std::optional<Address> ElfFile::symbol(std::string_view name) const {
    std::optional<Address> found;
    // Global symbols come last, and so win over local ones of the same name.
    visit_symbols(elf_.get(), [&](std::string_view each, const GElf_Sym& symbol) {
        if (each == name) {
            found = symbol.st_value;
        }
    });
    return found;
}

std::string ElfFile::symbol_around(Address address) const {
    std::string_view nearest;
    Address start = 0;
    visit_symbols(elf_.get(), [&](std::string_view name, const GElf_Sym& symbol) {
        const bool is_assemblers_own = name.starts_with('$') || name.starts_with(".L");
        if (!is_assemblers_own && symbol.st_value >= start &&
            holds_code_at(elf_.get(), symbol, address)) {
            nearest = name;
            start = symbol.st_value;
        }
    });
    return std::string(nearest);
}

void ElfFile::fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: error: {}", path_.string(), cause));
}

void ElfFile::read_file() {
    if (const std::string* copy = input_copies().find(path_)) {
        contents_.assign(copy->begin(), copy->end());
        return;
    }
    std::error_code error;
    const uint64_t size = std::filesystem::file_size(path_, error);
    if (error) {
        fail(error == std::errc::not_supported ? "not a regular file"
                                               : "cannot read it: " + error.message());
    }
    if (size > kLargestFile) {
        fail(fmt::format("an ELF file may have at most {} MiB", kLargestFile >> 20));
    }
    contents_.resize(size);
    if (!std::ifstream(path_, std::ios::binary)
             .read(reinterpret_cast<char*>(contents_.data()), static_cast<std::streamsize>(size))) {
        fail(fmt::format("cannot read it: {}", std::strerror(errno)));
    }
    input_copies().add(path_, {contents_.begin(), contents_.end()});
}

/// libelf quietly drops the tables that a short file lacks, so this comes before it.
void ElfFile::check_header() const {
    if (contents_.empty()) {
        fail("not an ELF file: it is empty");
    }
    if (std::memcmp(contents_.data(), ELFMAG, std::min<size_t>(contents_.size(), SELFMAG)) != 0) {
        fail("not an ELF file");
    }
    check_extent("its header", 0, sizeof(Elf64_Ehdr));
    Elf64_Ehdr header;
    std::memcpy(&header, contents_.data(), sizeof header);
    if (header.e_ident[EI_DATA] == ELFDATA2MSB) {
        fail("a big-endian ELF file; the processors are little-endian");
    }
    if (header.e_machine != EM_RISCV) {
        fail(fmt::format("an ELF file for another machine ({}); the processors are RISC-V",
                         machine_name(header.e_machine)));
    }
    if (header.e_ident[EI_CLASS] == ELFCLASS32) {
        fail("a 32-bit ELF file; the processors are 64-bit (build with -march=rv64gc -mabi=lp64d)");
    }
    if (header.e_type != ET_EXEC) {
        fail(header.e_type == ET_REL   ? "not an executable but an object file; link it first"
             : header.e_type == ET_DYN ? "not an executable with fixed addresses; link with -no-pie"
                                       : "not an executable");
    }
    check_extent("its program headers", header.e_phoff, sizeof(Elf64_Phdr) * header.e_phnum);
    check_extent("its section headers", header.e_shoff, sizeof(Elf64_Shdr) * header.e_shnum);
}

void ElfFile::check_extent(std::string_view part, uint64_t offset, uint64_t size) const {
    if (size != 0 && !Range::at(0, contents_.size()).contains(offset, size)) {
        fail(fmt::format("the ELF file is truncated: it ends after {} bytes, before the end of {}",
                         contents_.size(), part));
    }
}

void ElfFile::read_segments() {
    GElf_Ehdr file;
    if (gelf_getehdr(elf_.get(), &file) == nullptr) {
        fail("the ELF header is damaged");
    }
    entry_ = file.e_entry;
    end_of_headers_ = file.e_phoff + sizeof(Elf64_Phdr) * file.e_phnum;
    for (int index = 0; index < file.e_phnum; ++index) {
        GElf_Phdr header;
        if (gelf_getphdr(elf_.get(), index, &header) == nullptr ||
            (header.p_type == PT_LOAD && header.p_filesz > header.p_memsz)) {
            fail(fmt::format("ELF program header {} is damaged", index));
        }
        // Start-up code that moves a segment also clears its tail, at the other address.
        const uint64_t size = header.p_paddr == header.p_vaddr ? header.p_memsz : header.p_filesz;
        if (header.p_type != PT_LOAD || size == 0) {
            continue;
        }
        check_extent(fmt::format("segment {}", index), header.p_offset, header.p_filesz);
        const size_t offset = header.p_filesz == 0 ? 0 : header.p_offset;
        segments_.push_back(
            {header.p_paddr, std::span(contents_).subspan(offset, header.p_filesz), size});
        if ((header.p_flags & PF_X) != 0 && file.e_entry - header.p_vaddr < header.p_filesz) {
            entry_ = file.e_entry - header.p_vaddr + header.p_paddr;
        }
    }
    if (segments_.empty()) {
        fail("the ELF file has nothing to load");
    }
    if (entry_ % 2 != 0) {
        fail(fmt::format("the entry point {:#x} is odd", entry_));
    }
    std::ranges::stable_sort(segments_, {}, &Segment::address);
}

/// Linking with no more than -Ttext=ADDRESS gives such a segment.
bool ElfFile::starts_with_only_headers(const Segment& segment, uint64_t length) const {
    return segment.bytes.data() == contents_.data() && length < segment.bytes.size() &&
           std::ranges::all_of(
               segment.bytes.first(length).subspan(std::min(length, end_of_headers_)),
               [](uint8_t byte) { return byte == 0; });
}

}  // namespace maia
