// The platform calls that the kernel serves directly.
#include "bench/platform/machine.h"

#include "bench/platform/console.h"
#include "bench/platform/memory.h"
#include "bench/platform/metal/call.h"
#include "bench/platform/registers.h"
#include "bench/platform/vector.h"

// Called by entry.asm.
void metal_main(void)
{
    static struct launch launch;
    vector_init();
    vector_reset();
    kernel_call(CALL_DESCRIBE, (uintptr_t)&launch, 0, 0, 0);
    kernel_call(CALL_EXIT, bench_main(&launch), 0, 0, 0);
}

bool machine_hosted(void)
{
    return false;
}

bool clock_read(size_t nth, struct clock_reading *reading)
{
    return kernel_call(CALL_READ_CLOCK, nth, (uintptr_t)reading, 0, 0);
}

uint64_t ring0_call(const void *function, uint64_t a, uint64_t b, uint64_t c)
{
    return kernel_call(CALL_RING0, (uintptr_t)function, a, b, c);
}

void console_write(const char *text, size_t bytes)
{
    kernel_call(CALL_WRITE, (uintptr_t)text, bytes, 0, 0);
}

void *heap_grow(size_t total_bytes)
{
    return kernel_call(CALL_GROW, BENCH_HEAP, total_bytes, 0, 0) ? (void *)BENCH_HEAP : NULL;
}

struct cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
    return cpuid_instruction(leaf, subleaf);
}

bool msr_reachable(void)
{
    return true;
}

bool msr_read(uint32_t index, uint64_t *value)
{
    return kernel_call(CALL_READ_MSR, index, (uintptr_t)value, 0, 0);
}

bool msr_write(uint32_t index, uint64_t value)
{
    return kernel_call(CALL_WRITE_MSR, index, value, 0, 0);
}
