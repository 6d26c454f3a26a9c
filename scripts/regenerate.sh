#!/bin/sh
# Measures results/ again for the machines named, then redraws the plots and the tables of figures:
# scripts/regenerate.sh [h100] [xeon-16] [xeon-2] [epyc-2]. Run each on that machine, when it is idle.
set -eu
cd "$(dirname "$0")/.."
PATH=$PWD/.venv/bin:$PATH

for machine; do
    case $machine in
    h100) sets="cublas futhark all-large all-small skinny native random split split-random odd aligned medium tf32 random-bf16 transfer series" ;;
    xeon-16) sets="large-cubes thin" ;;
    xeon-2) sets="cubes thin peers random-cpu" ;;
    epyc-2) sets="cubes thin random-cpu" ;;
    *) echo "$0: unknown machine $machine" >&2 && exit 2 ;;
    esac
    # shellcheck disable=SC2086 # a list of words
    scripts/benchmark.sh "results/$machine" $sets
    case $machine in
    h100) scripts/harness_figures.py gpu >results/h100/harness.md || [ $? = 1 ] ;;
    xeon-2) scripts/harness_figures.py cpu >results/xeon-2/harness.md || [ $? = 1 ] ;;
    esac
done

# Replaces the table that starts with the same header. Status 1 only says that a target is missed.
update() {
    page=$1
    shift
    TABLE=$("$@") || [ $? = 1 ]
    export TABLE
    awk 'index(ENVIRON["TABLE"], $0 "\n") == 1 && !done { print ENVIRON["TABLE"]; old = done = 1 }
         !/^\|/ { old = 0 }
         !old' "$page" >"$page.new"
    mv "$page.new" "$page"
}
update docs/method.md cat results/xeon-2/harness.md
update docs/method.md cat results/h100/harness.md
update docs/results.md scripts/targets.py
update docs/results.md scripts/targets.py --losses
update docs/results.md scripts/targets.py --errors
scripts/plot.py results/h100/split.json --plot throughput --plot error
scripts/plot.py results/h100/skinny.json --plot work
scripts/plot.py results/h100/transfer.json --plot transfer
scripts/plot.py results/h100/series.json --plot series
scripts/plot.py results/xeon-2/thin.json --plot work --plot roofline
