/* --dump: the matrices of a wrong result, as NumPy files. */
#ifndef HARNESS_CHECK_DUMP_H
#define HARNESS_CHECK_DUMP_H

#include "harness/check/trial.h"

/* Writes PREFIX-A.npy, -B, -C, -expected and, if it was read, -C-before. Returns false with errno.
 */
bool dump_matrices(const trial *t, const char *prefix);

#endif
