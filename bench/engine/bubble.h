// The software throttle. On each tick the core spins, touching no memory, for the part of the
// period that it is to be off. The throttled code needs to know nothing of it.
#pragma once

#include <stdint.h>

#define BUBBLE_PERIOD_SECONDS 0.01

// Lets the running case's code work for `duty` of the time, from 0 to 1, until bubble_stop.
void bubble_start(double duty);
void bubble_stop(void);
