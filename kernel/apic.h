// This core's local APIC, in whichever mode the firmware left it.
#pragma once

#include <stdint.h>

// Shuts out every maskable interrupt but the APIC's own timer, and measures that against the TSC.
void apic_init(void);

// One VECTOR_TIMER interrupt after about this many TSC ticks, or sooner if the timer cannot count
// that far. It replaces the last request.
void apic_start_timer(uint64_t ticks);
void apic_stop_timer(void);

void apic_end_of_interrupt(void);
