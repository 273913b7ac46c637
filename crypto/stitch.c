// The operations: check the arguments, then call the path's assembly. A table of function pointers
// would need relocating when the library is loaded, so the choice is made in code.
#include "crypto/stitch.h"
#include "crypto/internal.h"

static bool is_path(enum stitch_path path)
{
    return (unsigned)path < STITCH_PATH_COUNT;
}

enum stitch_status stitch_aes_cbc_encrypt(enum stitch_path path, const struct stitch_aes_key *key,
                                          const uint8_t iv[STITCH_AES_BLOCK_SIZE], const void *in,
                                          void *out, size_t size)
{
    if (!is_path(path))
        return STITCH_BAD_PATH;
    if (size % STITCH_AES_BLOCK_SIZE)
        return STITCH_BAD_LENGTH;
    if (size)
        stitch_aes128_cbc_encrypt(key->round_keys, iv, in, out, size);
    return STITCH_OK;
}

enum stitch_status stitch_hmac_sha1(enum stitch_path path, const struct stitch_hmac_sha1_key *key,
                                    const void *in, size_t size, uint8_t tag[STITCH_SHA1_SIZE])
{
    if (!is_path(path))
        return STITCH_BAD_PATH;

    stitch_hmac_fn *hmac =
        path == STITCH_SHA_NI ? stitch_hmac_sha1_sha_ni : stitch_hmac_sha1_westmere;
    hmac(key->inner, key->outer, in, size, tag);
    return STITCH_OK;
}

enum stitch_status stitch_aes_cbc_hmac_sha1_seal(enum stitch_path path,
                                                 const struct stitch_aes_key *cipher_key,
                                                 const struct stitch_hmac_sha1_key *mac_key,
                                                 const uint8_t iv[STITCH_AES_BLOCK_SIZE],
                                                 const void *in, void *out, size_t size,
                                                 uint8_t tag[STITCH_SHA1_SIZE])
{
    if (!is_path(path))
        return STITCH_BAD_PATH;
    if (size % STITCH_AES_BLOCK_SIZE)
        return STITCH_BAD_LENGTH;
    if (!size)
        return stitch_hmac_sha1(path, mac_key, out, 0, tag);

    stitch_seal_fn *seal = path == STITCH_SHA_NI ? stitch_aes128_cbc_hmac_sha1_sha_ni
                                                 : stitch_aes128_cbc_hmac_sha1_westmere;
    seal(cipher_key->round_keys, iv, in, out, size, mac_key->inner, mac_key->outer, tag);
    return STITCH_OK;
}
