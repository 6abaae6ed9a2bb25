#include "platform/config/standard_streams.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>

namespace maia {

namespace {

std::optional<int> stream_to(const std::filesystem::path& path) {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        struct stat named{};
        struct stat opened{};
        if (stat(path.c_str(), &named) == 0 && fstat(stream, &opened) == 0 &&
            named.st_dev == opened.st_dev && named.st_ino == opened.st_ino) {
            return stream;
        }
    }
    return std::nullopt;
}

}  // namespace

bool is_standard_stream(const std::filesystem::path& path) {
    return stream_to(path).has_value();
}

int open_for_writing(const std::filesystem::path& path, bool append) {
    const std::optional<int> stream = stream_to(path);
    return stream ? dup(*stream)
                  : open(path.c_str(),
                         O_WRONLY | O_CREAT | (append ? O_APPEND : O_TRUNC) | O_NOCTTY, 0666);
}

}  // namespace maia
