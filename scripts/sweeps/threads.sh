#!/bin/sh
# The 2048 cube on 1, 2, 4 and so on up to all CPUs. Saves threads.json. Arguments go to mmbench.
set -eu
PATH=$(dirname "$0")/../..:$(dirname "$0")/../../../bin:$PATH # in a checkout, or installed
cpus=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc) counts='' count=1
while [ "$count" -lt "$cpus" ]; do
    counts=$counts$count, count=$((2 * count))
done
exec mmbench --shapes 2048 --backend openmp,openblas --threads "$counts$cpus" --json threads.json "$@"
