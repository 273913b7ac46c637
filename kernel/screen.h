// The screen, in VGA text mode or as a framebuffer: a status line, and under it the page of lines
// that holds the newest. With no screen nothing is drawn.
#pragma once

#include "kernel/boot_info.h"

// Draws the lines added so far.
void screen_init(const struct framebuffer *framebuffer);

void screen_add(const char *line);
void screen_set_status(const char *line);

// Shows the next page of lines, or the first after the last.
void screen_turn_page(void);

void screen_describe(char text[FACT_BYTES]);
