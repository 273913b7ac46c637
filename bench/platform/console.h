// The log's way out: the serial port, or standard output.
#pragma once

#include <stddef.h>

// Returns when every byte has been handed over. Lines end in "\n".
void console_write(const char *text, size_t bytes);

// Lines for the screen, where there is one. Drawing is slow, so never call these while measuring.
void console_show(const char *line);
void console_show_status(const char *line);
