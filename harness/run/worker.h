/* The process that runs backends, so that a crash or a hang costs one row. */
#ifndef HARNESS_RUN_WORKER_H
#define HARNESS_RUN_WORKER_H

#define WORKER_COMMAND "--internal-worker"

/* `descriptors` names the socket and the operand files, as decimal numbers. */
int worker_main(char **descriptors);

#endif
