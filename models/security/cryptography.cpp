#include "models/security/cryptography.hpp"

#include <openssl/evp.h>

namespace maia {

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
    EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr);
}

void Hasher::add(std::span<const uint8_t> piece) {
    EVP_DigestUpdate(context_.get(), piece.data(), piece.size());
}

Sha256 Hasher::finish() {
    Sha256 digest{};
    EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
    return digest;
}

Sha256 sha256(std::span<const uint8_t> message) {
    Hasher hasher;
    hasher.add(message);
    return hasher.finish();
}

bool verify_ed25519(std::span<const uint8_t, 32> key, std::span<const uint8_t, 64> signature,
                    std::span<const uint8_t> message) {
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> public_key(
        EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, key.data(), key.size()),
        EVP_PKEY_free);
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                          EVP_MD_CTX_free);
    return public_key &&
           EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, public_key.get()) == 1 &&
           EVP_DigestVerify(context.get(), signature.data(), signature.size(), message.data(),
                            message.size()) == 1;
}

}  // namespace maia
