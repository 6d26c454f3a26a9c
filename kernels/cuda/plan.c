#include "kernels/cuda/plan.h"

#include "kernels/cuda/costs.h"

#include <stdio.h>

enum {
    SPLIT_GRAIN = 16, /* keeps each split's operands as aligned as the whole */
    MOST_MAILBOX_BYTES = 64 << 20,
    CACHE_LINE = 128,
    OPENING_BYTES = 4 << 20, /* what memory delivers while a kernel ends and the next starts */
    LARGEST_PIECE = 2048,
    BLOCK_RESERVE = 2048, /* shared memory that each block takes for barriers and for the driver */
};

static int64_t parts_of(int64_t size, int64_t part) { return (size + part - 1) / part; }

const gpu_kernel *kernel_at(mmb_dtype dtype, int index) {
    static const gpu_kernel *const tables[][4] = {
        [MMB_F64] = {tiled_f64, direct_f64},
        [MMB_F32] = {tiled_f32, direct_f32},
        [MMB_TF32] = {warpgroup_tf32, tiled_f32, direct_f32},
        [MMB_F16] = {warpgroup_f16, tiled_16bit, direct_f16},
        [MMB_BF16] = {warpgroup_bf16, tiled_16bit, direct_bf16},
    };
    for (const gpu_kernel *const *table = tables[dtype]; *table; table++)
        for (const gpu_kernel *kernel = *table; kernel->unit; kernel++)
            if (!index--)
                return kernel;
    return nullptr;
}

kernel_name name_kernel(const gpu_kernel *kernel) {
    static const char *const families[] = {[FAMILY_TILED] = "tiled",
                                           [FAMILY_WARPGROUP] = "wgmma",
                                           [FAMILY_LONG_K] = "long-k",
                                           [FAMILY_VECTOR] = "vector",
                                           [FAMILY_SHORT_K] = "short-k"};
    kernel_name name;
    snprintf(name.text, sizeof name.text, "%s %s %dx%dx%d/%d t%d%s", families[kernel->family],
             kernel->unit, kernel->rows / kernel->cluster, kernel->cols, kernel->depth,
             kernel->stages, kernel->threads, kernel->cluster > 1 ? " paired" : "");
    return name;
}

static bool is_repacked(const gpu_plan *plan) {
    return plan->repack.jobs[0].blocks || plan->repack.jobs[1].blocks;
}

kernel_name name_plan(const gpu_plan *plan) {
    kernel_name name = name_kernel(plan->kernel);
    size_t used = strlen(name.text);
    if (plan->args.splits.by > 1)
        used += (size_t)snprintf(name.text + used, sizeof name.text - used, ", split-K %u",
                                 plan->args.splits.by);
    if (is_repacked(plan))
        snprintf(name.text + used, sizeof name.text - used, ", repacked");
    return name;
}

/* An operand with a single line can be seen in either order, and has no step to misalign it. */
gpu_operand view_operand(const mmb_problem *p, int which) {
    int64_t outer = which ? p->n : p->m, leading = which ? p->ldb : p->lda,
            stride = which ? p->stride_b : p->stride_a;
    bool along_k = which ? p->trans_b : !p->trans_a;
    if (leading == 1 && (along_k ? outer : p->k) > 1)
        along_k = !along_k;
    if ((along_k ? outer : p->k) == 1)
        leading = 0;
    int64_t steps = leading | (p->batch > 1 ? stride : 0);
    return (gpu_operand){nullptr,
                         along_k ? leading : 1,
                         along_k ? 1 : leading,
                         stride,
                         (int)outer,
                         along_k,
                         steps * mmb_size(p->dtype) % 16 == 0,
                         .grain = 1 << __builtin_ctzll((uint64_t)(steps | (along_k ? p->k : outer) |
                                                                  16 / mmb_size(p->dtype)))};
}

static int log2_at_least(int64_t value) {
    return value > 1 ? 64 - __builtin_clzll((uint64_t)value - 1) : 0;
}

static divisor divisor_of(int64_t by) {
    by = by < 1 ? 1 : by > INT32_MAX ? INT32_MAX : by; /* a plan with such a count is refused */
    int shift = log2_at_least(by);
    return (divisor){(unsigned)by,
                     (unsigned)((((UINT64_C(1) << shift) - (uint64_t)by) << 32) / (uint64_t)by + 1),
                     (unsigned)shift};
}

/* A panel where each split gets that much; otherwise each gets one chunk. */
static int64_t k_chunk(int64_t k, const gpu_kernel *kernel, int splits) {
    int64_t share = splits == 1 ? k : parts_of(k, (int64_t)splits * SPLIT_GRAIN) * SPLIT_GRAIN;
    return kernel->family == FAMILY_WARPGROUP || (kernel->stages && share > kernel->depth)
               ? kernel->depth
               : share;
}

static gemm_args describe_problem(const mmb_problem *p, const gpu_kernel *kernel, int splits) {
    gpu_operand a = view_operand(p, 0), b = view_operand(p, 1);
    bool swapped = kernel->family != FAMILY_WARPGROUP && kernel->family != FAMILY_SHORT_K &&
                   kernel->rows > kernel->cols &&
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
        .splits = divisor_of(splits),
        .k_chunk = (int)k_chunk(p->k, kernel, splits),
    };
    args.c_narrowed =
        kernel->family == FAMILY_WARPGROUP && mmb_size(p->out_dtype) == 2 && p->beta == 0;
    /* The copy engine stores whole 16-byte chunks, even at the edge. */
    args.c_mapped = args.c_narrowed && (p->ldc | p->n) % 8 == 0;
    args.k_chunks = (int)parts_of(p->k, args.k_chunk);
    args.tiles_a = divisor_of(parts_of(args.a.outer, kernel->rows));
    args.tiles_b = divisor_of(parts_of(args.b.outer, kernel->cols));
    args.tiles = divisor_of((int64_t)args.tiles_a.by * args.tiles_b.by);
    args.last_band = divisor_of(args.tiles_a.by % BAND);
    return args;
}

/* Everything is a power of two, so that the blocks find their way with shifts. */
static void plan_exchange(gpu_plan *plan) {
    gemm_args *args = &plan->args;
    int a_count = (int)fmin(args->a.outer, plan->kernel->rows),
        b_count = (int)fmin(args->b.outer, plan->kernel->cols);
    exchange_shape *shape = &args->exchange;
    shape->row_shift =
        log2_at_least(parts_of(args->swapped ? a_count : b_count, args->dtype == MMB_F64 ? 2 : 4));
    int packets = (args->swapped ? b_count : a_count) << shape->row_shift;
    shape->share_shift = log2_at_least(parts_of(packets, args->splits.by));
    shape->packets = (int)parts_of(packets, 1 << shape->share_shift) << shape->share_shift;
    int spare_threads = log2_at_least(plan->kernel->threads) - shape->share_shift;
    shape->group_shift =
        (int)fmax(0, fmin(fmin(log2_at_least(args->splits.by), log2_at_least(32)), spare_threads));
    plan->workspace_bytes =
        args->splits.by > 1 ? (size_t)16 * args->items * (size_t)shape->packets : 0;
}

repack_job repack_job_for(const gpu_operand *operand, int k, int batch, bool along_k,
                          int64_t to_step) {
    repack_job job = {
        .from_step = operand->along_k ? operand->outer_step : operand->k_step,
        .from_batch_step = operand->batch_step,
        .to_step = to_step,
        .to_batch_step = to_step * (along_k ? operand->outer : k),
        .lines = operand->along_k ? operand->outer : k,
        .width = operand->along_k ? k : operand->outer,
        .turns = along_k != operand->along_k,
    };
    job.squares_down = (unsigned)parts_of(job.lines, REPACK_SIDE);
    job.squares_across = (unsigned)parts_of(job.width, REPACK_SIDE);
    job.blocks = (unsigned)fmin(INT32_MAX, (double)job.squares_down * job.squares_across * batch);
    return job;
}

/* Gives the kernel a copy of an operand that does not meet its demand. */
static void plan_repack(gpu_plan *plan, int which, gpu_operand *operand) {
    const operand_demand demand = plan->kernel->demand;
    const bool along_k = demand == NEEDS_ALONG_K || (demand != NEEDS_ACROSS_K && operand->along_k);
    if (demand == TAKES_ANY || (operand->aligned && along_k == operand->along_k))
        return;
    const int k = plan->args.k, size = mmb_size(plan->args.dtype), line = CACHE_LINE / size;
    repack_job *job = &plan->repack.jobs[which];
    *job = repack_job_for(operand, k, plan->args.batch, along_k,
                          parts_of(along_k ? k : operand->outer, line) * line);
    plan->repack_offsets[which] =
        (size_t)parts_of((int64_t)plan->workspace_bytes, CACHE_LINE) * CACHE_LINE;
    plan->workspace_bytes =
        plan->repack_offsets[which] + (size_t)(job->to_batch_step * plan->args.batch * size);
    *operand = (gpu_operand){nullptr,
                             along_k ? job->to_step : 1,
                             along_k ? 1 : job->to_step,
                             job->to_batch_step,
                             operand->outer,
                             along_k,
                             true};
}

/* A block takes one tile, and its sums take the place of its panels. But many tiles with a short K
 * go to blocks that stay, and load one tile while they store the last. */
static void plan_blocks(gpu_plan *plan, const gpu_card *card) {
    const gpu_kernel *kernel = plan->kernel;
    const int stage_bytes = kernel->stage_bytes[plan->layout],
              ring_bytes = kernel->stages * stage_bytes;
    const int64_t panels = parts_of(split_depth(&plan->args), kernel->depth);
    const int staying = (int)fmin(kernel->resident,
                                  floor((card->shared_bytes + BLOCK_RESERVE) /
                                        (double)(ring_bytes + kernel->sum_bytes + BLOCK_RESERVE)));
    plan->blocks = plan->args.items;
    if (kernel->family == FAMILY_WARPGROUP) {
        plan->resident = staying;
        plan->shared_bytes = ring_bytes + kernel->sum_bytes;
        /* Waves of equal size end no later, and keep their tiles together in L2. */
        if (plan->args.splits.by == 1 && staying)
            plan->blocks = (unsigned)parts_of(
                plan->blocks,
                parts_of(plan->blocks, staying * card->multiprocessors / kernel->cluster));
        plan->blocks *= (unsigned)kernel->cluster;
        return;
    }
    plan->shared_bytes =
        (int)fmax(fmin(ring_bytes, (double)panels * stage_bytes), kernel->sum_bytes);
    plan->resident =
        (int)fmin(kernel->resident, floor((card->shared_bytes + BLOCK_RESERVE) /
                                          (double)(plan->shared_bytes + BLOCK_RESERVE)));
    if (kernel->stages && staying && plan->args.splits.by == 1 && panels <= 2 * kernel->stages &&
        plan->blocks > (unsigned)(plan->resident * card->multiprocessors)) {
        plan->resident = staying;
        plan->blocks = (unsigned)(staying * card->multiprocessors);
        plan->args.sums_offset = ring_bytes;
        plan->shared_bytes = ring_bytes + kernel->sum_bytes;
    }
}

/* The copy engine asks L2 for each line apart. Short lines that every block wants would queue up
 * there, while threads that copy them ask for whole cache lines. */
static bool is_hot_spot(const gpu_plan *plan, const gpu_card *card, int which) {
    const gemm_args *args = &plan->args;
    return which && plan->kernel->demand == TAKES_ANY && !args->b.along_k &&
           args->b.k_step * mmb_size(args->dtype) < CACHE_LINE &&
           args->tiles_a.by > (unsigned)card->multiprocessors;
}

/* The first `depth` of K, cut so that every block has a piece. */
static opening opening_of(const gpu_plan *plan, const gpu_operand *operand, int64_t depth) {
    const int size = mmb_size(plan->args.dtype), grain = LARGEST_PIECE / 4;
    int64_t lines = operand->along_k ? operand->outer : depth,
            width = operand->along_k ? depth : operand->outer,
            step = operand->along_k ? operand->outer_step : operand->k_step;
    if (plan->args.batch > 1 || 4 * step <= 5 * width) { /* as good as one line */
        width = plan->args.batch > 1 ? operand->size : (lines - 1) * step + width;
        lines = 1;
    }
    const int64_t line_bytes = width * size / 16 * 16;
    if (line_bytes < CACHE_LINE)
        return (opening){};
    const int64_t grains = parts_of(lines * line_bytes, (int64_t)grain * plan->blocks),
                  piece_bytes = (int64_t)fmin(LARGEST_PIECE, (double)(grain * grains)),
                  in_line = parts_of(line_bytes, piece_bytes);
    return (opening){step * size, divisor_of(in_line), (unsigned)(lines * in_line),
                     (unsigned)piece_bytes, (unsigned)line_bytes};
}

/* Small operands are fetched whole. Of large ones, blocks that all run at once start on the first
 * part of K. */
static void plan_openings(gpu_plan *plan, const gpu_card *card) {
    gemm_args *args = &plan->args;
    const double share =
        fmin(1, OPENING_BYTES / ((double)(args->a.size + args->b.size) * mmb_size(args->dtype)));
    const bool at_once = args->batch == 1 && (int64_t)args->items * plan->kernel->cluster <=
                                                 (int64_t)plan->resident * card->multiprocessors;
    const int64_t depth = (int64_t)(share * args->k);
    if (!depth || is_repacked(plan) || (share < 1 && !at_once))
        return;
    args->openings[0] = opening_of(plan, &args->a, depth);
    args->openings[1] = opening_of(plan, &args->b, depth);
}

bool make_plan(const mmb_problem *p, const gpu_card *card, const gpu_kernel *kernel, int splits,
               gpu_plan *plan) {
    gemm_args args = describe_problem(p, kernel, splits);
    double items = (double)p->batch * args.tiles_a.by * args.tiles_b.by * splits;
    bool per_thread = kernel->family == FAMILY_SHORT_K;
    bool built =
        card->arch >= kernel->oldest_arch && (kernel->demand == TAKES_ANY || card->arch == HOPPER);
    /* The splits of a tile wait for each other, so the card must hold them all at once. */
    if (!built || splits > (kernel->splits_k ? card->multiprocessors : 1) ||
        args.k_chunks < splits || items > INT32_MAX)
        return false;
    args.items = (unsigned)parts_of((int64_t)items, per_thread ? kernel->threads : 1);
    *plan = (gpu_plan){kernel, args};
    plan_exchange(plan);
    if (plan->workspace_bytes > MOST_MAILBOX_BYTES)
        return false;
    for (int which = 0; which < 2; which++) {
        gpu_operand *operand = which ? &plan->args.b : &plan->args.a;
        plan_repack(plan, which, operand);
        operand->size = 1 + (p->batch - 1) * operand->batch_step +
                        (operand->outer - 1) * operand->outer_step + (p->k - 1) * operand->k_step;
        operand->mapped = card->arch >= HOPPER && kernel->stages && operand->aligned &&
                          !is_hot_spot(plan, card, which);
        /* A cache line that two panels share is read twice. */
        operand->read_once =
            (which ? args.tiles_a.by : args.tiles_b.by) == 1 &&
            (!operand->along_k || operand->outer_step * mmb_size(p->dtype) % CACHE_LINE == 0);
        plan->layout = 2 * plan->layout + operand->along_k;
    }
    plan_blocks(plan, card);
    plan_openings(plan, card);
    return plan->resident > 0;
}

bool choose_plan(const mmb_problem *p, const gpu_card *card, int fewest_chains, gpu_plan *best) {
    double least = INFINITY;
    const gpu_kernel *kernel;
    for (int index = 0; (kernel = kernel_at(p->dtype, index)); index++) {
        gpu_plan plan;
        if (!make_plan(p, card, kernel, 1, &plan))
            continue;
        const kernel_costs *costs = costs_of(&plan);
        for (int splits = 1;
             costs && splits <= card->multiprocessors && splits <= parts_of(p->k, SPLIT_GRAIN);
             splits++) {
            double time = make_plan(p, card, kernel, splits, &plan)
                              ? predict_microseconds(&plan, card, costs)
                              : INFINITY;
            if (time < least && splits * fmax(1, kernel->chains) >= fewest_chains) {
                least = time;
                *best = plan;
            }
        }
    }
    return least < INFINITY;
}
