#include "platform/checkpoint/state_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>

#include "models/common/sparse_store.hpp"
#include "platform/checkpoint/sealed_stream.hpp"

namespace maia {

namespace {

using Json = nlohmann::json;

/// The keys of a container's elements: those that are numbers or bytes, and the others.
constexpr std::string_view kPacked = "#";
constexpr std::string_view kElements = "*";

/// Memories are kept in blocks of this size, or less at their end. Blocks of zeros are left out.
constexpr size_t kBlockSize = 4096;

constexpr uint64_t kLargestTree = uint64_t{64} << 30;

template <class T>
std::span<uint8_t> bytes_in(T& value) {
    return {reinterpret_cast<uint8_t*>(&value), sizeof value};
}

class TreeWriter : public State {
public:
    Json tree = Json::object();
    std::vector<std::span<const uint8_t>> blocks;

    void contents(std::string_view name, const MemoryContents& memory) override {
        uint64_t position = bulk_size_;
        std::vector<std::pair<uint64_t, uint64_t>> runs;
        memory.visit_all([&](uint64_t offset, std::span<const uint8_t> bytes) {
            for (size_t done = 0; done < bytes.size(); done += kBlockSize) {
                const auto block = bytes.subspan(done, std::min(kBlockSize, bytes.size() - done));
                if (std::memcmp(block.data(), SparseStore::zeros().data(), block.size()) == 0) {
                    continue;
                }
                if (runs.empty() || runs.back().first + runs.back().second != offset + done) {
                    runs.emplace_back(offset + done, 0);
                }
                runs.back().second += block.size();
                bulk_size_ += block.size();
                blocks.push_back(block);
            }
        });
        if (!runs.empty()) {
            add(name, {{"position", position}, {"runs", runs}});
        }
    }

private:
    Json& add(std::string_view name, Json value) {
        Json& parent = *open_.back();
        if (name.empty()) {
            return parent[kElements].emplace_back(std::move(value));
        }
        const auto [entry, is_new] = parent.emplace(name, std::move(value));
        if (!is_new) {
            throw std::logic_error("two fields are named " + std::string(name));
        }
        return *entry;
    }

    void number(std::string_view name, uint64_t& value) override {
        name.empty() ? bytes(bytes_in(value)) : void(add(name, value));
    }

    void bytes(std::span<uint8_t> data) override {
        Json& packed = (*open_.back())[kPacked];
        if (packed.is_null()) {
            packed = Json::binary({});
        }
        packed.get_binary().insert(packed.get_binary().end(), data.begin(), data.end());
    }

    void enter(std::string_view name) override { open_.push_back(&add(name, Json::object())); }
    void leave() override { open_.pop_back(); }

    std::vector<Json*> open_{&tree};
    uint64_t bulk_size_ = 0;
};

class TreeReader : public State {
public:
    /// By where their blocks begin.
    std::map<uint64_t, std::pair<const Json*, MemoryContents>> memories;

    TreeReader(const Json& tree, const Place& place) : place_(place) { open(&tree); }

    void cannot_be_saved(std::string_view why) override {
        place_.fail(fmt::format("{} cannot be restored: {}", open_.at(2).name, why));
    }

    void contents(std::string_view name, const MemoryContents& memory) override {
        if (const Json* saved = find(name)) {
            memories[saved->at("position")] = {&saved->at("runs"), memory};
        }
    }

private:
    struct Frame {
        const Json* node;  ///< Null if the file lacks it.
        std::span<const uint8_t> packed{};
        size_t elements_taken = 0;
        std::string_view name{};  ///< The third frame's is a model's path.
    };

    const Json* find(std::string_view name) const {
        const Json* node = open_.back().node;
        const auto entry = node != nullptr ? node->find(name) : Json::const_iterator();
        return node != nullptr && entry != node->end() ? &*entry : nullptr;
    }

    void open(const Json* node) {
        open_.push_back({node});
        if (const Json* packed = find(kPacked)) {
            open_.back().packed = packed->get_binary();
        }
    }

    void number(std::string_view name, uint64_t& value) override {
        if (name.empty()) {
            bytes(bytes_in(value));
        } else if (const Json* saved = find(name)) {
            value = *saved;
        }
    }

    void bytes(std::span<uint8_t> data) override {
        std::span<const uint8_t>& packed = open_.back().packed;
        const size_t size = std::min(data.size(), packed.size());
        std::copy_n(packed.begin(), size, data.begin());
        packed = packed.subspan(size);
    }

    void enter(std::string_view name) override {
        const Json* saved = find(name.empty() ? kElements : name);
        if (name.empty() && saved != nullptr) {
            const size_t index = open_.back().elements_taken++;
            saved = index < saved->size() ? &saved->at(index) : nullptr;
        }
        open(saved);
        open_.back().name = name;
    }

    void leave() override { open_.pop_back(); }

    const Place& place_;
    std::vector<Frame> open_;
};

/// A tree of another shape than ours makes the library throw.
template <class Work>
void reporting_damage(const SealedReader& stream, Work work) {
    try {
        work();
    } catch (const Json::exception& error) {
        stream.fail_as_damaged(error.what());
    }
}

}  // namespace

void write_state_file(OutputFile& file, const Declare& declare) {
    TreeWriter writer;
    declare(writer);
    const std::vector<uint8_t> tree = Json::to_cbor(writer.tree);
    uint64_t size = tree.size();
    SealedWriter stream(file);
    stream.write(bytes_in(size));
    stream.write(tree);
    for (const std::span<const uint8_t> block : writer.blocks) {
        stream.write(block);
    }
    stream.commit();
}

StateFile::StateFile(const std::filesystem::path& file)
    : stream_(std::make_unique<SealedReader>(file)) {
    uint64_t size = 0;
    stream_->read(bytes_in(size));
    if (size > kLargestTree) {
        stream_->fail_as_damaged("its fields cannot be that many");
    }
    const auto tree = std::make_unique_for_overwrite<uint8_t[]>(size);
    stream_->read({tree.get(), size});
    reporting_damage(*stream_, [&] {
        tree_ = std::make_unique<Json>(Json::from_cbor(tree.get(), tree.get() + size));
    });
}

StateFile::~StateFile() = default;

void StateFile::read_fields(const Declare& declare) {
    reporting_damage(*stream_, [&] {
        TreeReader reader(*tree_, stream_->place());
        declare(reader);
        memories_.merge(reader.memories);
    });
}

void StateFile::fill_memories() {
    std::vector<uint8_t> buffer(SparseStore::kPageSize);
    uint64_t position = 0;
    const auto take = [&](uint64_t most) {
        const auto piece = std::span(buffer).first(std::min<uint64_t>(most, buffer.size()));
        stream_->read(piece);
        position += piece.size();
        return piece;
    };
    reporting_damage(*stream_, [&] {
        for (const auto& [start, memory] : memories_) {
            while (position < start) {
                take(start - position);
            }
            for (const Json& run : *memory.first) {
                for (auto [offset, size] = run.get<std::pair<uint64_t, uint64_t>>(); size != 0;) {
                    const std::span<uint8_t> piece = take(size);
                    if (!memory.second.write(offset, piece)) {
                        stream_->fail_as_damaged("a memory has no room for what it held");
                    }
                    offset += piece.size();
                    size -= piece.size();
                }
            }
        }
    });
}

}  // namespace maia
