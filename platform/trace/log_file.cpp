#include "platform/trace/log_file.hpp"

#include "platform/config/input_error.hpp"

namespace maia::trace {

namespace {

constexpr size_t kBytesPerWrite = size_t{1} << 16;

}  // namespace

void LogFile::write(std::string_view bytes) {
    unwritten_ += bytes;
    if (unwritten_.size() >= kBytesPerWrite) {
        drain();
    }
}

void LogFile::close() {
    drain();
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    file_.close();
}

void LogFile::drain() {
    try {
        if (!failure_) {
            file_.write(unwritten_);
        }
    } catch (const InputError&) {
        failure_ = std::current_exception();
    }
    unwritten_.clear();
}

std::string csv_cell(std::string_view text) {
    if (text.find_first_of(",\"\r\n") == std::string_view::npos) {
        return std::string(text);
    }
    std::string cell = "\"";
    for (const char character : text) {
        cell.append(character == '"' ? 2 : 1, character);
    }
    return cell + '"';
}

}  // namespace maia::trace
