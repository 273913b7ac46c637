#include "kernel/apic.h"

#include "kernel/console.h"
#include "kernel/cpu.h"
#include "kernel/memory.h"
#include "kernel/paging.h"
#include "kernel/x86.h"

enum {
    MSR_APIC_BASE = 0x1B,
    BASE_X2APIC = 1 << 10,
    BASE_ENABLE = 1 << 11,
    MSR_X2APIC = 0x800,

    TASK_PRIORITY = 0x80,
    END_OF_INTERRUPT = 0xB0,
    SPURIOUS = 0xF0,
    LVT_TIMER = 0x320,
    LVT_LINT0 = 0x350,
    INITIAL_COUNT = 0x380,
    CURRENT_COUNT = 0x390,
    DIVIDER = 0x3E0,

    SPURIOUS_ENABLE = 1 << 8,
    LVT_MASKED = 1 << 16,
    DIVIDE_BY_128 = 0xA, // 32 bits then last nine minutes or more

    PIC1_MASK = 0x21,
    PIC2_MASK = 0xA1,
    CALIBRATION_COUNTS = 1 << 11, // at least, and at least as many ticks as the next
    CALIBRATION_TICKS = 1 << 24,
};

#define CALIBRATION_LIMIT_TICKS (1ull << 32)

static volatile uint32_t *registers; // NULL in x2APIC mode
static uint64_t counts_per_tick;     // in 32.32 fixed point

static uint32_t read(unsigned offset)
{
    if (registers)
        return registers[offset / 4];
    uint64_t value = 0;
    msr_try_read(MSR_X2APIC + offset / 16, &value);
    return value;
}

static void write(unsigned offset, uint32_t value)
{
    if (registers)
        registers[offset / 4] = value;
    else
        msr_try_write(MSR_X2APIC + offset / 16, value);
}

struct moment {
    uint64_t tsc, count;
};

// The tightest of a few readings, since an SMI or a hypervisor can interrupt any one.
static struct moment read_moment(void)
{
    struct moment best = {0};
    uint64_t tightest = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = rdtsc(), count = read(CURRENT_COUNT), width = rdtsc() - before;
        if (width < tightest) {
            tightest = width;
            best = (struct moment){before + width / 2, count};
        }
    }
    return best;
}

static void calibrate(void)
{
    write(LVT_TIMER, LVT_MASKED | VECTOR_TIMER);
    write(DIVIDER, DIVIDE_BY_128);
    write(INITIAL_COUNT, UINT32_MAX);
    struct moment start = read_moment();
    uint64_t ticks, counts;
    do {
        struct moment now = read_moment();
        ticks = now.tsc - start.tsc;
        counts = start.count - now.count;
        if (ticks > CALIBRATION_LIMIT_TICKS && counts < CALIBRATION_COUNTS)
            panic("the local APIC's timer does not run, so no benchmark could have a deadline");
    } while (ticks < CALIBRATION_TICKS || counts < CALIBRATION_COUNTS);
    counts_per_tick = (counts << 32) / ticks;
    apic_stop_timer();
    write(LVT_TIMER, VECTOR_TIMER);
}

void apic_init(void)
{
    out8(PIC1_MASK, 0xFF);
    out8(PIC2_MASK, 0xFF);

    uint64_t base;
    if (!msr_try_read(MSR_APIC_BASE, &base) || !msr_try_write(MSR_APIC_BASE, base | BASE_ENABLE))
        panic("this CPU has no usable local APIC");
    if (!(base & BASE_X2APIC))
        registers = paging_reach(base - base % PAGE_BYTES, PAGE_BYTES, KERNEL_DEVICE);
    write(SPURIOUS, SPURIOUS_ENABLE | VECTOR_SPURIOUS);
    write(LVT_LINT0, LVT_MASKED);
    // The timer is alone in the top priority class, so this blocks whatever firmware left routed.
    write(TASK_PRIORITY, VECTOR_TIMER - 0x10);
    calibrate();
}

void apic_start_timer(uint64_t ticks)
{
    uint64_t counts = (unsigned __int128)ticks * counts_per_tick >> 32;
    write(INITIAL_COUNT, MIN(counts + 1, UINT32_MAX));
}

void apic_stop_timer(void)
{
    write(INITIAL_COUNT, 0);
}

void apic_end_of_interrupt(void)
{
    write(END_OF_INTERRUPT, 0);
}
