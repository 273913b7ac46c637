#include "bench/engine/quiet.h"

#include "bench/cpu/identify.h"
#include "bench/engine/chains.h"
#include "bench/engine/survey.h"
#include "kernel/libc.h"

#define TOLERANCE 1.05

enum {
    BINS_PER_UNIT = 200,
    BINS = 10 * BINS_PER_UNIT,
    // So many of the lowest loads may be flukes: a fixed few, and one in a thousand.
    FLUKES = 32,
    OBSERVATIONS_PER_FLUKE = 1000,
};

static uint64_t seen[BINS], observations;

void quiet_observe(double load)
{
    seen[(size_t)MIN(load * BINS_PER_UNIT, BINS - 1)]++;
    observations++;
}

double quiet_limit(void)
{
    if (survey.environment == ENVIRONMENT_EMULATED)
        return __builtin_inf();
    uint64_t flukes = MIN(FLUKES, observations / 4) + observations / OBSERVATIONS_PER_FLUKE;
    size_t bin = 0;
    for (uint64_t below = seen[0]; below <= flukes && bin < BINS - 1;)
        below += seen[++bin];
    double level = (bin + 1.0) / BINS_PER_UNIT;
    // A sibling that never rests would pass for quiet, but for what the core is known to manage.
    if (cpu.issue_width)
        level = MIN(level, TOLERANCE * PROBE_INSTRUCTIONS_PER_STEP / cpu.issue_width);
    return level * TOLERANCE;
}
