#include "kernels/cuda/costs.h"

const kernel_costs *costs_of(mmb_dtype dtype, const gpu_kernel *kernel) {
    kernel_name name = name_kernel(kernel);
    for (const fitted_kernel *row = fitted_kernels; row->kernel; row++)
        if (row->element_bytes == mmb_size(dtype) && strcmp(row->kernel, name.text) == 0)
            return &row->costs;
    return NULL;
}

kernel_costs nominal_costs(mmb_dtype dtype, const gpu_kernel *kernel) {
    float copies =
        kernel->family == FAMILY_SHORT_K ? (float)kernel->threads : 1 / (float)kernel->cluster;
    float outputs = copies * (float)(kernel->rows * kernel->cols), size = (float)mmb_size(dtype);
    float multiply_adds =
        size == 2 && kernel->family == FAMILY_TILED ? 1.7e6F : 2.1e5F; /* in 1 us */
    if (kernel->family == FAMILY_WARPGROUP)
        multiply_adds = (strstr(kernel->unit, "split") ? 4e6F : 7e6F) / size;
    float step = outputs * (float)kernel->depth / multiply_adds;
    float loads = copies * (float)((kernel->rows + kernel->cols) * kernel->depth) * size / 4e5F;
    return (kernel_costs){{1.5F, 0.05F, outputs / 2e4F, step, loads, 2 * loads, 0.5F,
                           step + (kernel->stages ? 0.02F : 0.6F), 0.34F, 1, outputs / 1e4F, 2,
                           0.35F, step / 20, outputs / 2e4F}};
}

/* How much of its tiles an operand fills. */
static double fullness(const gpu_operand *operand, unsigned tiles, int tile) {
    return operand->outer / ((double)tiles * tile);
}

static bool is_awkward(const gpu_plan *plan, const gpu_operand *operand) {
    switch (plan->kernel->family) {
    case FAMILY_LONG_K: return operand->k_step > 8;
    case FAMILY_SHORT_K: return operand->outer_step > 4;
    default: return !operand->aligned;
    }
}

static double repack_microseconds(const gpu_plan *plan, const float *cost) {
    double squares = (double)plan->repack.jobs[0].blocks + plan->repack.jobs[1].blocks;
    double megabytes = 2e-6 * squares * REPACK_SIDE * REPACK_SIDE * mmb_size(plan->args.dtype);
    return squares ? cost[COST_REPACK] + megabytes * cost[COST_REPACK_MEGABYTE] : 0;
}

double predict_microseconds(const gpu_plan *plan, const gpu_card *card, const kernel_costs *costs) {
    const gemm_args *args = &plan->args;
    const gpu_kernel *kernel = plan->kernel;
    const kernel_costs known = costs ? *costs : nominal_costs(args->dtype, kernel);
    const float *cost = known.of;
    double a_full = fullness(&args->a, args->tiles_a.by, kernel->rows),
           b_full = fullness(&args->b, args->tiles_b.by, kernel->cols);
    double a_share = a_full * kernel->rows / (kernel->rows + kernel->cols),
           b_share = b_full * kernel->cols / (kernel->rows + kernel->cols);
    double steps = (double)split_depth(args) / kernel->depth,
           blocks = ceil((double)args->items * kernel->cluster / card->multiprocessors);
    double loads = steps * (cost[COST_LOADS] * (a_share + b_share) +
                            cost[COST_AWKWARD] * (a_share * is_awkward(plan, &args->a) +
                                                  b_share * is_awkward(plan, &args->b)));
    double output =
        a_full * b_full *
        (args->splits.by > 1
             ? cost[COST_MAIL]
             : cost[COST_OUTPUT] +
                   cost[COST_RAGGED] *
                       !(kernel->family == FAMILY_WARPGROUP ? args->c_mapped : args->c_aligned));

    double busy =
        blocks *
        (cost[COST_BLOCK] + output +
         steps * (cost[COST_STEP] + cost[COST_ALONG_K] * (args->a.along_k + args->b.along_k)) +
         loads);
    double waiting = ceil(blocks / plan->resident) *
                     (cost[COST_LONE_BLOCK] + output + ceil(steps) * cost[COST_LONE_STEP] + loads);
    double m = args->a.outer, n = args->b.outer;
    double bytes = args->batch *
                   ((m + n) * args->k * mmb_size(args->dtype) + m * n * mmb_size(args->out_dtype));
    double memory = bytes * 1e-6 * cost[COST_MEGABYTE];
    /* The three overlap, but not perfectly. */
    double overlapped = sqrt(hypot(hypot(busy * busy, waiting * waiting), memory * memory));
    return repack_microseconds(plan, cost) + cost[COST_LAUNCH] + overlapped +
           (args->splits.by > 1 ? cost[COST_EXCHANGE] : 0);
}

double predict_plan(const gpu_plan *plan, const gpu_card *card) {
    return predict_microseconds(plan, card, costs_of(plan->args.dtype, plan->kernel));
}
