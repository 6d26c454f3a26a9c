#include "harness/verdict.h"

#include <stdarg.h>
#include <stdio.h>

const char *const status_names[STATUS_COUNT] = {"ok",    "unchecked", "skipped",
                                                "wrong", "crashed",   "timeout"};

bool reject(verdict *result, status s, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->reason, sizeof result->reason, format, arguments);
    va_end(arguments);
    result->status = s;
    return false;
}
