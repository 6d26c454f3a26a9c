/* mmbench --plugin examples/cuda_plugin.cu --shapes 256..2048 */
#include <mmbench.h>

__global__ void sgemm(int64_t m, int64_t n, int64_t k, const float *a, const float *b, float *c) {
    int64_t index = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= m * n)
        return;
    float sum = 0;
    for (int64_t p = 0; p < k; p++)
        sum += a[index / n * k + p] * b[p * n + index % n];
    c[index] = sum;
}

static const char *multiply(const mmb_call *call) {
    const mmb_problem &p = call->problem;
    sgemm<<<unsigned((p.m * p.n + 255) / 256), 256>>>(p.m, p.n, p.k, (const float *)call->a,
                                                      (const float *)call->b, (float *)call->c);
    return nullptr;
}

MMB_PLUGIN(.multiply = multiply);
