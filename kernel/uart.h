// The 16550 at COM1: 115,200 baud, 8N1, polled. Every wait is bounded.
#pragma once

#include <stddef.h>

void uart_init(void);

// Sends each line feed as CR LF.
void uart_write(const char *text, size_t bytes);

// Waits until the last byte has left.
void uart_drain(void);
