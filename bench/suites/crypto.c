// A cipher and a MAC: each alone, one after the other, and stitched into one instruction stream.
#include "bench/engine/arena.h"
#include "bench/engine/plan.h"
#include "bench/engine/runner.h"
#include "bench/engine/sampler.h"
#include "crypto/stitch.h"

enum { MAX_SIZES = 32, MAX_SIZE = 16 << 20 };

static uint64_t sizes[MAX_SIZES] = {64, 256, 1504, 16384};
static size_t size_count = 4;

struct message {
    enum stitch_path path;
    struct stitch_aes_key cipher_key;
    struct stitch_hmac_sha1_key mac_key;
    uint8_t iv[STITCH_AES_BLOCK_SIZE], tag[STITCH_SHA1_SIZE];
    uint8_t *in, *out;
    size_t size;
};

static void encrypt(struct message *m)
{
    stitch_aes_cbc_encrypt(m->path, &m->cipher_key, m->iv, m->in, m->out, m->size);
}

static void authenticate(struct message *m)
{
    stitch_hmac_sha1(m->path, &m->mac_key, m->out, m->size, m->tag);
}

static void seal_sequentially(struct message *m)
{
    encrypt(m);
    authenticate(m);
}

static void seal_stitched(struct message *m)
{
    stitch_aes_cbc_hmac_sha1_seal(m->path, &m->cipher_key, &m->mac_key, m->iv, m->in, m->out,
                                  m->size, m->tag);
}

// The fence keeps a message from overlapping the next, which would be a stitch of its own.
#define DEFINE_LOOP(step)                                                                          \
    static void step##_loop(void *message, uint64_t loops)                                         \
    {                                                                                              \
        while (loops--) {                                                                          \
            step(message);                                                                         \
            __builtin_ia32_lfence();                                                               \
        }                                                                                          \
    }

DEFINE_LOOP(encrypt)
DEFINE_LOOP(authenticate)
DEFINE_LOOP(seal_sequentially)
DEFINE_LOOP(seal_stitched)

static const struct variant {
    const char *name;
    timed_function *loop;
    const char *baseline;
} VARIANTS[] = {
    {"cipher", encrypt_loop, NULL},
    {"mac", authenticate_loop, NULL},
    {"sequential", seal_sequentially_loop, NULL},
    {"stitched", seal_stitched_loop, "sequential"},
};

// OpenSSL's tags for the messages that new_message makes. A tag covers all of the ciphertext.
static const struct known_answer {
    size_t size;
    uint8_t tag[STITCH_SHA1_SIZE];
} KNOWN_ANSWERS[] = {
    {16, "\x9d\xa2\x31\x55\x2d\x2e\x35\x5a\x1d\xde\x69\xd5\xcf\x93\x25\x9b\x28\x6b\x1a\xe0"},
    {112, "\x20\xfe\xab\xa3\x00\x96\xd6\x4d\x00\x26\x53\xc7\xb2\x0d\x10\x30\x31\x2a\xcc\xc1"},
    {1504, "\x2d\x1b\x64\xd4\x7e\xea\xfc\xe9\x5a\x10\x86\xff\x80\x2a\xc2\x90\x4c\x34\xa3\xb5"},
};

static void count_up(uint8_t *bytes, size_t count, unsigned first)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (first + i) % 251;
}

static struct message *new_message(enum stitch_path path, size_t size)
{
    struct message *m = ARENA_NEW(struct message, 1);
    uint8_t cipher_secret[STITCH_AES128_KEY_SIZE], mac_secret[STITCH_SHA1_SIZE];
    *m = (struct message){path, .in = arena_take(size), .out = arena_take(size), .size = size};
    count_up(m->in, size, 0);
    count_up(cipher_secret, sizeof cipher_secret, 0);
    count_up(m->iv, sizeof m->iv, 16);
    count_up(mac_secret, sizeof mac_secret, 32);
    stitch_aes_init(&m->cipher_key, cipher_secret, sizeof cipher_secret);
    stitch_hmac_sha1_init(&m->mac_key, mac_secret, sizeof mac_secret);
    return m;
}

// Whether sealing gives this tag, and leaves a ciphertext that has it too.
static bool seals_to(void (*seal)(struct message *), struct message *m, const uint8_t *tag)
{
    memset(m->out, 0, m->size);
    memset(m->tag, 0, sizeof m->tag);
    seal(m);
    bool right = memcmp(m->tag, tag, sizeof m->tag) == 0;
    authenticate(m);
    return right && memcmp(m->tag, tag, sizeof m->tag) == 0;
}

static bool gives_right_answers(struct message *timed)
{
    for (size_t i = 0; i < COUNT(KNOWN_ANSWERS); i++) {
        const struct known_answer *known = &KNOWN_ANSWERS[i];
        struct message *m = new_message(timed->path, known->size);
        if (!seals_to(seal_sequentially, m, known->tag) || !seals_to(seal_stitched, m, known->tag))
            return false;
    }
    uint8_t tag[STITCH_SHA1_SIZE];
    seal_sequentially(timed);
    memcpy(tag, timed->tag, sizeof tag);
    return seals_to(seal_stitched, timed, tag);
}

static struct result *new_result(enum stitch_path path)
{
    struct result *result = result_new();
    result_param_text(result, "path", stitch_path_name(path));
    return result;
}

static void run(struct bench_case which)
{
    enum stitch_path path = which.index / size_count;
    size_t size = sizes[which.index % size_count];
    if (!stitch_path_supported(path)) {
        if (which.index % size_count == 0)
            result_submit_as(new_result(path), STATUS_SKIPPED, "this CPU lacks %s",
                             stitch_path_supported(STITCH_WESTMERE) ? "SHA-NI" : "AES-NI or SSSE3");
        return;
    }
    struct message *message = new_message(path, size);
    if (!gives_right_answers(message)) {
        struct result *result = new_result(path);
        result_param(result, "size", size);
        result_submit_as(result, STATUS_FAILED, "wrong ciphertext or tag, so it was not timed");
        return;
    }
    struct subject subjects[COUNT(VARIANTS)];
    for (size_t i = 0; i < COUNT(VARIANTS); i++)
        subjects[i] = subject_of(VARIANTS[i].loop, message);
    sampler_measure(subjects, COUNT(subjects));

    for (size_t i = 0; i < COUNT(VARIANTS); i++) {
        struct result *result = new_result(path);
        result_param(result, "size", size);
        result_param_text(result, "variant", VARIANTS[i].name);
        if (VARIANTS[i].baseline)
            result_baseline(result, "variant", VARIANTS[i].baseline);
        sampler_report(&subjects[i], result, size);
        result_submit(result);
    }
}

static size_t cases(void)
{
    return STITCH_PATH_COUNT * size_count;
}

static double seconds(struct bench_case which)
{
    // A few dozen samples of every variant, at an emulator's pace.
    const double seconds_a_byte = 2e-5;
    return sampler_seconds(COUNT(VARIANTS)) + sizes[which.index % size_count] * seconds_a_byte;
}

static const char *parse_sizes(const char *value)
{
    const char *expected = "up to 32 different multiples of 16 from 16 to 16m, as 64,1504,16k";
    size_count = 0;
    do {
        uint64_t size;
        if (size_count == MAX_SIZES || !scan_count(&value, 1, MAX_SIZE, &size) ||
            size % STITCH_AES_BLOCK_SIZE)
            return expected;
        for (size_t i = 0; i < size_count; i++)
            if (sizes[i] == size)
                return expected;
        sizes[size_count++] = size;
    } while (scan_word(&value, ","));
    return *value ? expected : NULL;
}

BENCHMARKS = {
    {"crypto/aes128-cbc-hmac-sha1", "Encrypt-then-MAC: each half alone, sequential and stitched",
     run, cases, .seconds = seconds},
};

OPTIONS = {
    {"sizes", "BYTES,...", "crypto: message sizes (default: 64,256,1504,16k)", parse_sizes},
};
