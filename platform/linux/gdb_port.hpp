// A port on loopback for GDB, and a script in the cache that attaches to it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "platform/config/place.hpp"
#include "platform/linux/descriptor.hpp"

namespace maia {

/// As one argument of a command of GDB's, which has no way to write a line break.
std::string gdb_word(std::string_view text);

/// Failures are InputErrors at `option`.
class GdbPort {
public:
    /// 0 means any port that is free.
    GdbPort(uint16_t number, Place option);
    ~GdbPort();

    GdbPort(const GdbPort&) = delete;
    GdbPort& operator=(const GdbPort&) = delete;

    const FileDescriptor& listener() const { return listener_; }
    uint16_t number() const { return number_; }

    /// It lasts as long as the port does.
    const std::filesystem::path& script() const { return script_; }
    void write_script(std::string_view commands) const;

private:
    Place option_;
    FileDescriptor listener_;
    uint16_t number_;
    std::filesystem::path script_;
};

}  // namespace maia
