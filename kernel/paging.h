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
    USER_ANY,
    UNMAPPED,
};

void paging_init(void);

// Maps one page of PAGE_BYTES or LARGE_PAGE_BYTES.
void paging_map(uint64_t virtual, uint64_t physical, size_t page_bytes, enum access access);

// The same in another address space, which must not be the current one.
void paging_map_in(uint64_t space, uint64_t virtual, uint64_t physical, size_t page_bytes,
                   enum access access);

// An address space, as a value for CR3, in which ring 3 can reach nothing. The kernel can reach the
// bench, and its own low 4 GiB but for the range from SANDBOX_LOW.
uint64_t paging_new_space(void);

// The physical address of a mapped large page.
uint64_t paging_find(uint64_t virtual);

// Makes a range of firmware's memory or of a device's registers reachable, and returns it.
void *paging_reach(uint64_t physical, size_t bytes, enum access access);
