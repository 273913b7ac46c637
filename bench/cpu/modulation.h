// Intel's on-demand clock modulation, through IA32_CLOCK_MODULATION. A core has one clock, so
// all its threads are set alike.
#pragma once

#include <stdbool.h>

enum { IA32_CLOCK_MODULATION = 0x19A, MODULATION_ENABLE = 1 << 4 };

// Saves the register. Returns NULL if it can be used, or else why not.
const char *modulation_open(void);

// The duty is a whole number of steps out of this many: 8, or 16 with the extension.
unsigned modulation_steps(void);

// Runs the clock for `on` steps, from 1; all of them switches modulation off. Other bits keep their
// values. Returns false if the write faults or does not read back.
bool modulation_set(unsigned on);

// Puts back what modulation_open found.
void modulation_close(void);
