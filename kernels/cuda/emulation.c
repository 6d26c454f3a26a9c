#include "kernels/cuda/emulation.h"

#include "kernels/cuda/costs.h"
#include "kernels/cuda/launch.h"
#include "kernels/cuda/split.h"

#include <cuda_runtime_api.h>

/* Below this, f32 sums are so short that the halves' own error would be the larger. */
enum { SHORTEST_K = 256, LONGEST_K = 1 << 29 };

static size_t aligned(size_t bytes) { return (bytes + 255) / 256 * 256; }

/* The halves are an f16 product over twice the K, with both operands along it. */
static mmb_problem problem_of_halves(const mmb_problem *p) {
    mmb_problem halves = *p;
    halves.k = (p->k + REPACK_SIDE - 1) / REPACK_SIDE * 2 * REPACK_SIDE;
    halves.lda = halves.ldb = halves.k;
    halves.stride_a = p->m * halves.lda;
    halves.stride_b = p->n * halves.ldb;
    halves.trans_a = false;
    halves.trans_b = true;
    halves.dtype = MMB_F16;
    return halves;
}

/* Five launches, and two reads and a write of each operand. */
static double split_microseconds(const repack_args *split) {
    double squares = (double)split->jobs[0].blocks + split->jobs[1].blocks;
    return 9 + squares * REPACK_SIDE * REPACK_SIDE * 3 * sizeof(float) / 2.6e6;
}

/* cuBLAS cuts a long K into parts, the more the smaller C is, which lowers its error. The native
 * product has to stay within twice that. */
static int chains_for(const mmb_problem *p) {
    double outputs = (double)p->m * (double)p->n * (double)p->batch;
    return outputs >= 0x1p24 ? 1 : (int)ceil(fmin(fmin(8, 0x1p25 / outputs), (double)p->k / 512));
}

static void plan_split(const mmb_problem *p, const mmb_problem *halves, emulation_plan *plan) {
    plan->findings_offset = aligned(plan->native.workspace_bytes);
    plan->statistics_bytes = sizeof(unsigned) * (size_t)(1 + 2 * p->batch * (p->m + p->n));
    plan->workspace_bytes = plan->findings_offset + plan->statistics_bytes;
    for (int which = 0; which < 2; which++) {
        gpu_operand operand = view_operand(p, which);
        repack_job *job = &plan->split.jobs[which];
        *job = repack_job_for(&operand, (int)p->k, (int)p->batch, true, halves->lda);
        plan->halves_offsets[which] = aligned(plan->workspace_bytes);
        plan->workspace_bytes = plan->halves_offsets[which] +
                                sizeof(uint16_t) * (size_t)(p->batch * job->to_batch_step);
    }
}

bool plan_emulation(const mmb_problem *p, const gpu_card *card, const gpu_kernel *forced,
                    emulation_plan *plan) {
    *plan = (emulation_plan){};
    if (!choose_plan(p, card, chains_for(p), &plan->native))
        return false;
    mmb_problem halves = problem_of_halves(p);
    plan_split(p, &halves, plan);
    double least =
        forced ? INFINITY : predict_plan(&plan->native, card) - split_microseconds(&plan->split);
    for (const gpu_kernel *kernel = warpgroup_split; kernel->unit && p->k <= LONGEST_K; kernel++) {
        gpu_plan candidate;
        if ((!forced || kernel == forced) && make_plan(&halves, card, kernel, 1, &candidate) &&
            predict_plan(&candidate, card) < least) {
            least = predict_plan(&candidate, card);
            plan->halves = candidate;
        }
    }
    plan->why_native = !forced && p->k < SHORTEST_K ? "K is short"
                       : !plan->halves.kernel       ? "it is faster here"
                                                    : nullptr;
    if (plan->why_native)
        plan->workspace_bytes = plan->native.workspace_bytes;
    return true;
}

const char *prepare_emulation(const emulation_plan *plan, const gpu_card *card) {
    const char *error = prepare_plan(&plan->native, card);
    return error || plan->why_native ? error : prepare_plan(&plan->halves, card);
}

static unsigned *findings_of(const emulation_plan *plan, const mmb_call *call) {
    return (unsigned *)((char *)call->workspace + plan->findings_offset);
}

const char *launch_emulation(const emulation_plan *plan, const gpu_card *card,
                             const mmb_call *call) {
    if (plan->why_native)
        return launch_plan(&plan->native, card, call);
    const mmb_problem *p = &call->problem;
    repack_args split = plan->split;
    split.findings = findings_of(plan, call);
    unsigned *statistics = split.findings + 1;
    for (int which = 0; which < 2; which++) {
        repack_job *job = &split.jobs[which];
        int64_t lines = p->batch * (which ? p->n : p->m);
        job->from = which ? call->b : call->a;
        job->to = (char *)call->workspace + plan->halves_offsets[which];
        job->maxima = statistics;
        job->small_counts = statistics + lines;
        statistics += 2 * lines;
    }
    gpu_plan halves = plan->halves, native = plan->native;
    halves.args.gate = (kernel_gate){split.findings, true};
    halves.args.a_maxima = split.jobs[0].maxima;
    halves.args.b_maxima = split.jobs[1].maxima;
    native.args.gate = (kernel_gate){split.findings, false};
    mmb_call on_halves = *call;
    on_halves.a = split.jobs[0].to;
    on_halves.b = split.jobs[1].to;

    const char *error =
        cuda_complaint(cudaMemsetAsync(split.findings, 0, plan->statistics_bytes, call->stream));
    for (int pass = 0; pass < 2 && !error; pass++)
        error = launch_repack(split_entries[pass], &split, card, call->stream);
    error = error ? error : launch_plan(&halves, card, &on_halves);
    return error ? error : launch_plan(&native, card, call);
}

const char *why_native(const emulation_plan *plan, const mmb_call *call) {
    unsigned findings = 0;
    if (plan->why_native)
        return plan->why_native;
    cudaMemcpy(&findings, findings_of(plan, call), sizeof findings, cudaMemcpyDeviceToHost);
    if (split_is_safe(findings))
        return nullptr;
    return (findings | findings >> SPLIT_FINDING_BITS) & SPLIT_OUT_OF_RANGE
               ? "the data is near the ends of the range"
               : "the data spans too wide a range";
}
