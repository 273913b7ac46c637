#include "kernel/user.h"

#include "kernel/console.h"
#include "kernel/cpu.h"
#include "kernel/memory.h"
#include "kernel/paging.h"
#include "kernel/x86.h"

extern const struct bench_header bench_image; // kernel/bench_image.asm

const struct bench_header *user_image(void)
{
    return &bench_image;
}

static void map_image(uint64_t start, uint64_t end, enum access access)
{
    paging_map_new(start, end, (uintptr_t)&bench_image + start - bench_image.start, access);
}

// The bench zeroes what it needs to: ring 0 can be a thousand times slower under a hypervisor.
static void map_fresh(uint64_t start, uint64_t end)
{
    static uint64_t next, left; // of a large page
    for (uint64_t bytes; start < end; start += bytes, next += bytes, left -= bytes) {
        if (!left && !(next = memory_take_large_page(FOR_KERNEL)))
            panic("there is too little memory for the bench");
        left = left ? left : LARGE_PAGE_BYTES;
        bytes = MIN(end - start, left);
        paging_map_new(start, start + bytes, next, USER_WRITE);
    }
}

static void aim(struct trap_frame *frame, uint64_t rip, uint64_t rsp)
{
    frame->rip = rip;
    frame->cs = USER_CODE;
    frame->rflags = RFLAGS_RESERVED | RFLAGS_INTERRUPTS;
    frame->rsp = rsp;
    frame->ss = USER_DATA;
}

void user_start(void)
{
    map_image(bench_image.start, bench_image.code_end, USER_EXECUTE);
    map_image(bench_image.code_end, bench_image.constants_end, USER_READ);
    map_image(bench_image.constants_end, bench_image.data_end, USER_WRITE);
    map_fresh(bench_image.data_end, bench_image.zeros_end);
    map_fresh(BENCH_STACK_TOP - BENCH_STACK_BYTES, BENCH_STACK_TOP);
    map_fresh(BENCH_UPCALL_STACK_TOP - BENCH_UPCALL_STACK_BYTES, BENCH_UPCALL_STACK_TOP);
    struct trap_frame frame = {0};
    aim(&frame, bench_image.entry, BENCH_STACK_TOP);
    resume(&frame, read_cr3());
}

const void *user_map_module(uint64_t start, uint64_t end)
{
    uint64_t first = start - start % LARGE_PAGE_BYTES;
    for (uint64_t page = first; page < end; page += LARGE_PAGE_BYTES)
        paging_map(BENCH_MODULE + page - first, page, USER_READ);
    return (const void *)(BENCH_MODULE + start - first);
}

void user_upcall(struct trap_frame *frame, enum upcall_reason reason)
{
    struct upcall *upcall = (struct upcall *)BENCH_UPCALL_STACK_TOP - 1;
    upcall->frame = *frame;
    upcall->reason = reason;
    upcall->address = read_cr2();
    aim(frame, bench_image.upcall, (uintptr_t)upcall);
}

bool user_in_upcall(const struct trap_frame *frame)
{
    return BENCH_UPCALL_STACK_TOP - frame->rsp <= BENCH_UPCALL_STACK_BYTES + PAGE_BYTES;
}
