#include "firmware/host/llm/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "firmware/host/llm/errors.hpp"

namespace maia::llm {

namespace {

/// The safetensors format allows no longer header.
constexpr size_t kLongestJson = 100'000'000;
constexpr size_t kLongestQuotation = 200;

std::string shortened(const std::string& text) {
    return text.size() > kLongestQuotation ? text.substr(0, kLongestQuotation) + "..." : text;
}

}  // namespace

MappedFile::MappedFile(const std::filesystem::path& path) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    if (error) {
        throw InputError("cannot read {}: {}", path.string(), error.message());
    }
    if (size_ == 0) {
        throw InputError("{} is empty", path.string());
    }
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    void* data = file >= 0 ? mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    const int cause = errno;
    if (file >= 0) {
        close(file);
    }
    if (data == MAP_FAILED) {
        throw InputError("cannot read {}: {}", path.string(), std::strerror(cause));
    }
    data_.reset(static_cast<const uint8_t*>(data),
                [data, size = size_](const uint8_t*) { munmap(data, size); });
}

nlohmann::json parse_object(std::span<const uint8_t> text, const std::string& name) {
    if (text.size() > kLongestJson) {
        throw InputError("{} is longer than {} bytes", name, kLongestJson);
    }
    if (text.size() >= 2 && (text[0] == 0xff || text[0] == 0xfe || text[0] == 0 || text[1] == 0)) {
        throw InputError("{} is not in UTF-8", name);
    }
    nlohmann::json value;
    try {
        value = nlohmann::json::parse(text.begin(), text.end());
    } catch (const nlohmann::json::exception& error) {
        const std::string what = error.what();
        throw InputError("{} is not valid JSON: {}", name,
                         shortened(what.substr(what.find(' ') + 1)));
    }
    if (!value.is_object()) {
        throw InputError("{} holds {}, not an object", name, brief(value));
    }
    return value;
}

std::string brief(const nlohmann::json& value) {
    return value.is_structured() ? fmt::format("an {}", value.type_name())
                                 : shortened(value.dump());
}

}  // namespace maia::llm
