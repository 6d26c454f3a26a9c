/* Keeps a worker's busy threads on separate CPUs, without binding them. */
#ifndef HARNESS_DEVICE_PLACEMENT_H
#define HARNESS_DEVICE_PLACEMENT_H

/* Linux often starts or wakes a thread on a CPU that its sibling is using. If both spin at a
 * barrier, each call then takes a scheduler tick, until the load balancer notices.
 * Moves such threads to CPUs that they may use and that no sibling has. Returns whether any moved.
 * Costs one system call unless a thread has lost its CPU since the last call. */
bool spread_threads(void);

#endif
