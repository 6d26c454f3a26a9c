/* Uses every part of the interface, and complains if the harness breaks its side. */
#include <mmbench.h>
#include <stdio.h>
#include <unistd.h>

static int prepared;

static const char *open_library(mmb_library *library) {
    snprintf(library->version, sizeof library->version, "complete 2.0");
    library->state = &prepared;
    return NULL;
}

static const char *refuse(const mmb_problem *p) { return p->m % 2 ? "M must be even" : NULL; }

static size_t workspace(const mmb_call *call) { return sizeof(float) * (size_t)call->problem.n; }

static const char *prepare(mmb_call *call) {
    if (call->a || call->b || call->c || call->state != &prepared || *(float *)call->workspace != 0)
        return "the call is not as documented";
    call->variants = 3;
    return prepared++ ? "the last case was not released" : NULL;
}

static const char *multiply(const mmb_call *call) {
    const mmb_problem *p = &call->problem;
    const float *a = call->a, *b = call->b;
    float *row = call->workspace;
    for (int64_t i = 0; i < p->m; i++) {
        memset(row, 0, call->workspace_bytes);
        for (int64_t k = 0; k < p->k; k++)
            for (int64_t j = 0; j < p->n; j++)
                row[j] += a[mmb_index_a(p, 0, i, k)] * b[mmb_index_b(p, 0, k, j)];
        memcpy((float *)call->c + mmb_index_c(p, 0, i, 0), row, call->workspace_bytes);
    }
    if (call->variant != 1)
        usleep(20000);
    return ((uintptr_t)call->a | (uintptr_t)call->b | (uintptr_t)call->c) % 256 ? "misaligned"
                                                                                : NULL;
}

static const char *describe(const mmb_call *call) {
    static char text[64];
    snprintf(text, sizeof text, "variant %d on %d threads", call->variant, call->threads);
    return text;
}

static void release(mmb_call *call) { prepared--; }

MMB_PLUGIN(.open = open_library, .refuse = refuse, .workspace = workspace, .prepare = prepare,
           .multiply = multiply, .describe = describe, .release = release);
