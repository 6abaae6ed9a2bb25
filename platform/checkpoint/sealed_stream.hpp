// A checkpoint's outer layer: a magic number, the format's version, one zstd frame, and the SHA-256
// of all those. Failures are InputErrors. Free of SystemC.
#pragma once

#include <openssl/evp.h>
#include <zstd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "platform/config/files.hpp"

namespace maia {

constexpr uint32_t kCheckpointFormat = 1;

class SealedWriter {
public:
    explicit SealedWriter(OutputFile& file);

    void write(std::span<const uint8_t> bytes);

    /// Only this replaces the file.
    void commit();

private:
    void compress(std::span<const uint8_t> bytes, ZSTD_EndDirective directive);
    void put(std::string_view bytes);

    OutputFile& file_;
    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd_{ZSTD_createCCtx(), ZSTD_freeCCtx};
    std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash_{EVP_MD_CTX_new(),
                                                                  EVP_MD_CTX_free};
    std::string buffer_;
};

class SealedReader {
public:
    /// Checks the whole file before any of it is used.
    explicit SealedReader(const std::filesystem::path& file);

    const Place& place() const { return place_; }

    void read(std::span<uint8_t> bytes);

    [[noreturn]] void fail_as_damaged(std::string_view how) const;

private:
    Place place_;
    std::string contents_;
    ZSTD_inBuffer frame_{};
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace maia
