#!/bin/sh
# Runs scripts/sweeps/slurm.sh against a private one-node Slurm on loopback. It needs root.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh slurm
work=$(mktemp -d)
chmod 755 "$work"
daemons=
# shellcheck disable=SC2086 # a list of numbers
trap 'kill $daemons; wait; rm -rf "$work"' EXIT

export SLURM_CONF="$work/slurm.conf"
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc)
PartitionName=all Nodes=localhost Default=YES
END
mkdir "$work/state" "$work/spool"
mungekey --create --keyfile "$work/munge.key"
munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.socket" \
    --pid-file "$work/munge.pid" --seed-file "$work/munge.seed" 2>"$work/munged.log" &
daemons=$!

wait_until() {
    for _ in $(seq 120); do
        "$@" && return
        sleep 1
    done
    tail "$work"/*.log >&2
    echo "FAILED: $* did not come true" >&2 && exit 1
}
is_idle() { [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]; }
is_drained() { [ -z "$(squeue --noheader)" ]; }

wait_until test -S "$work/munge.socket"
slurmctld -D 2>"$work/slurmctld.log" &
daemons="$! $daemons"
slurmd -D -N localhost 2>"$work/slurmd.log" &
daemons="$! $daemons"
wait_until is_idle

results="$work/my results"
submit() {
    scripts/sweeps/slurm.sh 3 "$results" --shapes 8..512 --backend naive,openmp --runs 3 --label 'a b'
    wait_until is_drained
}
submit
[ "$(grep -c ',ok,.*,a b,' "$results/all.csv")" = 14 ]
grep -q '"complete": true' "$results/all.json"

# A second submission runs only the shard that was lost.
cp "$results/shard-0-of-3.json" "$work/kept.json"
rm "$results/shard-1-of-3.json" "$results/all.json"
submit
cmp "$results/shard-0-of-3.json" "$work/kept.json"
grep -q '"complete": true' "$results/all.json"
echo "The job array ran, merged and resumed."
