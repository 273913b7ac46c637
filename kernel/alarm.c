#include "kernel/alarm.h"

#include "kernel/apic.h"
#include "kernel/libc.h"
#include "kernel/x86.h"

#define NEVER UINT64_MAX

static uint64_t deadline = NEVER, next_tick = NEVER, period;

static void set_timer(void)
{
    uint64_t due = MIN(deadline, next_tick), now = rdtsc();
    if (due == NEVER)
        apic_stop_timer();
    else
        apic_start_timer(due > now ? due - now : 0);
}

uint64_t alarm_set_deadline(uint64_t tsc)
{
    uint64_t before = deadline == NEVER ? 0 : deadline;
    deadline = tsc ? tsc : NEVER;
    set_timer();
    return before;
}

void alarm_set_tick(uint64_t period_ticks)
{
    period = period_ticks;
    next_tick = period ? rdtsc() + period : NEVER;
    set_timer();
}

bool alarm_take(enum upcall_reason *reason)
{
    uint64_t now = rdtsc();
    bool due = true;
    if (now >= deadline) {
        *reason = UPCALL_DEADLINE;
        deadline = next_tick = NEVER;
    } else if (now + period / 64 >= next_tick) {
        // The timer's rate is a measurement. A tick a little early beats a second interrupt.
        *reason = UPCALL_TICK;
        do
            next_tick += period;
        while (next_tick <= now);
    } else {
        due = false;
    }
    set_timer();
    return due;
}
