#include "bench/engine/bubble.h"

#include "bench/engine/stats.h"
#include "bench/engine/survey.h"
#include "bench/platform/guard.h"
#include "kernel/libc.h"
#include "kernel/x86.h"

// All in TSC ticks.
static struct {
    double duty, period;
    double overhead; // the way into the handler and out, which is neither work nor spin
    double owed;     // work time that the code should have had so far, less what it had
    uint64_t entered, left;
} bubble = {.overhead = -1};

static volatile uint64_t ticks_seen;

static void count_tick(void)
{
    ticks_seen++;
}

// The time that a tick with an idle handler takes from a loop that only reads the TSC.
static double measure_overhead(void)
{
    double gaps[7];
    size_t count = 0;
    tick_start(bubble.period / 2, count_tick);
    // The tick fell before or after the middle reading, so the gap spans both sides.
    uint64_t older = rdtsc(), old = older, seen = ticks_seen;
    while (count < COUNT(gaps)) {
        bool ticked = ticks_seen != seen;
        uint64_t now = rdtsc();
        if (ticked) {
            gaps[count++] = now - older;
            seen = ticks_seen;
        }
        older = old;
        old = now;
    }
    tick_stop();
    return quantile(gaps, count, 0.5);
}

static void on_tick(void)
{
    uint64_t now = rdtsc();
    double worked = now - bubble.left - bubble.overhead;
    bubble.owed += bubble.duty * (now - bubble.entered) - worked;
    // A long interruption is not made up for.
    bubble.owed = CLAMP(bubble.owed, -bubble.period / 4, bubble.period / 4);
    double on = bubble.duty * bubble.period + bubble.owed + bubble.overhead;
    uint64_t until = now + (uint64_t)CLAMP(bubble.period - on, 0, 0.98 * bubble.period);
    bubble.entered = now;
    while ((bubble.left = rdtsc()) < until)
        __builtin_ia32_pause();
}

void bubble_start(double duty)
{
    bubble.period = ticks_in(BUBBLE_PERIOD_SECONDS);
    if (bubble.overhead < 0)
        bubble.overhead = measure_overhead();
    bubble.duty = duty;
    bubble.owed = 0;
    bubble.entered = bubble.left = rdtsc();
    tick_start(bubble.period, on_tick);
    on_tick(); // the first period starts with its spin, like every other
}

void bubble_stop(void)
{
    tick_stop();
}
