/* A task owns a box of the product: some batches, rows, columns and a part of K. A block of its B
 * stays in its core's cache while rows of A pass by. Tasks share nothing, so the only barrier is
 * the one before parts of K are added up. */
#include "kernels/cpu/gemm.h"

#include "kernels/cpu/sizes.h"

#include <omp.h>

typedef struct {
    int64_t first[AXES], sizes[AXES];
} box;

/* The parts of K of one rectangle are consecutive tasks. */
static box box_of(const cpu_plan *plan, int64_t task) {
    box part;
    for (int axis = AXES - 1; axis >= 0; task = task ? task / plan->parts[axis] : 0, axis--) {
        part.first[axis] = task ? task % plan->parts[axis] * plan->task_sizes[axis] : 0;
        part.sizes[axis] = least(plan->task_sizes[axis], plan->sizes[axis] - part.first[axis]);
    }
    return part;
}

/* Points a copy of the plan's whole product at a batch, a row, a column and a position along K. */
MMB_INLINE void locate(block *at, const cpu_plan *plan, const mmb_call *call, int64_t batch,
                       int64_t row, int64_t col, int64_t k) {
    const int64_t size = plan->leaves->size;
    const block *w = &plan->whole;
    at->a.data = (const char *)(plan->swapped ? call->b : call->a) +
                 size * (batch * plan->a_batch_step + row * w->a.outer_step + k * w->a.depth_step);
    at->b.data = (const char *)(plan->swapped ? call->a : call->b) +
                 size * (batch * plan->b_batch_step + col * w->b.outer_step + k * w->b.depth_step);
    at->c.data = (char *)call->c +
                 size * (batch * plan->c_batch_step + row * w->c.row_step + col * w->c.col_step);
    at->c.alpha = call->problem.alpha;
    at->c.beta = call->problem.beta;
}

static void pack_b(const cpu_plan *plan, block *part, char *to) {
    const leaves *kernels = plan->leaves;
    const int64_t along = plan->method == METHOD_DOTS ? part->depth : part->cols;
    const int64_t padded = (along + kernels->lanes - 1) & -(int64_t)kernels->lanes;
    if (plan->method == METHOD_DOTS) {
        kernels->pack(to, (strided){part->b.data, part->b.depth_step, part->b.outer_step},
                      part->depth, part->cols, padded);
        part->b = (strided){to, padded, 1};
        return;
    }
    const int64_t width = least(padded, kernels->tile_cols);
    kernels->pack(to, part->b, part->cols, part->depth, width);
    part->b = (strided){to, 1, width};
    part->b_panel_step = width * part->depth;
}

static void multiply_packing_a(const cpu_plan *plan, block part, char *to) {
    const int64_t size = plan->leaves->size;
    strided a = part.a;
    part.a = (strided){to, 1, part.tile_rows};
    part.a_panel_step = part.tile_rows * part.depth;
    for (int64_t left = part.rows; left > 0; left -= plan->block_rows) {
        part.rows = least(plan->block_rows, left);
        plan->leaves->pack(to, a, part.rows, part.depth, part.tile_rows);
        plan->leaves->multiply[plan->method](&part);
        a.data = (const char *)a.data + size * part.rows * a.outer_step;
        part.c.data = (char *)part.c.data + size * part.rows * part.c.row_step;
    }
}

static void multiply_box(const cpu_plan *plan, const mmb_call *call, const box *task, int64_t batch,
                         char *scratch) {
    for (int64_t k = 0; k < task->sizes[DEPTH]; k += plan->block_depth) {
        block part = plan->whole;
        locate(&part, plan, call, batch, task->first[ROWS], task->first[COLS],
               task->first[DEPTH] + k);
        part.rows = task->sizes[ROWS];
        part.cols = task->sizes[COLS];
        part.depth = least(plan->block_depth, task->sizes[DEPTH] - k);
        if (plan->staged)
            part.c = (destination){scratch + plan->stage_at, plan->stage_row_step, 1, 1, 0};
        part.c.beta = k ? 1 : part.c.beta;
        if (plan->packs_b)
            pack_b(plan, &part, scratch + plan->packed_b_at);
        if (plan->packs_a)
            multiply_packing_a(plan, part, scratch);
        else
            plan->leaves->multiply[plan->method](&part);
    }
}

/* Each part of K adds up its share of the rectangle's rows. `scratch` is that of the first. */
static void merge_box(const cpu_plan *plan, const mmb_call *call, const box *task, int64_t batch,
                      const char *scratch) {
    const int64_t size = plan->leaves->size, parts = plan->parts[DEPTH],
                  own = task->first[DEPTH] / plan->task_sizes[DEPTH];
    const int64_t top = task->sizes[ROWS] * own / parts,
                  bottom = task->sizes[ROWS] * (own + 1) / parts;
    block at = plan->whole;
    locate(&at, plan, call, batch, task->first[ROWS] + top, task->first[COLS], 0);
    plan->leaves->merge(&at.c, scratch + plan->stage_at + size * top * plan->stage_row_step,
                        bottom - top, task->sizes[COLS], plan->stage_row_step, (int)parts,
                        (int64_t)plan->scratch_bytes / size);
}

static char *scratch_of(const cpu_plan *plan, const mmb_call *call, int64_t index) {
    return plan->scratch_bytes ? (char *)call->workspace + (size_t)index * plan->scratch_bytes
                               : nullptr;
}

static void run_task(const cpu_plan *plan, const mmb_call *call, const box *task, char *scratch) {
    for (int64_t i = 0; i < task->sizes[BATCHES]; i++) {
        multiply_box(plan, call, task, task->first[BATCHES] + i, scratch);
        if (plan->staged)
            merge_box(plan, call, task, task->first[BATCHES] + i, scratch);
    }
}

/* OpenMP may give fewer threads than were asked for, so scratch memory goes with the task here. */
static void run_split_tasks(const cpu_plan *plan, const mmb_call *call) {
#pragma omp for schedule(static)
    for (int64_t index = 0; index < plan->tasks; index++) {
        box task = box_of(plan, index);
        multiply_box(plan, call, &task, task.first[BATCHES], scratch_of(plan, call, index));
    }
#pragma omp for schedule(static) nowait
    for (int64_t index = 0; index < plan->tasks; index++) {
        box task = box_of(plan, index);
        merge_box(plan, call, &task, task.first[BATCHES],
                  scratch_of(plan, call, index - index % plan->parts[DEPTH]));
    }
}

/* Short tasks stay with one thread from call to call, and so with its cache. */
static void run_whole_tasks(const cpu_plan *plan, const mmb_call *call, int64_t thread,
                            int64_t threads, int64_t *next) {
    char *scratch = scratch_of(plan, call, thread);
    const int64_t end = plan->dynamic ? plan->tasks : plan->tasks * (thread + 1) / threads;
    for (int64_t index = plan->dynamic ? thread : plan->tasks * thread / threads; index < end;
         index = plan->dynamic ? threads + __atomic_fetch_add(next, 1, __ATOMIC_RELAXED)
                               : index + 1) {
        box task = box_of(plan, index);
        run_task(plan, call, &task, scratch);
    }
}

/* Not inlined, since its frame would cost a tiny product more than the arithmetic does. */
[[gnu::noinline]] static void run_tasks(const cpu_plan *plan, const mmb_call *call) {
    int64_t next = 0;
    if (plan->threads == 1) {
        run_whole_tasks(plan, call, 0, 1, &next);
        return;
    }
#pragma omp parallel num_threads(plan->threads)
    if (plan->parts[DEPTH] > 1)
        run_split_tasks(plan, call);
    else
        run_whole_tasks(plan, call, omp_get_thread_num(), omp_get_num_threads(), &next);
}

void run_cpu_gemm(const cpu_plan *plan, const mmb_call *call) {
    if (!plan->one_block) {
        run_tasks(plan, call);
        return;
    }
    block whole = plan->whole;
    for (int64_t batch = 0; batch < plan->sizes[BATCHES]; batch++) {
        locate(&whole, plan, call, batch, 0, 0, 0);
        plan->leaves->multiply[plan->method](&whole);
    }
}
