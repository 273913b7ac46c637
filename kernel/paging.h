// The page tables. The kernel sees physical memory at its own address; ring 3 sees none of that.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PAGING_BOOT_MAPPED (4ull << 30)

enum access {
    KERNEL_RAM,
    KERNEL_DEVICE,
    USER_READ,
    USER_WRITE,
    USER_EXECUTE,
};

void paging_init(void);

// Maps one page of PAGE_BYTES or LARGE_PAGE_BYTES.
void paging_map(uint64_t virtual, uint64_t physical, size_t page_bytes, enum access access);

// Makes a range of firmware's memory or of a device's registers reachable, and returns it.
void *paging_reach(uint64_t physical, size_t bytes, enum access access);
