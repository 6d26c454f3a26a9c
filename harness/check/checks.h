/* The three checks. No single tolerance can tell a right sum of many terms from a wrong one, so
 * the first two use data for which the right answer is known exactly. */
#ifndef HARNESS_CHECK_CHECKS_H
#define HARNESS_CHECK_CHECKS_H

#include "harness/check/trial.h"

/* Small integers, whose sums are exact in any order, verified in every element. Each call of this
 * draws new data. */
bool check_exact(trial *t, verdict *result);
int exact_calls(const bench_case *item);

/* One product in each output, whose error shows the bits that the backend keeps. */
bool check_precision(trial *t, double *bits, verdict *result);
int precision_calls(const bench_case *item);

/* Compares the C of the last call, made on the timed data, with a more precise product. */
bool check_reference(trial *t, accuracy *error, verdict *result);

/* The alpha and beta of the first two checks. 0 and 1 stay, since kernels treat them apart. */
static inline double check_alpha(const bench_case *item) {
    double alpha = case_problem(item).alpha;
    return alpha == 0 || alpha == 1 ? alpha : 2;
}
static inline double check_beta(const bench_case *item) {
    double beta = case_problem(item).beta;
    return beta == 0 || beta == 1 ? beta : 3;
}

#endif
