#include "bench/cpu/modulation.h"

#include "bench/cpu/identify.h"
#include "bench/cpu/topology.h"

enum {
    DUTY_FIELD = 0x0E,
    FINE_DUTY_FIELD = 0x0F, // bit 0 is reserved without the extension
    SIXTEENTHS = 16,
    MAX_SIBLINGS = 4,
};

// The current thread comes last, so that each round of them ends where it started.
static struct sibling {
    size_t thread;
    uint64_t found;
} siblings[MAX_SIBLINGS];
static size_t sibling_count;

static bool save(size_t thread)
{
    siblings[sibling_count].thread = thread;
    return core_move(thread) && msr_read(IA32_CLOCK_MODULATION, &siblings[sibling_count++].found);
}

const char *modulation_open(void)
{
    if (!cpu.clock_modulation)
        return "IA32_CLOCK_MODULATION is missing: CPUID does not offer it";
    if (!msr_reachable())
        return "IA32_CLOCK_MODULATION is out of reach under an operating system: boot the image";
    size_t home = core_current();
    bool readable = true;
    sibling_count = 0;
    FOR_EACH_THREAD (thread)
        if (thread != home && are_siblings(thread, home) && sibling_count < MAX_SIBLINGS - 1)
            readable &= save(thread);
    if (!save(home) || !readable)
        return "IA32_CLOCK_MODULATION is missing: CPUID offers it, but reading it faults";
    bool works = modulation_set(modulation_steps() / 2);
    modulation_close();
    return works ? NULL : "IA32_CLOCK_MODULATION is missing: a write faults or does not read back";
}

unsigned modulation_steps(void)
{
    return cpu.fine_clock_modulation ? SIXTEENTHS : SIXTEENTHS / 2;
}

bool modulation_set(unsigned on)
{
    uint64_t field = cpu.fine_clock_modulation ? FINE_DUTY_FIELD : DUTY_FIELD;
    bool all = true;
    for (size_t i = 0; i < sibling_count; i++) {
        uint64_t value = siblings[i].found & ~(uint64_t)MODULATION_ENABLE, read_back;
        if (on < modulation_steps())
            value = (value & ~field) | MODULATION_ENABLE | on * SIXTEENTHS / modulation_steps();
        all &= core_move(siblings[i].thread) && msr_write(IA32_CLOCK_MODULATION, value) &&
               msr_read(IA32_CLOCK_MODULATION, &read_back) && read_back == value;
    }
    return all;
}

void modulation_close(void)
{
    for (size_t i = 0; i < sibling_count; i++)
        if (core_move(siblings[i].thread))
            msr_write(IA32_CLOCK_MODULATION, siblings[i].found);
}
