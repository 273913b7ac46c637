// The kernel's own messages: plain lines that start with "barebench: ", outside the log's records.
#pragma once

#include "kernel/libc.h"

PRINTF_LIKE(1) void announce(const char *format, ...);

// Prints "barebench: fatal: ...", which ends a run for the host too, and halts.
PRINTF_LIKE(1) _Noreturn void panic(const char *format, ...);
