// An output that listeners add to as the run goes on. Free of SystemC.
#pragma once

#include <fmt/format.h>

#include <exception>
#include <string>
#include <string_view>

#include "platform/config/files.hpp"

namespace maia::trace {

/// A listener may run in a simulation thread, which no exception may leave. So a failure to write
/// is kept until `close`.
class LogFile {
public:
    /// Checks that the file could be written, and touches nothing. Throws InputError.
    LogFile(const std::string& path, const char* option)
        : file_(path, Place(option)), option_(option) {}

    const std::filesystem::path& target() const { return file_.target(); }
    const char* option() const { return option_; }

    void write(std::string_view bytes);

    template <class... Values>
    void print(fmt::format_string<Values...> format, Values&&... values) {
        write(fmt::format(format, std::forward<Values>(values)...));
    }

    /// As OutputFile's. They throw InputError.
    void close();
    void commit() { file_.commit(); }

private:
    void drain();

    OutputFile file_;
    const char* option_;
    std::string unwritten_;
    std::exception_ptr failure_;
};

/// The text as one cell of a CSV file.
std::string csv_cell(std::string_view text);

}  // namespace maia::trace
