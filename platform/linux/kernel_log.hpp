// All that the guest's kernel prints. It goes to the file of --kernel-log as it comes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "platform/linux/descriptor.hpp"

namespace maia {

class KernelLog {
public:
    /// Empties the file. It and the other functions throw InputError if they cannot write.
    explicit KernelLog(std::optional<std::filesystem::path> file);

    /// Takes what has come from the console.
    void collect(FileDescriptor& console);

    /// The reason that the kernel gave, if it has panicked.
    std::optional<std::string> panic() const;

    /// The part that matters, and where the whole is, to follow a message. If it has no file yet,
    /// it gets one in the cache.
    std::string keep();

private:
    void write(std::string_view text);

    std::optional<std::filesystem::path> path_;
    FileDescriptor file_;
    std::string recent_;
};

}  // namespace maia
