// The tables of benchmarks and options. Any file may add rows to each, once:
//
//     BENCHMARKS = {{.name = "suite/name", .summary = "...", .run = run}};
#pragma once

#include <stddef.h>

// A benchmark runs as one or more cases. Each has a deadline and a fault handler of its own, and
// its results are logged before the next starts.
struct bench_case {
    const void *data; // the benchmark's
    size_t index;
};

struct benchmark {
    const char *name, *summary;
    void (*run)(struct bench_case);
    size_t (*cases)(void);                // NULL means one
    double (*seconds)(struct bench_case); // how long it may take; NULL means about a second
    const void *data;
};

struct option {
    const char *name;
    const char *values; // NULL for a word that takes none
    const char *summary;
    // Returns NULL if it took the value, or else what a value must be.
    const char *(*parse)(const char *value);
};

// The alignment keeps the compiler from padding between one file's rows and the next's.
#define BENCHMARKS                                                                                 \
    __attribute__((used, section("benchmarks"),                                                    \
                   aligned(8))) static const struct benchmark benchmark_rows[]
#define OPTIONS                                                                                    \
    __attribute__((used, section("options"), aligned(8))) static const struct option option_rows[]

extern const struct benchmark __start_benchmarks[], __stop_benchmarks[];
extern const struct option __start_options[], __stop_options[];

#define FOR_EACH_BENCHMARK(row)                                                                    \
    for (const struct benchmark *(row) = __start_benchmarks; (row) < __stop_benchmarks; (row)++)
#define FOR_EACH_OPTION(row)                                                                       \
    for (const struct option *(row) = __start_options; (row) < __stop_options; (row)++)
