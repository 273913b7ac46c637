// The rate of the TSC.
#pragma once

struct tsc_rate {
    double hz;       // 0 if nothing tells
    char source[16]; // a CPUID leaf or a clock
    char check[16];  // a second source that agrees within 0.1%; empty if none does
};

// Takes CPUID's word only where a clock confirms it, or no clock runs. Needs cpu_identify.
struct tsc_rate tsc_find_rate(void);
