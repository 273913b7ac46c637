// This core's local APIC.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// On the boot CPU: shuts out every maskable interrupt but our own, and measures the timer against
// the TSC. It switches to x2APIC mode only if that is needed to reach `highest_id`.
void apic_init(uint32_t highest_id);

// On each other core: the same, in the boot CPU's mode.
void apic_init_core(void);

uint32_t apic_own_id(void);
bool apic_is_x2apic(void);

// To another core. Returns false if it cannot be reached.
bool apic_send_init(uint32_t id);
void apic_send_startup(uint32_t id, uint64_t page);
void apic_send_wake_up(uint32_t id);

// One VECTOR_TIMER interrupt after about this many TSC ticks, or sooner if the timer cannot count
// that far. It replaces the last request.
void apic_start_timer(uint64_t ticks);
void apic_stop_timer(void);

void apic_end_of_interrupt(void);
