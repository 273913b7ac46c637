// The log's way out: the serial port, or standard output.
#pragma once

#include <stddef.h>

// Returns when every byte has been handed over. Lines end in "\n".
void console_write(const char *text, size_t bytes);
