#include "kernel/memory.h"

#include "kernel/console.h"
#include "kernel/paging.h"

static const struct memory_region *regions, *regions_end;
static struct memory_region module;

void memory_init(const struct boot_info *boot)
{
    regions = boot->regions;
    regions_end = regions + boot->region_count;
    module = boot->module;
}

uint64_t memory_total_bytes(void)
{
    uint64_t total = 0;
    for (const struct memory_region *region = regions; region < regions_end; region++)
        total += region->end - region->start;
    return total;
}

// The lowest large page of RAM from `from` up, or 0. Firmware need not sort its map.
static uint64_t lowest_large_page(uint64_t from)
{
    uint64_t lowest = 0;
    for (const struct memory_region *region = regions; region < regions_end; region++) {
        uint64_t page = ROUND_UP(MAX(region->start, from), LARGE_PAGE_BYTES);
        if (page + LARGE_PAGE_BYTES <= region->end && (!lowest || page < lowest))
            lowest = page;
    }
    return lowest;
}

static bool overlaps(uint64_t page, uint64_t start, uint64_t end)
{
    return page < end && page + LARGE_PAGE_BYTES > start;
}

uint64_t memory_take_large_page(void)
{
    static uint64_t next = LARGE_PAGE_BYTES; // firmware scribbles on the first
    uint64_t page = lowest_large_page(next);
    while (page && (overlaps(page, (uintptr_t)image_start, (uintptr_t)image_end) ||
                    overlaps(page, module.start, module.end)))
        page = lowest_large_page(page + LARGE_PAGE_BYTES);
    if (page)
        next = page + LARGE_PAGE_BYTES;
    return page;
}

uint64_t memory_take_page(void)
{
    static uint64_t next;
    if (next % LARGE_PAGE_BYTES == 0) {
        next = memory_take_large_page();
        if (!next || next >= PAGING_BOOT_MAPPED)
            panic("out of memory below 4 GiB");
    }
    next += PAGE_BYTES;
    return next - PAGE_BYTES;
}
