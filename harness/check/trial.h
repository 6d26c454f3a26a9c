/* One backend, prepared for one case. */
#ifndef HARNESS_CHECK_TRIAL_H
#define HARNESS_CHECK_TRIAL_H

#include "harness/check/operands.h"

/* A backend after its `open`. */
typedef struct {
    mmb_backend methods;
    void *state;
    int threads;
} open_backend;

typedef struct trial trial;
struct trial {
    const open_backend *backend;
    operands *data;
    mmb_call call; /* its alpha and beta are those of the last call */
    bool prepared;
    int64_t calls_made;
    double fastest_call;  /* seconds, with a wait for the device */
    double calling;       /* seconds that all such calls took */
    uint64_t exact_draws; /* data sets that the exact check has passed */
    /* Told of a wrong result while the matrices still show it. May be nullptr. */
    void (*witness)(const trial *, const verdict *);
};

/* Whether the backend says that it takes the case. If not, the case is skipped. */
bool takes_case(const mmb_backend *backend, const bench_case *item, verdict *result);

bool open_trial(trial *t, const open_backend *backend, operands *data, verdict *result);
void close_trial(trial *t);

/* Starts one call on a set of operands. Returns the backend's error, or nullptr. */
const char *start_call(trial *t, int64_t set);

/* One call on the first set, to its end. Only a case that the backend lacks returns false. */
bool try_call(trial *t, double alpha, double beta, verdict *result);
void make_call(trial *t, double alpha, double beta);

/* Shows a wrong result to the witness, and returns false. */
bool testify(const trial *t, const verdict *result);

#endif
