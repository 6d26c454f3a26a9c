/* mmbench --plugin examples/cpu_plugin.c --shapes 64..512 */
#include <mmbench.h>

static const char *multiply(const mmb_call *call) {
    const int64_t m = call->problem.m, n = call->problem.n, k = call->problem.k;
    const float *a = call->a, *b = call->b;
    float *c = memset(call->c, 0, (size_t)(m * n) * sizeof *c);
    for (int64_t i = 0; i < m; i++)
        for (int64_t p = 0; p < k; p++)
            for (int64_t j = 0; j < n; j++)
                c[i * n + j] += a[i * k + p] * b[p * n + j];
    return NULL;
}

MMB_PLUGIN(.multiply = multiply);
