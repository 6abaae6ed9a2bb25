#include "platform/linux/guest_files.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <sstream>

#include "platform/config/files.hpp"
#include "platform/linux/archive.hpp"
#include "platform/linux/child.hpp"
#include "platform/linux/guest/mailbox.h"

namespace maia {

namespace {

namespace fs = std::filesystem;

constexpr const char* kBusybox = "/bin/busybox";
constexpr std::string_view kNoModule = "none";

/// Absolute, normal and without a last slash. `path` may be relative to where the command runs.
fs::path in_guest(const fs::path& path) {
    return (GUEST_WORK_FOLDER / path / "").lexically_normal().parent_path();
}

/// The name of a file or folder, also of "." and of "folder/".
fs::path last_name(const fs::path& path) {
    return (fs::absolute(path) / "").lexically_normal().parent_path().filename();
}

bool is_there(const fs::path& path) {
    std::error_code error;
    return fs::exists(path, error);
}

void check_not_mounted_over(const fs::path& path) {
    for (const char* folder : {"/dev", "/proc", "/sys"}) {
        if (!path.lexically_relative(folder).native().starts_with("..")) {
            Place("--with").fail(
                fmt::format("the guest's kernel makes {}, so {} cannot be put there", folder,
                            quote(path.native())));
        }
    }
}

std::string nul_terminated(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words) {
        text += word + '\0';
    }
    return text;
}

void add_system(Archive& archive, const fs::path& installation) {
    const Place place("maia-vp");
    const Finished applets = run_to_end({kBusybox, "--list"});
    if (!applets.succeeded) {
        place.fail("the guest needs BusyBox: install the package busybox-static" +
                   last_lines(applets.output, 1));
    }
    std::istringstream names(applets.output);
    for (std::string name; std::getline(names, name);) {
        archive.add_link("/bin/" + name, kBusybox);
    }
    archive.add_from_host(kBusybox, kBusybox, place);
    archive.add_from_host("/init", data_folder() / "linux/maia-init", place);
    archive.add_from_host("/usr/bin/maia-inject", data_folder() / "linux/maia-inject", place);
    archive.add_from_host("/usr/lib/libmaia.so.1", installation / "lib/libmaia.so.1", place);
    archive.add_from_host("/usr/bin/maia-smi", installation / "bin/maia-smi", place);
    archive.add_file("/etc/passwd", "root::0:0::/work:/bin/sh\nnobody::65534:65534::/:/bin/sh\n");
    archive.add_file("/etc/group", "root::0:\nnogroup::65534:\n");
    for (const char* folder : {"/run", "/tmp", GUEST_WORK_FOLDER}) {
        archive.add_folder(folder);
    }
}

/// A program that the guest lacks is brought from its path on the host, or from among our own.
void add_command(Archive& archive, std::vector<std::string> words, const fs::path& installation) {
    if (words.empty()) {
        words = {"sh"};
    }
    const bool is_path = words[0].find('/') != std::string::npos;
    const fs::path source = is_path ? fs::path(words[0]) : installation / "bin" / words[0];
    if (std::error_code error;
        fs::is_regular_file(source, error) && !archive.contains(in_guest(words[0]))) {
        archive.add_from_host(in_guest(words[0]), source, Place("maia-vp"));
    }
    if (is_path) {
        words[0] = in_guest(words[0]);
    }
    archive.add_file(GUEST_COMMAND_FILE, nul_terminated(words));
}

void check_is_kernel(const fs::path& file) {
    constexpr size_t kSetupHeader = 0x202;
    constexpr std::string_view kSetupMagic = "HdrS";
    const Place place("--kernel");
    const std::string start = InputFile(file, place).read(kSetupHeader + kSetupMagic.size());
    if (!start.starts_with(ELFMAG) && !start.ends_with(kSetupMagic)) {
        place.fail(fmt::format("{} is neither a bzImage nor a vmlinux", quote(file.native())));
    }
}

std::optional<KernelModule> chosen_module(const LinuxOptions& options) {
    const fs::path choice = options.module.value_or(data_folder() / "linux/driver");
    if (std::error_code error; choice == kNoModule || !fs::is_directory(choice, error)) {
        if (options.kernel_headers) {
            Place("--kernel-headers").fail("no module is to be built, so they have no use");
        }
        return choice == kNoModule ? std::nullopt : std::optional(read_module(choice));
    }
    if (options.kernel && !options.kernel_headers) {
        Place("--kernel")
            .fail(
                "the module must be built for that kernel: give --kernel-headers FOLDER, or "
                "--module "
                "FILE.ko");
    }
    return build_module(choice, options.kernel_headers ? fs::path(*options.kernel_headers)
                                                       : stock_kernel_folder() / "headers");
}

}  // namespace

std::vector<FilePair> files_to_bring(const LinuxOptions& options) {
    std::vector<FilePair> pairs;
    for (const std::string& choice : options.with) {
        const size_t equals = is_there(choice) ? std::string::npos : choice.rfind('=');
        const fs::path host = choice.substr(0, equals);
        const std::string guest = equals == std::string::npos ? "" : choice.substr(equals + 1);
        if (host.empty()) {
            Place("--with").fail(fmt::format("{} is not PATH or PATH=GUEST_PATH", quote(choice)));
        }
        const bool names_folder = guest.empty() || guest.ends_with('/');
        pairs.push_back({host, in_guest(names_folder ? guest / last_name(host) : fs::path(guest))});
        check_not_mounted_over(pairs.back().guest);
    }
    return pairs;
}

std::vector<FilePair> files_to_take(const LinuxOptions& options) {
    std::vector<FilePair> pairs;
    for (const std::string& choice : options.take) {
        const size_t equals = choice.find('=');
        const fs::path guest = choice.substr(0, equals);
        if (!guest.has_filename()) {
            Place("--take").fail(
                fmt::format("{} is not GUEST_FILE or GUEST_FILE=FILE", quote(choice)));
        }
        pairs.push_back(
            {equals == std::string::npos ? guest.filename() : fs::path(choice.substr(equals + 1)),
             in_guest(guest)});
    }
    return pairs;
}

BootFiles prepare_boot_files(const LinuxOptions& options, std::string_view firmware_image) {
    if (options.kernel) {
        check_is_kernel(*options.kernel);
    } else if (options.kernel_headers) {
        Place("--kernel-headers").fail("give the --kernel that they belong to");
    }
    const fs::path installation = data_folder().parent_path().parent_path();
    Archive archive;
    add_system(archive, installation);
    archive.add_file("/lib/firmware/maia/maia.img", std::string(firmware_image));
    for (const auto& [host, guest] : files_to_bring(options)) {
        archive.add_from_host(guest, host, Place("--with"));
    }
    add_command(archive, options.command, installation);
    std::vector<std::string> taken;
    for (const auto& [host, guest] : files_to_take(options)) {
        taken.push_back(guest);
    }
    archive.add_file(GUEST_TAKE_FILE, nul_terminated(taken));

    BootFiles files{.module = chosen_module(options)};
    if (files.module) {
        archive.add_file(GUEST_MODULE_FILE, files.module->contents);
    }
    files.kernel =
        options.kernel ? fs::absolute(*options.kernel) : stock_kernel_folder() / "vmlinux";
    files.initramfs = archive.write();
    return files;
}

}  // namespace maia
