#include "bench/engine/sampler.h"

#include "bench/engine/arena.h"
#include "bench/engine/noise.h"
#include "bench/engine/plan.h"
#include "bench/engine/runner.h"
#include "bench/engine/survey.h"
#include "bench/engine/timer.h"
#include "kernel/x86.h"

#define BURST_SECONDS 0.001
#define LONE_BURST_SECONDS 0.01 // with no other subject waiting for its turn
#define SLOW_CALL_SECONDS 0.05  // such a call needs no warm-up
// The least quiet time for a subject, since rare slow calls need time to show. Snippets share it,
// as there may be thousands.
#define MIN_QUIET_SECONDS 0.05
#define MIN_SHARED_QUIET_SECONDS 0.008

// By how much the overheads of the two legs may differ: by a mispredicted loop exit, by how a fence
// treats the last instruction before it, or hardly at all.
#define FLOOR_CYCLES_LOOPED 16.0
#define FLOOR_CYCLES_UNROLLED 8.0 // both loops make as many turns
#define FLOOR_CYCLES_SINGLE 3.0
#define FLOOR_CYCLES_AWAITED 0.3

enum {
    // What a long leg aims for. A CPU can run a tight loop 7% slower when other code often comes
    // between, so the code gets long legs and most of the time. A snippet's are shorter, since it
    // may walk through its scratch memory.
    LEG_CYCLES = 160000,
    SNIPPET_LEG_CYCLES = 20000,
    WORK_OVER_REFERENCE = 16,
    MIN_REFERENCE_LOOPS = 96,  // beyond its short leg; the two can differ by a few stray cycles
    MAX_REFERENCE_LOOPS = 512, // so that few are interrupted
    LONG_OVER_SHORT = 5,
    MAX_LOOPS = 1 << 20,
    MAX_SAMPLES = 1 << 16,
    MIN_SAMPLES = 2 * BLOCK_READINGS,
    MIN_SLOW_SAMPLES = 5, // once the time is up
};

static struct {
    double error;   // the target, as a share of the result
    double seconds; // for each subject
    double wait;    // for all together, while there are too few quiet samples
} budget = {0.003, 0.4, 3};

// A subject while it is being measured.
struct progress {
    struct subject *subject;
    struct burst_order order;
    struct reading block[BLOCK_READINGS];
    size_t block_count;
    struct sample *samples;
    size_t count;
    uint64_t spent, next_review; // ticks of its own bursts
    double quiet_seconds;        // that it needs
    bool done;
};

struct session {
    struct burst burst;
    double *scratch;
    uint64_t start, seed;
    double burst_seconds;
};

static double seconds_each(void)
{
    return is_hurried() ? MIN(budget.seconds, 0.02) : budget.seconds;
}

static double seconds_to_wait(void)
{
    return is_hurried() ? MIN(budget.wait, 0.2) : budget.wait;
}

double sampler_seconds(size_t subject_count)
{
    return subject_count * (seconds_each() + 0.1) + seconds_to_wait();
}

static bool run_burst(struct session *session, struct progress *progress, struct burst_order order)
{
    struct subject *subject = progress->subject;
    order.seed = random_next(&session->seed);
    session->burst.order = order;
    subject->failed = !subject->burst(subject, &session->burst);
    progress->done |= subject->failed;
    return !subject->failed;
}

// The long leg's least ticks and cycles in a brief burst.
static bool try_loops(struct session *session, struct progress *progress, double *ticks,
                      double *cycles)
{
    struct burst_order order = progress->order;
    if (!run_burst(session, progress, order))
        return false;
    uint64_t work = UINT64_MAX, chain = UINT64_MAX;
    for (size_t i = 0; i < session->burst.count; i++) {
        const struct reading *reading = &session->burst.readings[i];
        work = MIN(work, reading->work[LEG_LONG]);
        chain = MIN(chain, reading->reference[LEG_LONG]);
    }
    *ticks = work;
    *cycles = (double)work / MAX(chain, 1) * order.reference_loops * CHAIN_STEPS;
    return true;
}

static void set_loops(struct progress *progress, uint64_t loops)
{
    struct subject *subject = progress->subject;
    uint64_t short_loops = subject->unroll ? loops : loops / LONG_OVER_SHORT;
    // From two calls on, both legs hold the start and the end of a run of calls.
    progress->order.loops[LEG_SHORT] = loops > 1 ? MAX(short_loops, 1) : short_loops;
    progress->order.loops[LEG_LONG] = loops;
    subject->legs.calls[LEG_SHORT] = progress->order.loops[LEG_SHORT] * MAX(subject->unroll, 1);
    subject->legs.calls[LEG_LONG] = loops * MAX(2 * subject->unroll, 1);
    if (subject->legs.calls[LEG_SHORT])
        subject->legs.floor_cycles = subject->unroll ? FLOOR_CYCLES_UNROLLED : FLOOR_CYCLES_LOOPED;
    else
        subject->legs.floor_cycles =
            subject->awaits_result ? FLOOR_CYCLES_AWAITED : FLOOR_CYCLES_SINGLE;
}

// Chooses the lengths of the legs, of the reference chain and of a burst.
static void size_legs(struct session *session, struct progress *progress)
{
    struct burst_order *order = &progress->order;
    *order = (struct burst_order){
        .timer = timer_chosen(), .reference_loops = 2ul * PROBE_LOOPS, .readings = 1};
    bool unrolled = progress->subject->unroll;
    double aim = unrolled ? SNIPPET_LEG_CYCLES : LEG_CYCLES, ticks = 0, cycles = 0;
    // The first two tries decide nothing, since the code may be cold.
    for (uint64_t loops = MAX(progress->subject->fixed_loops, 1), tries = 0;
         tries < 2 || seconds_of(ticks) < SLOW_CALL_SECONDS; tries++) {
        set_loops(progress, loops);
        if (!try_loops(session, progress, &ticks, &cycles))
            return;
        // Consecutive calls overlap, so all but long ones are timed in a run of two or more.
        double enough = loops == 1 && !unrolled ? 4 * aim : 0.8 * aim;
        order->readings = seconds_of(session->burst.quickest) < BURST_SECONDS ? 3 : 1;
        if (tries < 2)
            continue;
        if (progress->subject->fixed_loops || cycles >= enough || loops >= MAX_LOOPS)
            break;
        loops = CLAMP(loops * aim / MAX(cycles, 1), loops + 1, 16 * loops);
    }
    bool slow = seconds_of(session->burst.quickest) >= SLOW_CALL_SECONDS;
    order->reference_loops = PROBE_LOOPS + CLAMP(cycles / WORK_OVER_REFERENCE / CHAIN_STEPS,
                                                 MIN_REFERENCE_LOOPS, MAX_REFERENCE_LOOPS);
    progress->subject->legs.reference_loops = order->reference_loops;
    double seconds = seconds_of(MAX(session->burst.quickest, 1));
    order->readings = slow ? 1 : CLAMP(session->burst_seconds / seconds, 4, BURST_MAX_READINGS);
    order->warm_ups = slow ? 0 : CLAMP(BURST_SECONDS / 10 / seconds, 1, BURST_MAX_READINGS);
}

// The load up to which samples are used: that of a quiet core, or what it takes to get `needed`.
static double load_limit(struct session *session, const struct progress *progress, size_t needed)
{
    for (size_t i = 0; i < progress->count; i++)
        session->scratch[i] = progress->samples[i].load;
    double load =
        quantile(session->scratch, progress->count, MIN(1.0 * needed / progress->count, 1));
    return MAX(load, noise_quiet_limit());
}

// Makes room by dropping samples that met a busy sibling, and keeps the quietest quarter at least.
static void drop_busy_samples(struct session *session, struct progress *progress)
{
    double limit = load_limit(session, progress, MAX_SAMPLES / 4);
    size_t kept = 0;
    for (size_t i = 0; i < progress->count; i++)
        if (progress->samples[i].load <= limit)
            progress->samples[kept++] = progress->samples[i];
    progress->count = kept;
}

static void close_block(struct progress *progress)
{
    struct subject *subject = progress->subject;
    struct sample *samples = progress->samples + progress->count;
    samples_from_block(progress->block, progress->block_count, &subject->legs, samples);
    for (size_t i = 0; i < progress->block_count; i++) {
        noise_observe_load(samples[i].load);
        subject->max_long = MAX(subject->max_long, samples[i].work[LEG_LONG]);
    }
    subject->taken += progress->block_count;
    progress->count += progress->block_count;
    progress->block_count = 0;
}

static bool is_full(const struct progress *progress)
{
    return progress->count + BURST_MAX_READINGS + 2ul * BLOCK_READINGS > MAX_SAMPLES;
}

static bool is_precise(const struct subject *subject)
{
    // A share of next to nothing is out of reach, so an error close to its floor will do too.
    double calls = subject->legs.calls[LEG_LONG] - subject->legs.calls[LEG_SHORT];
    double near_floor = 1.2 * subject->legs.floor_cycles / calls;
    struct figure cycles = subject->estimate.cycles;
    return cycles.error + subject->estimate.lone <= MAX(budget.error * cycles.value, near_floor);
}

// Estimates the cost from what there is, and decides whether to go on.
static void review(struct session *session, struct progress *progress)
{
    struct subject *subject = progress->subject;
    bool out_of_time = progress->spent >= ticks_in(seconds_each());
    bool out_of_patience = out_of_time && rdtsc() - session->start >= ticks_in(seconds_to_wait());
    if (out_of_time && progress->block_count >= MIN_SLOW_SAMPLES)
        close_block(progress);
    if (progress->count < (out_of_time ? MIN_SLOW_SAMPLES : MIN_SAMPLES))
        return;

    double seconds_a_sample = seconds_of(progress->spent) / subject->taken;
    size_t needed = MAX(progress->quiet_seconds / seconds_a_sample,
                        out_of_time ? MIN_SLOW_SAMPLES : MIN_SAMPLES);
    needed = MIN(needed, MAX_SAMPLES / 4);
    double limit = load_limit(session, progress, needed);
    subject->disturbed = limit > noise_quiet_limit();
    if ((subject->disturbed || progress->count < needed) && !out_of_patience && !is_full(progress))
        return;

    subject->estimate = estimate_cost(progress->samples, progress->count, limit, &subject->legs,
                                      noise_witness, session->scratch);
    if (subject->disturbed) {
        // The code may have been slowed as much as the probe was.
        double doubt = 1 - noise_quiet_limit() / limit;
        subject->estimate.cycles.error += doubt * __builtin_fabs(subject->estimate.cycles.value);
        subject->estimate.ticks.error += doubt * __builtin_fabs(subject->estimate.ticks.value);
    }
    progress->done = subject->disturbed ? out_of_patience : out_of_time || is_precise(subject);
    if (is_full(progress)) {
        drop_busy_samples(session, progress);
        progress->done |= progress->count > MAX_SAMPLES * 7ul / 8;
    }
}

static void take_turn(struct session *session, struct progress *progress)
{
    uint64_t start = rdtsc();
    // Of varying length, or code with a period could keep in step with the warm-ups.
    struct burst_order order = progress->order;
    order.readings -= random_next(&session->seed) % (order.readings / 4 + 1);
    if (!run_burst(session, progress, order))
        return;
    progress->spent += rdtsc() - start;
    for (size_t i = 0; i < session->burst.count; i++) {
        progress->block[progress->block_count++] = session->burst.readings[i];
        if (progress->block_count == BLOCK_READINGS)
            close_block(progress);
    }
    // Ever more rarely, since a review reads every sample.
    if (progress->spent >= progress->next_review || is_full(progress)) {
        review(session, progress);
        progress->next_review = progress->spent + MIN(progress->spent / 4, ticks_in(0.03));
    }
}

void sampler_measure(struct subject *subjects, size_t count)
{
    enum timer_id timer = timer_chosen();
    if (timer == TIMER_COUNT)
        runner_skip("no timer is valid here: the tsc suite tells why, and timer= forces one");
    if (timers[timer].missing)
        runner_skip("timer=%s: %s", timers[timer].name, timers[timer].missing);

    size_t mark = arena_mark();
    struct session *session = ARENA_NEW(struct session, 1);
    struct progress *all = ARENA_NEW(struct progress, count);
    session->scratch = ARENA_NEW(double, MAX_SAMPLES);
    noise_fade();
    session->seed = rdtsc();
    session->burst_seconds = count == 1 ? LONE_BURST_SECONDS : BURST_SECONDS;
    for (size_t i = 0; i < count; i++) {
        all[i].subject = &subjects[i];
        double sharers = subjects[i].unroll ? count : 1;
        all[i].quiet_seconds =
            MIN(MAX(MIN_QUIET_SECONDS / sharers, MIN_SHARED_QUIET_SECONDS), seconds_each() / 2);
        all[i].samples = ARENA_NEW(struct sample, MAX_SAMPLES);
        size_legs(session, &all[i]);
    }
    session->start = rdtsc();
    for (bool busy = true; busy;) {
        busy = false;
        for (size_t i = 0; i < count; i++) {
            if (!all[i].done)
                take_turn(session, &all[i]);
            busy |= !all[i].done;
        }
    }
    arena_release(mark);
}

static const char *parse_error(const char *value)
{
    double percent;
    if (!scan_number(&value, &percent) || (scan_word(&value, "%"), *value) || percent > 100)
        return "a percentage, as 0.3";
    budget.error = percent / 100;
    return NULL;
}

static const char *parse_seconds(const char *value, double *seconds)
{
    return scan_seconds(value, seconds) ? NULL : "seconds from 0 to 3600, as 0.5";
}

static const char *parse_time(const char *value)
{
    return parse_seconds(value, &budget.seconds);
}

static const char *parse_wait(const char *value)
{
    return parse_seconds(value, &budget.wait);
}

OPTIONS = {
    {"error", "PERCENT", "Sample until the error is this small (default: 0.3)", parse_error},
    {"time", "SECONDS", "The most time for each measured piece of code (default: 0.4)", parse_time},
    {"wait", "SECONDS", "How long to wait for a quiet core (default: 3)", parse_wait},
};
