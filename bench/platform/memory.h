// One heap that only grows.
#pragma once

#include <stddef.h>

enum { HEAP_PAGE_BYTES = 2 << 20 };

// Returns the start of the heap once `total_bytes` of it are usable, or NULL if the machine has no
// more. The start never moves and is a multiple of HEAP_PAGE_BYTES. Nothing is zeroed.
void *heap_grow(size_t total_bytes);
