#include "platform/linux/archive.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cstring>
#include <sstream>

#include "platform/config/files.hpp"
#include "platform/config/quantity.hpp"
#include "platform/linux/child.hpp"

namespace maia {

namespace {

constexpr mode_t kFolderMode = S_IFDIR | ACCESSPERMS;
constexpr mode_t kFileMode = S_IFREG | S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH;

/// What an entry takes in the guest beside its contents.
constexpr uint64_t kEntryOverhead = 4096;

bool is_for_this_machine(const std::filesystem::path& file, const Place& place) {
    const std::string start = InputFile(file, place).read(sizeof(Elf64_Ehdr));
    Elf64_Ehdr header{};
    std::memcpy(&header, start.data(), start.size());
    return start.starts_with(ELFMAG) && header.e_machine == EM_X86_64 && header.e_type != ET_REL;
}

void write_padded(const FileDescriptor& file, std::string_view bytes) {
    const std::string padding(-bytes.size() % 4, '\0');
    checked(write_all(file.number(), bytes) && write_all(file.number(), padding) ? 0 : -1,
            "writing the initramfs");
}

/// In the "new ASCII" format. All is root's, and has one link.
void write_entry(const FileDescriptor& file, const std::string& name, mode_t mode,
                 std::string_view contents) {
    const std::array<uint64_t, 13> fields{0, mode,           0, 0, 1, 0, contents.size(), 0, 0, 0,
                                          0, name.size() + 1};
    write_padded(file, fmt::format("070701{:08x}{}{}", fmt::join(fields, ""), name, '\0'));
    write_padded(file, contents);
}

}  // namespace

void Archive::add_folder(const std::filesystem::path& path) {
    add(path, {kFolderMode, ""}, Place("maia-vp"));
}

void Archive::add_file(const std::filesystem::path& path, std::string contents) {
    size_ += contents.size();
    add(path, {kFileMode, std::move(contents)}, Place("maia-vp"));
}

void Archive::add_link(const std::filesystem::path& path, const std::string& target) {
    add(path, {S_IFLNK | ACCESSPERMS, target}, Place("maia-vp"));
}

void Archive::add_from_host(const std::filesystem::path& path, const std::filesystem::path& source,
                            const Place& place) {
    try {
        if (std::filesystem::is_directory(source)) {
            add(path, {kFolderMode, ""}, place);
            for (const auto& entry : std::filesystem::directory_iterator(source)) {
                add_from_host(path / entry.path().filename(), entry, place);
            }
            return;
        }
        if (std::filesystem::is_other(source)) {
            place.fail(fmt::format("{} is neither a file nor a folder", quote(source.native())));
        }
        add_host_file(path, {source, place});
        if (is_for_this_machine(source, place)) {
            add_libraries({source, place});
        }
    } catch (const std::filesystem::filesystem_error& error) {
        place.fail(
            fmt::format("cannot read {}: {}", quote(source.native()), error.code().message()));
    }
}

void Archive::add(const std::filesystem::path& path, Entry entry, const Place& place) {
    const auto old = entries_.find(path);
    const bool was_folder =
        path == path.root_path() || (old != entries_.end() && S_ISDIR(old->second.mode));
    if (was_folder && S_ISDIR(entry.mode)) {
        return;
    }
    if (was_folder || (old != entries_.end() && S_ISDIR(entry.mode))) {
        place.fail(fmt::format("{} cannot be both a file and a folder in the guest",
                               quote(path.native())));
    }
    size_ += kEntryOverhead;
    if (size_ > kLargest) {
        place.fail(fmt::format("the guest's files come to more than the limit of {}",
                               format_quantity(kLargest, Quantity::kSize)));
    }
    add(path.parent_path(), {kFolderMode, ""}, place);
    entries_.insert_or_assign(path, std::move(entry));
}

void Archive::add_host_file(const std::filesystem::path& path, const HostFile& file) {
    size_ += std::filesystem::file_size(file.path);
    const auto rights = static_cast<mode_t>(std::filesystem::status(file.path).permissions());
    add(path, {S_IFREG | (rights & ACCESSPERMS), file}, file.place);
}

/// One that the host lacks too is left for the guest's loader to find or to complain of.
void Archive::add_libraries(const HostFile& program) {
    constexpr std::string_view kArrow = " => ";
    std::istringstream lines(run_to_end({"ldd", std::filesystem::absolute(program.path)}).output);
    // "libc.so.6 => /lib/libc.so.6 (0x...)", or for the loader "/lib64/ld.so (0x...)".
    for (std::string line; std::getline(lines, line);) {
        if (!line.starts_with('\t') || !line.ends_with(')') || line.find('/') == line.npos) {
            continue;
        }
        line = line.substr(1, line.rfind(" (") - 1);
        const size_t arrow = line.find(kArrow);
        const std::string source = arrow == line.npos ? line : line.substr(arrow + kArrow.size());
        const std::filesystem::path path =
            (std::filesystem::path("/usr/lib") / line.substr(0, arrow)).lexically_normal();
        if (!contains(path)) {
            add_host_file(path, {source, program.place});
        }
    }
}

FileDescriptor Archive::write() const {
    FileDescriptor file = make_memory_file("initramfs");
    for (const auto& [path, entry] : entries_) {
        const auto* const host = std::get_if<HostFile>(&entry.contents);
        write_entry(file, path.relative_path(), entry.mode,
                    host != nullptr ? read_file(host->path, kLargest, host->place)
                                    : std::get<std::string>(entry.contents));
    }
    write_entry(file, "TRAILER!!!", 0, "");
    return file;
}

}  // namespace maia
