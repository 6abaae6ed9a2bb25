/* The virt board for test programs. Its addresses are QEMU's, and on purpose not taken from ours.
 */
#ifndef RUNTIME_H
#define RUNTIME_H

#include <stdint.h>

#define REG8(address) (*(volatile uint8_t*)(uintptr_t)(address))
#define REG32(address) (*(volatile uint32_t*)(uintptr_t)(address))
#define REG64(address) (*(volatile uint64_t*)(uintptr_t)(address))

#define FINISHER REG32(0x100000)
#define MSIP REG32(0x2000000)
#define MTIMECMP REG64(0x2004000)
#define MTIME REG64(0x200bff8)
#define PLIC_PRIORITY(source) REG32(0xc000000 + 4 * (source))
#define PLIC_PENDING REG32(0xc001000)
#define PLIC_ENABLE REG32(0xc002000)
#define PLIC_THRESHOLD REG32(0xc200000)
#define PLIC_CLAIM REG32(0xc200004)
#define UART(offset) REG8(0x10000000 + (offset))

enum { RBR = 0, THR = 0, IER = 1, IIR = 2, FCR = 2, LCR = 3, MCR = 4, LSR = 5, MSR = 6, SCR = 7 };
enum { UART_SOURCE = 10 };
enum { MSTATUS_MIE = 1 << 3, MIE_MSIE = 1 << 3, MIE_MTIE = 1 << 7, MIE_MEIE = 1 << 11 };

#define CSR_READ(name)                                     \
    ({                                                     \
        uint64_t value;                                    \
        __asm__ volatile("csrr %0, " #name : "=r"(value)); \
        value;                                             \
    })
#define CSR_WRITE(name, value) __asm__ volatile("csrw " #name ", %0" : : "r"(value) : "memory")

static inline void wfi(void) {
    __asm__ volatile("wfi" : : : "memory");
}

static inline void print(const char* text) {
    while (*text != '\0') {
        UART(THR) = *text++;
    }
}

/* Sixteen digits and a new line. */
static inline void print_hex(uint64_t value) {
    for (int shift = 60; shift >= 0; shift -= 4) {
        UART(THR) = "0123456789abcdef"[value >> shift & 15];
    }
    print("\n");
}

#endif
