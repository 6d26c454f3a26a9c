/* Tries each method, on the product and on its transpose, with each way to share it among threads,
 * and keeps the one that a rough count of cycles favours. */
#include "kernels/cpu/plan.h"

#include "kernels/cpu/costs.h"
#include "kernels/cpu/sizes.h"

#include <assert.h>
#include <stdio.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    /* Bytes along K in a block. A tile's rows of A then stay in the L1 cache. */
    LINE_OF_A = 4096,
    LINE_OF_PACKED_A = 1536,
    TILES_OF_PACKED_A = 48,
    /* Lines more bytes apart than this are slow to walk down: few share a page, and few fit the
       cache. */
    FAR_STEP = 512,
    /* With no more rows of A than this, a far B is streamed: so many of its rows at a time, each
       for so many bytes. */
    ROWS_TO_PACK_B = 32,
    STREAMS = 32,
    STREAM_BYTES = 16384,
    /* How far prefetches run ahead: in bytes, and in lines of a packed B. */
    AHEAD = 512,
    FOLDED_AHEAD = 2048,
    LINES_AHEAD = 8,
};

/* The size that cuts `size` into `parts` near-equal multiples of `unit`. */
static int64_t even_part(int64_t size, int64_t parts, int64_t unit) {
    return least(size, round_up(parts_of(size, parts), unit));
}

/* A step along a size of 1 is never taken, so it counts as contiguous. */
static strided operand(int64_t outer, int64_t depth, int64_t leading, bool along_outer) {
    return (strided){nullptr, along_outer || outer == 1 ? 1 : leading,
                     !along_outer || depth == 1 ? 1 : leading};
}

static cpu_plan oriented(const mmb_problem *p, const leaves *kernels, method how, bool swapped) {
    strided a = operand(p->m, p->k, p->lda, p->trans_a),
            b = operand(p->n, p->k, p->ldb, !p->trans_b);
    int64_t ldc = p->m == 1 ? 1 : p->ldc;
    cpu_plan plan = {kernels,
                     how,
                     swapped,
                     {p->batch, p->m, p->n, p->k},
                     {.a = a, .b = b, .c = {nullptr, ldc, 1}},
                     p->stride_a,
                     p->stride_b,
                     p->stride_c};
    if (swapped)
        plan = (cpu_plan){kernels,
                          how,
                          swapped,
                          {p->batch, p->n, p->m, p->k},
                          {.a = b, .b = a, .c = {nullptr, 1, ldc}},
                          p->stride_b,
                          p->stride_a,
                          p->stride_c};
    return plan;
}

static bool is_possible(const cpu_plan *plan) {
    const block *w = &plan->whole;
    return plan->method == METHOD_OUTER ? true
           : plan->method == METHOD_DOTS
               ? w->a.depth_step == 1
               : w->b.outer_step == 1 && w->b.depth_step >= plan->sizes[COLS] &&
                     fold_of(plan->leaves->lanes, w->a, w->b) >= 2;
}

/* Chooses what is packed and how deep a block is, for tasks of `rows`. Returns the most columns
 * that a task should have. */
static int64_t choose_blocks(cpu_plan *plan, caches cache, int64_t rows, int64_t depth) {
    const leaves *kernels = plan->leaves;
    const block *w = &plan->whole;
    const int64_t size = kernels->size, cols = plan->sizes[COLS];
    int64_t deepest = LINE_OF_A / size, widest = 0;
    if (plan->method == METHOD_DOTS) {
        plan->packs_b = w->b.depth_step != 1;
        deepest =
            most(LINE_OF_A, (rows > DOT_ROWS || plan->packs_b ? cache.l1 / 2 : cache.l2) / cols) /
            size;
    } else if (plan->method == METHOD_FOLDED) {
        deepest = cache.l2 / 8 / size / w->b.depth_step;
    } else {
        bool far_a = w->a.depth_step * size > FAR_STEP && w->a.depth_step * depth * size > cache.l1;
        bool far_b = w->b.depth_step * size > FAR_STEP && w->b.depth_step * depth * size > cache.l1;
        plan->packs_b = w->b.outer_step != 1 || (far_b && rows > ROWS_TO_PACK_B);
        plan->packs_a = far_a && cols > kernels->tile_cols;
        if ((far_b && !plan->packs_b) || (far_a && !plan->packs_a)) {
            deepest = STREAMS;
            widest = far_b && !plan->packs_b ? STREAM_BYTES / size : 0;
        } else if (plan->packs_a) {
            deepest = LINE_OF_PACKED_A / size;
        }
    }
    plan->block_depth =
        even_part(depth, parts_of(depth, deepest), deepest > STREAMS ? kernels->lanes : 1);
    return most(kernels->tile_cols, (widest ? widest : cache.l2 / 2 / size / plan->block_depth) /
                                        kernels->tile_cols * kernels->tile_cols);
}

/* Rows that are whole pages apart share one set of the L1 cache. A tall tile's lines are then
 * evicted half used, which matters where they last long and come from afar. */
static bool crowds_cache_set(const cpu_plan *plan, int64_t cols) {
    const leaves *kernels = plan->leaves;
    return plan->whole.a.outer_step * kernels->size % PAGE == 0 &&
           plan->sizes[DEPTH] > plan->block_depth &&
           (kernels->size == sizeof(float) || cols > 2 * (int64_t)kernels->lanes);
}

static int tile_rows_for(const cpu_plan *plan, int64_t rows, int64_t cols) {
    const leaves *kernels = plan->leaves;
    const bool wide = cols > kernels->tile_cols - kernels->lanes && plan->method == METHOD_OUTER;
    int64_t tallest = plan->method == METHOD_DOTS            ? DOT_ROWS
                      : wide || crowds_cache_set(plan, cols) ? kernels->tile_rows
                                                             : MOST_TILE_ROWS;
    return (int)parts_of(rows, parts_of(rows, tallest));
}

/* Cuts the product into at least `shares` parts along each axis. */
static void divide(cpu_plan *plan, caches cache, const int64_t shares[AXES]) {
    const leaves *kernels = plan->leaves;
    const int64_t *sizes = plan->sizes;
    int64_t *task = plan->task_sizes;
    task[BATCHES] = even_part(sizes[BATCHES], shares[BATCHES], 1);
    task[DEPTH] = even_part(sizes[DEPTH], shares[DEPTH], kernels->lanes);
    task[ROWS] = even_part(sizes[ROWS], shares[ROWS], 1);
    int64_t widest = choose_blocks(plan, cache, task[ROWS], task[DEPTH]);
    int64_t across = round_up(parts_of(sizes[COLS], widest), shares[COLS]);
    task[COLS] =
        even_part(sizes[COLS], across,
                  sizes[COLS] / across > kernels->tile_cols ? kernels->tile_cols : kernels->lanes);
    plan->whole.tile_rows = tile_rows_for(plan, task[ROWS], task[COLS]);

    plan->staged = task[DEPTH] < sizes[DEPTH] ||
                   (plan->block_depth <= STREAMS && task[DEPTH] > 2 * plan->block_depth) ||
                   (plan->method != METHOD_DOTS && plan->whole.c.col_step != 1);
    plan->stage_row_step =
        (parts_of(task[COLS], kernels->lanes) | (task[COLS] > kernels->tile_cols)) * kernels->lanes;
    int64_t cached_rows = most(kernels->lanes, cache.l2 / 4 / kernels->size / plan->stage_row_step);
    bool revisits_c = plan->staged || plan->block_depth < least(task[DEPTH], STREAMS + 1);
    int64_t down = round_up(revisits_c ? parts_of(sizes[ROWS], cached_rows) : 1, shares[ROWS]);
    task[ROWS] = even_part(sizes[ROWS], down, plan->whole.tile_rows);
    plan->block_rows =
        plan->packs_a ? (int64_t)TILES_OF_PACKED_A * plan->whole.tile_rows : task[ROWS];
    plan->tasks = 1;
    for (int axis = 0; axis < AXES; axis++)
        plan->tasks *= plan->parts[axis] = parts_of(sizes[axis], task[axis]);
}

typedef struct {
    caches cache;
    cpu_plan best;
    double cycles;
} search;

/* Deals `threads` out over the axes from `axis` on, in every way. */
static void try_shares(search *s, const cpu_plan *form, int64_t shares[AXES], int axis,
                       int64_t threads) {
    for (int64_t share = axis == DEPTH ? threads : 1; share <= least(threads, form->sizes[axis]);
         share++) {
        if (threads % share)
            continue;
        shares[axis] = share;
        if (axis != DEPTH) {
            try_shares(s, form, shares, axis + 1, threads / share);
            continue;
        }
        cpu_plan plan = *form;
        divide(&plan, s->cache, shares);
        double cycles = total_cycles(&plan, s->cache);
        if (cycles < s->cycles) {
            s->best = plan;
            s->cycles = cycles;
        }
    }
}

static void lay_out_scratch(cpu_plan *plan) {
    const leaves *kernels = plan->leaves;
    const int64_t slack = kernels->lanes, depth = round_up(plan->block_depth, kernels->lanes);
    const int64_t lengths[] = {
        plan->packs_a * (plan->block_rows * depth + slack),
        plan->packs_b * (round_up(plan->task_sizes[COLS], kernels->tile_cols) * depth + slack),
        plan->staged * plan->task_sizes[ROWS] * plan->stage_row_step,
    };
    plan->packed_b_at = (size_t)round_up(lengths[0] * kernels->size, PAGE);
    plan->stage_at = plan->packed_b_at + (size_t)round_up(lengths[1] * kernels->size, PAGE);
    plan->scratch_bytes = plan->stage_at + (size_t)round_up(lengths[2] * kernels->size, PAGE);
}

static void choose_prefetches(cpu_plan *plan, caches cache) {
    block *w = &plan->whole;
    const int64_t size = plan->leaves->size, line_bytes = plan->block_depth * size;
    const bool outer = plan->method == METHOD_OUTER;
    w->streams_b = outer && !plan->packs_b && plan->block_depth < least(STREAMS + 1, w->depth);
    w->b_ahead = w->streams_b                    ? AHEAD / size
                 : plan->method == METHOD_FOLDED ? FOLDED_AHEAD / size
                                                 : 0;
    if (w->a.depth_step == 1 && w->rows * w->depth * size > cache.l2) {
        if (line_bytes <= PAGE / 2 && plan->task_sizes[ROWS] > 4 * (int64_t)w->tile_rows)
            w->a_ahead = parts_of(PAGE, w->tile_rows * line_bytes) * w->a_panel_step;
        else if (!outer)
            w->a_ahead = AHEAD / size;
    }
    /* With few rows of A, the kernel outruns the hardware's prefetcher on a long B. */
    if (outer && !plan->packs_b && !w->streams_b && w->rows <= 2 * (int64_t)MOST_TILE_ROWS &&
        w->cols * w->depth * size > cache.l2 && w->b.depth_step * size <= FAR_STEP)
        w->b_ahead = PAGE / size;
    const bool b_leaves_l1 =
        outer && plan->packs_b && line_bytes * plan->task_sizes[COLS] > cache.l1;
    if (b_leaves_l1)
        w->b_ahead = (int64_t)LINES_AHEAD * plan->leaves->tile_cols;
    w->prefetches = w->a_ahead || (w->b_ahead && !b_leaves_l1) ||
                    (w->depth >= 64 && (b_leaves_l1 || w->rows * w->cols * size > cache.l2 / 2));
}

static void describe_whole(cpu_plan *plan, caches cache) {
    const int64_t size = plan->leaves->size, tile_cols = plan->leaves->tile_cols,
                  cols = plan->task_sizes[COLS];
    block *w = &plan->whole;
    w->rows = plan->sizes[ROWS];
    w->cols = plan->sizes[COLS];
    w->depth = plan->sizes[DEPTH];
    w->a_panel_step = w->tile_rows * w->a.outer_step;
    w->b_panel_step = tile_cols;
    w->band_tiles = cols < 4 * tile_cols
                        ? most(1, cache.l1 / 3 / (w->tile_rows * size * (plan->block_depth + cols)))
                        : 1;
    choose_prefetches(plan, cache);
    plan->one_block = plan->tasks == 1 && !plan->scratch_bytes && plan->block_depth == w->depth;
}

cpu_plan plan_cpu_gemm(const mmb_problem *p, const leaves *const *choices, int threads) {
    /* The least that any current core has, which also serves where the size is not reported. */
    search s = {{most(sysconf(_SC_LEVEL1_DCACHE_SIZE), 1 << 15),
                 most(sysconf(_SC_LEVEL2_CACHE_SIZE), 1 << 19)},
                .cycles = INFINITY};
    for (; *choices; choices++)
        for (method how = 0; how < METHOD_COUNT; how++) {
            for (int swapped = 0; swapped < 2; swapped++) {
                cpu_plan form = oriented(p, *choices, how, swapped);
                for (form.threads = threads; form.threads && is_possible(&form); form.threads /= 2)
                    try_shares(&s, &form, (int64_t[AXES]){}, BATCHES, form.threads);
            }
        }
    assert(s.best.leaves); /* METHOD_OUTER on one thread is always possible */
    lay_out_scratch(&s.best);
    describe_whole(&s.best, s.cache);
    return s.best;
}

void describe_cpu_plan(const cpu_plan *plan, char *text, size_t size) {
    static const char *const methods[METHOD_COUNT] = {"outer", "dots", "folded"};
    static const char *const packed[] = {"", " packing A", " packing B", " packing A and B"};
    int packs =
        plan->swapped ? plan->packs_b + 2 * plan->packs_a : plan->packs_a + 2 * plan->packs_b;
    snprintf(text, size, "%s %s%s%s, tasks of %lldx%lldx%lld on %d thread%s", plan->leaves->isa,
             methods[plan->method], plan->swapped ? " swapped" : "", packed[packs],
             (long long)plan->task_sizes[plan->swapped ? COLS : ROWS],
             (long long)plan->task_sizes[plan->swapped ? ROWS : COLS],
             (long long)plan->task_sizes[DEPTH], plan->threads, plan->threads > 1 ? "s" : "");
}
