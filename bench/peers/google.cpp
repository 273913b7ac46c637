#include <benchmark/benchmark.h>

#include "workloads.h"

static void workload(benchmark::State &state)
{
    prepare(0);
    for (auto _ : state)
        WORKLOAD();
}

BENCHMARK(workload);
BENCHMARK_MAIN();
