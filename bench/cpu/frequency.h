// The rate of the TSC.
#pragma once

#include <stddef.h>

#define TSC_AGREEMENT 0.001

struct tsc_rate {
    double hz;       // 0 if nothing tells
    char source[16]; // a CPUID leaf or a clock
    char check[16];  // a second source that agrees within 0.1%; empty if none does
};

// Takes CPUID's word only where a clock confirms it, or no clock runs. Needs cpu_identify.
struct tsc_rate tsc_find_rate(void);

// By the nth clock alone; 0 if that does not run.
double tsc_rate_by(size_t clock);
