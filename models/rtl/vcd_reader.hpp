// Turns the VCD that a Verilated library writes into calls of a WaveSink. Free of SystemC.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "models/rtl/wave_sink.hpp"

namespace maia {

class VcdReader {
public:
    /// Of the changes that are read next. The text's own times are ignored.
    Time time{};

    explicit VcdReader(WaveSink& sink) : sink_(sink) {}

    /// The text may break off anywhere.
    void read(std::string_view text);

private:
    void read_line(std::string_view line);
    void read_declaration(std::string_view line);
    void change(std::string_view code, std::string_view bits);

    WaveSink& sink_;
    std::string unread_;
    std::vector<std::string> scopes_;
    std::unordered_map<std::string, unsigned> signals_;  ///< By their codes.
};

}  // namespace maia
