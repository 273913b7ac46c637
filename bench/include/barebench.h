// Declares benchmarks for `barebench measure`, in C or C++. docs/measure.md is the manual.
//
//     static char *text;
//     static void prepare(size_t size) { text = calloc(size, 1); }
//
//     BENCH(search, .setup = prepare, .sizes = {64, 4096}, .bytes_per_size = 1)
//     {
//         bench_keep(memchr(text, 'x', size));
//     }
#ifndef BAREBENCH_H
#define BAREBENCH_H

#include <stddef.h>
#include <stdint.h>

// The braces after BENCH hold one call of the code. `size` is the current one of `sizes`, or 0.
// Any of these options may follow the name; C++ wants them in this order.
//
//   .setup = f            f(size) runs once, untimed
//   .reset = f            f(size) runs before each call, untimed; calls are then timed one by one
//   .sizes = {a, b, ...}  up to 32 sizes above 0, each measured in a fresh copy of the program
//   .bytes = n            bytes in a call, for cycles a byte
//   .bytes_per_size = n   the same as n * size
#define BENCH(...) BAREBENCH_NAMED_(__VA_ARGS__, )

// Makes the compiler compute the value, and finish all stores to memory that it may point at.
#define bench_keep(...)                                                                            \
    do {                                                                                           \
        BAREBENCH_AUTO_ barebench_kept_ = (__VA_ARGS__);                                           \
        __asm__ __volatile__("" : : BAREBENCH_ANYWHERE_()(barebench_kept_) : "memory");            \
    } while (0)

// Makes the compiler forget what it knows about a variable, so that it cannot fold a constant
// input.
#define bench_hide(variable) __asm__ __volatile__("" : BAREBENCH_ANYWHERE_("+")(variable))

// The rest is private.

#ifdef __cplusplus
#define BAREBENCH_AUTO_ const auto &
#else
#define BAREBENCH_AUTO_ __extension__ __auto_type
#endif

// Clang picks badly among constraints, and keeps declarations in order by itself.
#ifdef __clang__
#define BAREBENCH_ANYWHERE_(access) access "r,m"
#define BAREBENCH_IN_ORDER_
#else
#define BAREBENCH_IN_ORDER_ no_reorder,
#define BAREBENCH_ANYWHERE_(access) access "r,x,m"
#endif

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// The size travels as a pointer, since that is what a timer passes on.
struct barebench_code {
    void (*loop)(void *size, uint64_t calls);
    void (*once)(void *size, uint64_t unused);
};

struct barebench_benchmark {
    char name[128];
    struct barebench_code code, twin; // the twin does nothing, in the same way
    void (*function)(void);           // the plain function that it calls, if it is made for one
    void (*setup)(size_t size);
    void (*reset)(size_t size);
    uint64_t sizes[32];
    uint64_t bytes, bytes_per_size;
};

#define BAREBENCH_CODE_(prefix, call)                                                              \
    __attribute__((noinline)) static void prefix##_loop(void *argument, uint64_t calls)            \
    {                                                                                              \
        size_t size = (size_t)argument;                                                            \
        for ((void)size; calls; calls--) {                                                         \
            call;                                                                                  \
            __asm__ __volatile__("" : "+r"(size) : : "memory");                                    \
        }                                                                                          \
    }                                                                                              \
    __attribute__((noinline)) static void prefix##_once(void *argument, uint64_t unused)           \
    {                                                                                              \
        size_t size = (size_t)argument;                                                            \
        (void)unused;                                                                              \
        __asm__ __volatile__("lfence" : "+r"(size) : : "memory");                                  \
        call;                                                                                      \
        __asm__ __volatile__("lfence" : : : "memory");                                             \
    }

#define BAREBENCH_DECLARE_(id, text, call, twin_call, ...)                                         \
    BAREBENCH_CODE_(id, call)                                                                      \
    BAREBENCH_CODE_(id##_twin, twin_call)                                                          \
    __attribute__((used, BAREBENCH_IN_ORDER_ section("barebench"),                                 \
                   aligned(8))) static const struct barebench_benchmark id = {                     \
        .name = text,                                                                              \
        .code = {id##_loop, id##_once},                                                            \
        .twin = {id##_twin_loop, id##_twin_once},                                                  \
        __VA_ARGS__};

#define BAREBENCH_NAMED_(label, ...)                                                               \
    __attribute__((always_inline)) static __inline__ void bench_##label##_body(size_t size);       \
    BAREBENCH_DECLARE_(bench_##label, #label, bench_##label##_body(size), (void)0, __VA_ARGS__)    \
    static __inline__ void bench_##label##_body(size_t size __attribute__((unused)))

#endif
