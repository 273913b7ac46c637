#include "bench/engine/estimate.h"

#include "kernel/libc.h"

// A leg is an outlier if it exceeds the median by this much.
#define MIN_GAP_CYCLES 512.0
#define MIN_GAP_SHARE 0.03

// Of the result: the part of the systematic floor that is not `floor_cycles`.
#define FLOOR_SHARE 0.001

enum {
    GAP_CLASSES = 32, // class n holds the gaps of MIN_GAP_CYCLES times 2^n or more
    LAST_CLASS = GAP_CLASSES - 1,
    MAX_EXPOSURE = 2, // a reference chain much shorter than the work is too poor a witness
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
    double lone;  // cycles a sample of one rejected outlier that was like no other
    bool short_is_empty; // so that its outliers are interruptions for certain
};

#define FOR_EACH_SAMPLE(sample, selection)                                                         \
    for (const struct sample *(sample) = (selection)->samples; (sample) < (selection)->end;        \
         (sample)++)                                                                               \
        if ((sample)->load <= (selection)->max_load)

static int gap_class(double gap)
{
    return MIN(63 - __builtin_clzl((uint64_t)MIN(gap / MIN_GAP_CYCLES, 0x1p62)), LAST_CLASS);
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
    double counts[GAP_CLASSES], cycles[GAP_CLASSES], squares[GAP_CLASSES];
};

static void add_gap(struct gaps *gaps, double gap)
{
    if (gap < MIN_GAP_CYCLES)
        return;
    gaps->counts[gap_class(gap)]++;
    gaps->cycles[gap_class(gap)] += gap;
    gaps->squares[gap_class(gap)] += gap * gap;
}

// Gaps in the classes from `low` to `high`.
static double count_between(const struct gaps *gaps, int low, int high)
{
    double count = 0;
    for (int nth = MAX(low, 0); nth <= high; nth++)
        count += gaps->counts[nth];
    return count;
}

// Whether a class of the work's outliers is more than interruptions account for. They hit the work
// `exposure` times as often as the reference chain. They also cost it more, up to one class, since a
// chain has no cache to lose.
static bool are_its_own(const struct gaps *work, const struct gaps *reference, int nth, double exposure)
{
    double seen = work->counts[nth], total = seen + count_between(reference, nth - 1, nth);
    double share = exposure / (1 + exposure);
    if (exposure > MAX_EXPOSURE || !count_between(reference, 0, LAST_CLASS))
        return true;
    return seen >= RECURRING && (!count_between(reference, nth - 1, LAST_CLASS) ||
                                 seen - total * share > 3 * __builtin_sqrt(total * share * (1 - share)));
}

static void judge_outliers(struct selection *selection, const struct legs *legs)
{
    struct gaps work = {0}, reference = {0};
    FOR_EACH_SAMPLE (sample, selection) {
        add_gap(&reference, sample->gap);
        add_gap(&work, excess(selection, sample, LEG_LONG));
        add_gap(selection->short_is_empty ? &reference : &work, excess(selection, sample, LEG_SHORT));
    }
    double short_work = selection->short_is_empty ? 0 : selection->medians[LEG_SHORT];
    double exposure = (short_work + selection->medians[LEG_LONG]) / (legs->reference_loops * CHAIN_STEPS);
    double doubt = 0, undecided = 0, undecided_count = 0, surplus = 0, variance = 0;
    for (int nth = 0; nth <= LAST_CLASS; nth++) {
        double expected = exposure * reference.cycles[nth];
        selection->rejects[nth] = !are_its_own(&work, &reference, nth, exposure);
        if (!selection->rejects[nth]) {
            doubt += MIN(expected, work.cycles[nth]); // interruptions among the code's own
        } else if (!count_between(&reference, nth - 1, LAST_CLASS)) {
            undecided += work.cycles[nth]; // too few to tell whose they are
            undecided_count += work.counts[nth];
        } else {
            surplus += work.cycles[nth] - expected;
            variance += work.squares[nth] + exposure * exposure * reference.squares[nth];
        }
    }
    // What happened once is no part of a recurring cost, but a reason to look for longer.
    selection->lone = undecided_count == 1 ? undecided / selection->count : 0;
    doubt += undecided_count > 1 ? undecided : 0;
    selection->doubt = (doubt + MAX(surplus - __builtin_sqrt(variance), 0)) / selection->count;
}

static bool is_kept(const struct selection *selection, const struct sample *sample)
{
    for (enum leg leg = 0; leg < LEG_COUNT; leg++) {
        double over = excess(selection, sample, leg);
        bool certain = leg == LEG_SHORT && selection->short_is_empty;
        if (over && (certain || selection->rejects[gap_class(over)]))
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
                   legs->floor_cycles * per_call;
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
        scratch[i] = MAX(scratch[i] - estimate->overhead, 0) / calls;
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
    struct selection selection = {.samples = samples, .end = samples + count, .max_load = max_load, .short_is_empty = !legs->calls[LEG_SHORT]};
    find_medians(&selection, scratch);
    judge_outliers(&selection, legs);
    // Interruptions are rare. Whatever hits a quarter of the samples is part of the picture.
    if (4 * count_kept(&selection) <= 3 * selection.count) {
        memset(selection.rejects, 0, sizeof selection.rejects);
        selection.doubt = selection.lone = 0;
        selection.short_is_empty = false;
    }
    struct estimate estimate = {
        .cycles = cost_of_a_call(&selection, legs, false, scratch),
        .ticks = cost_of_a_call(&selection, legs, true, scratch),
        .kept = count_kept(&selection),
    };
    estimate.lone = selection.lone / (legs->calls[LEG_LONG] - legs->calls[LEG_SHORT]);
    estimate.rejected = selection.count - estimate.kept;
    describe_spread(&estimate, &selection, legs, scratch);
    return estimate;
}
