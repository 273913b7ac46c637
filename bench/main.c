// One run: read the plan, learn about the machine, run the benchmarks.
#include "bench/cpu/identify.h"
#include "bench/engine/log.h"
#include "bench/engine/module.h"
#include "bench/engine/plan.h"
#include "bench/engine/runner.h"
#include "bench/engine/survey.h"
#include "bench/engine/timer.h"
#include "bench/platform/console.h"
#include "bench/platform/machine.h"

extern const char build_version[];

static void announce(const char *step)
{
    char line[80];
    console_write(line, stbsp_snprintf(line, sizeof line, "barebench: %s\n", step));
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static void log_machine(const struct launch *launch)
{
    log_object("machine");
    log_text("cpu", cpu.brand);
    log_text("vendor", cpu.vendor);
    log_count("family", cpu.family);
    log_count("model", cpu.model);
    log_count("stepping", cpu.stepping);
    log_count("cpus", launch->cpus);
    log_count("memory_bytes", launch->memory_bytes);
    log_text("hypervisor", unless_empty(cpu.hypervisor));
    log_text("boot", launch->protocol);
    if (survey.tsc.hz)
        log_count("tsc_hz", survey.tsc.hz);
    log_text("tsc_source", unless_empty(survey.tsc.source));
    log_text("tsc_check", unless_empty(survey.tsc.check));
    log_flag("tsc_invariant", cpu.invariant_tsc);
    log_number("tsc_step_ticks", survey.tsc_step, 3);
    log_text("timer", timer_chosen() < TIMER_COUNT ? timers[timer_chosen()].name : NULL);
    log_close();
}

static void log_start(const struct launch *launch, size_t cases)
{
    uint64_t seed = rdtsc();
    log_open(random_next(&seed));
    log_begin("start");
    log_text("build", build_version);
    log_text("plan", launch->plan + (launch->plan[0] == ' '));
    log_count("cases", cases);
    log_text("environment", environment_name(survey.environment));
    log_machine(launch);
    log_end();
}

static void log_catalogue(void)
{
    FOR_EACH_BENCHMARK (benchmark) {
        log_begin("benchmark");
        log_text("name", benchmark->name);
        log_text("summary", benchmark->summary);
        log_end();
    }
    FOR_EACH_OPTION (option) {
        log_begin("option");
        log_text("name", option->name);
        log_text("values", option->values);
        log_text("summary", option->summary);
        log_end();
    }
}

// It repeats the environment for a reader who missed the start.
static void log_finish(void)
{
    log_begin("end");
    log_count("records", log_records_written());
    log_text("environment", environment_name(survey.environment));
    log_text("error", unless_empty(plan.error));
    log_end();
}

enum exit_mode bench_main(const struct launch *launch)
{
    plan_parse(launch->plan);
    const char *unsound = module_open(launch->module, launch->module_bytes);
    if (unsound)
        plan_complain("%s", unsound);
    cpu_identify();
    announce("measuring the TSC");
    survey_machine();
    guard_init(ticks_in(1));
    announce("validating timers");
    timers_validate();

    bool runs = !plan.error[0] && !plan.list;
    log_start(launch, runs ? runner_count_cases() : 0);
    if (runs)
        runner_run_plan();
    else if (plan.list)
        log_catalogue();
    log_finish();
    return plan.exit;
}
