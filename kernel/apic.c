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
    COMMAND = 0x300,
    COMMAND_DESTINATION = 0x310,
    LVT_TIMER = 0x320,
    LVT_COUNTERS = 0x340,
    LVT_LINT0 = 0x350,
    INITIAL_COUNT = 0x380,
    CURRENT_COUNT = 0x390,
    DIVIDER = 0x3E0,

    SPURIOUS_ENABLE = 1 << 8,
    LVT_MASKED = 1 << 16,
    DIVIDE_BY_128 = 0xA, // 32 bits then last nine minutes or more

    COMMAND_INIT = 0x500,
    COMMAND_STARTUP = 0x600,
    COMMAND_PENDING = 1 << 12,
    COMMAND_ASSERT = 1 << 14,
    COMMAND_LEVEL = 1 << 15,
    SEND_TICKS = 1 << 28,
    MAX_XAPIC_ID = 254,
    CPUID1_ECX_X2APIC = 1 << 21,
    CPUID_TOPOLOGY = 0xB,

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

static uint64_t read_base(void)
{
    uint64_t base;
    if (!msr_try_read(MSR_APIC_BASE, &base))
        panic("this CPU has no usable local APIC");
    return base;
}

uint32_t apic_own_id(void)
{
    bool has_leaf =
        cpuid_instruction(0, 0).eax >= CPUID_TOPOLOGY && cpuid_instruction(CPUID_TOPOLOGY, 0).ebx;
    return has_leaf ? cpuid_instruction(CPUID_TOPOLOGY, 0).edx : cpuid_instruction(1, 0).ebx >> 24;
}

void apic_init_core(void)
{
    // The way to x2APIC mode leads through the older one, and there is no direct way back.
    uint64_t base = read_base() | BASE_ENABLE;
    if (registers && (base & BASE_X2APIC)) {
        base &= ~(uint64_t)BASE_X2APIC;
        msr_try_write(MSR_APIC_BASE, base & ~(uint64_t)BASE_ENABLE);
    }
    if (!msr_try_write(MSR_APIC_BASE, base) ||
        (!registers && !msr_try_write(MSR_APIC_BASE, base | BASE_X2APIC)))
        panic("this CPU has no usable local APIC");
    write(SPURIOUS, SPURIOUS_ENABLE | VECTOR_SPURIOUS);
    write(LVT_LINT0, LVT_MASKED);
    write(LVT_COUNTERS, LVT_MASKED);
    // Our vectors are alone in the top priority class, so this blocks whatever firmware left
    // routed.
    write(TASK_PRIORITY, VECTOR_TIMER - 0x10);
    write(DIVIDER, DIVIDE_BY_128);
    apic_stop_timer();
    write(LVT_TIMER, VECTOR_TIMER);
}

void apic_init(uint32_t highest_id)
{
    out8(PIC1_MASK, 0xFF);
    out8(PIC2_MASK, 0xFF);
    uint64_t base = read_base();
    bool needs_x2apic =
        highest_id > MAX_XAPIC_ID && (cpuid_instruction(1, 0).ecx & CPUID1_ECX_X2APIC);
    if (!(base & BASE_X2APIC) && !needs_x2apic)
        registers = paging_reach(base - base % PAGE_BYTES, PAGE_BYTES, KERNEL_DEVICE);
    apic_init_core();
    calibrate();
}

bool apic_is_x2apic(void)
{
    return !registers;
}

static bool send(uint32_t id, uint32_t command)
{
    // A write to an x2APIC's register is not ordered after earlier stores.
    __asm__ volatile("mfence; lfence" : : : "memory");
    if (!registers)
        return msr_try_write(MSR_X2APIC + COMMAND / 16, (uint64_t)id << 32 | command);
    if (id > MAX_XAPIC_ID)
        return false;
    write(COMMAND_DESTINATION, id << 24);
    write(COMMAND, command);
    for (uint64_t start = rdtsc(); read(COMMAND) & COMMAND_PENDING;)
        if (rdtsc() - start > SEND_TICKS)
            return false;
    return true;
}

bool apic_send_init(uint32_t id)
{
    return send(id, COMMAND_INIT | COMMAND_LEVEL | COMMAND_ASSERT) &&
           send(id, COMMAND_INIT | COMMAND_LEVEL);
}

void apic_send_startup(uint32_t id, uint64_t page)
{
    send(id, COMMAND_STARTUP | page / PAGE_BYTES);
}

void apic_send_wake_up(uint32_t id)
{
    send(id, COMMAND_ASSERT | VECTOR_WAKE_UP);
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
