/*
 * The image is checked before the flash is touched, and its slot is committed only when all of it
 * has been read back. Whenever the power fails, the other slot is as it was.
 */
#include "update.h"

#include <maia/hal/device_control.h>
#include <maia/hal/flash.h>
#include <maia/hal/identity.h>
#include <maia/regs/device_control.h>
#include <maia/runtime/image_check.h>
#include <maia/runtime/slots.h>
#include <maia/runtime/wait.h>
#include <stdio.h>
#include <string.h>

enum stage { IDLE, CHECKING, LABELLING, WRITING, VERIFYING, COMMITTING, ANSWERING };

static struct update {
    enum stage stage;
    struct maia_image_check check;
    struct maia_completion answer;
    unsigned slot;
    uint32_t sequence;
    uint32_t erased; /* bytes of the slot */
    uint32_t done;   /* bytes of the image, in this stage */
} update;

static void finish(enum maia_boot_error error) {
    update.stage = ANSWERING;
    if (error == MAIA_BOOT_ERROR_NONE) {
        update.answer.slot = update.slot;
        printf("update: committed to slot %u\n", update.slot);
    } else {
        update.answer.status = MAIA_COMPLETION_NOT_UPDATED;
        update.answer.image_error = error;
        printf("update: %s\n", maia_boot_error_text(error));
    }
}

static enum maia_completion_status accept(const struct maia_command* command) {
    if (command->context != 0 || command->update.reserved != 0 ||
        command->update.image % sizeof(uint64_t) != 0 ||
        !maia_lies_in_hbm(command->update.image, command->update.bytes)) {
        return MAIA_COMPLETION_BAD_COMMAND;
    }
    if (update.stage != IDLE) {
        return MAIA_COMPLETION_QUEUE_FULL;
    }
    update = (struct update){
        .stage = CHECKING,
        .check = {.image = (const struct maia_image_header*)command->update.image,
                  .size = (uint32_t)command->update.bytes},
        .answer = {.id = command->id},
    };
    if (command->update.bytes > maia_slot_capacity()) {
        finish(MAIA_BOOT_ERROR_SLOT_SIZE);
    }
    return MAIA_COMPLETION_DONE;
}

void open_updates(struct maia_service* service) {
    service->accept_update = accept;
    maia_wait_on(MAIA_IRQ_FLASH);
    maia_wait_on(MAIA_IRQ_CRYPTO);
}

static uint32_t sequence_of(const struct maia_slot_header* header) {
    return maia_slot_is_committed(header) ? header->label.sequence : 0;
}

static uint64_t worth_of(const struct maia_slot_header* header) {
    const bool is_proven = maia_slot_is_committed(header) && maia_slot_is_confirmed(header);
    return (uint64_t)is_proven << 32 | sequence_of(header);
}

/* Keeps the running image or, after a boot from the host, the newest that has ever been ready. */
static void choose_slot(void) {
    const struct maia_slot_header first = maia_slot_read_header(0);
    const struct maia_slot_header second = maia_slot_read_header(1);
    const unsigned booted = maia_booted_slot();
    const bool keeps_first =
        booted < MAIA_SLOTS ? booted == 0 : worth_of(&first) > worth_of(&second);
    update.slot = keeps_first ? 1 : 0;
    update.sequence = sequence_of(keeps_first ? &first : &second) + 1;
}

static void erase_next_sector(void) {
    maia_flash_start_erase(maia_slot_offset(update.slot) + update.erased);
    update.erased += MAIA_FLASH_SECTOR_SIZE;
}

static void program_label(uint32_t member, uint32_t inverted) {
    const struct maia_slot_label label = {MAIA_SLOT_MAGIC ^ inverted, update.check.size ^ inverted,
                                          update.sequence ^ inverted};
    maia_flash_start_program(maia_slot_offset(update.slot) + member, &label, sizeof label);
}

/* The page of the image that is next: where it goes, what it holds, and its length. */
static uint32_t page_offset(void) {
    return maia_slot_offset(update.slot) + MAIA_SLOT_IMAGE_OFFSET + update.done;
}

static const uint8_t* page_contents(void) {
    return (const uint8_t*)update.check.image + update.done;
}

static uint32_t page_size(void) {
    const uint32_t left = update.check.size - update.done;
    return left < MAIA_FLASH_PAGE_SIZE ? left : MAIA_FLASH_PAGE_SIZE;
}

static void write_next(void) {
    if (page_size() == 0) {
        update.stage = VERIFYING;
        update.done = 0;
        maia_flash_start_read(page_offset(), page_size());
    } else if (MAIA_SLOT_IMAGE_OFFSET + update.done == update.erased) {
        erase_next_sector();
    } else {
        maia_flash_start_program(page_offset(), page_contents(), page_size());
        update.done += page_size();
    }
}

static void verify_next(void) {
    uint8_t page[MAIA_FLASH_PAGE_SIZE];
    maia_flash_take(page, page_size());
    if (memcmp(page, page_contents(), page_size()) != 0) {
        finish(MAIA_BOOT_ERROR_SLOT_VERIFY);
        return;
    }
    update.done += page_size();
    if (page_size() != 0) {
        maia_flash_start_read(page_offset(), page_size());
    } else {
        update.stage = COMMITTING;
        program_label(offsetof(struct maia_slot_header, commit), UINT32_MAX);
    }
}

/* Takes the step that follows the flash's last command. */
static void continue_in_flash(void) {
    if (update.stage == LABELLING) {
        update.stage = WRITING;
        program_label(offsetof(struct maia_slot_header, label), 0);
    } else if (update.stage == WRITING) {
        write_next();
    } else if (update.stage == VERIFYING) {
        verify_next();
    } else {
        const struct maia_slot_header header = maia_slot_read_header(update.slot);
        finish(maia_slot_is_committed(&header) ? MAIA_BOOT_ERROR_NONE
                                               : MAIA_BOOT_ERROR_SLOT_VERIFY);
    }
}

static void start_in_flash(void) {
    choose_slot();
    printf("update: writing slot %u\n", update.slot);
    update.stage = LABELLING;
    erase_next_sector();
}

void step_update(struct maia_service* service) {
    if (update.stage == CHECKING) {
        if (!maia_image_check_step(&update.check)) {
            return;
        }
        if (update.check.verdict == MAIA_BOOT_ERROR_NONE) {
            start_in_flash();
        } else {
            finish(update.check.verdict);
        }
    } else if (update.stage != IDLE && update.stage != ANSWERING && maia_flash_is_idle()) {
        continue_in_flash();
    }
    struct maia_ring* const up = &service->parent.completions;
    if (update.stage == ANSWERING && maia_ring_has_room(up)) {
        maia_ring_put(up, &(union maia_ring_entry){.completion = update.answer});
        update.stage = IDLE;
    }
}
