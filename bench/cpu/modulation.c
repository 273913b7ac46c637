#include "bench/cpu/modulation.h"

#include <stddef.h>

#include "bench/cpu/identify.h"

enum {
    IA32_CLOCK_MODULATION = 0x19A,
    ENABLE = 1 << 4,
    DUTY_FIELD = 0x0E,
    FINE_DUTY_FIELD = 0x0F, // bit 0 is reserved without the extension
    SIXTEENTHS = 16,
};

static uint64_t found;

const char *modulation_open(void)
{
    if (!cpu.clock_modulation)
        return "IA32_CLOCK_MODULATION is missing: CPUID does not offer it";
    if (!msr_reachable())
        return "IA32_CLOCK_MODULATION is out of reach under an operating system: boot the image";
    if (!msr_read(IA32_CLOCK_MODULATION, &found))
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
    uint64_t value = found & ~(uint64_t)ENABLE, read_back;
    if (on < modulation_steps())
        value = (value & ~field) | ENABLE | on * SIXTEENTHS / modulation_steps();
    return msr_write(IA32_CLOCK_MODULATION, value) && msr_read(IA32_CLOCK_MODULATION, &read_back) &&
           read_back == value;
}

void modulation_close(void)
{
    msr_write(IA32_CLOCK_MODULATION, found);
}
