/* A real kernel that can be slowed by a known share, to test `compare`: it computes the first
 * AGAIN_PERCENT of C's rows twice. Compile it with the source tree on the include path. */
#include "kernels/cuda/ladder/shared.cu"

#include <stdlib.h>

static const char *multiply(const mmb_call *call) {
    static const char *percent = getenv("AGAIN_PERCENT");
    mmb_call again = *call;
    again.problem.m = percent ? call->problem.m * atoi(percent) / 100 : 0;
    if (again.problem.m)
        launch_shared(&again);
    return launch_shared(call);
}

MMB_PLUGIN(.multiply = multiply);
