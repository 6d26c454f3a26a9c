#include "faulty.h"

constexpr int MOST_THREADS = 1024;

/* A block for each element. */
__global__ void faulty(behaviour how, mmb_call call) {
    __shared__ double parts[MOST_THREADS];
    parts[threadIdx.x] = partial_sum(how, &call, blockIdx.x, threadIdx.x, blockDim.x);
    __syncthreads();
    if (threadIdx.x)
        return;
    double sum = 0;
    for (unsigned part = 0; part < blockDim.x; part++)
        sum = add(how, call.problem.dtype, sum, parts[part]);
    store_element(how, &call, blockIdx.x, sum);
}

static const char *multiply(const mmb_call *call) {
    static cudaStream_t unrelated;
    const mmb_problem &p = call->problem;
    behaviour how;
    const char *error = begin_call(&how);
    if (how == other_stream && !unrelated)
        cudaStreamCreateWithFlags(&unrelated, cudaStreamNonBlocking);
    cudaStream_t stream = how == other_stream    ? unrelated
                          : how == legacy_stream ? cudaStreamLegacy
                                                 : nullptr;
    int threads = p.k > 1 << 14 ? MOST_THREADS : how == split_k ? 7 : 1;
    faulty<<<unsigned(p.batch * p.m * p.n), threads, 0, stream>>>(how, *call);
    if ((how == synchronises || how == synchronises_or_exits) &&
        cudaDeviceSynchronize() != cudaSuccess && how == synchronises_or_exits)
        exit(1);
    return error;
}

FAULTY_PLUGIN;
