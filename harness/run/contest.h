/* One case on all the entrants of one device: checks, samples in turns, and checks again. */
#ifndef HARNESS_RUN_CONTEST_H
#define HARNESS_RUN_CONTEST_H

#include "harness/report/record.h"
#include "harness/run/field.h"

/* `records` has one for each entrant of the field, with its case and backend set. Those of the
 * device get their results. `dump_folder` may be nullptr. */
void run_contest(field *f, mmb_device device, record *records, const char *dump_folder);

#endif
