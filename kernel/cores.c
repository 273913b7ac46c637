#include "kernel/cores.h"

#include "kernel/acpi.h"
#include "kernel/alarm.h"
#include "kernel/apic.h"
#include "kernel/console.h"
#include "kernel/cpu.h"
#include "kernel/memory.h"
#include "kernel/numa.h"
#include "kernel/paging.h"
#include "kernel/x86.h"

enum {
    MADT_LOCAL_APIC = 0,
    MADT_LOCAL_X2APIC = 9,
    MADT_ENABLED = 1,
    NOBODY = MAX_CORES,

    // The TSC's rate is not known yet, so these hold up to 5 GHz.
    INIT_TICKS = 50000,        // 10 us
    OLD_INIT_TICKS = 50000000, // 10 ms, for Intel's family 15
    STARTUP_TICKS = 1500000,   // 300 us
};

#define PATIENCE_TICKS (1ull << 33) // for a core to answer: a few seconds

// From kernel/trampoline.asm.
extern const char trampoline_start[], trampoline_end[];
struct trampoline_arguments {
    uint64_t space, stack, entry;
};
_Noreturn void call_on_stack(void (*function)(void), uint64_t stack);

static struct thread {
    uint32_t apic_id;
    volatile bool started;
    uint64_t stack; // its own, for while it halts
} threads[MAX_CORES];
static uint32_t count, running, starting;

// What passes from one core to the next.
static struct {
    volatile uint32_t offered_to;
    uint32_t target;
    struct trap_frame frame;
    uint64_t ticks_left; // until the deadline; two cores' TSCs may differ
} move = {.offered_to = NOBODY};

static void add(uint32_t apic_id)
{
    for (uint32_t i = 0; i < count; i++)
        if (threads[i].apic_id == apic_id)
            return; // a CPU may be listed under both types
    if (count == MAX_CORES)
        announce("leaving out the CPU with APIC id %u: the limit is %d threads", apic_id,
                 MAX_CORES);
    else
        threads[count++].apic_id = apic_id;
}

uint32_t cores_find(void)
{
    add(apic_own_id());
    threads[0].started = true;
    threads[0].stack = memory_take_page() + PAGE_BYTES;
    const struct acpi_table *madt;
    for (unsigned nth = 0; (madt = acpi_find("APIC", nth)); nth++) {
        for (const uint8_t *entry = NULL;
             (entry = acpi_next_entry(madt, MADT_HEAD_BYTES, entry));) {
            if (entry[0] == MADT_LOCAL_APIC && entry[1] >= 8 && (entry[4] & MADT_ENABLED) &&
                entry[3] != 0xFF)
                add(entry[3]);
            if (entry[0] == MADT_LOCAL_X2APIC && entry[1] >= 16 && (entry[8] & MADT_ENABLED) &&
                acpi_field(entry + 4, 4) != UINT32_MAX)
                add(acpi_field(entry + 4, 4));
        }
    }
    uint32_t highest = 0;
    for (uint32_t i = 0; i < count; i++)
        highest = MAX(highest, threads[i].apic_id);
    return highest;
}

// The one who gets the offer, or takes it back, goes on with the bench.
static void try_to_take(uint32_t offered_to, uint32_t self)
{
    if (!__sync_bool_compare_and_swap(&move.offered_to, offered_to, NOBODY))
        return;
    running = self;
    move.frame.rax = self == move.target;
    alarm_set_deadline(move.ticks_left ? rdtsc() + move.ticks_left : 0);
    resume(&move.frame, paging_main_space());
}

static _Noreturn void idle(uint32_t self)
{
    for (;; wait_for_interrupt())
        try_to_take(self, self);
}

static void core_main(void)
{
    uint32_t self = starting;
    cpu_load_tables();
    cpu_reveal_leaves();
    cpu_enable_features();
    paging_init_core();
    apic_init_core();
    threads[self].started = true;
    idle(self);
}

static void wait_until(const volatile bool *done, uint64_t ticks)
{
    for (uint64_t start = rdtsc(); !*done && rdtsc() - start < ticks;)
        __builtin_ia32_pause();
}

static bool needs_long_init(void)
{
    return (cpuid_instruction(1, 0).eax & 0x0FF00F00) == 0xF00;
}

static void start(uint32_t index, uint64_t page)
{
    struct thread *thread = &threads[index];
    size_t bytes = trampoline_end - trampoline_start;
    thread->stack = memory_take_page() + PAGE_BYTES;
    starting = index;
    memcpy((void *)page, trampoline_start, bytes);
    ((struct trampoline_arguments *)(page + bytes))[-1] =
        (struct trampoline_arguments){paging_main_space(), thread->stack, (uintptr_t)core_main};

    if (!apic_send_init(thread->apic_id))
        return;
    wait_until(&thread->started, needs_long_init() ? OLD_INIT_TICKS : INIT_TICKS);
    for (int attempt = 0; attempt < 2 && !thread->started; attempt++) {
        apic_send_startup(thread->apic_id, page);
        wait_until(&thread->started, attempt ? PATIENCE_TICKS : STARTUP_TICKS);
    }
    if (!thread->started) {
        apic_send_init(thread->apic_id); // or it might wake up on the next core's stack
        wait_until(&(bool){false}, STARTUP_TICKS);
        thread->started = false;
    }
}

void cores_start(void)
{
    uint64_t page = memory_low_page();
    if (count > 1)
        announce(page ? "starting %u other CPUs" : "no memory below 1 MiB to start %u other CPUs",
                 count - 1);
    for (uint32_t i = 1; page && i < count; i++) {
        start(i, page);
        if (!threads[i].started)
            announce("CPU %u, with APIC id %u, did not start", i, threads[i].apic_id);
    }
}

uint32_t cores_count(void)
{
    return count;
}

void cores_describe(uint32_t index, struct core *core)
{
    *core = (struct core){threads[index].started, numa_node_of_cpu(threads[index].apic_id)};
}

// Runs on the old core's own stack, since the next core needs the one for traps.
static void hand_over(void)
{
    uint32_t self = running, target = move.target;
    __atomic_store_n(&move.offered_to, target, __ATOMIC_SEQ_CST);
    apic_send_wake_up(threads[target].apic_id);
    for (uint64_t since = rdtsc(); move.offered_to == target; __builtin_ia32_pause())
        if (rdtsc() - since > PATIENCE_TICKS)
            try_to_take(target, self);
    idle(self);
}

void cores_move(uint32_t index, const struct trap_frame *frame)
{
    move.frame = *frame;
    if (index == running || index >= count || !threads[index].started) {
        move.frame.rax = index == running;
        resume(&move.frame, paging_main_space());
    }
    uint64_t deadline = alarm_set_deadline(0), now = rdtsc();
    move.ticks_left = !deadline ? 0 : deadline > now ? deadline - now : 1;
    move.target = index;
    call_on_stack(hand_over, threads[running].stack);
}
