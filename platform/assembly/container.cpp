#include "platform/assembly/container.hpp"

#include <fmt/format.h>

#include <boost/crc.hpp>
#include <cstring>
#include <utility>

namespace maia {

namespace {

constexpr std::string_view kContainerMagic = "MAIADESC";
constexpr uint32_t kContainerVersion = 1;

struct ContainerHeader {
    char magic[kContainerMagic.size()];
    uint32_t version;
    uint32_t lists;
    uint64_t size;  ///< Of the whole file.
    uint64_t declarations_size;
};

struct ListHeader {
    uint32_t queue;
    uint32_t outer;
    uint32_t repeated;
    uint32_t reserved;
    uint64_t repeated_at;
};

uint32_t checksum_of(std::string_view bytes) {
    boost::crc_32_type crc;
    crc.process_bytes(bytes.data(), bytes.size());
    return crc.checksum();
}

template <class T>
void append(std::string& bytes, const T* values, size_t count = 1) {
    bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

struct Unpacker {
    std::string_view rest;
    const Place& place;

    std::string_view take(uint64_t size) {
        if (size > rest.size()) {
            place.fail("the file is malformed: its parts add up to more than its size");
        }
        return std::exchange(rest, rest.substr(size)).substr(0, size);
    }

    template <class T>
    T take() {
        T value{};
        const std::string_view bytes = take(sizeof value);
        std::memcpy(&value, bytes.data(), bytes.size());
        return value;
    }

    DescriptorList take_list(uint32_t count) {
        DescriptorList list;
        while (list.size() < count) {
            list.push_back(take<maia_descriptor>());
        }
        return list;
    }
};

}  // namespace

std::string pack_container(const Container& container) {
    std::string bytes(sizeof(ContainerHeader), '\0');
    bytes += container.declarations;
    for (const auto& [queue, repeated_at, descriptors] : container.lists) {
        const auto& [outer, repeated] = descriptors;
        const ListHeader header{queue, static_cast<uint32_t>(outer.size()),
                                static_cast<uint32_t>(repeated.size()), 0, repeated_at};
        append(bytes, &header);
        append(bytes, outer.data(), outer.size());
        append(bytes, repeated.data(), repeated.size());
    }
    ContainerHeader header{.version = kContainerVersion,
                           .lists = static_cast<uint32_t>(container.lists.size()),
                           .size = bytes.size() + sizeof(uint32_t),
                           .declarations_size = container.declarations.size()};
    kContainerMagic.copy(header.magic, sizeof header.magic);
    std::memcpy(bytes.data(), &header, sizeof header);
    const uint32_t checksum = checksum_of(bytes);
    append(bytes, &checksum);
    return bytes;
}

Container unpack_container(std::string_view bytes, const Place& place) {
    if (bytes.empty() || !kContainerMagic.starts_with(bytes.substr(0, kContainerMagic.size()))) {
        place.fail("not a file of descriptors; maia-vp asm makes those");
    }
    if (bytes.size() < sizeof(ContainerHeader) + sizeof(uint32_t)) {
        place.fail("the file is cut short, within its header");
    }
    const std::string_view checked = bytes.substr(0, bytes.size() - sizeof(uint32_t));
    Unpacker unpacker{checked, place};
    const auto header = unpacker.take<ContainerHeader>();
    if (header.version != kContainerVersion) {
        place.fail(fmt::format("this release reads version {} of descriptor files, not version {}",
                               kContainerVersion, header.version));
    }
    if (header.size != bytes.size()) {
        place.fail(fmt::format("the file is {}: it has {} bytes, and its header says {}",
                               bytes.size() < header.size ? "cut short" : "too long", bytes.size(),
                               header.size));
    }
    if (Unpacker{bytes.substr(checked.size()), place}.take<uint32_t>() != checksum_of(checked)) {
        place.fail("the file has been altered: its checksum does not match");
    }
    Container container{std::string(unpacker.take(header.declarations_size))};
    while (container.lists.size() < header.lists) {
        const auto list = unpacker.take<ListHeader>();
        container.lists.push_back(
            {list.queue,
             list.repeated_at,
             {unpacker.take_list(list.outer), unpacker.take_list(list.repeated)}});
    }
    if (!unpacker.rest.empty()) {
        place.fail("the file is malformed: its parts add up to less than its size");
    }
    return container;
}

}  // namespace maia
