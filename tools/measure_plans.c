/* Times the plans that could be best for each case, as input for fit_costs.
 *
 *     scripts/random_cases.py ... | measure_plans [SLACK [vendors]] > times.txt
 *
 * After a header, a case is a line "m,n,k,batch,trans,dtype". Each plan predicted within SLACK
 * (default 2) times the best gives that line again, with
 * "multiprocessors,splits,microseconds,kernel" after it. */
#include "backends/registry.h"
#include "harness/dtype.h"
#include "harness/run/stopwatch.h"
#include "kernels/cuda/costs.h"
#include "tools/case_line.h"
#include "tools/forced_plan.h"

#include <stdio.h>
#include <stdlib.h>

static constexpr double LAUNCH_SECONDS = 8e-6; /* in a call that is waited for */

static test_gpu gpu;
static bool with_vendors;

static double time_trial(trial *t) {
    t->fastest_call = INFINITY;
    make_call(t, 1, 0);
    make_call(t, 1, 0);
    t->fastest_call = fmax(t->fastest_call - LAUNCH_SECONDS, LAUNCH_SECONDS / 2);
    stopwatch watch = start_stopwatch(t, TIMER_GRAPH, 2e-4);
    double seconds = watch.call_seconds > 1e-3 ? watch.call_seconds
                                               : fmin(take_sample(&watch), take_sample(&watch));
    stop_stopwatch(&watch);
    return 1e6 * seconds;
}

static double time_plan(const gpu_plan *plan, operands *data) {
    trial t;
    verdict result = {};
    if (!open_forced_trial(&t, &gpu, plan, data, &result))
        die("%s", result.reason);
    double microseconds = time_trial(&t);
    close_trial(&t);
    return microseconds;
}

/* For comparison, in the place of a kernel. */
static void time_vendors(operands *data, const char *line) {
    static open_backend vendors[2];
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "cublaslt" : "cublas";
        if (!vendors[i].state) {
            mmb_library library = {};
            vendors[i].methods = *find_builtin(name)->methods;
            const char *reason = vendors[i].methods.open(&library);
            if (reason)
                die("%s", reason);
            vendors[i].state = library.state;
        }
        trial t;
        if (!open_trial(&t, &vendors[i], data, &(verdict){}))
            continue;
        double least = INFINITY;
        for (; t.call.variant < t.call.variants; t.call.variant++)
            least = fmin(least, time_trial(&t));
        printf("%s,0,0,%.3f,%s\n", line, least, name);
        close_trial(&t);
    }
}

/* Whole waves of blocks, and a few small counts that even out the last wave. */
static bool worth_trying(const gpu_plan *plan, int before) {
    int64_t tiles = plan->args.items / plan->args.splits.by, units = gpu.card.multiprocessors;
    int splits = (int)plan->args.splits.by;
    bool fills_wave = tiles * (splits + 1) > ceil_div(plan->args.items, units) * units &&
                      plan->args.items <= 4 * units;
    return splits == 1 ||
           (plan->args.items <= 8 * units && (splits <= 3 || fills_wave || splits >= 2 * before));
}

static void measure_case(const bench_case *item, const char *line, double slack) {
    operands data;
    verdict result = {};
    mmb_problem p = case_problem(item);
    gpu_plan plan;
    if (!choose_plan(&p, &gpu.card, 1, &plan) ||
        !open_operands(&data, &gpu_device, &gpu.info, item, &(run_settings){.check = CHECK_NONE},
                       &result))
        return;
    gpu_plan chosen = plan;
    double limit = slack * predict_plan(&chosen, &gpu.card);
    fill_timed_data(&data);
    for (int which = 0; which < OPERAND_COUNT; which++)
        spread_operand(&data, which);
    const gpu_kernel *kernel;
    for (int index = 0; (kernel = kernel_at(p.dtype, index)); index++) {
        for (int splits = 1, before = 1; splits <= gpu.card.multiprocessors; splits++) {
            if (!make_plan(&p, &gpu.card, kernel, splits, &plan) ||
                !(worth_trying(&plan, before) ||
                  (kernel == chosen.kernel && splits == (int)chosen.args.splits.by)))
                continue;
            before = splits;
            if (predict_plan(&plan, &gpu.card) <= limit)
                printf("%s,%d,%d,%.3f,%s\n", line, gpu.card.multiprocessors, splits,
                       time_plan(&plan, &data), name_kernel(kernel).text);
        }
    }
    if (with_vendors)
        time_vendors(&data, line);
    fflush(stdout);
    close_operands(&data);
}

int main(int argc, char **argv) {
    const char *reason = open_test_gpu(&gpu);
    if (reason)
        die("%s", reason);
    with_vendors = argc > 2;
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\r\n")] = '\0';
        if (*line == 'm')
            continue;
        char *copy = new_text("%s", line), *rest = copy;
        bench_case item = take_case(&rest);
        measure_case(&item, line, argc > 1 ? strtod(argv[1], nullptr) : 2);
        free(copy);
    }
    return EXIT_SUCCESS;
}
