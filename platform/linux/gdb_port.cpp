#include "platform/linux/gdb_port.hpp"

#include <fmt/format.h>
#include <netinet/in.h>

#include <cstring>

#include "platform/config/files.hpp"
#include "platform/linux/cache.hpp"

namespace maia {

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

GdbPort::GdbPort(uint16_t number, Place option)
    : option_(std::move(option)),
      listener_(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
    const int yes = 1;
    setsockopt(listener_.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    sockaddr_in address{AF_INET, htons(number), {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_.number(), generic, size) != 0 || listen(listener_.number(), 1) != 0) {
        option_.fail(fmt::format("cannot listen on port {}: {}", number, std::strerror(errno)));
    }
    checked(getsockname(listener_.number(), generic, &size), "getsockname");
    number_ = ntohs(address.sin_port);
    script_ = cache_folder() / fmt::format("attach-{}.gdb", number_);
}

GdbPort::~GdbPort() {
    std::remove(script_.c_str());
}

void GdbPort::write_script(std::string_view commands) const {
    OutputFile script(script_, option_);
    script.write(commands);
    script.commit();
}

}  // namespace maia
