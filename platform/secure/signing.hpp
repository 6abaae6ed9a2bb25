// Finished firmware images: reading them, signing them and judging them. Free of SystemC.
#pragma once

#include <maia/image.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "models/security/cryptography.hpp"
#include "platform/config/place.hpp"

struct evp_pkey_st;

namespace maia {

/// An Ed25519 key in PEM, as `openssl genpkey` or `openssl pkey -pubout` writes it.
class SigningKey {
public:
    /// Throws InputError at `file`.
    SigningKey(std::string_view pem, Place file);

    const Ed25519Key& public_key() const { return public_key_; }

    /// Throws InputError if this is only the public half.
    Ed25519Signature sign(std::span<const uint8_t> message) const;

private:
    Place file_;
    std::unique_ptr<evp_pkey_st, void (*)(evp_pkey_st*)> key_;
    Ed25519Key public_key_{};
};

class PackedImage {
public:
    /// Why these bytes are no image at all, or nothing if they are one, sound or not.
    static std::optional<std::string_view> flaw_in(std::span<const uint8_t> bytes);

    /// Throws InputError at `file` if there is such a flaw.
    PackedImage(std::span<const uint8_t> bytes, const Place& file);

    std::span<const uint8_t> bytes() const { return bytes_; }
    maia_image_header header() const;
    std::vector<maia_image_segment> segments() const;

    /// Nothing if it is not signed, or not in a way that we know.
    std::optional<maia_image_signature> signature() const;

    bool hash_matches() const;
    bool signature_is_valid() const;

    /// Both drop any earlier signature.
    void set_rollback_counter(uint32_t counter);
    void sign(const SigningKey& key);

private:
    Sha256 digest() const;
    void replace_header(const maia_image_header& header);

    std::vector<uint8_t> bytes_;
};

}  // namespace maia
