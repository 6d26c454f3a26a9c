/* A task owns a rectangle of C. It packs a block of B, which then stays in its core's L2 cache
 * while a few rows of A at a time pass through L1. Tasks share nothing, so there is no barrier. */
#include "kernels/cpu/gemm.h"

#include <omp.h>
#include <unistd.h>

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t parts_of(int64_t size, int64_t part) { return (size + part - 1) / part; }

/* The size that cuts `size` into `parts` near-equal multiples of `unit`. */
static int64_t even_part(int64_t size, int64_t parts, int64_t unit) {
    return parts_of(parts_of(size, parts), unit) * unit;
}

cpu_plan plan_cpu_gemm(const mmb_problem *p, const leaves *kernels, int threads) {
    enum { DEPTH_BYTES = 2048, PACKED_TILES = 16, USUAL_L2 = 1 << 19 };
    long l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    int64_t most_cols = (l2_bytes > USUAL_L2 ? l2_bytes : USUAL_L2) / 2 / DEPTH_BYTES;
    int64_t across = parts_of(p->n, most_cols), down = 1;
    while (p->batch * across * down % threads && p->batch * across * down < 4 * (int64_t)threads &&
           down < p->m)
        down++;
    cpu_plan plan = {
        .leaves = kernels,
        .threads = threads,
        .task_rows = even_part(p->m, down, kernels->tile_rows),
        .task_cols = even_part(p->n, across, kernels->tile_cols),
        .block_rows = (int64_t)PACKED_TILES * kernels->tile_rows,
        .block_depth = even_part(p->k, parts_of(p->k, DEPTH_BYTES / kernels->size), 1),
    };
    plan.scratch_bytes = (size_t)even_part(
        (plan.task_cols + plan.block_rows) * plan.block_depth * kernels->size, 1, 4096);
    return plan;
}

static void run_task(const cpu_plan *plan, const mmb_call *call, int64_t batch, int64_t top,
                     int64_t left) {
    const mmb_problem *p = &call->problem;
    const leaves *kernels = plan->leaves;
    const int64_t size = kernels->size, bottom = least(top + plan->task_rows, p->m);
    char *packed_b = (char *)call->workspace + (size_t)omp_get_thread_num() * plan->scratch_bytes;
    char *packed_a = packed_b + plan->task_cols * plan->block_depth * size;
    for (int64_t k = 0; k < p->k; k += plan->block_depth) {
        block part = {
            .cols = least(plan->task_cols, p->n - left),
            .depth = least(plan->block_depth, p->k - k),
            .b = packed_b,
            .b_depth_step = kernels->tile_cols,
            .ldc = p->ldc,
            .alpha = p->alpha,
            .beta = k ? 1 : p->beta,
        };
        part.b_panel_step = part.depth * kernels->tile_cols;
        strided b = {(const char *)call->b + mmb_index_b(p, batch, k, left) * size,
                     p->trans_b ? p->ldb : 1, p->trans_b ? 1 : p->ldb};
        kernels->pack(packed_b, b, part.cols, part.depth, kernels->tile_cols);
        for (int64_t row = top; row < bottom; row += plan->block_rows) {
            part.rows = least(plan->block_rows, bottom - row);
            part.a = (strided){(const char *)call->a + mmb_index_a(p, batch, row, k) * size,
                               p->trans_a ? 1 : p->lda, p->trans_a ? p->lda : 1};
            part.a_panel_step = kernels->tile_rows * p->lda;
            if (p->trans_a) {
                kernels->pack(packed_a, part.a, part.rows, part.depth, kernels->tile_rows);
                part.a = (strided){packed_a, 1, kernels->tile_rows};
                part.a_panel_step = kernels->tile_rows * part.depth;
            }
            part.c = (char *)call->c + mmb_index_c(p, batch, row, left) * size;
            kernels->multiply(&part);
        }
    }
}

void run_cpu_gemm(const cpu_plan *plan, const mmb_call *call) {
    const mmb_problem *p = &call->problem;
    int64_t down = parts_of(p->m, plan->task_rows), across = parts_of(p->n, plan->task_cols);
#pragma omp parallel for num_threads(plan->threads) schedule(dynamic)
    for (int64_t task = 0; task < p->batch * down * across; task++)
        run_task(plan, call, task / across / down, task / across % down * plan->task_rows,
                 task % across * plan->task_cols);
}
