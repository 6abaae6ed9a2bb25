#include <assert.h>
#include <maia/hal/identity.h>
#include <maia/hal/mailbox.h>
#include <maia/hal/sync.h>
#include <maia/mmio.h>

static_assert(sizeof(struct maia_mailbox) <= MAIA_MAILBOX_SCRATCH, "the rings overlap the scratch");

static void signal_device(enum maia_firmware_semaphore semaphore) {
    maia_semaphore_signal(maia_handle(maia_device_unit(maia_self_xpu()), semaphore), 1);
}

void maia_mailbox_prepare(maia_unit_t unit, uint32_t tiles) {
    const uint64_t end = MAIA_MAILBOX(unit, crash);
    for (uint64_t word = MAIA_MAILBOX(unit, checked_in); word < end; word += sizeof(uint64_t)) {
        maia_write64(word, 0);
    }
    maia_write32(MAIA_MAILBOX(unit, version), MAIA_MAILBOX_VERSION);
    maia_write32(MAIA_MAILBOX(unit, tiles), tiles);
}

void maia_check_in(unsigned protocol_version) {
    const maia_unit_t self = maia_self();
    maia_write32(MAIA_MAILBOX(self, protocol_version), protocol_version);
    maia_write32(MAIA_MAILBOX(self, checked_in), 1);
    signal_device(MAIA_SEMAPHORE_CHECK_IN);
}

void maia_raise_alarm(enum maia_boot_error error, maia_unit_t unit) {
    const maia_unit_t self = maia_self();
    maia_write32(MAIA_MAILBOX(self, error_unit), unit);
    maia_write32(MAIA_MAILBOX(self, error), error);
    signal_device(MAIA_SEMAPHORE_ALARM);
}

void maia_disown_tiles(uint32_t tiles) {
    maia_clear_bits32(MAIA_MAILBOX(maia_self(), tiles), tiles);
    signal_device(MAIA_SEMAPHORE_ALARM);
}
