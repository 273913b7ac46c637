#include "bench/engine/plan.h"

struct plan plan;

static const char *const DEFAULT_PLAN[] = {"tsc/", "crypto/", "throttle/"};

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool scan_word(const char **text, const char *word)
{
    bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

bool scan_number(const char **text, double *number)
{
    const char *at = *text;
    double digits = 0, divisor = 1;
    bool any = false;
    for (bool fraction = false; is_digit(*at) || (*at == '.' && !fraction); at++) {
        if (*at == '.') {
            fraction = true;
            continue;
        }
        any = true;
        digits = digits * 10 + (*at - '0');
        divisor *= fraction ? 10 : 1;
    }
    if (any) {
        *number = digits / divisor;
        *text = at;
    }
    return any;
}

bool scan_count(const char **text, uint64_t low, uint64_t high, uint64_t *count)
{
    const char *at = *text;
    double number;
    if (!scan_number(&at, &number))
        return false;
    number *= scan_word(&at, "k") ? 1 << 10 : scan_word(&at, "m") ? 1 << 20 : 1;
    if (!(number >= low && number <= high) || number != (uint64_t)number)
        return false;
    *count = number;
    *text = at;
    return true;
}

bool scan_seconds(const char *text, double *seconds)
{
    bool good = scan_number(&text, seconds);
    scan_word(&text, "s");
    return good && !*text && *seconds <= 3600;
}

void plan_complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!plan.error[0])
        stbsp_vsnprintf(plan.error, sizeof plan.error, format, arguments);
    va_end(arguments);
}

static void choose(const struct benchmark *benchmark)
{
    for (size_t i = 0; i < plan.count; i++)
        if (plan.benchmarks[i] == benchmark)
            return;
    plan.benchmarks[plan.count++] = benchmark;
}

static bool choose_by_prefix(const char *prefix)
{
    bool found = false;
    FOR_EACH_BENCHMARK (benchmark) {
        if (strncmp(benchmark->name, prefix, strlen(prefix)) == 0) {
            choose(benchmark);
            found = true;
        }
    }
    return found;
}

static bool set_option(const char *word)
{
    FOR_EACH_OPTION (option) {
        const char *value = word;
        if (!scan_word(&value, option->name) || !scan_word(&value, "="))
            continue;
        const char *expected = option->parse(value);
        if (expected)
            plan_complain("'%.80s': %s must be %s", word, option->name, expected);
        return true;
    }
    return false;
}

static void take_word(const char *word)
{
    if (strcmp(word, "smoke") == 0)
        plan.smoke = true;
    else if (strcmp(word, "list") == 0)
        plan.list = true;
    else if (!set_option(word) && !choose_by_prefix(word))
        plan_complain("'%.80s' is neither a benchmark nor an option; `barebench list` shows them",
                      word);
}

void plan_parse(const char *text)
{
    char word[PLAN_MAX_BYTES];
    size_t length = 0;
    do {
        if ((uint8_t)*text > ' ') {
            word[length++] = *text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text;
        } else if (length) {
            word[length] = '\0';
            take_word(word);
            length = 0;
        }
    } while (*text++);

    if (!plan.count)
        for (size_t i = 0; i < COUNT(DEFAULT_PLAN); i++)
            choose_by_prefix(DEFAULT_PLAN[i]);
}

static const char *parse_exit(const char *value)
{
    static const char *const MODES[] = {[EXIT_HALT] = "halt",
                                        [EXIT_POWEROFF] = "poweroff",
                                        [EXIT_REBOOT] = "reboot",
                                        [EXIT_QEMU] = "qemu"};
    for (size_t mode = 0; mode < COUNT(MODES); mode++) {
        if (strcmp(value, MODES[mode]) == 0) {
            plan.exit = mode;
            return NULL;
        }
    }
    return "halt, poweroff, reboot or qemu";
}

OPTIONS = {
    {"exit", "halt|poweroff|reboot|qemu", "What the image does at the end (default: halt)",
     parse_exit},
};
