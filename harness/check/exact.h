/* The steps of the exact check, which the diagnosis of a failure uses too. */
#ifndef HARNESS_CHECK_EXACT_H
#define HARNESS_CHECK_EXACT_H

#include "harness/check/trial.h"

/* Fills the operands with the integers of one draw. Tiny ones are all +-1. */
void fill_integers(operands *data, uint64_t draw, bool tiny);

/* Makes a call, and says whether every element of C is right. */
bool multiplies_exactly(trial *t);

/* One word for each row, or each column, of each batch of C: zero where that line is right. */
matrix line_residues(const trial *t, bool of_columns);

/* Names a wrong element, the region and the kind of fault, after `draw` has failed. */
void diagnose(trial *t, uint64_t draw, verdict *result);

#endif
