/* Fits each kernel's costs to the times from measure_plans. It needs no GPU.
 *
 *     fit_costs < times.txt > kernels/cuda/fitted_costs.c
 *
 * On stderr it says how often each kernel was best, and what the fitted choices lose to the best.
 */
#include "kernels/cuda/costs.h"
#include "tools/case_line.h"

#include <ctype.h>
#include <stdio.h>

typedef struct {
    gpu_plan plan;
    gpu_card card;
    size_t case_number;
    double measured, predicted;
    double best; /* of its case */
} observation;

enum { HOPPER_SHARED_BYTES = 226 << 10 };

static observation *seen;
static size_t count;

static const gpu_kernel *kernel_named(mmb_dtype dtype, const char *name) {
    const gpu_kernel *kernel;
    for (int index = 0; (kernel = kernel_at(dtype, index)); index++)
        if (strcmp(name_kernel(kernel).text, name) == 0)
            break;
    return kernel;
}

static void read_times(void) {
    bench_case last = {0};
    size_t cases = 0;
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        if (!isdigit((unsigned char)*line))
            continue;
        bench_case item = take_case(&rest);
        mmb_problem p = case_problem(&item);
        cases += compare_cases(&item, &last) != 0;
        last = item;
        observation one = {.card = {90, (int)take_number(&rest), HOPPER_SHARED_BYTES},
                           .case_number = cases};
        int splits = (int)take_number(&rest);
        one.measured = take_number(&rest);
        const gpu_kernel *kernel = rest ? kernel_named(p.dtype, next_item(&rest, "\n")) : NULL;
        if (!kernel || !make_plan(&p, &one.card, kernel, splits, &one.plan))
            continue;
        seen = grow(seen, count, sizeof *seen);
        seen[count++] = one;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        double best = INFINITY;
        for (; end < count && seen[end].case_number == seen[first].case_number; end++)
            best = fmin(best, seen[end].measured);
        for (size_t i = first; i < end; i++)
            seen[i].best = best;
    }
}

/* Plans near the best matter most, and a slow plan only has to be predicted slow. A weak pull to
 * the nominal costs settles those that the data leaves open. */
static double misfit(observation **own, size_t owned, const kernel_costs *costs,
                     const kernel_costs *nominal) {
    double total = 0;
    for (size_t i = 0; i < owned; i++) {
        observation *one = own[i];
        one->predicted = predict_microseconds(&one->plan, &one->card, costs);
        double error = log(one->predicted / one->measured);
        total += error * error *
                 pow(one->best / fmin(one->measured, fmax(one->predicted, one->best)), 3);
    }
    for (int c = 0; c < COST_COUNT; c++)
        total += 1e-4 * pow(log((double)costs->of[c] / nominal->of[c]), 2);
    return total;
}

static kernel_costs fit(observation **own, size_t owned, kernel_costs nominal) {
    kernel_costs costs = nominal;
    double least = misfit(own, owned, &costs, &nominal);
    for (int round = 0; round < 150; round++) {
        float stride = 1 + 0.5F / (float)(1 << round % 7);
        for (int move = 0; move < 2 * COST_COUNT; move++) {
            kernel_costs next = costs;
            next.of[move / 2] *= move % 2 ? stride : 1 / stride;
            double error = misfit(own, owned, &next, &nominal);
            if (error < least)
                least = error, costs = next;
        }
    }
    misfit(own, owned, &costs, &nominal);
    return costs;
}

static void fit_kernel(mmb_dtype dtype, const gpu_kernel *kernel) {
    observation **own = new_array(count, sizeof(observation *));
    size_t owned = 0, wins = 0;
    for (size_t i = 0; i < count; i++) {
        if (seen[i].plan.kernel == kernel) {
            own[owned++] = &seen[i];
            wins += seen[i].measured == seen[i].best;
        }
    }
    kernel_costs costs = fit(own, owned, nominal_costs(dtype, kernel));
    printf("    {%d, \"%s\",\n     {{", mmb_size(dtype), name_kernel(kernel).text);
    for (int c = 0; c < COST_COUNT; c++)
        printf("%s%#.3gF", c ? ", " : "", costs.of[c]);
    printf("}}},\n");
    fprintf(stderr, "%-4s %-36s %5zu times, best in %zu\n", dtypes[dtype].name,
            name_kernel(kernel).text, owned, wins);
    free(own);
}

static void report_loss(void) {
    double logs = 0, worst = 1, cases = 0;
    for (size_t first = 0, end = 0; first < count; first = end, cases++) {
        const observation *chosen = &seen[first];
        for (; end < count && seen[end].case_number == chosen->case_number; end++)
            chosen = seen[end].predicted < chosen->predicted ? &seen[end] : chosen;
        logs += log(chosen->measured / chosen->best);
        if (getenv("V")) {
            const gemm_args *g = &chosen->plan.args;
            fprintf(stderr, "CASE %d %d %d %d %d %.2f %.2f %.2f %s\n", g->a.outer, g->b.outer, g->k,
                    g->batch, g->dtype, chosen->measured / chosen->best, chosen->measured,
                    chosen->predicted, name_plan(&chosen->plan).text);
        }
        worst = fmax(worst, chosen->measured / chosen->best);
    }
    fprintf(stderr, "%.0f cases: the choice takes %.3f times the best, and %.2f at worst\n", cases,
            exp(logs / cases), worst);
}

int main(void) {
    static const mmb_dtype fitted_types[] = {MMB_F64, MMB_F32, MMB_BF16, MMB_TF32};
    read_times();
    printf("/* Written by tools/fit_costs from times on an H100. */\n#include "
           "\"kernels/cuda/costs.h\"\n\n"
           "/* clang-format off */\nconst fitted_kernel fitted_kernels[] = {\n");
    const gpu_kernel *kernel;
    for (size_t type = 0; type < COUNT(fitted_types); type++)
        for (int index = 0; (kernel = kernel_at(fitted_types[type], index)); index++)
            if (fitted_types[type] != MMB_TF32 || kernel->family == FAMILY_WARPGROUP)
                fit_kernel(fitted_types[type], kernel);
    printf("    {0},\n};\n");
    report_loss();
    free(seen);
    return EXIT_SUCCESS;
}
