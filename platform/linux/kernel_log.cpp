#include "platform/linux/kernel_log.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>

#include "platform/config/place.hpp"
#include "platform/config/standard_streams.hpp"
#include "platform/linux/cache.hpp"
#include "platform/linux/child.hpp"

namespace maia {

namespace {

constexpr size_t kMostRecentBytes = 8 << 20;
constexpr std::string_view kPanicMark = "Kernel panic - not syncing: ";

/// Enough for an oops with its registers and call trace, and for any other last words.
constexpr size_t kLinesAfterPanic = 70;
constexpr size_t kLinesOtherwise = 10;

}  // namespace

KernelLog::KernelLog(std::optional<std::filesystem::path> file) : path_(std::move(file)) {
    if (path_) {
        file_ = FileDescriptor(open_for_writing(*path_));
        write("");
    }
}

void KernelLog::collect(FileDescriptor& console) {
    std::string text = console.read_available();
    std::erase(text, '\r');
    if (path_) {
        write(text);
    }
    recent_ += text;
    if (recent_.size() > kMostRecentBytes) {
        recent_.erase(0, kMostRecentBytes / 2);
    }
}

std::optional<std::string> KernelLog::panic() const {
    const size_t mark = recent_.rfind(kPanicMark);
    if (mark == std::string::npos) {
        return std::nullopt;
    }
    const size_t start = mark + kPanicMark.size();
    return recent_.substr(start, recent_.find('\n', start) - start);
}

std::string KernelLog::keep() {
    if (recent_.empty()) {
        return "";
    }
    if (!path_) {
        constexpr std::string_view kSuffix = ".log";
        std::string name = cache_folder() / fmt::format("kernel-XXXXXX{}", kSuffix);
        file_ = FileDescriptor(mkstemps(name.data(), kSuffix.size()));
        path_ = name;
        write(recent_);
    }
    return fmt::format("{}\n  note: the kernel's log is in {}",
                       last_lines(recent_, panic() ? kLinesAfterPanic : kLinesOtherwise),
                       path_->native());
}

void KernelLog::write(std::string_view text) {
    if (!file_.is_open() || !write_all(file_.number(), text)) {
        const char* const reason = std::strerror(errno);
        Place("--kernel-log")
            .fail(fmt::format("cannot write {}: {}", quote(path_->native()), reason));
    }
}

}  // namespace maia
