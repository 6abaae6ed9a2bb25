#include "platform/report/console_lines.hpp"

#include <fmt/format.h>

#include <cctype>

namespace maia {

void ConsoleLines::finish() {
    for (auto& [core, line] : lines_) {
        if (line.text.find_first_not_of('\r') != std::string::npos) {
            end_line(core, line);
        }
    }
}

void ConsoleLines::add(const ConsoleOutput& output) {
    Partial& line = lines_[output.core];
    for (const char character : output.text) {
        if (character != '\n' && line.text.size() == kLongestLine) {
            end_line(output.core, line);
        }
        line.time = output.time;
        if (character == '\n') {
            end_line(output.core, line);
        } else {
            line.text += character;
        }
    }
}

void ConsoleLines::end_line(Unit core, Partial& line) {
    // Drivers end their lines with CR LF, and some with LF CR.
    line.text.erase(line.text.find_last_not_of('\r') + 1);
    line.text.erase(0, line.text.find_first_not_of('\r'));
    emit(ConsoleLine{line.time, core, line.text});
    line.text.clear();
}

std::string with_prefix(const ConsoleLine& line) {
    const int64_t nanoseconds = line.time / 1ns;
    std::string text = fmt::format("[{:6}.{:03} us] {}: ", nanoseconds / 1000, nanoseconds % 1000,
                                   core_name(line.core));
    for (const char character : line.text) {
        const auto byte = static_cast<unsigned char>(character);
        if (std::iscntrl(byte) != 0 && character != '\t') {
            text += fmt::format("\\x{:02x}", byte);
        } else {
            text += character;
        }
    }
    return text + '\n';
}

}  // namespace maia
