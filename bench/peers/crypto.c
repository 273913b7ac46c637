// Times AES-128-CBC + HMAC-SHA1 (encrypt-then-MAC) in libstitch, OpenSSL and ipsec-mb.
//
// Usage: PROGRAM [SIZE...]
//
// Each library gets its fastest calls: prepared keys, warm data, encryption in place. OpenSSL's CBC
// is even spared a new IV for each message. An LFENCE keeps one message from overlapping the next.
// The contenders take turns in short samples, and each one's median counts. Cycles are TSC ticks
// scaled by a chain of multiplications that is timed in the same turn.
#define OPENSSL_SUPPRESS_DEPRECATED // SHA1_Update is faster than the EVP calls that replace it
#define NO_COMPAT_IMB_API_053       // ipsec-mb's old names collide with OpenSSL's

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <x86intrin.h>

#include <intel-ipsec-mb.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "crypto/stitch.h"

enum {
    MAX_SIZE = 1 << 20,
    TURNS = 201,
    SAMPLE_BYTES = 32768,
    IMUL_CHAIN = 4096,
    IMUL_LATENCY = 3,
    HMAC_IPAD = 0x36,
    HMAC_OPAD = 0x5c,
};

static const uint8_t cipher_secret[STITCH_AES128_KEY_SIZE] = "the cipher's key";
static const uint8_t mac_secret[SHA_CBLOCK] = "the key of the MAC";
static const uint8_t iv[STITCH_AES_BLOCK_SIZE] = "a block of an IV";
static _Alignas(64) uint8_t data[MAX_SIZE];
static uint8_t tag[STITCH_SHA1_SIZE];

static struct stitch_aes_key cipher_key;
static struct stitch_hmac_sha1_key mac_key;
static EVP_CIPHER_CTX *openssl_cipher;
static SHA_CTX inner, outer;
static _Alignas(16) uint8_t imb_encrypt_keys[256], imb_decrypt_keys[256];
static IMB_MGR *managers[2]; // for one message, the SSE code can beat ipsec-mb's own choice

// `variant` is one of our paths, or an index into `managers`.
typedef void run_fn(int variant, size_t size);

static void run_cipher(int path, size_t size)
{
    stitch_aes_cbc_encrypt(path, &cipher_key, iv, data, data, size);
}

static void run_mac(int path, size_t size)
{
    stitch_hmac_sha1(path, &mac_key, data, size, tag);
}

static void run_sequential(int path, size_t size)
{
    run_cipher(path, size);
    run_mac(path, size);
}

static void run_stitched(int path, size_t size)
{
    stitch_aes_cbc_hmac_sha1_seal(path, &cipher_key, &mac_key, iv, data, data, size, tag);
}

static void run_openssl(int variant, size_t size)
{
    (void)variant;
    EVP_Cipher(openssl_cipher, data, data, size);
    SHA_CTX hash = inner;
    SHA1_Update(&hash, data, size);
    SHA1_Final(tag, &hash);
    hash = outer;
    SHA1_Update(&hash, tag, sizeof tag);
    SHA1_Final(tag, &hash);
}

static void run_ipsec_mb(int variant, size_t size)
{
    IMB_MGR *manager = managers[variant];
    IMB_JOB *job = IMB_GET_NEXT_JOB(manager);

    job->chain_order = IMB_ORDER_CIPHER_HASH;
    job->src = job->dst = data;
    job->cipher_mode = IMB_CIPHER_CBC;
    job->cipher_direction = IMB_DIR_ENCRYPT;
    job->enc_keys = imb_encrypt_keys;
    job->key_len_in_bytes = sizeof cipher_secret;
    job->iv = iv;
    job->iv_len_in_bytes = sizeof iv;
    job->cipher_start_src_offset_in_bytes = job->hash_start_src_offset_in_bytes = 0;
    job->msg_len_to_cipher_in_bytes = job->msg_len_to_hash_in_bytes = size;
    job->hash_alg = IMB_AUTH_HMAC_SHA_1;
    job->u.HMAC._hashed_auth_key_xor_ipad = (const uint8_t *)&inner.h0;
    job->u.HMAC._hashed_auth_key_xor_opad = (const uint8_t *)&outer.h0;
    job->auth_tag_output = tag;
    job->auth_tag_output_len_in_bytes = sizeof tag;
    if (!IMB_SUBMIT_JOB_NOCHECK(manager))
        IMB_FLUSH_JOB(manager);
}

static const struct contender {
    const char *name;
    run_fn *run;
    int variant;
    enum { PEER, OUR_HALF, OUR_PAIR } kind;
} contenders[] = {
    {"OpenSSL", run_openssl, 0, PEER}, // first: the reference for the others' output
    {"ipsec-mb auto", run_ipsec_mb, 0, PEER},
    {"ipsec-mb SSE", run_ipsec_mb, 1, PEER},
    {"CBC alone", run_cipher, STITCH_WESTMERE, OUR_HALF},
    {"westmere HMAC alone", run_mac, STITCH_WESTMERE, OUR_HALF},
    {"westmere sequential", run_sequential, STITCH_WESTMERE, OUR_PAIR},
    {"westmere stitched", run_stitched, STITCH_WESTMERE, OUR_PAIR},
    {"sha-ni HMAC alone", run_mac, STITCH_SHA_NI, OUR_HALF},
    {"sha-ni sequential", run_sequential, STITCH_SHA_NI, OUR_PAIR},
    {"sha-ni stitched", run_stitched, STITCH_SHA_NI, OUR_PAIR},
};

enum { CONTENDERS = sizeof contenders / sizeof *contenders };

static bool runs_here[CONTENDERS];

// ipsec-mb's CBC keeps lengths in 16 bits.
static bool takes_part(size_t c, size_t size)
{
    return runs_here[c] && (contenders[c].run != run_ipsec_mb || size <= UINT16_MAX);
}

static void absorb_mac_secret(SHA_CTX *hash, uint8_t pad)
{
    uint8_t block[SHA_CBLOCK];

    for (size_t i = 0; i < sizeof block; i++)
        block[i] = mac_secret[i] ^ pad;
    SHA1_Init(hash);
    SHA1_Update(hash, block, sizeof block);
}

static void prepare(void)
{
    if (!stitch_path_supported(STITCH_WESTMERE))
        errx(1, "this CPU lacks AES-NI or SSSE3");
    for (size_t c = 0; c < CONTENDERS; c++)
        runs_here[c] = contenders[c].kind == PEER || stitch_path_supported(contenders[c].variant);
    stitch_aes_init(&cipher_key, cipher_secret, sizeof cipher_secret);
    stitch_hmac_sha1_init(&mac_key, mac_secret, sizeof mac_secret);

    openssl_cipher = EVP_CIPHER_CTX_new();
    managers[0] = alloc_mb_mgr(0);
    managers[1] = alloc_mb_mgr(0);
    if (!openssl_cipher || !managers[0] || !managers[1])
        errx(1, "out of memory");
    absorb_mac_secret(&inner, HMAC_IPAD);
    absorb_mac_secret(&outer, HMAC_OPAD);
    init_mb_mgr_auto(managers[0], NULL);
    init_mb_mgr_sse(managers[1]);
    IMB_AES_KEYEXP_128(managers[0], cipher_secret, imb_encrypt_keys, imb_decrypt_keys);
}

static void check_outputs_agree(size_t size)
{
    static uint8_t expected_data[MAX_SIZE], expected_tag[sizeof tag];

    if (!EVP_EncryptInit_ex(openssl_cipher, EVP_aes_128_cbc(), NULL, cipher_secret, iv))
        errx(1, "OpenSSL has no AES-128-CBC");
    for (size_t c = 0; c < CONTENDERS; c++) {
        if (contenders[c].kind == OUR_HALF || !takes_part(c, size))
            continue;
        for (size_t i = 0; i < size; i++)
            data[i] = (uint8_t)(i % 251);
        memset(tag, 0, sizeof tag);
        contenders[c].run(contenders[c].variant, size);
        if (c == 0) {
            memcpy(expected_data, data, size);
            memcpy(expected_tag, tag, sizeof tag);
        } else if (memcmp(data, expected_data, size) != 0 ||
                   memcmp(tag, expected_tag, sizeof tag) != 0) {
            errx(1, "%s and OpenSSL disagree at %zu bytes", contenders[c].name, size);
        }
    }
}

static uint64_t ticks(void)
{
    _mm_lfence();
    uint64_t now = __rdtsc();
    _mm_lfence();
    return now;
}

static double chain_ticks(int multiplications)
{
    enum { UNROLL = 64 };
    uint64_t product = 1, start = ticks();

    for (int i = 0; i < multiplications / UNROLL; i++)
        __asm__ volatile(".rept %c1; imul %0, %0; .endr" : "+r"(product) : "i"(UNROLL) : "cc");
    return (double)(ticks() - start);
}

// A long chain less a short one, so that the timer's own cost cancels.
static double cycles_per_tick(void)
{
    return (double)IMUL_CHAIN * IMUL_LATENCY /
           (chain_ticks(2 * IMUL_CHAIN) - chain_ticks(IMUL_CHAIN));
}

static double ticks_per_byte(const struct contender *contender, size_t size)
{
    const size_t messages = SAMPLE_BYTES / size + 1;

    contender->run(contender->variant, size); // warms the caches and predictors
    uint64_t start = ticks();
    for (size_t i = 0; i < messages; i++) {
        contender->run(contender->variant, size);
        _mm_lfence();
    }
    return (double)(ticks() - start) / (double)(messages * size);
}

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void compare_at(size_t size)
{
    static double samples[CONTENDERS][TURNS];
    double best_peer = __builtin_inf();

    check_outputs_agree(size);
    for (size_t turn = 0; turn < TURNS; turn++) {
        const double scale = cycles_per_tick();
        for (size_t c = 0; c < CONTENDERS; c++)
            if (takes_part(c, size))
                samples[c][turn] = ticks_per_byte(&contenders[c], size) * scale;
    }

    printf("\n%7zu B %22s %16s\n", size, "cycles/byte", "vs fastest peer");
    for (size_t c = 0; c < CONTENDERS; c++) {
        if (!takes_part(c, size))
            continue;
        qsort(samples[c], TURNS, sizeof(double), compare_doubles);
        const double median = samples[c][TURNS / 2];
        printf("%-20s %11.3f", contenders[c].name, median);
        if (contenders[c].kind == PEER && median < best_peer)
            best_peer = median;
        if (contenders[c].kind == OUR_PAIR) // the peers come first in the table
            printf(" %15.2fx", best_peer / median);
        putchar('\n');
    }
}

static size_t parse_size(const char *text)
{
    char *end;
    const unsigned long size = strtoul(text, &end, 10);

    if (*end || !size || size > MAX_SIZE || size % STITCH_AES_BLOCK_SIZE)
        errx(2, "bad size '%s': give a multiple of 16 from 16 to %d", text, MAX_SIZE);
    return size;
}

int main(int argc, char **argv)
{
    static const size_t default_sizes[] = {64, 256, 1504, 16384};

    for (int i = 1; i < argc; i++)
        parse_size(argv[i]);
    prepare();
    printf("AES-128-CBC + HMAC-SHA1 against %s and ipsec-mb %s\n", OpenSSL_version(OPENSSL_VERSION),
           imb_get_version_str());
    for (int i = 1; i < argc; i++)
        compare_at(parse_size(argv[i]));
    for (size_t i = 0; argc == 1 && i < sizeof default_sizes / sizeof *default_sizes; i++)
        compare_at(default_sizes[i]);
    return 0;
}
