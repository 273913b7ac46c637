// Physical memory. Nothing is ever given back, and nothing is zeroed.
#pragma once

#include "kernel/boot_info.h"

enum { PAGE_BYTES = 4 << 10, LARGE_PAGE_BYTES = 2 << 20 };

void memory_init(const struct boot_info *boot);
uint64_t memory_total_bytes(void);

// Returns 0 when none is left.
uint64_t memory_take_large_page(void);

// A page that the kernel can reach at its physical address. Panics when none is left.
uint64_t memory_take_page(void);
