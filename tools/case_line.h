/* The lines that the calibration tools read: "m,n,k,batch,trans,dtype", and perhaps more. */
#ifndef TOOLS_CASE_LINE_H
#define TOOLS_CASE_LINE_H

#include "harness/case.h"
#include "harness/dtype.h"
#include "harness/support.h"

#include <stdlib.h>

static inline const char *take_word(char **line) {
    const char *word = next_item(line, ",");
    if (!word || !*word)
        die("a line of the input is too short");
    return word;
}

static inline double take_number(char **line) { return strtod(take_word(line), nullptr); }

static inline bench_case take_case(char **line) {
    bench_case item = {.alpha = 1};
    int64_t *sizes[] = {&item.m, &item.n, &item.k, &item.batch};
    for (size_t i = 0; i < COUNT(sizes); i++)
        *sizes[i] = (int64_t)take_number(line);
    const char *trans = take_word(line);
    item.trans_a = trans[0] == 'T';
    item.trans_b = trans[1] == 'T';
    if (!dtype_named(take_word(line), &item.dtype))
        die("a line of the input has an unknown type");
    item.out_dtype = dtypes[item.dtype].output;
    return item;
}

#endif
