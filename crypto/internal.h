// The assembly functions. They check nothing, and take the members of a key one by one, so that the
// assembly knows no struct's layout. Round keys must be aligned to 16 bytes.
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

void stitch_aes128_expand(void *round_keys, const void *secret);

// `size` is a multiple of the AES block, and not 0.
void stitch_aes128_cbc_encrypt(const void *round_keys, const uint8_t *iv, const void *in, void *out,
                               size_t size);

// `count` is not 0. Runs on a CPU that supports any path.
void stitch_sha1_compress(uint32_t *state, const void *blocks, size_t count);

typedef void stitch_hmac_fn(const uint32_t *inner, const uint32_t *outer, const void *in,
                            size_t size, uint8_t *tag);
stitch_hmac_fn stitch_hmac_sha1_westmere, stitch_hmac_sha1_sha_ni;

// `size` is a multiple of the AES block, and not 0.
typedef void stitch_seal_fn(const void *round_keys, const uint8_t *iv, const void *in, void *out,
                            size_t size, const uint32_t *inner, const uint32_t *outer,
                            uint8_t *tag);
stitch_seal_fn stitch_aes128_cbc_hmac_sha1_westmere, stitch_aes128_cbc_hmac_sha1_sha_ni;

#pragma GCC visibility pop
