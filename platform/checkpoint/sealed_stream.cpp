#include "platform/checkpoint/sealed_stream.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <bit>
#include <cstring>

namespace maia {

namespace {

constexpr std::string_view kCheckpointMagic = "MAIACKPT";

using Seal = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

}  // namespace

SealedWriter::SealedWriter(OutputFile& file) : file_(file), buffer_(ZSTD_CStreamOutSize(), '\0') {
    EVP_DigestInit(hash_.get(), EVP_sha256());
    ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_compressionLevel, 1);
    const auto version = std::bit_cast<std::array<char, sizeof(uint32_t)>>(kCheckpointFormat);
    put(kCheckpointMagic);
    put({version.data(), version.size()});
}

void SealedWriter::write(std::span<const uint8_t> bytes) {
    compress(bytes, ZSTD_e_continue);
}

void SealedWriter::commit() {
    compress({}, ZSTD_e_end);
    Seal seal{};
    EVP_DigestFinal(hash_.get(), seal.data(), nullptr);
    file_.write({reinterpret_cast<const char*>(seal.data()), seal.size()});
    file_.commit();
}

void SealedWriter::compress(std::span<const uint8_t> bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    size_t held = 0;
    do {
        ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
        held = ZSTD_compressStream2(zstd_.get(), &output, &input, directive);
        if (ZSTD_isError(held) != 0) {
            throw std::runtime_error(ZSTD_getErrorName(held));
        }
        put({buffer_.data(), output.pos});
    } while (directive == ZSTD_e_end ? held != 0 : input.pos < input.size);
}

void SealedWriter::put(std::string_view bytes) {
    EVP_DigestUpdate(hash_.get(), bytes.data(), bytes.size());
    file_.write(bytes);
}

SealedReader::SealedReader(const std::filesystem::path& file) : place_(file.string()) {
    constexpr size_t kHeaderSize = kCheckpointMagic.size() + sizeof(uint32_t);
    InputFile input(file, Place("maia-vp"));
    const std::string header = input.read(kHeaderSize);
    if (!header.starts_with(kCheckpointMagic)) {
        place_.fail("not a checkpoint; --save writes them");
    }
    contents_ = header + input.read(UINT64_MAX);

    Seal seal{};
    const size_t sealed = std::max(contents_.size(), kHeaderSize + seal.size()) - seal.size();
    if (contents_.size() < sealed + seal.size() ||
        std::memcmp(SHA256(reinterpret_cast<const uint8_t*>(contents_.data()), sealed, seal.data()),
                    &contents_[sealed], seal.size()) != 0) {
        fail_as_damaged("it has been cut short or altered, and no longer matches its checksum");
    }
    uint32_t version = 0;
    std::memcpy(&version, &header[kCheckpointMagic.size()], sizeof version);
    if (version != kCheckpointFormat) {
        place_.fail(fmt::format("the checkpoint has format {}, and this maia-vp reads format {}",
                                version, kCheckpointFormat));
    }
    frame_ = {contents_.data(), sealed, kHeaderSize};
}

void SealedReader::read(std::span<uint8_t> bytes) {
    ZSTD_outBuffer output{bytes.data(), bytes.size(), 0};
    while (output.pos < output.size) {
        const size_t before = output.pos + frame_.pos;
        if (ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &output, &frame_)) != 0 ||
            output.pos + frame_.pos == before) {
            fail_as_damaged("its contents cannot be unpacked");
        }
    }
}

void SealedReader::fail_as_damaged(std::string_view how) const {
    place_.fail(fmt::format("the checkpoint is damaged: {}", how));
}

}  // namespace maia
