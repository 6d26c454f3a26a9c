#!/bin/sh
# Submits a sweep as a Slurm job array: slurm.sh SHARDS FOLDER [mmbench options]
# A last job merges the shards into FOLDER/all.json. The same command again continues the sweep.
# SBATCH_PARTITION, SBATCH_GPUS, SBATCH_TIMELIMIT and the like choose the resources.
#SBATCH --job-name=mmbench
#SBATCH --nodes=1
#SBATCH --signal=B:TERM@20
set -eu

# Slurm runs a copy of this file, so each job is told where mmbench is.
case ${1:-} in
--run-shard)
    program=$2 count=$3 folder=$4
    shift 4
    exec "$program" "$@" --shard "$SLURM_ARRAY_TASK_ID/$count" --resume \
        --json "$folder/shard-$SLURM_ARRAY_TASK_ID-of-$count.json"
    ;;
--merge) exec "$2" show "$4"/shard-*-of-"$3".json --overwrite --json "$4/all.json" --csv "$4/all.csv" ;;
esac

[ $# -ge 2 ] || { sed -n '2,4s/^# //p' "$0" >&2 && exit 2; }
case " $* " in *" --json"* | *" --csv"*) echo "$0: the results go to FOLDER/all.json and all.csv" >&2 && exit 2 ;; esac
PATH=$(dirname "$0")/../..:$(dirname "$0")/../../../bin:$PATH # in a checkout, or installed
program=$(realpath "$(command -v mmbench)") count=$1 folder=$2
shift 2
"$program" "$@" --shard "0/$count" --dry-run >/dev/null # bad usage shows now, not in the queue
mkdir -p "$folder"
logs=$(printf %s "$folder" | sed 's/%/%%/g')

# A neighbour on the node would change the times.
array=$(sbatch --parsable --exclusive --array="0-$((count - 1))" --output="$logs/shard-%a.txt" \
    "$0" --run-shard "$program" "$count" "$folder" "$@")
exec sbatch --dependency="afterany:${array%%;*}" --output="$logs/all.txt" \
    "$0" --merge "$program" "$count" "$folder"
