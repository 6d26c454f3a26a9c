/* A GPU call with its copies: the operands come from the host, and C goes back. */
#ifndef HARNESS_RUN_TRANSFER_H
#define HARNESS_RUN_TRANSFER_H

#include "harness/check/operands.h"

enum { PART_UPLOAD, PART_KERNEL, PART_DOWNLOAD, PART_COUNT };
extern const char *const part_names[PART_COUNT];

typedef struct {
    const operands *data; /* nullptr without a transfer */
    transfer_kind kind;
    char *of[OPERAND_COUNT + 1]; /* the inputs, and then the result; C's only if it is read */
} host_copies;

/* Seconds that the copies add to a case at the least, where that is worth knowing. */
double predict_copying(const operands *data);

/* Skips the case if they do not fit. They need closing either way. */
bool open_host_copies(host_copies *copies, const operands *data, transfer_kind kind,
                      verdict *result);
void close_host_copies(host_copies *copies);

/* Takes the inputs from the device's first set, to which every upload then brings them. */
void keep_inputs(const host_copies *copies);

/* Adds the seconds of each part to `seconds`. */
void time_round_trip(const host_copies *copies, work call, double seconds[PART_COUNT]);

#endif
