// An RV64 executable, read and checked. It leaves out relocation and dynamic linking.
// Free of SystemC.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "models/common/address.hpp"

struct Elf;

namespace maia {

class ElfFile {
public:
    static constexpr uint64_t kLargestFile = uint64_t{1} << 30;

    /// What must be in memory when the program starts. It lives as long as the ElfFile.
    struct Segment {
        Address address = 0;  ///< Where it is loaded, which need not be where it runs.
        std::span<const uint8_t> bytes;
        uint64_t size = 0;  ///< Never 0. Zeros follow `bytes` up to here.
    };

    /// Throws InputError, naming the file and the cause.
    explicit ElfFile(std::filesystem::path path);

    /// For a file that has been read already. `name` is for messages.
    ElfFile(std::filesystem::path name, std::span<const uint8_t> contents);

    std::span<const uint8_t> contents() const { return contents_; }
    const std::filesystem::path& path() const { return path_; }

    /// The load address of the first instruction.
    Address entry() const { return entry_; }

    /// Sorted by address. There is at least one.
    std::span<const Segment> segments() const { return segments_; }

    /// The same, less the file's own headers where the linker has put those just below `memory`.
    /// Throws InputError unless they, and the entry point, lie in it. `name` is for the message:
    /// "the RAM of xpu0.dcp".
    std::vector<Segment> segments_within(Range memory, std::string_view name) const;

    std::optional<Address> symbol(std::string_view name) const;

    /// The name of the function or label whose code holds `address`; empty if there is none.
    std::string symbol_around(Address address) const;

    Elf* handle() const { return elf_.get(); }

private:
    [[noreturn]] void fail(std::string_view cause) const;
    void read_file();
    void parse();
    void check_header() const;
    void check_extent(std::string_view part, uint64_t offset, uint64_t size) const;
    void read_segments();
    bool starts_with_only_headers(const Segment& segment, uint64_t length) const;

    std::filesystem::path path_;
    std::vector<uint8_t> contents_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_;
    Address entry_ = 0;
    uint64_t end_of_headers_ = 0;
    std::vector<Segment> segments_;
};

}  // namespace maia
