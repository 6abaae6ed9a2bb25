#include <maia/hal/cluster_control.h>
#include <maia/hal/hart.h>
#include <maia/hal/mailbox.h>
#include <maia/runtime/fail.h>
#include <maia/runtime/recovery.h>
#include <maia/runtime/report.h>
#include <setjmp.h>

static jmp_buf attempt;
static uint64_t usual_trap_vector;

void maia_revive_if_hung(const struct maia_queue* queue) {
    if (!maia_queue_is_hung(queue)) {
        return;
    }
    const maia_unit_t unit = maia_handle_unit(queue->handle);
    const uint32_t tag = maia_queue_tag(queue);
    maia_queue_revive(queue);
    if (maia_queue_is_hung(queue)) {
        maia_report(MAIA_FAULT_HUNG_ENGINE, MAIA_REMEDY_RESET_XPU, unit, tag);
        maia_fail(MAIA_BOOT_ERROR_HUNG_ENGINE, unit);
    }
    maia_report(MAIA_FAULT_HUNG_ENGINE, MAIA_REMEDY_RESET_ENGINE, unit, tag);
}

void maia_harvest_tile(maia_unit_t tile, enum maia_tile_death how) {
    const maia_unit_t cluster = maia_unit_parent(tile);
    const uint32_t bit = 1U << maia_unit_tile(tile);
    maia_cluster_enable_tiles(cluster, maia_cluster_enabled_tiles(cluster) & ~bit);
    maia_report(MAIA_FAULT_DEAD_TILE, MAIA_REMEDY_HARVESTED, tile, how);
    maia_disown_tiles(bit);
}

static bool is_in_dead_tile(uint64_t address) {
    const maia_unit_t unit = maia_unit_at(address);
    return maia_is_xpu_address(address) && address % MAIA_XPU_SIZE < MAIA_HBM_OFFSET &&
           maia_unit_level(unit) == MAIA_LEVEL_TILE && !maia_tile_answers(unit);
}

static void abandon(void) {
    longjmp(attempt, 1);
}

/* Any other trap is taken again on return, and then finds the usual handler. */
__attribute__((interrupt("machine"), aligned(4))) static void catch_trap(void) {
    MAIA_CSR_WRITE(mtvec, usual_trap_vector);
    const uint64_t cause = MAIA_CSR_READ(mcause);
    if ((cause == MAIA_MCAUSE_LOAD_FAULT || cause == MAIA_MCAUSE_STORE_FAULT) &&
        is_in_dead_tile(MAIA_CSR_READ(mtval))) {
        MAIA_CSR_WRITE(mepc, abandon);
    }
}

bool maia_try_with_tiles(void (*work)(void* argument), void* argument) {
    if (setjmp(attempt) != 0) {
        return false;
    }
    usual_trap_vector = MAIA_CSR_READ(mtvec);
    MAIA_CSR_WRITE(mtvec, catch_trap);
    work(argument);
    MAIA_CSR_WRITE(mtvec, usual_trap_vector);
    return true;
}
