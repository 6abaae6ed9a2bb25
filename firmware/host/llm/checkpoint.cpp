#include "firmware/host/llm/checkpoint.hpp"

#include <algorithm>
#include <set>

#include "firmware/host/llm/errors.hpp"

namespace maia::llm {

namespace {

constexpr std::string_view kLfsPointer = "version https://git-lfs";

std::set<std::string> read_shard_names(const std::filesystem::path& path) {
    nlohmann::json index = parse_object(MappedFile(path).bytes(), path.string());
    const nlohmann::json& places = index["weight_map"];
    if (!places.is_object()) {
        throw InputError("{} has no weight_map", path.string());
    }
    std::set<std::string> names;
    for (const nlohmann::json& name : places) {
        if (!name.is_string() || name.get<std::string>().find('/') != std::string::npos) {
            throw InputError("{}: {} is not the name of a file in its folder", path.string(),
                             brief(name));
        }
        names.insert(name.get<std::string>());
    }
    return names;
}

bool is_list_of_sizes(const nlohmann::json& value) {
    return value.is_array() && std::all_of(value.begin(), value.end(), [](const auto& element) {
               return element.is_number_unsigned();
           });
}

/// The format has no checksum, but its tensors must fill the data exactly. So a file shows that it
/// has gained bytes, from a download that was resumed or a change of its line ends.
void check_filled(const std::string& file, std::vector<std::pair<uint64_t, uint64_t>> extents,
                  uint64_t size) {
    std::ranges::sort(extents);
    uint64_t filled = 0;
    for (const auto& [first, end] : extents) {
        if (first != filled) {
            throw InputError("{} is damaged: its tensors {} at offset {}", file,
                             first < filled ? "overlap" : "leave a gap", std::min(first, filled));
        }
        filled = end;
    }
    if (filled != size) {
        throw InputError("{} is damaged: it is {} bytes longer than its header says", file,
                         size - filled);
    }
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder) : folder_(folder) {
    const std::filesystem::path whole = folder / "model.safetensors";
    const std::filesystem::path index = folder / "model.safetensors.index.json";
    if (exists(whole)) {
        add_file(whole);
    } else if (exists(index)) {
        for (const std::string& name : read_shard_names(index)) {
            add_file(folder / name);
        }
    } else {
        throw InputError("{} has neither {} nor {}, and only safetensors files are supported",
                         folder.string(), whole.filename().string(), index.filename().string());
    }
}

void Checkpoint::add_file(const std::filesystem::path& path) {
    const std::string file = path.string();
    const std::span<const uint8_t> bytes = files_.emplace_back(path).bytes();
    if (std::ranges::equal(bytes.first(std::min(bytes.size(), kLfsPointer.size())), kLfsPointer)) {
        throw InputError("{} is a Git LFS pointer; fetch the file with 'git lfs pull'", file);
    }
    uint64_t length = 0;
    memcpy(&length, bytes.data(), std::min(bytes.size(), sizeof length));
    if (bytes.size() < sizeof length || length > bytes.size() - sizeof length) {
        throw InputError("{} is cut short, or is not a safetensors file", file);
    }
    const std::span<const uint8_t> data = bytes.subspan(sizeof length + length);
    nlohmann::json header =
        parse_object(bytes.subspan(sizeof length, length), "the header of " + file);
    header.erase("__metadata__");
    std::vector<std::pair<uint64_t, uint64_t>> extents;
    for (const auto& [name, value] : header.items()) {
        if (!value.is_object() || !value["dtype"].is_string() ||
            !is_list_of_sizes(value["shape"]) || !is_list_of_sizes(value["data_offsets"]) ||
            value["data_offsets"].size() != 2) {
            throw InputError("{}: the entry of {} is damaged", file, brief(name));
        }
        const uint64_t first = value["data_offsets"][0];
        const uint64_t end = value["data_offsets"][1];
        if (first > end || end > data.size()) {
            throw InputError("{} is cut short: {} ends beyond it", file, brief(name));
        }
        const Entry entry{file, value["dtype"], value["shape"], data.subspan(first, end - first)};
        if (!entries_.emplace(name, entry).second) {
            throw InputError("{}: {} is in {} as well", file, brief(name), entries_[name].file);
        }
        extents.emplace_back(first, end);
    }
    check_filled(file, std::move(extents), data.size());
}

StoredMatrix Checkpoint::take(const std::string& name, const std::vector<uint64_t>& shape) {
    static const std::map<std::string, maia_type> kTypes{
        {"F32", MAIA_TYPE_F32}, {"F16", MAIA_TYPE_F16}, {"BF16", MAIA_TYPE_BF16}};
    const auto found = entries_.extract(name);
    if (!found) {
        throw InputError("{} has no tensor {}", folder_.string(), name);
    }
    const Entry& entry = found.mapped();
    if (!kTypes.contains(entry.dtype)) {
        throw InputError("{}: {} has the dtype {}, and only F32, F16 and BF16 are supported",
                         entry.file, name, brief(entry.dtype));
    }
    if (entry.shape != shape) {
        throw InputError("{}: {} has the shape [{}], but config.json gives it [{}]", entry.file,
                         name, fmt::join(entry.shape, ", "), fmt::join(shape, ", "));
    }
    const StoredMatrix matrix{entry.data.data(), kTypes.at(entry.dtype),
                              static_cast<uint32_t>(shape.size() == 2 ? shape.front() : 1),
                              static_cast<uint32_t>(shape.back())};
    if (entry.data.size() != matrix.rows * matrix.row_bytes()) {
        throw InputError("{}: {} has {} bytes, but its shape and dtype take {}", entry.file, name,
                         entry.data.size(), matrix.rows * matrix.row_bytes());
    }
    return matrix;
}

std::vector<std::string> Checkpoint::rest() const {
    std::vector<std::string> names;
    names.reserve(entries_.size());
    for (const auto& [name, entry] : entries_) {
        names.push_back(name);
    }
    return names;
}

}  // namespace maia::llm
