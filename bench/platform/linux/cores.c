#define _GNU_SOURCE
#include "bench/platform/cores.h"

#include <sched.h>
#include <unistd.h>

#include "kernel/libc.h"

// Those that the process was allowed when it started, as by taskset.
static const cpu_set_t *allowed(void)
{
    static cpu_set_t set;
    if (!CPU_COUNT(&set))
        sched_getaffinity(0, sizeof set, &set);
    return &set;
}

size_t cores_limit(void)
{
    size_t limit = MIN(CPU_SETSIZE, MAX_CORES);
    while (limit > 1 && !CPU_ISSET(limit - 1, allowed()))
        limit--;
    return limit;
}

struct core core_describe(size_t index)
{
    unsigned cpu, node = 0;
    getcpu(&cpu, &node);
    return (struct core){CPU_ISSET(index, allowed()), node};
}

size_t core_current(void)
{
    return sched_getcpu();
}

bool core_move(size_t index)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(index, &set);
    return CPU_ISSET(index, allowed()) && sched_setaffinity(0, sizeof set, &set) == 0;
}
