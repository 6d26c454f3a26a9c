#include "kernels/cuda/costs.h"

/* The share of a warp's lanes that read different lines of an operand, in the short-k family. */
static double lanes_apart(const gpu_plan *plan, const gpu_operand *operand) {
    const double in_row = fmin(32, plan->args.tiles_b.by);
    return operand == &plan->args.a ? 1 / in_row : in_row / 32;
}

/* From 0 for loads that are wide and side by side, to 1 for the worst. */
static double awkwardness(const gpu_plan *plan, const gpu_operand *operand) {
    const double per_line = 128.0 / mmb_size(plan->args.dtype);
    switch (plan->kernel->family) {
    case FAMILY_LONG_K: return fmin(1, (double)(operand->k_step - 1) / per_line);
    case FAMILY_SHORT_K:
        return fmin(1, (double)operand->outer_step / per_line) * lanes_apart(plan, operand);
    default: return operand->aligned ? 0 : operand->grain > 1 ? 0.6 : 1;
    }
}

/* Lines that are a round number of bytes apart share banks. Counts a thread's loads for one
 * position of K, as 1 each if all lanes meet in one bank. */
static double conflicts(const gpu_plan *plan, const gpu_operand *operand, unsigned tiles) {
    if (plan->kernel->family != FAMILY_SHORT_K || !operand->outer_step)
        return 0;
    const int64_t bytes = operand->outer_step * mmb_size(plan->args.dtype);
    return fmin(1, (double)(bytes & -bytes) / 128) * lanes_apart(plan, operand) * operand->outer /
           tiles;
}

bool is_awkward(const gpu_plan *plan) {
    return fmax(awkwardness(plan, &plan->args.a), awkwardness(plan, &plan->args.b)) > 0.25;
}

const kernel_costs *costs_of(const gpu_plan *plan) {
    kernel_name name = name_kernel(plan->kernel);
    for (const fitted_kernel *row = fitted_kernels; row->kernel; row++)
        if (row->element_bytes == mmb_size(plan->args.dtype) && row->awkward == is_awkward(plan) &&
            strcmp(row->kernel, name.text) == 0)
            return &row->costs;
    return nullptr;
}

kernel_costs nominal_costs(mmb_dtype dtype, const gpu_kernel *kernel) {
    float copies =
        kernel->family == FAMILY_SHORT_K ? (float)kernel->threads : 1 / (float)kernel->cluster;
    float outputs = copies * (float)(kernel->rows * kernel->cols), size = (float)mmb_size(dtype);
    float multiply_adds =
        size == 2 && kernel->family == FAMILY_TILED ? 1.7e6F : 2.1e5F; /* in 1 us */
    if (kernel->family == FAMILY_WARPGROUP)
        multiply_adds =
            (strstr(kernel->unit, "split") ? 4e6F : 7e6F) / size * (kernel->cols > 64 ? 1 : 0.7F);
    float step = outputs * (float)kernel->depth / multiply_adds;
    float loads = copies * (float)((kernel->rows + kernel->cols) * kernel->depth) * size / 4e5F;
    return (kernel_costs){{
        [COST_LAUNCH] = 1.3F,
        [COST_BLOCK] = 0.05F,
        [COST_OUTPUT] = outputs / 2e4F,
        [COST_RAGGED] = outputs / 2e4F,
        [COST_MAIL] = outputs / 1e4F,
        [COST_STEP] = step,
        [COST_ALONG_K] = step / 20,
        [COST_A_ACROSS] = loads / 2,
        [COST_A_ALONG] = loads / 2,
        [COST_B_ACROSS] = loads / 2,
        [COST_B_ALONG] = loads / 2,
        [COST_LAST_MAIL] = outputs / 1e4F,
        [COST_AWKWARD_A] = 2 * loads,
        [COST_AWKWARD_B] = 2 * loads,
        [COST_CONFLICT] = 0.02F * (float)kernel->depth,
        [COST_LONE_BLOCK] = 0.5F,
        [COST_LONE_STEP] = step + (kernel->stages ? 0.02F : 0.6F),
        [COST_LONE_AWKWARD] = 0.1F,
        [COST_MEGABYTE] = 0.34F,
        [COST_AWKWARD_MEGABYTE] = 0.03F,
        [COST_TORN_MEGABYTE] = 0.1F,
        [COST_SHARED_MEGABYTE] = 0.03F,
        [COST_CROWDING] = 0.2F,
        [COST_NO_ROOM] = 0.2F,
        [COST_UNFETCHED] = 0.2F,
        [COST_UNEVEN] = 0.1F,
        [COST_EXCHANGE] = 0.8F,
        [COST_EARLY_EXCHANGE] = 0.1F,
        [COST_SENDER] = 0.003F,
        [COST_OVERLAP] = 4,
        [COST_REPACK] = 2,
        [COST_REPACK_MEGABYTE] = 0.35F,
    }};
}

/* How much of its tiles an operand fills. */
static double fullness(const gpu_operand *operand, unsigned tiles, int tile) {
    return operand->outer / ((double)tiles * tile);
}

static double repack_microseconds(const gpu_plan *plan, const float *cost) {
    double squares = (double)plan->repack.jobs[0].blocks + plan->repack.jobs[1].blocks;
    double megabytes = 2e-6 * squares * REPACK_SIDE * REPACK_SIDE * mmb_size(plan->args.dtype);
    return squares ? cost[COST_REPACK] + megabytes * cost[COST_REPACK_MEGABYTE] : 0;
}

/* From 0 for stores that are wide and side by side, to 1 for the worst. */
static double raggedness(const gpu_plan *plan) {
    const gemm_args *args = &plan->args;
    if (plan->kernel->family == FAMILY_SHORT_K && plan->kernel->cols > 1) /* a row has few lanes */
        return fmin(1, SECTOR_BYTES / 2.0 / args->tiles_b.by / mmb_size(args->out_dtype));
    return !(plan->kernel->family == FAMILY_WARPGROUP && mmb_size(args->out_dtype) == 2
                 ? args->c_mapped
                 : args->c_aligned);
}

/* The share of C whose sectors are stored in parts. In the short-k family that happens to aligned
 * rows too, when a narrow C is stored in runs that end inside a sector. */
static double torn_share(const gpu_plan *plan) {
    const gemm_args *args = &plan->args;
    const int64_t size = mmb_size(args->out_dtype), run = args->tiles_b.by;
    const double seams = (double)(args->swapped ? args->tiles_a.by : args->tiles_b.by) - 1;
    if (args->ldc * size % SECTOR_BYTES)
        return fmin(1, seams * 4 * SECTOR_BYTES / (double)(args->ldc * size));
    return plan->kernel->family == FAMILY_SHORT_K && run < 32 && run < args->b.outer &&
           run * size % SECTOR_BYTES;
}

static double memory_microseconds(const gpu_plan *plan, const float *cost) {
    const gemm_args *args = &plan->args;
    double line = 1e-6 * args->batch * args->k * mmb_size(args->dtype), a = line * args->a.outer,
           b = line * args->b.outer;
    double c = 1e-6 * args->batch * args->a.outer * args->b.outer * mmb_size(args->out_dtype);
    return (a + b + c) * cost[COST_MEGABYTE] + c * torn_share(plan) * cost[COST_TORN_MEGABYTE] +
           (a * awkwardness(plan, &args->a) + b * awkwardness(plan, &args->b)) *
               cost[COST_AWKWARD_MEGABYTE] +
           (a * (args->tiles_b.by - 1) + b * (args->tiles_a.by - 1)) * cost[COST_SHARED_MEGABYTE];
}

/* What the overlap with the kernels before and after it fails to hide. */
static double launch_microseconds(const gpu_plan *plan, const gpu_card *card, const float *cost) {
    const gemm_args *args = &plan->args;
    const double waves = (double)args->items * plan->kernel->cluster / card->multiprocessors;
    const bool fetches = args->openings[0].pieces || args->openings[1].pieces;
    return cost[COST_LAUNCH] + cost[COST_CROWDING] * (waves > 1) +
           cost[COST_NO_ROOM] * (2 * waves > plan->resident) + cost[COST_UNFETCHED] * !fetches +
           cost[COST_UNEVEN] * (waves < 1 ? waves : 0);
}

/* Three times bound a plan: its share of a multiprocessor, its blocks' latency, and memory. */
double predict_microseconds(const gpu_plan *plan, const gpu_card *card, const kernel_costs *costs) {
    const gemm_args *args = &plan->args;
    const gpu_kernel *kernel = plan->kernel;
    const kernel_costs known = costs ? *costs : nominal_costs(args->dtype, kernel);
    const float *cost = known.of;
    const bool splits = args->splits.by > 1;
    const double a_awkward = awkwardness(plan, &args->a), b_awkward = awkwardness(plan, &args->b);
    double a_full = fullness(&args->a, args->tiles_a.by, kernel->rows),
           b_full = fullness(&args->b, args->tiles_b.by, kernel->cols);
    double steps = (double)split_depth(args) / kernel->depth;
    double blocks = ceil((double)args->items * kernel->cluster / card->multiprocessors);
    double loads =
        steps *
        (a_full * (cost[COST_A_ACROSS + args->a.along_k] + cost[COST_AWKWARD_A] * a_awkward) +
         b_full * (cost[COST_B_ACROSS + args->b.along_k] + cost[COST_AWKWARD_B] * b_awkward) +
         cost[COST_CONFLICT] * (conflicts(plan, &args->a, args->tiles_a.by) +
                                conflicts(plan, &args->b, args->tiles_b.by)));
    double output =
        a_full * b_full *
        (splits ? cost[COST_MAIL] : cost[COST_OUTPUT] + cost[COST_RAGGED] * raggedness(plan));

    double step = cost[COST_STEP] + cost[COST_ALONG_K] * (args->a.along_k + args->b.along_k);
    double busy = blocks * (cost[COST_BLOCK] + output + steps * step + loads);
    double lone_step = cost[COST_LONE_STEP] + cost[COST_LONE_AWKWARD] * (a_awkward + b_awkward);
    double waiting = ceil(blocks / plan->resident) *
                     (cost[COST_LONE_BLOCK] + output + ceil(steps) * lone_step + loads);
    double memory = memory_microseconds(plan, cost);
    /* They overlap, but not perfectly. */
    float longest = (float)fmax(busy, fmax(waiting, memory)), order = cost[COST_OVERLAP];
    double overlapped =
        longest * powf(powf((float)busy / longest, order) + powf((float)waiting / longest, order) +
                           powf((float)memory / longest, order),
                       1 / order);
    return launch_microseconds(plan, card, cost) + overlapped + repack_microseconds(plan, cost) +
           (splits ? cost[COST_EXCHANGE] + cost[COST_EARLY_EXCHANGE] * (steps <= kernel->stages) +
                         cost[COST_LAST_MAIL] * a_full * b_full * fmin(blocks, plan->resident) +
                         cost[COST_SENDER] * args->splits.by
                   : 0);
}

double predict_plan(const gpu_plan *plan, const gpu_card *card) {
    return predict_microseconds(plan, card, costs_of(plan));
}
