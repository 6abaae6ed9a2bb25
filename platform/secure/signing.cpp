#include "platform/secure/signing.hpp"

#include <fmt/format.h>
#include <maia/regs/host_interface.h>
#include <openssl/pem.h>

#include <algorithm>
#include <cstring>

#include "platform/host/bytes.hpp"

namespace maia {

namespace {

/// Notes that it was asked, in place of OpenSSL's prompt.
int decline_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* was_asked) {
    *static_cast<bool*>(was_asked) = true;
    return -1;
}

template <class Reader>
EVP_PKEY* read_pem(std::string_view pem, Reader reader, bool& is_encrypted) {
    const std::unique_ptr<BIO, decltype(&BIO_free)> source(
        BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
    return reader(source.get(), nullptr, decline_passphrase, &is_encrypted);
}

}  // namespace

SigningKey::SigningKey(std::string_view pem, Place file)
    : file_(std::move(file)), key_(nullptr, EVP_PKEY_free) {
    bool is_encrypted = false;
    key_.reset(read_pem(pem, PEM_read_bio_PrivateKey, is_encrypted));
    if (is_encrypted) {
        file_.fail("the key is encrypted; 'openssl pkey -in FILE' writes it without a passphrase");
    }
    if (!key_) {
        key_.reset(read_pem(pem, PEM_read_bio_PUBKEY, is_encrypted));
    }
    if (!key_ || EVP_PKEY_is_a(key_.get(), "ED25519") != 1) {
        file_.fail(fmt::format("{}; 'openssl genpkey -algorithm ed25519' makes one",
                               key_ ? fmt::format("the key's type is {}, not Ed25519",
                                                  EVP_PKEY_get0_type_name(key_.get()))
                                    : "not a key in PEM"));
    }
    size_t size = public_key_.size();
    EVP_PKEY_get_raw_public_key(key_.get(), public_key_.data(), &size);
}

Ed25519Signature SigningKey::sign(std::span<const uint8_t> message) const {
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                          EVP_MD_CTX_free);
    Ed25519Signature signature{};
    size_t size = signature.size();
    // OpenSSL 3.0 does not itself check that it has the private half.
    if (Ed25519Key secret{}; EVP_PKEY_get_raw_private_key(key_.get(), secret.data(), &size) != 1) {
        file_.fail("this is a public key, and signing needs the private one");
    }
    size = signature.size();
    if (EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get()) != 1 ||
        EVP_DigestSign(context.get(), signature.data(), &size, message.data(), message.size()) !=
            1) {
        file_.fail("OpenSSL cannot sign with this key");
    }
    return signature;
}

std::optional<std::string_view> PackedImage::flaw_in(std::span<const uint8_t> bytes) {
    const auto header = from_bytes<maia_image_header>(bytes);
    if (header.magic != MAIA_IMAGE_MAGIC) {
        return "not a firmware image: it does not start with MAIA";
    }
    if (bytes.size() >= sizeof header && header.version != MAIA_IMAGE_VERSION) {
        return maia_boot_error_text(MAIA_BOOT_ERROR_IMAGE_VERSION);
    }
    if (header.size < sizeof header ||
        uint64_t{header.size} + header.signature_size != bytes.size()) {
        return "the image is cut short or overlong: its header gives another length";
    }
    if (header.segment_count > MAIA_IMAGE_MAX_SEGMENTS ||
        sizeof header + header.segment_count * sizeof(maia_image_segment) > header.size) {
        return maia_boot_error_text(MAIA_BOOT_ERROR_IMAGE_HEADER);
    }
    return std::nullopt;
}

PackedImage::PackedImage(std::span<const uint8_t> bytes, const Place& file)
    : bytes_(bytes.begin(), bytes.end()) {
    if (const auto flaw = flaw_in(bytes)) {
        file.fail(*flaw);
    }
}

maia_image_header PackedImage::header() const {
    return from_bytes<maia_image_header>(bytes_);
}

std::vector<maia_image_segment> PackedImage::segments() const {
    std::vector<maia_image_segment> table(header().segment_count);
    const std::span<uint8_t> place = writable_bytes_of(std::span(table));
    std::ranges::copy(bytes().subspan(sizeof(maia_image_header), place.size()), place.begin());
    return table;
}

std::optional<maia_image_signature> PackedImage::signature() const {
    const auto found = from_bytes<maia_image_signature>(bytes().subspan(header().size));
    if (header().signature_size != sizeof found || found.algorithm != MAIA_IMAGE_ED25519) {
        return std::nullopt;
    }
    return found;
}

bool PackedImage::hash_matches() const {
    const maia_image_header stated = header();
    return std::ranges::equal(stated.sha256, digest());
}

bool PackedImage::signature_is_valid() const {
    const std::optional<maia_image_signature> found = signature();
    return found &&
           verify_ed25519(found->key, found->value, bytes().first(sizeof(maia_image_header)));
}

void PackedImage::set_rollback_counter(uint32_t counter) {
    maia_image_header changed = header();
    changed.rollback_counter = counter;
    changed.signature_size = 0;
    replace_header(changed);
    std::ranges::copy(digest(), changed.sha256);
    replace_header(changed);
}

void PackedImage::sign(const SigningKey& key) {
    maia_image_header changed = header();
    changed.signature_size = sizeof(maia_image_signature);
    maia_image_signature block{.algorithm = MAIA_IMAGE_ED25519};
    std::ranges::copy(key.public_key(), block.key);
    std::ranges::copy(key.sign(bytes_of(changed)), block.value);
    replace_header(changed);
    std::ranges::copy(bytes_of(block), &bytes_[changed.size]);
}

Sha256 PackedImage::digest() const {
    return sha256(bytes().first(header().size).subspan(MAIA_IMAGE_HASHED_FROM));
}

void PackedImage::replace_header(const maia_image_header& header) {
    bytes_.resize(uint64_t{header.size} + header.signature_size);
    std::ranges::copy(bytes_of(header), bytes_.begin());
}

}  // namespace maia
