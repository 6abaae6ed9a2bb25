#include "platform/cosimulation/fst_file.hpp"

#include <fmt/format.h>
#include <fstapi.h>

#include <algorithm>
#include <cstring>
#include <ranges>

namespace maia {

namespace {

constexpr const char* kDraft = "draft.fst";
constexpr uint64_t kCopiedAtOnce = 1 << 20;
constexpr int kPicoseconds = -12;

}  // namespace

FstFile::FstFile(const std::filesystem::path& path, Place place)
    : file_(path, place), place_(std::move(place)) {
    std::error_code error;
    std::string folder = std::filesystem::temp_directory_path(error) / "maia-waves-XXXXXX";
    if (error || mkdtemp(folder.data()) == nullptr) {
        place_.fail(fmt::format("cannot make a temporary folder: {}",
                                error ? error.message() : std::strerror(errno)));
    }
    folder_ = folder;
    writer_ = fstWriterCreate((folder_ / kDraft).c_str(), 1);
    if (writer_ == nullptr) {
        std::filesystem::remove_all(folder_, error);
        place_.fail(fmt::format("cannot write to the temporary folder {}", quote(folder)));
    }
    fstWriterSetPackType(writer_, FST_WR_PT_LZ4);
    fstWriterSetTimescale(writer_, kPicoseconds);
    fstWriterSetVersion(writer_, "maia-vp");
    // The same run gives the same bytes.
    fstWriterSetDate(writer_, "");
}

FstFile::~FstFile() {
    if (writer_ != nullptr) {
        fstWriterClose(writer_);
    }
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
}

unsigned FstFile::declare(std::string_view block,
                          const std::vector<WaveDeclaration>& declarations) {
    std::vector<std::string> above;
    for (const auto part : std::views::split(block, '.')) {
        above.emplace_back(part.begin(), part.end());
    }
    const unsigned first = handles_.size();
    for (const auto& [below, name, width, signal] : declarations) {
        std::vector<std::string> scopes = above;
        scopes.insert(scopes.end(), below.begin(), below.end());
        enter(scopes);
        handles_.resize(std::max<size_t>(handles_.size(), first + signal + 1));
        uint32_t& handle = handles_[first + signal];
        handle = fstWriterCreateVar(writer_, FST_VT_VCD_WIRE, FST_VD_IMPLICIT, width, name.c_str(),
                                    handle);
    }
    return first;
}

void FstFile::change(Time time, unsigned signal, const std::string& bits) {
    if (time > time_) {
        enter({});
        time_ = time;
        fstWriterEmitTimeChange(writer_, time.count());
    }
    fstWriterEmitValueChange(writer_, handles_[signal], bits.c_str());
}

void FstFile::finish(Time end) {
    enter({});
    fstWriterEmitTimeChange(writer_, std::max(end, time_ + Time{1}).count());
    const bool has_failed = fstWriterGetFseekFailed(writer_) != 0;
    fstWriterClose(std::exchange(writer_, nullptr));
    if (has_failed) {
        place_.fail(
            fmt::format("cannot write to the temporary folder {}", quote(folder_.native())));
    }
    InputFile draft(folder_ / kDraft, place_);
    for (std::string bytes; !(bytes = draft.read(kCopiedAtOnce)).empty();) {
        file_.write(bytes);
    }
    file_.commit();
}

void FstFile::enter(const std::vector<std::string>& scopes) {
    const size_t shared = std::ranges::mismatch(scopes_, scopes).in1 - scopes_.begin();
    for (; scopes_.size() > shared; scopes_.pop_back()) {
        fstWriterSetUpscope(writer_);
    }
    for (const std::string& scope : scopes | std::views::drop(shared)) {
        fstWriterSetScope(writer_, FST_ST_VCD_MODULE, scope.c_str(), nullptr);
        scopes_.push_back(scope);
    }
}

}  // namespace maia
