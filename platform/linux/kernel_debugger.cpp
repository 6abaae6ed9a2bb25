#include "platform/linux/kernel_debugger.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <sstream>

#include "platform/config/files.hpp"

namespace maia {

namespace {

std::string commands_for_symbols(const KernelModule& module, std::string_view sections) {
    std::string commands = "add-symbol-file " + gdb_word(module.file.native());
    std::istringstream words{std::string(sections)};
    std::string name;
    for (uint64_t address = 0; words >> name >> std::hex >> address;) {
        commands += fmt::format(" -s {} {:#x}", gdb_word(name), address);
    }
    if (!module.sources.empty()) {
        commands += fmt::format("\nset substitute-path {} {}", gdb_word(module.built_in.native()),
                                gdb_word(module.sources.native()));
    }
    return commands + '\n';
}

}  // namespace

void KernelDebugger::stop_for_user(const FileDescriptor& monitor, const BootFiles& files,
                                   std::string_view sections, std::function<void()> on_stopped) {
    write_script(files, sections);
    on_stopped_ = std::move(on_stopped);
    monitor.send(R"({"execute": "qmp_capabilities"} {"execute": "stop"})");
}

void KernelDebugger::watch(Poll& poll, FileDescriptor& monitor) {
    poll.watch(monitor.number(), [this, &monitor] {
        unfinished_line_ += monitor.read_available();
        for (size_t end = 0; (end = unfinished_line_.find('\n')) != std::string::npos;) {
            on_monitor_line(std::string_view(unfinished_line_).substr(0, end));
            unfinished_line_.erase(0, end + 1);
        }
    });
}

void KernelDebugger::write_script(const BootFiles& files, std::string_view sections) {
    std::string script;
    if (InputFile(files.kernel, Place("--kernel-gdb")).read(SELFMAG) == ELFMAG) {
        script += fmt::format("file {}\n", gdb_word(files.kernel.native()));
    }
    if (files.module) {
        script += commands_for_symbols(*files.module, sections);
    }
    port_.write_script(script + fmt::format("target remote 127.0.0.1:{}\n", port_.number()));
}

void KernelDebugger::on_monitor_line(std::string_view line) {
    if (line.find(R"("event": "RESUME")") != line.npos) {
        is_stopped_ = false;
    } else if (line.find(R"("event": "STOP")") != line.npos) {
        is_stopped_ = true;
    }
    if (is_stopped_ && on_stopped_) {
        fmt::print(stderr, "note: the guest waits for GDB on 127.0.0.1:{}; run: gdb -x {}\n",
                   port_.number(), port_.script().native());
        std::exchange(on_stopped_, nullptr)();
    }
}

}  // namespace maia
