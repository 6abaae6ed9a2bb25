/* The processor's own instructions and control and status registers. */
#ifndef MAIA_HAL_HART_H
#define MAIA_HAL_HART_H

#include <stdint.h>

#define MAIA_MSTATUS_MIE (1UL << 3)
#define MAIA_MSTATUS_MPIE (1UL << 7)
#define MAIA_MSTATUS_MPP_MACHINE (3UL << 11)

#define MAIA_MIE_MTIE (1UL << 7)
#define MAIA_MIE_MEIE (1UL << 11)

#define MAIA_MCAUSE_LOAD_FAULT 5UL
#define MAIA_MCAUSE_STORE_FAULT 7UL
#define MAIA_MCAUSE_USER_CALL 8UL
#define MAIA_MCAUSE_INTERRUPT (1UL << 63)
#define MAIA_MCAUSE_TIMER (MAIA_MCAUSE_INTERRUPT | 7)
#define MAIA_MCAUSE_EXTERNAL (MAIA_MCAUSE_INTERRUPT | 11)

#define MAIA_CSR_READ(csr)                                 \
    __extension__({                                        \
        uint64_t value_;                                   \
        __asm__ volatile("csrr %0, " #csr : "=r"(value_)); \
        value_;                                            \
    })

#define MAIA_CSR_WRITE(csr, value) \
    __asm__ volatile("csrw " #csr ", %0" ::"r"((uint64_t)(value)) : "memory")
#define MAIA_CSR_SET(csr, bits) \
    __asm__ volatile("csrs " #csr ", %0" ::"r"((uint64_t)(bits)) : "memory")
#define MAIA_CSR_CLEAR(csr, bits) \
    __asm__ volatile("csrc " #csr ", %0" ::"r"((uint64_t)(bits)) : "memory")

/* Sleeps until an interrupt that `mie` enables is pending, whatever mstatus.MIE says. */
static inline void maia_wfi(void) {
    __asm__ volatile("wfi" ::: "memory");
}

/* Call it between writing code and running it. */
static inline void maia_fence_i(void) {
    __asm__ volatile("fence.i" ::: "memory");
}

#endif
