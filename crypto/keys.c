// Key preparation.
#include "crypto/internal.h"
#include "crypto/stitch.h"

enum {
    AES128_ROUNDS = 10,
    SHA1_WORDS = STITCH_SHA1_SIZE / 4,
    SHA1_BLOCK_SIZE = 64,
    SHA1_LENGTH_SIZE = 8,
    SHA1_END_MARK = 0x80,
    HMAC_IPAD = 0x36,
    HMAC_OPAD = 0x5c,
};

static void wipe(void *secret, size_t size)
{
    __builtin_memset(secret, 0, size);
    __asm__ volatile("" : : "r"(secret) : "memory"); // keeps the dead stores
}

static void sha1_start(uint32_t state[SHA1_WORDS])
{
    static const uint32_t initial[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    for (size_t i = 0; i < SHA1_WORDS; i++)
        state[i] = initial[i];
}

// `size` is at least one block.
static void sha1(const uint8_t *in, size_t size, uint8_t digest[STITCH_SHA1_SIZE])
{
    const size_t tail_size = size % SHA1_BLOCK_SIZE;
    const size_t padded_blocks = (tail_size + SHA1_LENGTH_SIZE) / SHA1_BLOCK_SIZE + 1;
    uint8_t padded[2 * SHA1_BLOCK_SIZE] = {0};
    uint32_t state[SHA1_WORDS];

    for (size_t i = 0; i < tail_size; i++)
        padded[i] = in[size - tail_size + i];
    padded[tail_size] = SHA1_END_MARK;
    for (size_t i = 0; i < SHA1_LENGTH_SIZE; i++)
        padded[padded_blocks * SHA1_BLOCK_SIZE - 1 - i] = (uint8_t)(size * 8 >> 8 * i);

    sha1_start(state);
    stitch_sha1_compress(state, in, size / SHA1_BLOCK_SIZE);
    stitch_sha1_compress(state, padded, padded_blocks);
    for (size_t i = 0; i < STITCH_SHA1_SIZE; i++)
        digest[i] = (uint8_t)(state[i / 4] >> (24 - i % 4 * 8));
    wipe(padded, sizeof padded);
    wipe(state, sizeof state);
}

// The state after hashing one block: the secret, extended with zeros and XORed with `pad`.
static void absorb_key(uint32_t state[SHA1_WORDS], const uint8_t *secret, size_t size, uint8_t pad)
{
    uint8_t block[SHA1_BLOCK_SIZE];

    for (size_t i = 0; i < sizeof block; i++)
        block[i] = i < size ? secret[i] ^ pad : pad;
    sha1_start(state);
    stitch_sha1_compress(state, block, 1);
    wipe(block, sizeof block);
}

void stitch_hmac_sha1_init(struct stitch_hmac_sha1_key *key, const void *secret, size_t size)
{
    uint8_t digest[STITCH_SHA1_SIZE];

    if (size > SHA1_BLOCK_SIZE) {
        sha1(secret, size, digest);
        secret = digest;
        size = sizeof digest;
    }
    absorb_key(key->inner, secret, size, HMAC_IPAD);
    absorb_key(key->outer, secret, size, HMAC_OPAD);
    wipe(digest, sizeof digest);
}

enum stitch_status stitch_aes_init(struct stitch_aes_key *key, const void *secret, size_t size)
{
    if (size != STITCH_AES128_KEY_SIZE)
        return STITCH_BAD_LENGTH;
    stitch_aes128_expand(key->round_keys, secret);
    key->rounds = AES128_ROUNDS;
    return STITCH_OK;
}
