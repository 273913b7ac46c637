#pragma once

#include <stdbool.h>

// Whether `from` is a zlib stream of exactly that many bytes.
bool inflate_exactly(void *to, int bytes, const void *from, int packed_bytes);
