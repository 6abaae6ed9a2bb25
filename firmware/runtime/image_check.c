#include <maia/hal/crypto.h>
#include <maia/hal/device_control.h>
#include <maia/hal/fuses.h>
#include <maia/runtime/image_check.h>
#include <string.h>

/* What the crypto block was last given to do. */
enum step { NOTHING, HASH_IMAGE, HASH_KEY, VERIFY, DECIDED };

static enum step decide(struct maia_image_check* check, enum maia_boot_error verdict) {
    check->verdict = verdict;
    return DECIDED;
}

static const struct maia_image_signature* signature_of(const struct maia_image_header* image) {
    return (const struct maia_image_signature*)((const uint8_t*)image + image->size);
}

static bool digest_equals(const uint8_t expected[MAIA_SHA256_SIZE]) {
    uint8_t digest[MAIA_SHA256_SIZE];
    maia_crypto_take_digest(digest);
    return memcmp(digest, expected, sizeof digest) == 0;
}

static bool has_sound_table(const struct maia_image_header* image) {
    const struct maia_image_segment* table = (const struct maia_image_segment*)(image + 1);
    if (image->segment_count > MAIA_IMAGE_MAX_SEGMENTS ||
        sizeof *image + image->segment_count * sizeof *table > image->size) {
        return false;
    }
    for (uint32_t i = 0; i < image->segment_count; ++i) {
        if (table[i].role > MAIA_LEVEL_TILE || table[i].file_size > table[i].memory_size ||
            (uint64_t)table[i].offset + table[i].file_size > image->size) {
            return false;
        }
    }
    return true;
}

static enum step check_header(struct maia_image_check* check) {
    const struct maia_image_header* image = check->image;
    if (check->size < sizeof *image || check->size > maia_device_boot_sram_size()) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_SIZE);
    }
    if (image->magic != MAIA_IMAGE_MAGIC) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_HEADER);
    }
    if (image->version != MAIA_IMAGE_VERSION) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_VERSION);
    }
    if (image->size < sizeof *image ||
        (uint64_t)image->size + image->signature_size != check->size) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_SIZE);
    }
    maia_crypto_start_sha256((const uint8_t*)image + MAIA_IMAGE_HASHED_FROM,
                             image->size - MAIA_IMAGE_HASHED_FROM);
    return HASH_IMAGE;
}

static enum step check_age(struct maia_image_check* check) {
    const bool is_too_old = check->image->rollback_counter < maia_fuses_rollback_counter();
    return decide(check, is_too_old ? MAIA_BOOT_ERROR_IMAGE_ROLLBACK : MAIA_BOOT_ERROR_NONE);
}

static enum step check_contents(struct maia_image_check* check) {
    const struct maia_image_header* image = check->image;
    if (!digest_equals(image->sha256)) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_HASH);
    }
    if (image->reserved != 0 || image->rollback_counter > MAIA_IMAGE_MAX_ROLLBACK_COUNTER ||
        !has_sound_table(image)) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_HEADER);
    }
    uint8_t fused[MAIA_SHA256_SIZE];
    if (!maia_fuses_key_hash(fused)) {
        return check_age(check);
    }
    if (image->signature_size == 0) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_UNSIGNED);
    }
    const struct maia_image_signature* signature = signature_of(image);
    if (image->signature_size != sizeof *signature || signature->algorithm != MAIA_IMAGE_ED25519) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_SIGNATURE);
    }
    maia_crypto_start_sha256(signature->key, sizeof signature->key);
    return HASH_KEY;
}

static enum step check_key(struct maia_image_check* check) {
    uint8_t fused[MAIA_SHA256_SIZE];
    maia_fuses_key_hash(fused);
    if (!digest_equals(fused)) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_KEY);
    }
    const struct maia_image_signature* signature = signature_of(check->image);
    maia_crypto_start_verify(check->image, sizeof *check->image, signature->key, signature->value);
    return VERIFY;
}

static enum step next_step(struct maia_image_check* check) {
    if (check->step == NOTHING) {
        return check_header(check);
    }
    if (maia_crypto_had_bus_error()) {
        return decide(check, MAIA_BOOT_ERROR_IMAGE_UNREADABLE);
    }
    switch (check->step) {
        case HASH_IMAGE: return check_contents(check);
        case HASH_KEY: return check_key(check);
        default:
            return maia_crypto_has_verified() ? check_age(check)
                                              : decide(check, MAIA_BOOT_ERROR_IMAGE_SIGNATURE);
    }
}

bool maia_image_check_step(struct maia_image_check* check) {
    while (check->step != DECIDED && maia_crypto_is_idle()) {
        check->step = next_step(check);
    }
    return check->step == DECIDED;
}
