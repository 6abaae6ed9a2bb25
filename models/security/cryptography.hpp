// SHA-256 and the Ed25519 check, by OpenSSL. Free of SystemC.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

struct evp_md_ctx_st;

namespace maia {

using Sha256 = std::array<uint8_t, 32>;
using Ed25519Key = std::array<uint8_t, 32>;
using Ed25519Signature = std::array<uint8_t, 64>;

/// For a message that comes in pieces.
class Hasher {
public:
    Hasher();

    void add(std::span<const uint8_t> piece);
    Sha256 finish();

private:
    std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

Sha256 sha256(std::span<const uint8_t> message);

bool verify_ed25519(std::span<const uint8_t, 32> key, std::span<const uint8_t, 64> signature,
                    std::span<const uint8_t> message);

}  // namespace maia
