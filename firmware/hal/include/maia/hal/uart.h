/* The processor's console, polled. */
#ifndef MAIA_HAL_UART_H
#define MAIA_HAL_UART_H

#include <stdbool.h>
#include <stdint.h>

void maia_uart_put(char byte);

/* Returns false if nothing has arrived. */
bool maia_uart_get(char* byte);

/* Raises MAIA_IRQ_UART while a byte is waiting. */
void maia_uart_interrupt_on_input(bool enable);

/* For where stdio is too large, or cannot be trusted. */
void maia_uart_print(const char* text);
void maia_uart_print_hex(uint64_t value);

#endif
