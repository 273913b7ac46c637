#include "kernel/calls.h"

#include "kernel/acpi.h"
#include "kernel/alarm.h"
#include "kernel/clocks.h"
#include "kernel/console.h"
#include "kernel/memory.h"
#include "kernel/power.h"
#include "kernel/sandbox.h"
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
    launch->module = user_map_module(booted->module.start, booted->module.end);
    launch->module_bytes = booted->module.end - booted->module.start;
}

uint64_t calls_serve(const struct trap_frame *frame)
{
    enum kernel_call call = frame->rax;
    uint64_t a = frame->rdi, b = frame->rsi, c = frame->rdx, d = frame->rcx;
    switch (call) {
    case CALL_DESCRIBE:
        describe((struct launch *)a);
        return 0;
    case CALL_WRITE:
        uart_write((const char *)a, b);
        return 0;
    case CALL_EXIT:
        power_exit(a);
    case CALL_GROW:
        return user_grow(a, b);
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
    case CALL_SANDBOX_MAP:
        sandbox_map(a, b, c, d);
        return 0;
    case CALL_SANDBOX_RUN:
        sandbox_enter(a, (struct sandbox_entry *)b, frame);
    }
    panic("unknown kernel call %d", call);
}
