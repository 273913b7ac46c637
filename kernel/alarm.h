// A deadline and a periodic tick, in TSC time, sharing this core's one timer.
#pragma once

#include "kernel/abi.h"

// 0 cancels.
uint64_t alarm_set_deadline(uint64_t tsc); // returns the one that it replaces
void alarm_set_tick(uint64_t period_ticks);

// For the timer's interrupt: says what is due, if anything, and sets the timer again.
// A deadline also ends the tick.
bool alarm_take(enum upcall_reason *reason);
