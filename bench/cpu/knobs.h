// Which bits of which register each control of the current thread is. These only read.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum wish { WISH_KEEP, WISH_OFF, WISH_ON, WISH_COUNT };

// `msr` is 0 where the CPU has no such control.
struct knob {
    uint32_t msr;
    uint64_t mask, value;
};

struct knob knob_turbo(enum wish turbo);

// At the highest frequency that the CPU promises to hold or, with turbo on, at its highest of all.
// It uses HWP or CPPC only where firmware has enabled that, which cannot be undone.
struct knob knob_frequency(enum wish turbo);

struct knob knob_prefetch(enum wish prefetch);
struct knob knob_clock_modulation(enum wish off);

// On AMD before Zen 3, LFENCE orders RDTSC only with this. Operating systems set it too.
struct knob knob_waiting_lfence(enum wish on);
