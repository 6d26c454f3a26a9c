/* A backend whose calls last a known time, to test the clock. SPIN_US sets it (default 2000). */
#include <mmbench.h>
#include <stdlib.h>
#include <time.h>

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static double duration = 2000;

static const char *read_duration(mmb_library *library) {
    const char *text = getenv("SPIN_US");
    duration = text ? strtod(text, NULL) : duration;
    return NULL;
}

static const char *refuse(const mmb_problem *p) {
    return p->m == 1 && p->n == 1 && p->k == 1 ? NULL : "it takes only --shapes 1";
}

static const char *multiply(const mmb_call *call) {
    double end = microseconds() + duration;
    *(float *)call->c = *(const float *)call->a * *(const float *)call->b;
    while (microseconds() < end)
        continue;
    return NULL;
}

MMB_PLUGIN(.traits = MMB_SERIAL, .open = read_duration, .refuse = refuse, .multiply = multiply);
