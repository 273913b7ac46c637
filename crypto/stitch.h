// libstitch: AES-CBC and HMAC-SHA1 for x86-64, each alone and stitched into one instruction stream.
//
// The library is freestanding and keeps no state, so threads may share keys. Buffers need no
// alignment, and a buffer of size 0 may be NULL. No branch or address depends on a key or on data.
// SHA-1 is here for study: do not choose it for a new protocol.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    STITCH_AES_BLOCK_SIZE = 16,
    STITCH_AES128_KEY_SIZE = 16,
    STITCH_AES_MAX_ROUNDS = 14,
    STITCH_SHA1_SIZE = 20,
};

// A call that does not return STITCH_OK has written nothing.
enum stitch_status {
    STITCH_OK,
    STITCH_BAD_LENGTH,
    STITCH_BAD_PATH, // not a member of enum stitch_path
};

// The instructions that an operation may use, oldest first. All paths give the same bytes.
enum stitch_path {
    STITCH_WESTMERE, // AES-NI; integer SHA-1 rounds with an SSSE3 message schedule
    STITCH_SHA_NI,   // AES-NI and the SHA extensions
    STITCH_PATH_COUNT,
};

// "westmere" or "sha-ni"; NULL for a value that is not a path.
const char *stitch_path_name(enum stitch_path path);

// Whether this CPU can run the path. It executes CPUID, which traps in a virtual machine, so ask
// once and not per message. No other function checks: on a CPU that lacks the path they raise #UD.
bool stitch_path_supported(enum stitch_path path);

// Prepared keys. Their members are private. One key serves every path, and preparing it needs a CPU
// that supports some path. They hold secrets, which the caller wipes after use.
struct stitch_aes_key {
    _Alignas(16) uint8_t round_keys[STITCH_AES_MAX_ROUNDS + 1][STITCH_AES_BLOCK_SIZE];
    uint32_t rounds;
};

struct stitch_hmac_sha1_key {
    uint32_t inner[STITCH_SHA1_SIZE / 4];
    uint32_t outer[STITCH_SHA1_SIZE / 4];
};

// `size` must be STITCH_AES128_KEY_SIZE.
enum stitch_status stitch_aes_init(struct stitch_aes_key *key, const void *secret, size_t size);

// `size` may be anything.
void stitch_hmac_sha1_init(struct stitch_hmac_sha1_key *key, const void *secret, size_t size);

// Encrypts `size` bytes, a multiple of STITCH_AES_BLOCK_SIZE, and adds no padding. `out` is either
// `in` or does not overlap it.
enum stitch_status stitch_aes_cbc_encrypt(enum stitch_path path, const struct stitch_aes_key *key,
                                          const uint8_t iv[STITCH_AES_BLOCK_SIZE], const void *in,
                                          void *out, size_t size);

// Authenticates `size` bytes; `size` may be anything.
enum stitch_status stitch_hmac_sha1(enum stitch_path path, const struct stitch_hmac_sha1_key *key,
                                    const void *in, size_t size, uint8_t tag[STITCH_SHA1_SIZE]);

// Encrypt-then-MAC in one pass: the result of stitch_aes_cbc_encrypt followed by stitch_hmac_sha1
// of `out`. The tag covers the ciphertext alone, not the IV.
enum stitch_status stitch_aes_cbc_hmac_sha1_seal(enum stitch_path path,
                                                 const struct stitch_aes_key *cipher_key,
                                                 const struct stitch_hmac_sha1_key *mac_key,
                                                 const uint8_t iv[STITCH_AES_BLOCK_SIZE],
                                                 const void *in, void *out, size_t size,
                                                 uint8_t tag[STITCH_SHA1_SIZE]);
