// The one copy of stb_image's zlib decoder, and of nothing else in it.
#include "bench/platform/metal/inflate.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_ZLIB
#define STBI_SUPPORT_ZLIB
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_SIMD
#define STBI_NO_THREAD_LOCALS
#define STBI_ASSERT(condition) (void)0
#define STBI_MALLOC(bytes) NULL
#define STBI_REALLOC(memory, bytes) NULL
#define STBI_FREE(memory) (void)0
#ifndef __clang_analyzer__
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image.h>

bool inflate_exactly(void *to, int bytes, const void *from, int packed_bytes)
{
    return stbi_zlib_decode_buffer(to, bytes, from, packed_bytes) == bytes;
}
#endif
