#include "kernel/calls.h"

#include "kernel/acpi.h"
#include "kernel/alarm.h"
#include "kernel/clocks.h"
#include "kernel/console.h"
#include "kernel/memory.h"
#include "kernel/power.h"
#include "kernel/uart.h"
#include "kernel/user.h"
#include "kernel/x86.h"

static const struct boot_info *booted;

void calls_init(const struct boot_info *boot)
{
    booted = boot;
}

static void describe(struct launch *launch)
{
    memcpy(launch->plan, booted->plan, strlen(booted->plan) + 1);
    memcpy(launch->protocol, booted->protocol, strlen(booted->protocol) + 1);
    launch->memory_bytes = memory_total_bytes();
    launch->cpus = acpi_count_cpus();
}

uint64_t calls_serve(enum kernel_call call, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    switch (call) {
    case CALL_DESCRIBE:
        describe((struct launch *)a);
        return 0;
    case CALL_WRITE:
        uart_write((const char *)a, b);
        return 0;
    case CALL_EXIT:
        power_exit(a);
    case CALL_GROW_HEAP:
        return user_grow_heap(a);
    case CALL_DEADLINE:
        alarm_set_deadline(a);
        return 0;
    case CALL_TICK:
        alarm_set_tick(a);
        return 0;
    case CALL_READ_MSR:
        return msr_try_read(a, (uint64_t *)b);
    case CALL_WRITE_MSR:
        return msr_try_write(a, b);
    case CALL_READ_CLOCK:
        return clocks_read(a, (struct clock_reading *)b);
    case CALL_RING0:
        return ((uint64_t(*)(uint64_t, uint64_t, uint64_t))a)(b, c, d);
    }
    panic("unknown kernel call %d", call);
}
