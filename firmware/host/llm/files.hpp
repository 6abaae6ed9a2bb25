// Reads a model's files. Every error names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <span>
#include <string>

namespace maia::llm {

/// A regular file's bytes. Copies share them.
class MappedFile {
public:
    explicit MappedFile(const std::filesystem::path& path);

    std::span<const uint8_t> bytes() const { return {data_.get(), size_}; }

private:
    std::shared_ptr<const uint8_t> data_;
    size_t size_ = 0;
};

/// `name` says where the text is from.
nlohmann::json parse_object(std::span<const uint8_t> text, const std::string& name);

/// A value as a message may show it, however large it is.
std::string brief(const nlohmann::json& value);

}  // namespace maia::llm
