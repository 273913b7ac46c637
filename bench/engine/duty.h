// How much work gets done under a throttle, in percent of the work done without it.
#pragma once

#include "bench/engine/stats.h"

struct figure duty_of_software(double percent);

// Skips the case if the register is missing or slows nothing. It is restored when the case ends.
// Returns the number of steps that make up 100%.
unsigned duty_open_hardware(void);
struct figure duty_of_hardware(unsigned on);

// The longest that one of these takes.
double duty_seconds(void);
