// A deadline and a periodic tick, in TSC time, sharing this core's one timer.
#pragma once

#include "kernel/abi.h"

// 0 cancels.
void alarm_set_deadline(uint64_t tsc);
void alarm_set_tick(uint64_t period_ticks);

// For the timer's interrupt: says what is due, if anything, and sets the timer again.
// A deadline also ends the tick.
bool alarm_take(enum upcall_reason *reason);
