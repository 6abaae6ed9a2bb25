/* picolibc's standard streams, on the UART. */
#include <maia/hal/uart.h>
#include <maia/runtime/wait.h>
#include <stdio.h>

static int put(char byte, FILE* stream) {
    (void)stream;
    maia_uart_put(byte);
    return (unsigned char)byte;
}

static int get(FILE* stream) {
    (void)stream;
    char byte;
    while (!maia_uart_get(&byte)) {
        maia_uart_interrupt_on_input(true);
        maia_wait_for_source(MAIA_IRQ_UART);
        maia_uart_interrupt_on_input(false);
    }
    return (unsigned char)byte;
}

static FILE console = FDEV_SETUP_STREAM(put, get, NULL, _FDEV_SETUP_RW);

FILE* const stdin = &console;
FILE* const stdout = &console;
FILE* const stderr = &console;
