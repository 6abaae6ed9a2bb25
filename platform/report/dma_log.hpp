// Writes each of the XPUs' accesses to the host to a CSV file.
#pragma once

#include <exception>
#include <string>

#include "models/common/probe.hpp"
#include "platform/config/files.hpp"

namespace maia {

struct HostAccessed;

class DmaLog {
public:
    /// Checks that the file could be written, and touches nothing. Throws InputError.
    explicit DmaLog(const std::string& path);

    const std::filesystem::path& target() const { return file_.target(); }

    /// Replaces the file. Throws InputError if any of it could not be written.
    void finish();

private:
    void add(const HostAccessed& access);

    OutputFile file_;
    std::string unwritten_ = "time_ns,xpu,direction,address,bytes,initiator,context,result\n";
    std::exception_ptr failure_;
    Listener<HostAccessed> listener_;
};

}  // namespace maia
