#include <maia/address.h>
#include <maia/hal/uart.h>
#include <maia/mmio.h>
#include <maia/regs/uart.h>

static uint8_t line_status(void) {
    return maia_read8(MAIA_UART_BASE + MAIA_UART__LSR);
}

void maia_uart_put(char byte) {
    while (!(line_status() & MAIA_UART__LSR__HOLDING_EMPTY_bm)) {
    }
    maia_write8(MAIA_UART_BASE + MAIA_UART__DATA, (uint8_t)byte);
}

bool maia_uart_get(char* byte) {
    if (!(line_status() & MAIA_UART__LSR__DATA_READY_bm)) {
        return false;
    }
    *byte = (char)maia_read8(MAIA_UART_BASE + MAIA_UART__DATA);
    return true;
}

void maia_uart_interrupt_on_input(bool enable) {
    maia_write8(MAIA_UART_BASE + MAIA_UART__IER, enable ? MAIA_UART__IER__RECEIVED_bm : 0);
}

void maia_uart_print(const char* text) {
    while (*text != '\0') {
        maia_uart_put(*text++);
    }
}

void maia_uart_print_hex(uint64_t value) {
    int shift = 60;
    while (shift > 0 && value >> shift == 0) {
        shift -= 4;
    }
    maia_uart_print("0x");
    for (; shift >= 0; shift -= 4) {
        maia_uart_put("0123456789abcdef"[value >> shift & 0xf]);
    }
}
