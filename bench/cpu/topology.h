// Where each hardware thread is, and what kind of core it belongs to.
#pragma once

#include "bench/platform/cores.h"

enum { MAX_CACHES = 6 };

struct thread {
    bool usable;
    bool efficient; // the lesser kind of core in a hybrid CPU
    uint32_t apic_id, node;
    uint32_t package, core; // threads of one core have the same of both
};

struct cache {
    unsigned level;
    const char *kind; // "data", "instruction" or "unified"
    uint64_t bytes;
    unsigned sharers; // at most this many threads
};

extern struct thread threads[MAX_CORES];

#define FOR_EACH_THREAD(index)                                                                     \
    for (size_t(index) = 0; (index) < cores_limit(); (index)++)                                    \
        if (threads[index].usable)

// Visits every thread. Needs cpu_identify.
void topology_explore(void);

bool are_siblings(size_t a, size_t b);

// Those of the current thread. Returns how many there are.
size_t topology_caches(struct cache caches[MAX_CACHES]);
