#!/bin/sh
# Spreads a sweep over this node's GPUs: all-gpus.sh FOLDER [mmbench options]
# The result is FOLDER/all.json. The same command again continues a sweep that was cut off.
set -eu
[ $# -ge 1 ] || { sed -n '2,3s/^# //p' "$0" >&2 && exit 2; }
case " $* " in *" --json"* | *" --csv"*) echo "$0: the results go to FOLDER/all.json and all.csv" >&2 && exit 2 ;; esac
PATH=$(dirname "$0")/../..:$(dirname "$0")/../../../bin:$PATH # in a checkout, or installed
folder=$1
shift
# CPU backends would compete with each other, so they are not the default here.
case " $* " in *" --backend"* | *" --plugin"*) ;; *) set -- --backend cuda,cublas "$@" ;; esac

if [ -n "${CUDA_VISIBLE_DEVICES:-}" ]; then
    count=$(echo "$CUDA_VISIBLE_DEVICES" | tr , '\n' | grep -c .)
else
    count=$(nvidia-smi -L | grep -c '^GPU') || { echo "$0: found no GPU" >&2 && exit 2; }
fi
mkdir -p "$folder"

jobs=
for gpu in $(seq 0 $((count - 1))); do
    part=$folder/shard-$gpu-of-$count
    mmbench "$@" --device "$gpu" --shard "$gpu/$count" --resume --json "$part.json" >"$part.txt" &
    jobs="$jobs $!"
done
# shellcheck disable=SC2086 # a list of numbers
trap 'kill $jobs 2>/dev/null; wait; exit 130' INT TERM
worst=0
for job in $jobs; do
    wait "$job" || worst=$(($? > worst ? $? : worst))
done
mmbench show "$folder"/shard-*-of-"$count".json --overwrite --json "$folder/all.json" --csv "$folder/all.csv"
exit "$worst"
