/* Seeded accesses to a synchronizer, right and wrong. Prints a digest of all its answers. */
#include "traffic.h"

#define ACCESSES 6000

static volatile uint64_t faults;

__attribute__((interrupt("machine"), aligned(4))) static void skip_access(void) {
    const uint64_t pc = CSR_READ(mepc);
    ++faults;
    CSR_WRITE(mepc, pc + ((REG8(pc) & 3) == 3 ? 4 : 2));
}

/* Few semaphores, so that they meet often; some at the very end. */
static unsigned any_semaphore(void) {
    return below(4) == 0 ? 250 + below(6) : below(12);
}

static uint32_t any_amount(void) {
    switch (below(16)) {
        case 0: return UINT32_MAX - below(4);
        case 1: return below(UINT32_MAX);
        case 2: return below(1000);
        default: return below(4);
    }
}

static void configure(void) {
    const unsigned index = below(8);
    switch (below(6)) {
        case 0: SYNC(MAIA_SYNC__THRESHOLD__COUNT(index)) = any_amount(); break;
        case 1:
            SYNC(MAIA_SYNC__THRESHOLD__CONTROL(index)) = any_semaphore() | below(1 << 24) << 8;
            break;
        case 2:
            SYNC(MAIA_SYNC__BARRIER__CONTROL(index)) =
                any_semaphore() | any_semaphore() << 8 | below(7) << 16 | below(256) << 24;
            break;
        case 3: SYNC(MAIA_SYNC__BARRIER__CONTROL(index)) = 0; break;
        case 4: SYNC(MAIA_SYNC__INTR_ENABLE) = 1U << below(8) | 1U << below(20); break;
        default: SYNC(MAIA_SYNC__INTR_TEST) = 1U << below(20); break;
    }
}

static void go_astray(void) {
    const uint64_t address = MAIA_XPU_BASE + MAIA_SYNC_OFFSET + 4ULL * below(below(2) ? 160 : 1280);
    volatile uint64_t value = 0;
    switch (below(4)) {
        case 0: REG32(address) = below(4); break;
        case 1: REG8(address + below(4)) = 1; break;
        case 2: REG64(address & ~7ULL) = 1; break;
        default: value = REG32(address) & 0; break;
    }
    digest(value);
}

static void look(void) {
    switch (below(6)) {
        case 0: digest(SYNC(MAIA_SYNC__INTR_STATE)); break;
        case 1: digest(SYNC(MAIA_SYNC__OVERFLOW) ^ SYNC(MAIA_SYNC__INTR_ENABLE)); break;
        case 2: digest(SYNC(MAIA_SYNC__THRESHOLD__CONTROL(0) + 4ULL * below(16))); break;
        case 3: digest(SYNC(MAIA_SYNC__BARRIER__CONTROL(0) + 4ULL * below(16))); break;
        default: digest(SYNC(MAIA_SYNC__COUNT(any_semaphore()))); break;
    }
}

int main(void) {
    CSR_WRITE(mtvec, skip_access);
    for (unsigned access = 0; access < ACCESSES; ++access) {
        const unsigned number = any_semaphore();
        switch (below(14)) {
            case 0:
            case 1:
            case 2: SYNC(MAIA_SYNC__ADD(number)) = any_amount(); break;
            case 3: SYNC(MAIA_SYNC__TAKE(number)) = any_amount(); break;
            case 4: digest(SYNC(MAIA_SYNC__TAKE_ONE(number))); break;
            case 5: SYNC(MAIA_SYNC__COUNT(number)) = any_amount(); break;
            case 6: SYNC(MAIA_SYNC__INTR_STATE) = below(UINT32_MAX); break;
            case 7:
            case 8: configure(); break;
            case 9: go_astray(); break;
            default: look(); break;
        }
        digest(faults);
    }
    print_hex(faults);
    print_hex(digest(0));
    return 0;
}
