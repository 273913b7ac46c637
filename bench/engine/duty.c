#include "bench/engine/duty.h"

#include "bench/cpu/modulation.h"
#include "bench/engine/bubble.h"
#include "bench/engine/chains.h"
#include "bench/engine/plan.h"
#include "bench/engine/runner.h"
#include "bench/engine/survey.h"
#include "kernel/x86.h"

#define NO_EFFECT_PERCENT 75 // at the lowest duty, which asks for 12.5% or less
#define FLOOR_POINTS 0.1

enum {
    MAX_PAIRS = 12,
    WINDOW_PERIODS = 2,
    CHUNK_LOOPS = 32, // about a microsecond
};

struct throttle {
    void (*start)(double duty);
    void (*stop)(void);
};

static size_t pair_count(void)
{
    return is_hurried() ? 3 : MAX_PAIRS;
}

// Chunks of work finished in a whole number of periods, counted in TSC time.
static double work_until(uint64_t end)
{
    uint64_t chunks = 0;
    for (; rdtsc() < end; chunks++)
        chain_add(NULL, CHUNK_LOOPS);
    return chunks;
}

// Throttled and unthrottled windows alternate, since the core's clock drifts.
static struct figure measure_percent(const struct throttle *throttle, double duty)
{
    uint64_t period = ticks_in(BUBBLE_PERIOD_SECONDS), window = WINDOW_PERIODS * period;
    double throttled[MAX_PAIRS], unthrottled[MAX_PAIRS], residues[MAX_PAIRS];
    size_t pairs = pair_count();
    for (size_t i = 0; i < pairs; i++) {
        unthrottled[i] = work_until(rdtsc() + window);
        throttle->start(duty);
        work_until(rdtsc() + period); // while the throttle settles
        throttled[i] = work_until(rdtsc() + window);
        throttle->stop();
    }
    double full = MAX(mean(unthrottled, pairs), 1), share = mean(throttled, pairs) / full;
    for (size_t i = 0; i < pairs; i++)
        residues[i] = (throttled[i] - share * unthrottled[i]) / full;
    return (struct figure){100 * share,
                           100 * mean_with_error(residues, pairs).error + FLOOR_POINTS};
}

double duty_seconds(void)
{
    return MAX_PAIRS * (2 * WINDOW_PERIODS + 2) * BUBBLE_PERIOD_SECONDS;
}

struct figure duty_of_software(double percent)
{
    return measure_percent(&(struct throttle){bubble_start, bubble_stop}, percent / 100);
}

static void start_modulation(double duty)
{
    if (!modulation_set(duty * modulation_steps()))
        runner_skip("IA32_CLOCK_MODULATION refuses the step for %g%%", 100 * duty);
}

static void stop_modulation(void)
{
    start_modulation(1);
}

struct figure duty_of_hardware(unsigned on)
{
    return measure_percent(&(struct throttle){start_modulation, stop_modulation},
                           (double)on / modulation_steps());
}

unsigned duty_open_hardware(void)
{
    const char *missing = plan.safe ? "`safe` changes no register" : modulation_open();
    if (missing)
        runner_skip("%s", missing);
    runner_defer(modulation_close);
    stop_modulation(); // firmware may have left it on
    if (duty_of_hardware(1).value > NO_EFFECT_PERCENT)
        runner_skip("IA32_CLOCK_MODULATION takes the write and slows nothing");
    return modulation_steps();
}
