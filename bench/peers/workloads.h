// The code that barebench and Google Benchmark both measure. WORKLOAD names one of them.
#pragma once

#include <stdint.h>
#include <string.h>

enum { SUM_BYTES = 1024, COPY_BYTES = 64 << 10 };

__attribute__((aligned(4096))) static unsigned char source[COPY_BYTES], target[COPY_BYTES];

static inline void prepare(size_t unused)
{
    (void)unused;
    for (size_t i = 0; i < COPY_BYTES; i++)
        source[i] = target[i] = i;
}

// 100 multiplications, each waiting for the last. The product is carried from call to call.
static inline void latency_chain(void)
{
    static uint64_t product;
    __asm__ volatile(".rept 100; imul %0, %0; .endr" : "+r"(product));
}

static inline void throughput_loop(void)
{
    unsigned sum = 0;
    for (size_t i = 0; i < SUM_BYTES; i++) {
        sum += source[i];
        __asm__ volatile("" : "+r"(sum) : : "memory");
    }
}

static inline void copy_64k(void)
{
    size_t bytes = COPY_BYTES;
    __asm__ volatile("" : "+r"(bytes));
    memcpy(target, source, bytes);
    __asm__ volatile("" : : "r"(target) : "memory");
}
