/* The entrants of a sweep: each backend at each thread count or transfer, open in its worker. */
#ifndef HARNESS_RUN_FIELD_H
#define HARNESS_RUN_FIELD_H

#include "harness/plan/roster.h"
#include "harness/report/record.h"
#include "harness/run/link.h"

typedef struct {
    backend_choice *backend;
    int threads; /* 0 unless the backend is threaded */
    worker_link *link;
    int slot;
    transfer_kind transfer; /* a GPU backend's entrants differ in this, and share a slot */

    bool sits_out; /* it has a result for the current case already */
} entrant;

/* Each CPU entrant has a worker, which keeps thread pools apart. GPU entrants share one. */
typedef struct {
    entrant *entrants;
    size_t count;
    worker_link *gpu; /* nullptr until a GPU backend needs it */
    verdict gpu_trouble;
    double power_limit_watts; /* 0 or NaN where it is not known */
    device_info host;
    run_settings settings;
} field;

/* What is known of a result before the entrant runs. */
record entrant_record(const entrant *who, const bench_case *item);

/* Builds plugins, opens each backend of the roster, and notes in it what was found. */
void open_field(field *f, roster *backends, const options *given);

/* Ends the program if a backend that was asked for by name is unavailable, or if none is left. */
void require_backends(const field *f, const roster *backends);

/* Starts the entrant's worker again if it has ended. */
bool revive(field *f, entrant *who, verdict *result);

void close_field(field *f);

#endif
