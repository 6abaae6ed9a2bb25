/* Tries the newer slot and then the older, and reports each one that it passes over. */
#include <maia/hal/device_control.h>
#include <maia/hal/flash.h>
#include <maia/hal/host_interface.h>
#include <maia/hal/identity.h>
#include <maia/runtime/report.h>
#include <maia/runtime/slots.h>

#include "rom.h"

/* A slot that is not committed was to be the newest. */
static uint32_t recency_of(const struct maia_slot_header* header) {
    return maia_slot_is_committed(header) ? header->label.sequence : UINT32_MAX;
}

static enum maia_boot_error try_slot(unsigned slot, const struct maia_slot_header* header) {
    const uint32_t size = header->label.size;
    const bool is_on_trial = !maia_slot_is_confirmed(header);
    if (!maia_slot_is_committed(header)) {
        return MAIA_BOOT_ERROR_SLOT_INCOMPLETE;
    }
    if (is_on_trial && maia_slot_trials(header) >= MAIA_SLOT_TRIALS) {
        return MAIA_BOOT_ERROR_SLOT_TRIALS;
    }
    if (size > maia_slot_capacity()) {
        return MAIA_BOOT_ERROR_SLOT_SIZE;
    }
    if (size > maia_device_boot_sram_size()) {
        return MAIA_BOOT_ERROR_IMAGE_SIZE;
    }
    maia_host_set_stage(MAIA_BOOT_STAGE_CHECKING_IMAGE);
    maia_slot_read_image(slot, (void*)maia_sram_base(maia_self()), size);
    const enum maia_boot_error verdict = check_boot_image(size);
    if (verdict == MAIA_BOOT_ERROR_NONE && is_on_trial) {
        maia_slot_count_trial(slot, header);
    }
    return verdict;
}

enum maia_boot_source take_image_from_flash(void) {
    if (maia_flash_has_recovery_strap()) {
        return MAIA_BOOT_SOURCE_HOST;
    }
    const struct maia_slot_header headers[MAIA_SLOTS] = {maia_slot_read_header(0),
                                                         maia_slot_read_header(1)};
    const unsigned newer = recency_of(&headers[1]) > recency_of(&headers[0]) ? 1 : 0;
    for (unsigned turn = 0; turn < MAIA_SLOTS; ++turn) {
        const unsigned slot = (newer + turn) % MAIA_SLOTS;
        if (maia_slot_is_blank(&headers[slot])) {
            continue;
        }
        const enum maia_boot_error error = try_slot(slot, &headers[slot]);
        if (error == MAIA_BOOT_ERROR_NONE) {
            return MAIA_BOOT_SOURCE_SLOT0 + slot;
        }
        maia_report(MAIA_FAULT_BAD_IMAGE, MAIA_REMEDY_FELL_BACK, maia_self(),
                    (uint64_t)slot << 32 | error);
    }
    return MAIA_BOOT_SOURCE_HOST;
}
