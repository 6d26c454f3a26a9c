#!/usr/bin/env python3
"""Measures how fair, exact and quick the harness is on the CPU, and prints a Markdown table.

It needs an otherwise idle machine. The exit status is 1 if a figure misses its target.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from mmbench_results import load_records

ROOT = Path(__file__).resolve().parent.parent
SPIN = f"--shapes 1 --backend spin --plugin {ROOT}/tools/spin.c"
TRIALS = 20

Figure = tuple[str, str, str, bool]  # what, the target, what was measured, whether it is met


def run(arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    words = [str(ROOT / "mmbench"), *arguments.split()]
    done = subprocess.run(words, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return done


def seconds(arguments: str) -> float:
    start = time.perf_counter()
    run(arguments)
    return time.perf_counter() - start


def median_ns(backend: str, arguments: str, **variables: str) -> float:
    run(f"{arguments} --json run.json", **variables)
    times = [r["median_ns"] for r in load_records([Path("run.json")]) if r["backend"] == backend]
    return float(times[0])


def neighbours() -> Iterator[Figure]:
    for size in (256, 1024):
        alone = f"--shapes {size} --backend openblas"
        for title, arguments, variables in (
            ("beside `openmp`", f"{alone},openmp", {}),
            ("under `OMP_PROC_BIND=true`", alone, {"OMP_PROC_BIND": "true"}),
        ):
            ratio = statistics.median(
                median_ns("openblas", arguments, **variables) / median_ns("openblas", alone)
                for _ in range(7)
            )
            what = f"Time of `openblas` {title} over its time alone, {size} cube"
            yield what, "0.97 to 1.03", f"{ratio:.3f}", abs(ratio - 1) <= 0.03


def clock() -> Iterator[Figure]:
    error = max(abs(median_ns("spin", SPIN) / 2e6 - 1) for _ in range(TRIALS))
    yield "Worst error on a backend that spins for 2 ms", "2%", f"{error:.3%}", error <= 0.02


def compared(microseconds: str, verdict: str) -> int:
    count = 0
    for _ in range(TRIALS):
        run(f"{SPIN} --json old.json")
        run(f"{SPIN} --json new.json", SPIN_US=microseconds)
        count += run("compare old.json new.json").stdout.endswith(f"1 {verdict}\n")
    return count


def verdicts() -> Iterator[Figure]:
    slower, changed = compared("2200", "slower"), TRIALS - compared("2000", "same")
    yield "`compare` flags a spin that is 10% longer", "20 of 20", str(slower), slower == TRIALS
    yield "`compare` flags the same spin", "at most 1 of 20", str(changed), changed <= 1


def sweep_seconds(shapes: str) -> float:
    return seconds(f"--shapes {shapes} --backend openmp --runs 3 --json run.json")


def costs() -> Iterator[Figure]:
    start = statistics.median(seconds("--help") for _ in range(TRIALS))
    yield "`--help`", "0.1 s", f"{start:.3f} s", start < 0.1
    few = sweep_seconds("1..20+2x2..20+2x4..22+2")
    many = sweep_seconds("1..20+1x1..20+1x1..25+1")
    yield "A small case with `--runs 3` and `--json`", "5 ms", f"{few:.1f} ms", few < 5
    yield "10,000 such cases over 1,000", "12", f"{many / few:.1f}", many / few <= 12


def main() -> int:
    print("| Figure | Target | Measured | |\n|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in (neighbours, clock, verdicts, costs):
            for what, target, measured, met in part():
                verdict = "met" if met else "**missed**"
                print(f"| {what} | {target} | {measured} | {verdict} |", flush=True)
                missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
