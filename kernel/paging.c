#include "kernel/paging.h"

#include "kernel/memory.h"
#include "kernel/x86.h"

enum {
    PRESENT = 1 << 0,
    WRITABLE = 1 << 1,
    USER = 1 << 2,
    UNCACHED = 3 << 3, // PWT and PCD
    // Set beforehand, so that the CPU never has to during a measurement.
    ACCESSED = 1 << 5,
    DIRTY = 1 << 6,
    LARGE = 1 << 7,

    ENTRIES = 512,
    EFER_NXE = 1 << 11,
    CPUID_EDX_NX = 1 << 20,
};

#define MSR_EFER 0xC0000080
#define ADDRESS_BITS 0x000FFFFFFFFFF000ull

static uint64_t no_execute; // firmware can switch the feature off

void paging_init(void)
{
    uint64_t efer;
    if ((cpuid_instruction(0x80000001, 0).edx & CPUID_EDX_NX) && msr_try_read(MSR_EFER, &efer) &&
        msr_try_write(MSR_EFER, efer | EFER_NXE))
        no_execute = 1ull << 63;
}

static uint64_t new_table(void)
{
    uint64_t *table = (uint64_t *)memory_take_page();
    for (int i = 0; i < ENTRIES; i++)
        table[i] = 0;
    return (uintptr_t)table | PRESENT | WRITABLE | USER | ACCESSED;
}

void paging_map(uint64_t virtual, uint64_t physical, size_t page_bytes, enum access access)
{
    const uint64_t bits[] = {
        [KERNEL_RAM] = WRITABLE,         [KERNEL_DEVICE] = WRITABLE | UNCACHED,
        [USER_READ] = USER | no_execute, [USER_WRITE] = USER | WRITABLE | no_execute,
        [USER_EXECUTE] = USER,
    };
    uint64_t *table = (uint64_t *)(read_cr3() & ADDRESS_BITS);
    for (uint64_t span = 1ull << 39; span > page_bytes; span /= ENTRIES) {
        uint64_t *entry = &table[virtual / span % ENTRIES];
        if (!*entry)
            *entry = new_table();
        table = (uint64_t *)(*entry & ADDRESS_BITS);
    }
    table[virtual / page_bytes % ENTRIES] = physical | bits[access] | PRESENT | ACCESSED | DIRTY |
                                            (page_bytes > PAGE_BYTES ? LARGE : 0);
    __asm__ volatile("invlpg (%0)" : : "r"(virtual) : "memory");
}

void *paging_reach(uint64_t physical, size_t bytes, enum access access)
{
    uint64_t page = physical - physical % LARGE_PAGE_BYTES;
    for (; page < physical + bytes; page += LARGE_PAGE_BYTES)
        if (page >= PAGING_BOOT_MAPPED || access == KERNEL_DEVICE)
            paging_map(page, page, LARGE_PAGE_BYTES, access);
    return (void *)physical;
}
