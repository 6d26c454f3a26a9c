#include "faulty.h"

static const char *multiply(const mmb_call *call) {
    const mmb_problem *p = &call->problem;
    behaviour how;
    const char *error = begin_call(&how);
    int64_t parts = how == split_k ? 7 : 1;
    for (int64_t element = 0; element < p->batch * p->m * p->n; element++) {
        double sum = 0;
        for (int64_t part = 0; part < parts; part++)
            sum = add(how, p->dtype, sum, partial_sum(how, call, element, part, parts));
        store_element(how, call, element, sum);
    }
    return error;
}

FAULTY_PLUGIN;
