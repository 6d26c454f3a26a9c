#include "kernels/cuda/plan.h"

#include "kernels/cuda/costs.h"

#include <stdio.h>

enum {
    SPLIT_GRAIN = 16, /* keeps each split's operands as aligned as the whole */
    MOST_MAILBOX_BYTES = 64 << 20,
};

static int64_t parts_of(int64_t size, int64_t part) { return (size + part - 1) / part; }

const gpu_kernel *kernel_at(mmb_dtype dtype, int index) {
    static const gpu_kernel *const tables[][2] = {
        [MMB_F64] = {tiled_f64, direct_f64},     [MMB_F32] = {tiled_f32, direct_f32},
        [MMB_TF32] = {tiled_f32, direct_f32},    [MMB_F16] = {tiled_16bit, direct_f16},
        [MMB_BF16] = {tiled_16bit, direct_bf16},
    };
    for (size_t table = 0; table < sizeof *tables / sizeof(gpu_kernel *); table++)
        for (const gpu_kernel *kernel = tables[dtype][table]; kernel->unit; kernel++)
            if (!index--)
                return kernel;
    return NULL;
}

kernel_name name_kernel(const gpu_kernel *kernel) {
    static const char *const families[] = {
        [FAMILY_TILED] = "tiled", [FAMILY_LONG_K] = "long-k", [FAMILY_SHORT_K] = "short-k"};
    kernel_name name;
    snprintf(name.text, sizeof name.text, "%s %s %dx%dx%d/%d t%d", families[kernel->family],
             kernel->unit, kernel->rows, kernel->cols, kernel->depth, kernel->stages,
             kernel->threads);
    return name;
}

/* An operand with a single line can be seen in either order, and has no step to misalign it. */
static gpu_operand view_operand(const mmb_problem *p, int64_t outer, bool along_k, int64_t leading,
                                int64_t stride) {
    if (leading == 1 && (along_k ? outer : p->k) > 1)
        along_k = !along_k;
    if ((along_k ? outer : p->k) == 1)
        leading = 0;
    int64_t steps = leading | (p->batch > 1 ? stride : 0);
    return (gpu_operand){NULL,
                         along_k ? leading : 1,
                         along_k ? 1 : leading,
                         stride,
                         (int)outer,
                         along_k,
                         steps * mmb_size(p->dtype) % 16 == 0};
}

static gemm_args describe_problem(const mmb_problem *p, const gpu_kernel *kernel, int splits) {
    gpu_operand a = view_operand(p, p->m, !p->trans_a, p->lda, p->stride_a);
    gpu_operand b = view_operand(p, p->n, p->trans_b, p->ldb, p->stride_b);
    bool swapped = kernel->family != FAMILY_SHORT_K && kernel->rows > kernel->cols &&
                   parts_of(p->n, kernel->rows) * parts_of(p->m, kernel->cols) <
                       parts_of(p->m, kernel->rows) * parts_of(p->n, kernel->cols);
    gemm_args args = {
        .a = swapped ? b : a,
        .b = swapped ? a : b,
        .swapped = swapped,
        .c_aligned = ((p->m > 1 ? p->ldc : 0) | (p->batch > 1 ? p->stride_c : 0)) %
                         (p->dtype == MMB_F64 ? 2 : 4) ==
                     0,
        .dtype = p->dtype,
        .out_dtype = p->out_dtype,
        .ldc = p->ldc,
        .stride_c = p->stride_c,
        .k = (int)p->k,
        .batch = (int)p->batch,
        .splits = splits,
        .split_depth =
            (int)(splits == 1 ? p->k : parts_of(p->k, (int64_t)splits * SPLIT_GRAIN) * SPLIT_GRAIN),
    };
    args.tiles_a = (unsigned)parts_of(args.a.outer, kernel->rows);
    args.tiles_b = (unsigned)parts_of(args.b.outer, kernel->cols);
    return args;
}

bool make_plan(const mmb_problem *p, const gpu_card *card, const gpu_kernel *kernel, int splits,
               gpu_plan *plan) {
    gemm_args args = describe_problem(p, kernel, splits);
    double tiles = (double)p->batch * args.tiles_a * args.tiles_b;
    bool per_thread = kernel->family == FAMILY_SHORT_K;
    /* The splits of a tile wait for each other, so the card must hold them all at once. */
    if (card->arch < kernel->oldest_arch || splits > (per_thread ? 1 : card->multiprocessors) ||
        parts_of(p->k, args.split_depth) != splits || tiles * splits > INT32_MAX)
        return false;
    *plan = (gpu_plan){kernel, args, 2 * args.a.along_k + args.b.along_k};
    plan->blocks = per_thread ? parts_of((int64_t)tiles, kernel->threads) : (int64_t)tiles * splits;
    /* A short K leaves stages unused, and their room lets more blocks in. */
    int stages = (int)fmin(kernel->stages, (double)parts_of(args.split_depth, kernel->depth));
    plan->shared_bytes = (int)fmax(stages * kernel->stage_bytes[plan->layout], kernel->sum_bytes);
    int64_t packets = kernel->rows * parts_of(kernel->cols, p->dtype == MMB_F64 ? 2 : 4);
    plan->mailbox_bytes = splits > 1 ? (size_t)(16 * plan->blocks * (packets + splits)) : 0;
    return plan->shared_bytes <= card->shared_bytes && plan->mailbox_bytes <= MOST_MAILBOX_BYTES;
}

bool choose_plan(const mmb_problem *p, const gpu_card *card, gpu_plan *best) {
    double least = INFINITY;
    const gpu_kernel *kernel;
    for (int index = 0; (kernel = kernel_at(p->dtype, index)); index++) {
        const kernel_costs *costs = costs_of(p->dtype, kernel);
        gpu_plan plan;
        for (int splits = 1; splits <= card->multiprocessors; splits++) {
            double time = make_plan(p, card, kernel, splits, &plan)
                              ? predict_microseconds(&plan, card, costs)
                              : INFINITY;
            if (time < least) {
                least = time;
                *best = plan;
            }
        }
    }
    return least < INFINITY;
}
