#include <maia/hal/flash.h>
#include <maia/hal/identity.h>
#include <maia/mmio.h>
#include <maia/regs/flash.h>
#include <string.h>

static uint64_t registers(void) {
    return maia_xpu_base(maia_self_xpu()) + MAIA_FLASH_OFFSET;
}

uint32_t maia_flash_size(void) {
    return maia_read32(registers() + MAIA_FLASH__SIZE);
}

bool maia_flash_has_recovery_strap(void) {
    return maia_read32(registers() + MAIA_FLASH__STATUS) & MAIA_FLASH__STATUS__RECOVERY_bm;
}

bool maia_flash_is_idle(void) {
    const uint64_t flash = registers();
    if (maia_read32(flash + MAIA_FLASH__STATUS) & MAIA_FLASH__STATUS__BUSY_bm) {
        return false;
    }
    maia_write32(flash + MAIA_FLASH__INTR_STATE, MAIA_FLASH__INTR_STATE__DONE_bm);
    return true;
}

static void start(enum maia_flash_command command, uint32_t offset, uint32_t size) {
    const uint64_t flash = registers();
    maia_write32(flash + MAIA_FLASH__INTR_ENABLE, MAIA_FLASH__INTR_STATE__DONE_bm);
    maia_write32(flash + MAIA_FLASH__ADDRESS, offset);
    maia_write32(flash + MAIA_FLASH__LENGTH, size);
    maia_write32(flash + MAIA_FLASH__WRITE_ENABLE, command != MAIA_FLASH_COMMAND_READ);
    maia_write32(flash + MAIA_FLASH__COMMAND, command);
}

static uint32_t bytes_in_word(uint32_t left) {
    return left < sizeof(uint64_t) ? left : sizeof(uint64_t);
}

void maia_flash_start_read(uint32_t offset, uint32_t size) {
    start(MAIA_FLASH_COMMAND_READ, offset, size);
}

void maia_flash_start_program(uint32_t offset, const void* data, uint32_t size) {
    const uint64_t buffer = registers() + MAIA_FLASH__BUFFER(0);
    for (uint32_t done = 0; done < size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t*)data + done, bytes_in_word(size - done));
        maia_write64(buffer + done, word);
    }
    start(MAIA_FLASH_COMMAND_PROGRAM, offset, size);
}

void maia_flash_start_erase(uint32_t sector_offset) {
    start(MAIA_FLASH_COMMAND_ERASE, sector_offset, 0);
}

void maia_flash_take(void* data, uint32_t size) {
    const uint64_t buffer = registers() + MAIA_FLASH__BUFFER(0);
    for (uint32_t done = 0; done < size; done += sizeof(uint64_t)) {
        const uint64_t word = maia_read64(buffer + done);
        memcpy((uint8_t*)data + done, &word, bytes_in_word(size - done));
    }
}
