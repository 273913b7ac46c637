#include <barebench.h>

#include "workloads.h"

#ifndef WORKLOAD
#define WORKLOAD latency_chain
#endif

BENCH(workload, .setup = prepare)
{
    WORKLOAD();
}
