/* Facts about the host, and the share of it that this process may use. */
#ifndef HARNESS_DEVICE_MACHINE_H
#define HARNESS_DEVICE_MACHINE_H

#include <stddef.h>

/* Under OMP_PROC_BIND, libgomp pins the main thread as it loads, and every thread pool and child
 * process would inherit that one CPU. This gives back the CPUs that the process started with. */
void restore_affinity(void);

/* The CPUs that affinity and the cgroup quota allow. */
int usable_cpus(void);

/* Bytes that can be taken without swapping or meeting a cgroup's limit. */
double available_memory(void);

void cpu_model(char *text, size_t size);

#endif
