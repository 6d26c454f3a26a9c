/* The supervisor's handle on one worker process. */
#ifndef HARNESS_RUN_LINK_H
#define HARNESS_RUN_LINK_H

#include "harness/run/steps.h"
#include "harness/run/vitals.h"

#include <sys/types.h>

typedef struct {
    mmb_device device;
    pid_t pid; /* 0 when no process runs */
    int socket;
    bool is_open[MOST_SLOTS]; /* a new process has no backends open */
    workbench *within;        /* under --profile the steps run here, in this process */
    device_info info;
    double rested_at; /* when its device will have recovered from the last heavy case */
    vigil *watch;     /* kept up while a turn lasts; may be nullptr */
} worker_link;

/* Makes the shared operand files. Unless profiling, SIGINT, SIGTERM and SIGHUP then only set
 * `interrupted`, so that results are saved. */
void prepare_links(bool profile);
bool interrupted(void);

/* `chore` is then called between steps, and every second of a step that takes no samples. */
void set_chore(void (*chore)(void *), void *context);

static inline bool is_running(const worker_link *link) { return link->pid != 0; }

/* Starts the worker and opens its device. */
bool start_worker(worker_link *link, const run_settings *settings, verdict *result);
void end_worker(worker_link *link);

/* Runs one step. If the worker dies or misses the deadline, the reply says so, and the worker no
 * longer runs. */
reply ask_worker(worker_link *link, const request *asked, double deadline_seconds);

/* Stops the CPU worker that ran last, whose threads may still be spinning. */
void quiet_cpus(void);

#endif
