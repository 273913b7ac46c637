// The paths' names, and what each asks of the CPU.
#include "crypto/stitch.h"

enum {
    CPUID_MAX_LEAF = 0,
    CPUID_FEATURES = 1,
    CPUID_EXTENDED_FEATURES = 7,

    FEATURES_ECX_SSSE3 = 1 << 9,
    FEATURES_ECX_AESNI = 1 << 25,
    EXTENDED_FEATURES_EBX_SHA = 1 << 29,
};

struct cpuid_result {
    uint32_t eax, ebx, ecx, edx;
};

static struct cpuid_result cpuid(uint32_t leaf)
{
    struct cpuid_result r;
    __asm__ volatile("cpuid"
                     : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx)
                     : "a"(leaf), "c"(0));
    return r;
}

static bool has_ssse3_and_aes(void)
{
    const uint32_t both = FEATURES_ECX_SSSE3 | FEATURES_ECX_AESNI;
    return (cpuid(CPUID_FEATURES).ecx & both) == both;
}

static bool has_sha(void)
{
    return cpuid(CPUID_MAX_LEAF).eax >= CPUID_EXTENDED_FEATURES &&
           (cpuid(CPUID_EXTENDED_FEATURES).ebx & EXTENDED_FEATURES_EBX_SHA);
}

const char *stitch_path_name(enum stitch_path path)
{
    switch (path) {
    case STITCH_WESTMERE:
        return "westmere";
    case STITCH_SHA_NI:
        return "sha-ni";
    default:
        return NULL;
    }
}

bool stitch_path_supported(enum stitch_path path)
{
    switch (path) {
    case STITCH_WESTMERE:
        return has_ssse3_and_aes();
    case STITCH_SHA_NI:
        return has_ssse3_and_aes() && has_sha();
    default:
        return false;
    }
}
