#include "platform/linux/kernel_debugger.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <netinet/in.h>

#include <cstring>
#include <sstream>

#include "platform/config/files.hpp"

namespace maia {

namespace {

/// As one argument of a command of GDB's, which has no way to write a line break.
std::string gdb_word(std::string_view text) {
    std::string word = "\"";
    for (const char character : text) {
        if (character == '"' || character == '\\') {
            word += '\\';
        }
        word += character == '\n' ? '?' : character;
    }
    return word + '"';
}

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

KernelDebugger::KernelDebugger(uint16_t port)
    : listener_(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
    const int yes = 1;
    setsockopt(listener_.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_.number(), generic, size) != 0 || listen(listener_.number(), 1) != 0) {
        Place("--kernel-gdb")
            .fail(fmt::format("cannot listen on port {}: {}", port, std::strerror(errno)));
    }
    checked(getsockname(listener_.number(), generic, &size), "getsockname");
    port_ = ntohs(address.sin_port);
    script_ = cache_folder() / fmt::format("attach-{}.gdb", port_);
}

KernelDebugger::~KernelDebugger() {
    std::remove(script_.c_str());
}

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
    const Place place("--kernel-gdb");
    OutputFile script(script_, place);
    if (InputFile(files.kernel, place).read(SELFMAG) == ELFMAG) {
        script.write(fmt::format("file {}\n", gdb_word(files.kernel.native())));
    }
    if (files.module) {
        script.write(commands_for_symbols(*files.module, sections));
    }
    script.write(fmt::format("target remote 127.0.0.1:{}\n", port_));
    script.commit();
}

void KernelDebugger::on_monitor_line(std::string_view line) {
    if (line.find(R"("event": "RESUME")") != line.npos) {
        is_stopped_ = false;
    } else if (line.find(R"("event": "STOP")") != line.npos) {
        is_stopped_ = true;
    }
    if (is_stopped_ && on_stopped_) {
        fmt::print(stderr, "note: the guest waits for GDB on 127.0.0.1:{}; run: gdb -x {}\n", port_,
                   script_.native());
        std::exchange(on_stopped_, nullptr)();
    }
}

}  // namespace maia
