#include <maia/hal/hart.h>
#include <maia/hal/plic.h>
#include <maia/runtime/wait.h>

/* The threshold rests at WAKES, so only the sources above that ever trap. */
enum priority { NONE, WAKES, ALONE, TRAPS };

#define LONGEST_PAUSE_US 32U

static uint32_t claimed;

/*
 * Calls `work` with interrupts set for the deadline and for the sources above `threshold`. Traps
 * are held off meanwhile, and the caller allows them again with `resume`.
 */
static uint64_t attend(enum priority threshold, uint64_t deadline, void (*work)(void)) {
    const uint64_t traps = MAIA_CSR_READ(mstatus) & MAIA_MSTATUS_MIE;
    MAIA_CSR_CLEAR(mstatus, MAIA_MSTATUS_MIE);
    maia_plic_set_threshold(threshold);
    maia_clint_set_alarm(deadline);
    MAIA_CSR_WRITE(mie, MAIA_MIE_MEIE | MAIA_MIE_MTIE);
    work();
    MAIA_CSR_WRITE(mie, MAIA_MIE_MEIE);
    return traps;
}

static uint64_t doze(enum priority threshold, uint64_t deadline) {
    return attend(threshold, deadline, maia_wfi);
}

static void resume(uint64_t traps) {
    maia_plic_set_threshold(WAKES);
    MAIA_CSR_SET(mstatus, traps);
}

/*
 * Enables a source, without any request that it made earlier and has no more need of: the PLIC
 * keeps those until they are claimed. Traps are held off, as by `doze`.
 */
static uint64_t enable_afresh(enum maia_irq source, enum priority priority) {
    const uint64_t traps = MAIA_CSR_READ(mstatus) & MAIA_MSTATUS_MIE;
    MAIA_CSR_CLEAR(mstatus, MAIA_MSTATUS_MIE);
    maia_plic_set_threshold(WAKES);
    maia_plic_enable(source, ALONE);
    maia_plic_complete(maia_plic_claim());
    maia_plic_enable(source, priority);
    return traps;
}

void maia_wait_on(enum maia_irq source) {
    resume(enable_afresh(source, WAKES));
}

void maia_trap_on(enum maia_irq source) {
    maia_plic_enable(source, TRAPS);
    MAIA_CSR_WRITE(mie, MAIA_MIE_MEIE);
    resume(MAIA_MSTATUS_MIE);
}

uint32_t maia_wait_for_events(uint64_t deadline) {
    return maia_work_until_events(deadline, maia_wfi);
}

uint32_t maia_work_until_events(uint64_t deadline, void (*work)(void)) {
    for (unsigned source = 0; claimed != 0; ++source, claimed >>= 1) {
        if (claimed & 1) {
            maia_plic_complete(source);
        }
    }
    const uint64_t traps = attend(NONE, deadline, work);
    for (unsigned source = maia_plic_claim(); source != 0; source = maia_plic_claim()) {
        claimed |= 1U << source;
    }
    resume(traps);
    return claimed;
}

void maia_wait_for_source(enum maia_irq source) {
    const uint64_t traps = enable_afresh(source, ALONE);
    doze(WAKES, MAIA_NEVER);
    maia_plic_disable(source);
    resume(traps);
}

void maia_sleep_us(uint32_t microseconds) {
    const uint64_t deadline = maia_clint_after_us(microseconds);
    while (maia_clint_now() < deadline) {
        resume(doze(WAKES, deadline));
    }
}

bool maia_poll_again(struct maia_poll* poll) {
    if (maia_clint_now() >= poll->deadline) {
        return false;
    }
    maia_sleep_us(poll->pause_us);
    if (poll->pause_us < LONGEST_PAUSE_US) {
        poll->pause_us *= 2;
    }
    return true;
}
