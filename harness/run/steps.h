/* The worker's side of each step: all that touches a backend or a device. */
#ifndef HARNESS_RUN_STEPS_H
#define HARNESS_RUN_STEPS_H

#include "harness/run/protocol.h"

typedef struct {
    open_backend backend;
    trial trial;
    host_copies copies;
    stopwatch watch;
} backend_slot;

typedef struct {
    const device_methods *device;
    device_info info;
    operands data;
    backend_slot slots[MOST_SLOTS];
    void (*witness)(const trial *, const verdict *);
} workbench;

void run_step(workbench *bench, const request *asked, reply *answer);

#endif
