/* Fits each kernel's costs to the times from measure_plans. It needs no GPU.
 *
 *     fit_costs < times.txt > fitted && mv fitted kernels/cuda/fitted_costs.c
 *
 * The costs are first fitted to predict the times, and then also to put each case's plans in the
 * right order. On stderr it says how often each kernel was best, and what the choices lose. */
#include "kernels/cuda/costs.h"
#include "tools/case_line.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_KERNELS = 256 };

typedef struct {
    gpu_plan plan;
    gpu_card card;
    size_t case_number;
    double measured, predicted;
    double loss; /* the logarithm of its time over the best of its case */
} observation;

/* A soft choice among a case's plans, which changes smoothly with the costs. */
typedef struct {
    double weight, weighted_loss;
} ballot;

typedef struct {
    mmb_dtype dtype;
    const gpu_kernel *kernel;
    bool awkward;
    kernel_costs nominal, costs;
    observation **own;
    size_t owned;
} kernel_fit;

static observation *seen;
static size_t count, cases;
static ballot *rival_votes; /* for each case, from the kernels that are not being fitted */

static const gpu_kernel *kernel_named(mmb_dtype dtype, const char *name) {
    const gpu_kernel *kernel;
    for (int index = 0; (kernel = kernel_at(dtype, index)); index++)
        if (strcmp(name_kernel(kernel).text, name) == 0)
            break;
    return kernel;
}

static size_t end_of_case(size_t first) {
    size_t end = first;
    while (end < count && seen[end].case_number == seen[first].case_number)
        end++;
    return end;
}

static void read_times(void) {
    bench_case last = {};
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *rest = line;
        if (!isdigit((unsigned char)*line) || !strchr(line, '\n'))
            continue;
        bench_case item = take_case(&rest);
        mmb_problem p = case_problem(&item);
        cases += compare_cases(&item, &last) != 0;
        last = item;
        observation one = {.card = {HOPPER, (int)take_number(&rest), fitted_card.shared_bytes},
                           .case_number = cases - 1};
        int splits = (int)take_number(&rest);
        one.measured = take_number(&rest);
        const gpu_kernel *kernel = rest ? kernel_named(p.dtype, next_item(&rest, "\n")) : nullptr;
        if (!kernel || !make_plan(&p, &one.card, kernel, splits, &one.plan))
            continue;
        seen = grow(seen, count, sizeof *seen);
        seen[count++] = one;
    }
    for (size_t first = 0; first < count; first = end_of_case(first)) {
        double best = INFINITY;
        for (size_t i = first, end = end_of_case(first); i < end; i++)
            best = fmin(best, seen[i].measured);
        for (size_t i = first, end = end_of_case(first); i < end; i++)
            seen[i].loss = log(seen[i].measured / best);
    }
}

/* `error` is the logarithm of the prediction over the measured time. */
static void vote(ballot *box, const observation *one, double error) {
    const double softness = 0.025;
    double weight = exp(-fmax(-2, fmin(2, error + one->loss)) / softness);
    box->weight += weight;
    box->weighted_loss += weight * one->loss * (1 + 6 * one->loss); /* a bad miss counts extra */
}

/* Plans near the best matter most, and a slow plan only has to be predicted slow. A weak pull to
 * the nominal costs settles those that the data leaves open. */
static double misfit(const kernel_fit *fit, const kernel_costs *costs, double order_matters) {
    double total = 0;
    for (size_t i = 0; i < fit->owned;) {
        size_t case_number = fit->own[i]->case_number;
        ballot box = rival_votes[case_number];
        for (; i < fit->owned && fit->own[i]->case_number == case_number; i++) {
            observation *one = fit->own[i];
            one->predicted = predict_microseconds(&one->plan, &one->card, costs);
            double error = log(one->predicted / one->measured);
            total += error * error * exp(-3 * fmin(one->loss, fmax(one->loss + error, 0)));
            vote(&box, one, error);
        }
        total += order_matters * box.weighted_loss / box.weight;
    }
    for (int c = 0; c < COST_COUNT; c++)
        total += 2e-4 * pow(log((double)costs->of[c] / fit->nominal.of[c]), 2);
    return total;
}

static bool belongs(const observation *one, const kernel_fit *fit) {
    return one->plan.kernel == fit->kernel && is_awkward(&one->plan) == fit->awkward;
}

static void improve(kernel_fit *fit, int rounds, double order_matters) {
    memset(rival_votes, 0, cases * sizeof *rival_votes);
    for (const observation *one = seen; order_matters && one < seen + count; one++)
        if (!belongs(one, fit))
            vote(&rival_votes[one->case_number], one, log(one->predicted / one->measured));
    double least = misfit(fit, &fit->costs, order_matters);
    for (int round = 0; round < rounds; round++) {
        float stride = 1 + 0.6F / (float)(1 << round % 6);
        for (int move = 0; move < 2 * COST_COUNT; move++) {
            kernel_costs next = fit->costs;
            next.of[move / 2] *= move % 2 ? stride : 1 / stride;
            double error = misfit(fit, &next, order_matters);
            if (error < least)
                least = error, fit->costs = next;
        }
    }
    misfit(fit, &fit->costs, order_matters);
}

static kernel_fit start_fit(mmb_dtype dtype, const gpu_kernel *kernel, bool awkward) {
    kernel_fit fit = {dtype, kernel, awkward, nominal_costs(dtype, kernel),
                      nominal_costs(dtype, kernel)};
    for (observation *one = seen; one < seen + count; one++) {
        if (belongs(one, &fit)) {
            fit.own = grow(fit.own, fit.owned, sizeof(observation *));
            fit.own[fit.owned++] = one;
        }
    }
    improve(&fit, 60, 0);
    return fit;
}

static void print_fit(const kernel_fit *fit) {
    printf("    {%d, %s, \"%s\", {{", mmb_size(fit->dtype), fit->awkward ? "true" : "false",
           name_kernel(fit->kernel).text);
    for (int c = 0; c < COST_COUNT; c++)
        printf("%s%#.3gF,", c % 8 ? " " : "\n        ", fit->costs.of[c]);
    printf("}}},\n");
    size_t wins = 0;
    for (size_t i = 0; i < fit->owned; i++)
        wins += fit->own[i]->loss == 0;
    fprintf(stderr, "%-4s %-40s %-7s %5zu times, best in %zu\n", dtypes[fit->dtype].name,
            name_kernel(fit->kernel).text, fit->awkward ? "awkward" : "", fit->owned, wins);
}

static void report_loss(void) {
    double total = 0, worst = 0;
    for (size_t first = 0; first < count; first = end_of_case(first)) {
        const observation *chosen = &seen[first];
        for (size_t i = first, end = end_of_case(first); i < end; i++)
            chosen = seen[i].predicted < chosen->predicted ? &seen[i] : chosen;
        total += chosen->loss;
        worst = fmax(worst, chosen->loss);
    }
    fprintf(stderr, "%zu cases: the choice takes %.3f times the best, and %.2f at worst\n", cases,
            exp(total / (double)cases), exp(worst));
}

int main(void) {
    /* f16 shares the costs of bf16, and tf32 those of f32 but for its own family. */
    static const mmb_dtype fitted_types[] = {MMB_F64, MMB_F32, MMB_BF16, MMB_TF32};
    static kernel_fit fits[MOST_KERNELS];
    size_t kernels = 0;
    read_times();
    rival_votes = new_array(cases, sizeof *rival_votes);
    const gpu_kernel *kernel;
    for (size_t type = 0; type < COUNT(fitted_types); type++)
        for (int index = 0; (kernel = kernel_at(fitted_types[type], index)); index++)
            if (fitted_types[type] != MMB_TF32 || kernel->family == FAMILY_WARPGROUP)
                for (int awkward = 0; awkward <= (kernel->demand == TAKES_ANY); awkward++)
                    fits[kernels++] = start_fit(fitted_types[type], kernel, awkward);
    for (size_t turn = 0; turn < 4 * kernels; turn++)
        improve(&fits[turn % kernels], 12, 4);

    printf("/* Written by tools/fit_costs from times on an H100. */\n#include "
           "\"kernels/cuda/costs.h\"\n\n"
           "/* clang-format off */\nconst fitted_kernel fitted_kernels[] = {\n");
    for (size_t i = 0; i < kernels; i++)
        print_fit(&fits[i]);
    printf("    {},\n};\n");
    report_loss();
    return EXIT_SUCCESS;
}
