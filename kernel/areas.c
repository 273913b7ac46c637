#include "kernel/areas.h"

#include "kernel/memory.h"
#include "kernel/numa.h"
#include "kernel/paging.h"
#include "kernel/x86.h"

static struct area {
    uint64_t start, bytes;
} areas[] = {{BENCH_HEAP, 0}, {BENCH_POOL, 0}, {BENCH_INBOX, 0}};

static uint32_t chosen_node = ANY_NODE;
static bool chosen_small;

static void shrink(struct area *area, size_t bytes)
{
    while (area->bytes > bytes) {
        area->bytes -= LARGE_PAGE_BYTES;
        memory_give_back_large_page(paging_find(area->start + area->bytes));
        paging_map_large(read_cr3(), area->start + area->bytes, 0, UNMAPPED, false);
    }
    write_cr3(read_cr3());
}

bool area_grow(uint64_t start, size_t total_bytes)
{
    struct area *area = &areas[(start == BENCH_POOL) + 2 * (start == BENCH_INBOX)];
    size_t before = area->bytes;
    if (total_bytes > memory_total_bytes())
        return false;
    for (; area->bytes < total_bytes; area->bytes += LARGE_PAGE_BYTES) {
        uint64_t page = memory_take_large_page(start == BENCH_INBOX ? ANY_NODE : chosen_node);
        if (!page) {
            shrink(area, before);
            return false;
        }
        paging_map_large(read_cr3(), area->start + area->bytes, page, USER_WRITE, chosen_small);
    }
    return true;
}

bool areas_restart(uint32_t node, bool small_pages)
{
    if (node != ANY_NODE && !numa_range_from(node, 0).end)
        return false;
    shrink(&areas[0], 0);
    shrink(&areas[1], 0);
    chosen_node = node;
    chosen_small = small_pages;
    return true;
}

bool areas_use_small_pages(void)
{
    return chosen_small;
}
