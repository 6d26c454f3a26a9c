/* What the supervisor and a worker say to each other. Both are the same executable, so structs go
 * over the socket as they are. */
#ifndef HARNESS_RUN_PROTOCOL_H
#define HARNESS_RUN_PROTOCOL_H

#include "harness/run/roofline.h"
#include "harness/run/stopwatch.h"

#include <limits.h>

enum { MOST_SLOTS = 64, MOST_TURN_SAMPLES = 64 };

typedef enum {
    STEP_DEVICE,  /* opens the device */
    STEP_OPEN,    /* loads a backend into a slot */
    STEP_ADMIT,   /* prepares the backend for a case, and checks it */
    STEP_INSPECT, /* finds the timer that it needs */
    STEP_ARM,     /* sizes its samples */
    STEP_TURN,    /* takes samples */
    STEP_SURVEY,  /* finds the device's roofline for the case */
    STEP_FINISH,  /* checks it again, and releases it */
    STEP_RELEASE, /* ends the case for every slot */
} step;

typedef struct {
    step step;
    int slot;
    run_settings settings;

    mmb_device device;
    char builtin[32]; /* empty for a plugin */
    int threads;

    bench_case item;
    transfer_kind transfer;
    bool may_record;
    bool reload; /* the operands may not hold the timed data */
    timer_kind timer;
    double sample_seconds, lead_in_seconds, turn_seconds;
    int most_samples;
    bool audit; /* the next turn is another backend's, so a stray write must be found now */

    char path[PATH_MAX]; /* open: the library or plugin; checks: the prefix for --dump, or empty */
} request;

typedef struct {
    verdict verdict;
    bool provisional;    /* the result is wrong, and another reply will say more */
    bool recording_news; /* only `recording` is set, and another reply follows */
    bool recording;      /* the backend is being recorded for the first time */
    bool worker_ends;
    double seconds; /* that the step took; for a turn, without the lead-in */

    device_info info;
    mmb_device device;
    unsigned dtypes, traits;
    char version[256], warning[256];

    accuracy error;
    char kernel[192];
    double first_call_seconds, call_seconds;
    double check_seconds; /* without the backend's calls */
    bool cold;
    timer_kind timer;
    roofline roof;
    int64_t calls_per_sample;
    int count;
    double samples[MOST_TURN_SAMPLES], parts[PART_COUNT][MOST_TURN_SAMPLES];
} reply;

#endif
