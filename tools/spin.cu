/* A kernel that lasts a known time, to test the GPU's timer. SPIN_US sets it (default 20). */
#include <mmbench.h>
#include <stdlib.h>

static __device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* Its loads are under way while it spins, so they add nothing. */
static __global__ void spin(const float *a, const float *b, float *c, unsigned long long duration) {
    unsigned long long end = nanoseconds() + duration;
    *c = *a * *b;
    while (nanoseconds() < end)
        continue;
}

static const char *refuse(const mmb_problem *p) {
    return p->m == 1 && p->n == 1 && p->k == 1 ? NULL : "it takes only --shapes 1";
}

static const char *multiply(const mmb_call *call) {
    static const char *text = getenv("SPIN_US");
    spin<<<1, 1>>>((const float *)call->a, (const float *)call->b, (float *)call->c,
                   1e3 * (text ? strtod(text, NULL) : 20));
    return NULL;
}

MMB_PLUGIN(.refuse = refuse, .multiply = multiply);
