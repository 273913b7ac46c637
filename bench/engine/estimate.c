#include "bench/engine/estimate.h"

#include "kernel/libc.h"

// A leg is an outlier if it exceeds the median by this much.
#define MIN_GAP_CYCLES 512.0
#define MIN_GAP_SHARE 0.03

// The systematic floor: a share of the result, and cycles by which the legs' overheads may differ.
// That is up to a mispredicted loop exit; with one call or none, it is much less.
#define FLOOR_SHARE 0.001
#define FLOOR_CYCLES_LOOPED 16.0
#define FLOOR_CYCLES_SINGLE 0.3

enum {
    GAP_CLASSES = 32, // class n holds the gaps of MIN_GAP_CYCLES times 2^n or more
    MAX_BATCHES = 12,
    RECURRING = 4,
};

static double gap_threshold(double cycles)
{
    return MAX(MIN_GAP_CYCLES, MIN_GAP_SHARE * cycles);
}

// The mean of the reference legs that were not interrupted.
static double typical_reference(const struct reading *readings, size_t count, enum leg leg,
                                double cycles)
{
    double ticks[BLOCK_READINGS];
    for (size_t i = 0; i < count; i++)
        ticks[i] = readings[i].reference[leg];
    double limit = quantile(ticks, count, 0.5) * (1 + gap_threshold(cycles) / cycles), sum = 0;
    size_t typical = 0;
    for (size_t i = 0; i < count; i++) {
        sum += ticks[i] <= limit ? ticks[i] : 0;
        typical += ticks[i] <= limit;
    }
    return sum / typical;
}

void samples_from_block(const struct reading *readings, size_t count, const struct legs *legs,
                        struct sample *samples)
{
    double short_cycles = PROBE_LOOPS * CHAIN_STEPS;
    double long_cycles = legs->reference_loops * CHAIN_STEPS;
    double short_ticks = typical_reference(readings, count, LEG_SHORT, short_cycles);
    double long_ticks = typical_reference(readings, count, LEG_LONG, long_cycles);
    // Where most of a block was interrupted, the difference can be anything.
    bool sane = long_ticks > short_ticks;
    double rate = sane ? (long_ticks - short_ticks) / (long_cycles - short_cycles) : 1;

    for (size_t i = 0; i < count; i++) {
        double gap = (readings[i].reference[LEG_LONG] - long_ticks) / rate;
        uint64_t neighbours = MAX(readings[i - (i > 0)].probe, readings[i + (i + 1 < count)].probe);
        samples[i] = (struct sample){
            .work = {readings[i].work[LEG_SHORT] / rate, readings[i].work[LEG_LONG] / rate},
            .gap = gap > gap_threshold(long_cycles) ? gap : 0,
            .ticks_per_cycle = rate,
            .load = sane ? MAX(readings[i].probe, neighbours) / MAX(short_ticks, 1) : 1e9,
        };
    }
}

// The samples in use, and which of their outliers count as interruptions.
struct selection {
    const struct sample *samples, *end;
    double max_load;
    size_t count;
    double medians[LEG_COUNT];
    bool rejects[GAP_CLASSES];
    double doubt; // cycles a sample that may have been put on the wrong side
};

#define FOR_EACH_SAMPLE(sample, selection)                                                         \
    for (const struct sample *(sample) = (selection)->samples; (sample) < (selection)->end;        \
         (sample)++)                                                                               \
        if ((sample)->load <= (selection)->max_load)

static int gap_class(double gap)
{
    return MIN(63 - __builtin_clzl((uint64_t)MIN(gap / MIN_GAP_CYCLES, 0x1p62)), GAP_CLASSES - 1);
}

// By how much the leg is an outlier, or 0.
static double excess(const struct selection *selection, const struct sample *sample, enum leg leg)
{
    double over = sample->work[leg] - selection->medians[leg];
    return over > gap_threshold(selection->medians[leg]) ? over : 0;
}

static void find_medians(struct selection *selection, double *scratch)
{
    for (enum leg leg = 0; leg < LEG_COUNT; leg++) {
        selection->count = 0;
        FOR_EACH_SAMPLE (sample, selection)
            scratch[selection->count++] = sample->work[leg];
        selection->medians[leg] = quantile(scratch, selection->count, 0.5);
    }
}

struct gaps {
    double counts[GAP_CLASSES], cycles[GAP_CLASSES];
};

static void add_gap(struct gaps *gaps, double gap)
{
    if (gap < MIN_GAP_CYCLES)
        return;
    gaps->counts[gap_class(gap)]++;
    gaps->cycles[gap_class(gap)] += gap;
}

// Whether the work has more outliers of a class than interruptions account for. Each interruption
// falls into the work, and not the reference chain, with probability `share`.
static bool are_its_own(const struct gaps *work, const struct gaps *reference, int class,
                        double share)
{
    double alike = 0, as_long = 0, any = 0;
    for (int other = 0; other < GAP_CLASSES; other++) {
        // An interruption costs real code more than a chain, which has no cache to lose.
        alike += other == class || other == class - 1 ? reference->counts[other] : 0;
        as_long += other >= class - 1 ? reference->counts[other] : 0;
        any += reference->counts[other];
    }
    double seen = work->counts[class], total = seen + alike;
    return !any || (!as_long && seen >= RECURRING) ||
           seen - total * share > 3 * __builtin_sqrt(total * share * (1 - share));
}

static void judge_outliers(struct selection *selection, const struct legs *legs)
{
    struct gaps work = {0}, reference = {0};
    FOR_EACH_SAMPLE (sample, selection) {
        add_gap(&reference, sample->gap);
        for (enum leg leg = 0; leg < LEG_COUNT; leg++)
            add_gap(&work, excess(selection, sample, leg));
    }
    double exposure = (selection->medians[LEG_SHORT] + selection->medians[LEG_LONG]) /
                      (legs->reference_loops * CHAIN_STEPS);
    double unexplained = 0, kept_noise = 0;
    for (int class = 0; class < GAP_CLASSES; class ++) {
        // A reference chain much shorter than the work is too poor a witness.
        selection->rejects[class] =
            exposure <= 2 && !are_its_own(&work, &reference, class, exposure / (1 + exposure));
        double expected = exposure * reference.cycles[class];
        if (selection->rejects[class])
            unexplained += work.cycles[class] - expected;
        else
            kept_noise += MIN(expected, work.cycles[class]);
    }
    selection->doubt = (MAX(unexplained, 0) + kept_noise) / selection->count;
}

static bool is_kept(const struct selection *selection, const struct sample *sample)
{
    for (enum leg leg = 0; leg < LEG_COUNT; leg++) {
        double over = excess(selection, sample, leg);
        if (over && selection->rejects[gap_class(over)])
            return false;
    }
    return true;
}

// Neighbouring samples share their conditions, so the error comes from a few long batches.
static struct figure mean_by_batches(const double *values, size_t count)
{
    double batches[MAX_BATCHES];
    size_t batch_count = MIN(count, MAX_BATCHES);
    for (size_t i = 0; i < batch_count; i++) {
        size_t start = count * i / batch_count, end = count * (i + 1) / batch_count;
        batches[i] = mean(values + start, end - start);
    }
    return (struct figure){mean(values, count), mean_with_error(batches, batch_count).error};
}

static struct figure cost_of_a_call(const struct selection *selection, const struct legs *legs,
                                    bool in_ticks, double *scratch)
{
    double calls = legs->calls[LEG_LONG] - legs->calls[LEG_SHORT], units = 0;
    size_t count = 0;
    FOR_EACH_SAMPLE (sample, selection) {
        if (!is_kept(selection, sample))
            continue;
        double unit = in_ticks ? sample->ticks_per_cycle : 1;
        scratch[count++] = (sample->work[LEG_LONG] - sample->work[LEG_SHORT]) * unit / calls;
        units += unit;
    }
    struct figure cost = mean_by_batches(scratch, count);
    double per_call = units / count / calls;
    double floor = FLOOR_SHARE * __builtin_fabs(cost.value) +
                   (legs->calls[LEG_SHORT] ? FLOOR_CYCLES_LOOPED : FLOOR_CYCLES_SINGLE) * per_call;
    cost.error =
        __builtin_sqrt(cost.error * cost.error + floor * floor) + selection->doubt * per_call;
    return cost;
}

static void describe_spread(struct estimate *estimate, const struct selection *selection,
                            const struct legs *legs, double *scratch)
{
    size_t count = 0;
    FOR_EACH_SAMPLE (sample, selection)
        if (is_kept(selection, sample))
            scratch[count++] = sample->work[LEG_LONG];
    double calls = legs->calls[LEG_LONG];
    estimate->overhead = mean(scratch, count) - estimate->cycles.value * calls;
    // Rare slow calls fall unevenly on the two legs, which can make that figure anything.
    if (legs->calls[LEG_SHORT])
        estimate->overhead = CLAMP(estimate->overhead, 0, selection->medians[LEG_SHORT]);
    for (size_t i = 0; i < count; i++)
        scratch[i] = (scratch[i] - estimate->overhead) / calls;
    estimate->min = quantile(scratch, count, 0);
    estimate->median = quantile(scratch, count, 0.5);
    estimate->p99 = quantile(scratch, count, 0.99);

    double width = (estimate->p99 - estimate->min) / HISTOGRAM_BINS;
    for (size_t bin = 0; bin <= HISTOGRAM_BINS; bin++)
        estimate->bin_starts[bin] = estimate->min + bin * width;
    for (size_t i = 0; i < count; i++) {
        double position = width ? (scratch[i] - estimate->min) / width : 0;
        size_t bin =
            scratch[i] > estimate->p99 ? HISTOGRAM_BINS : MIN(position, HISTOGRAM_BINS - 1);
        estimate->bin_counts[bin]++;
    }
}

static size_t count_kept(const struct selection *selection)
{
    size_t kept = 0;
    FOR_EACH_SAMPLE (sample, selection)
        kept += is_kept(selection, sample);
    return kept;
}

struct estimate estimate_cost(const struct sample *samples, size_t count, double max_load,
                              const struct legs *legs, double *scratch)
{
    struct selection selection = {.samples = samples, .end = samples + count, .max_load = max_load};
    find_medians(&selection, scratch);
    judge_outliers(&selection, legs);
    // Interruptions are rare. Whatever hits a quarter of the samples is part of the picture.
    if (4 * count_kept(&selection) <= 3 * selection.count) {
        memset(selection.rejects, 0, sizeof selection.rejects);
        selection.doubt = 0;
    }
    struct estimate estimate = {
        .cycles = cost_of_a_call(&selection, legs, false, scratch),
        .ticks = cost_of_a_call(&selection, legs, true, scratch),
        .kept = count_kept(&selection),
    };
    estimate.rejected = selection.count - estimate.kept;
    describe_spread(&estimate, &selection, legs, scratch);
    return estimate;
}
