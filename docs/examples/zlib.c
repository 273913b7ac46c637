// barebench measure docs/examples/zlib.c -l z
#include <barebench.h>
#include <stdlib.h>
#include <zlib.h>

static unsigned char *data;

static void fill(size_t size)
{
    data = malloc(size);
    for (size_t i = 0; i < size; i++)
        data[i] = i * 131;
}

BENCH(crc32, .setup = fill, .sizes = {64, 4096, 1 << 20}, .bytes_per_size = 1)
{
    bench_keep(crc32(0, data, size));
}

BENCH(adler32, .setup = fill, .sizes = {64, 4096, 1 << 20}, .bytes_per_size = 1)
{
    bench_keep(adler32(1, data, size));
}
