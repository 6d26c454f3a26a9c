#include "kernels/cpu/costs.h"

#include "kernels/cpu/sizes.h"

/* For a core that starts two vector multiply-adds and two loads in a cycle. */
static double kernel_cycles(const cpu_plan *plan) {
    const double lanes = plan->leaves->lanes, rows = (double)plan->task_sizes[ROWS],
                 cols = (double)plan->task_sizes[COLS], depth = (double)plan->task_sizes[DEPTH],
                 blocks = ceil(depth / (double)plan->block_depth);
    const double vectors = ceil(cols / lanes), row_tiles = ceil(rows / plan->whole.tile_rows),
                 call = 15;
    if (plan->method == METHOD_FOLDED)
        return (rows + row_tiles) *
                   (0.8 * depth /
                        (double)fold_of(plan->leaves->lanes, plan->whole.a, plan->whole.b) +
                    50 * blocks) +
               80 * blocks;
    if (plan->method == METHOD_DOTS) {
        double col_tiles = ceil(cols / plan->leaves->dot_cols),
               loads = rows * col_tiles + cols * row_tiles;
        return ceil(depth / lanes) * fmax(0.55 * rows * cols, 0.9 * loads) +
               blocks * (2.5 * rows * cols + call * row_tiles * col_tiles);
    }
    double col_tiles = ceil(cols / plan->leaves->tile_cols),
           loads = rows * col_tiles + 2 * vectors * row_tiles;
    return depth * 0.5 * fmax(rows * vectors, loads) +
           blocks * (1.5 * rows * vectors + call * row_tiles * col_tiles);
}

static double packing_cycles(const cpu_plan *plan, int64_t outer, bool transposes) {
    const int64_t lanes = plan->leaves->lanes, depth = plan->task_sizes[DEPTH];
    return (double)parts_of(outer, lanes) *
               (transposes ? 4 * (double)round_up(depth, lanes) : 1.5 * (double)depth) +
           40;
}

static double task_cycles(const cpu_plan *plan, caches cache) {
    const int64_t *task = plan->task_sizes, lanes = plan->leaves->lanes;
    const double rows = (double)task[ROWS], cols = (double)task[COLS], depth = (double)task[DEPTH];
    double cycles = kernel_cycles(plan);
    if (plan->packs_a)
        cycles += 6 * depth * (double)parts_of(task[ROWS], plan->whole.tile_rows);
    if (plan->packs_b)
        cycles += packing_cycles(plan, task[COLS],
                                 plan->method == METHOD_DOTS || plan->whole.b.outer_step != 1);
    if (plan->staged) /* sums from another core come slowly */
        cycles += (plan->whole.c.col_step != 1 ? 5 : 2) *
                      (double)(round_up(task[ROWS], lanes) * parts_of(task[COLS], lanes)) +
                  (plan->parts[DEPTH] > 1) * rows * (double)plan->stage_row_step *
                      plan->leaves->size / 4 +
                  40;
    /* A vector as wide as a cache line crosses one whenever it is not aligned, which a short K
     * cannot hide. */
    const bool is_aligned =
        (plan->whole.c.row_step | most(plan->whole.b.outer_step, plan->whole.b.depth_step)) %
            lanes ==
        0;
    if (lanes * plan->leaves->size == 64)
        cycles *= !is_aligned && task[DEPTH] < 256 ? 1.85 : 1.07;
    /* Threads that write side by side in the rows of C take its cache lines from each other. */
    if (plan->threads > 1 && plan->parts[plan->swapped ? ROWS : COLS] > 1 &&
        plan->parts[plan->swapped ? COLS : ROWS] * plan->parts[BATCHES] < plan->threads)
        cycles += 150 * (plan->swapped ? cols : rows);
    double bytes =
        plan->leaves->size * (rows * depth + cols * depth + rows * cols) * (double)task[BATCHES];
    bool resident = bytes * (double)plan->tasks / plan->threads < (double)cache.l2;
    return cycles * (double)task[BATCHES] + bytes / (resident ? 128 : 24);
}

double total_cycles(cpu_plan *plan, caches cache) {
    const double fork = 7000, for_each_thread = 300, long_task = 2e5;
    if (plan->parts[DEPTH] > 1 && (plan->tasks > plan->threads || plan->task_sizes[BATCHES] > 1))
        return INFINITY; /* each part of K needs a thread's scratch memory */
    double one = task_cycles(plan, cache);
    plan->dynamic = one > long_task && plan->tasks > plan->threads;
    return one * (double)parts_of(plan->tasks, plan->threads) +
           (plan->threads > 1) * (fork + for_each_thread * plan->threads) *
               (plan->parts[DEPTH] > 1 ? 1.5 : 1);
}
