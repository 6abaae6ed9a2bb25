#include "models/rtl/vcd_reader.hpp"

#include <algorithm>
#include <sstream>

namespace maia {

void VcdReader::read(std::string_view text) {
    unread_ += text;
    std::string_view rest = unread_;
    for (size_t end = rest.find('\n'); end != rest.npos; end = rest.find('\n')) {
        read_line(rest.substr(0, end));
        rest.remove_prefix(end + 1);
    }
    unread_.erase(0, unread_.size() - rest.size());
}

void VcdReader::read_line(std::string_view line) {
    if (line.starts_with('0') || line.starts_with('1')) {
        change(line.substr(1), line.substr(0, 1));
    } else if (line.starts_with('b')) {
        const size_t space = line.find(' ');
        change(line.substr(space + 1), line.substr(1, space - 1));
    } else if (line.starts_with(' ') || line.starts_with('$')) {
        read_declaration(line);
    }
}

void VcdReader::read_declaration(std::string_view line) {
    std::istringstream words{std::string(line)};
    std::string keyword;
    std::string kind;
    words >> keyword >> kind;
    if (keyword == "$scope") {
        words >> scopes_.emplace_back();
    } else if (keyword == "$upscope") {
        scopes_.pop_back();
    } else if (keyword == "$var" && kind != "real") {
        unsigned width = 0;
        std::string code;
        std::string name;
        std::getline(words >> width >> code >> std::ws, name);
        name.erase(name.rfind(" $end"));
        const unsigned signal = signals_.try_emplace(code, signals_.size()).first->second;
        // The outermost scope is the instance.
        sink_.declare(std::span(scopes_).subspan(std::min<size_t>(1, scopes_.size())), name, width,
                      signal);
    }
}

void VcdReader::change(std::string_view code, std::string_view bits) {
    if (const auto found = signals_.find(std::string(code)); found != signals_.end()) {
        sink_.change(time, found->second, bits);
    }
}

}  // namespace maia
