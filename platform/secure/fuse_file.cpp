#include "platform/secure/fuse_file.hpp"

#include <fmt/format.h>

#include "platform/host/bytes.hpp"

namespace maia {

namespace {

constexpr uint32_t kFuseFileVersion = 1;

struct FuseRecord {
    std::array<char, kFuseFileMagic.size()> magic{};
    uint32_t version = kFuseFileVersion;
    uint32_t reserved = 0;
    FuseValues values;
};

}  // namespace

std::string encode_fuses(const FuseValues& values) {
    FuseRecord record{.values = values};
    kFuseFileMagic.copy(record.magic.data(), record.magic.size());
    return std::string(text_of(bytes_of(record)));
}

FuseValues decode_fuses(std::string_view contents, const Place& file) {
    FuseRecord record;
    contents.copy(reinterpret_cast<char*>(&record), sizeof record);
    if (!contents.starts_with(kFuseFileMagic)) {
        file.fail(fmt::format("not a fuse file: it does not start with {}", kFuseFileMagic));
    }
    if (record.version != kFuseFileVersion) {
        file.fail(fmt::format("a fuse file of version {}; this maia-vp reads version {}",
                              record.version, kFuseFileVersion));
    }
    if (contents.size() != sizeof record) {
        file.fail(fmt::format("a fuse file is {} bytes long, and this one is {}", sizeof record,
                              contents.size() < sizeof record ? "cut short" : "longer"));
    }
    return record.values;
}

std::string hash_text(const Sha256& hash) {
    return fmt::format("{:02x}", fmt::join(hash, ""));
}

}  // namespace maia
