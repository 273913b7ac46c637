#include "bench/engine/arena.h"

#include "bench/engine/runner.h"
#include "bench/platform/memory.h"

enum { CACHE_LINE_BYTES = 64 };

static char *heap;
static size_t used, usable;

void *arena_take(size_t bytes)
{
    size_t start = ROUND_UP(used, CACHE_LINE_BYTES);
    size_t needed = ROUND_UP(start + bytes, HEAP_PAGE_BYTES);
    if (needed > usable) {
        char *grown = heap_grow(needed);
        if (!grown)
            runner_skip("too little memory: it needs more than %lu MiB", (used + bytes) >> 20);
        heap = grown;
        usable = needed;
    }
    used = start + bytes;
    return memset(heap + start, 0, bytes);
}

const char *arena_vformat(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int bytes = stbsp_vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_take(bytes);
    stbsp_vsnprintf(text, bytes, format, arguments);
    return text;
}

const char *arena_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(format, arguments);
    va_end(arguments);
    return text;
}

size_t arena_mark(void)
{
    return used;
}

void arena_release(size_t mark)
{
    used = mark;
}
