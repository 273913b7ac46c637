// An Intel CPU's clock modulation, in place of the Linux platform's registers. It follows the SDM,
// volume 3, "Software Controlled Clock Modulation", and prints each write on standard error.
//
// The environment sets it up: MODEL_FINE=1 adds the 6.25% extension, MODEL_START is the register's
// first value, and MODEL_CRASH_AT is a value under which the work faults.
#include "bench/platform/registers.h"

#include <stdio.h>
#include <stdlib.h>

enum { CLOCK_MODULATION = 0x19A, ENABLE = 0x10, DUTY = 0x0F };

static uint64_t modulation, crash_at;
static bool fine;

static uint64_t setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 0) : 0;
}

__attribute__((constructor)) static void power_on(void)
{
    fine = setting("MODEL_FINE");
    modulation = setting("MODEL_START");
    crash_at = setting("MODEL_CRASH_AT");
}

struct cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
    struct cpuid answer = cpuid_instruction(leaf, subleaf);
    if (leaf == 1)
        answer.edx |= 1 << 22;
    if (leaf == 6)
        answer.eax = fine << 5;
    return answer;
}

bool msr_reachable(void)
{
    return true;
}

bool msr_read(uint32_t index, uint64_t *value)
{
    *value = modulation;
    return index == CLOCK_MODULATION;
}

bool msr_write(uint32_t index, uint64_t value)
{
    bool reserved_bits = value & ~(ENABLE | (fine ? DUTY : DUTY - 1));
    if (index != CLOCK_MODULATION || reserved_bits || value == ENABLE)
        return false;
    fprintf(stderr, "%#lx\n", value);
    modulation = value;
    return true;
}

// The linker sends the suite's work through here.
void __real_chain_add(void *argument, uint64_t loops);

void __wrap_chain_add(void *argument, uint64_t loops)
{
    if (crash_at && modulation == crash_at)
        __builtin_trap();
    __real_chain_add(argument, modulation & ENABLE ? loops * 16 / (modulation & DUTY) : loops);
}
