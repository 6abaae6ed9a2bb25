// Which programs each core runs, for naming the source of its instructions. Free of SystemC.
#pragma once

#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/debug/source_map.hpp"

namespace maia {

class CoreSources {
public:
    using FilesOf = std::function<std::vector<std::filesystem::path>(Unit core)>;

    /// No file is opened until it is needed.
    explicit CoreSources(FilesOf files_of) : files_of_(std::move(files_of)) {}

    std::vector<std::filesystem::path> files_of(Unit core) const { return files_of_(core); }

    /// As SourceMap gives it, or else the address. It does not throw.
    std::string locate(Unit core, Address pc);

    std::optional<Address> symbol(Unit core, std::string_view name);

    /// Whether the address lies in a function, or after a label, of one of the core's programs.
    bool is_code(Unit core, Address address);

    /// Keeps the symbols of a kernel that any core may come to run. It ignores a damaged file.
    void add_kernel(std::span<const uint8_t> file);

    /// The number, from 1, of the latest kernel whose code a core `holds` at its address; or 0.
    uint32_t find_kernel(const std::function<bool(Address, std::span<const uint8_t>)>& holds) const;

    /// The frame's place and those of its callers, as far as they can be found, in that kernel or,
    /// for 0, in the core's programs.
    std::vector<std::string> backtrace(Unit core, uint32_t kernel, StackFrame frame,
                                       const ReadStack& read);

private:
    std::vector<SourceMap*> maps_of(Unit core);

    FilesOf files_of_;
    std::map<std::filesystem::path, SourceMap> maps_;
    std::deque<SourceMap> kernels_;
};

}  // namespace maia
