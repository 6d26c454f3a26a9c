#!/usr/bin/env python3
"""Measures how fair, exact and quick the harness is, and prints a Markdown table.

It needs an otherwise idle machine. The exit status is 1 if a figure misses its target.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from mmbench_results import Record, load_records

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


def records(arguments: str, **variables: str) -> list[Record]:
    run(f"{arguments} --json run.json", **variables)
    return load_records([Path("run.json")])


def median_ns(arguments: str, **variables: str) -> float:
    """Of the first backend on the first case."""
    return float(records(arguments, **variables)[0]["median_ns"])


def at_most(what: str, limit: float, value: float, form: str) -> Figure:
    return what, re.sub(r"\.0+%", "%", form.format(limit)), form.format(value), value <= limit


def neighbours() -> Iterator[Figure]:
    for size in (256, 1024):
        alone = f"--shapes {size} --backend openblas"
        for title, arguments, variables in (
            ("beside `openmp`", f"{alone},openmp", {}),
            ("under `OMP_PROC_BIND=true`", alone, {"OMP_PROC_BIND": "true"}),
        ):
            ratio = statistics.median(
                median_ns(arguments, **variables) / median_ns(alone) for _ in range(7)
            )
            what = f"Time of `openblas` {title} over its time alone, {size} cube"
            yield what, "0.97 to 1.03", f"{ratio:.3f}", abs(ratio - 1) <= 0.03


def clock() -> Iterator[Figure]:
    error = max(abs(median_ns(SPIN) / 2e6 - 1) for _ in range(TRIALS))
    yield at_most("Worst error on a backend that spins for 2 ms", 0.02, error, "{:.3%}")


def compared(arguments: str, verdict: str, **change: str) -> tuple[int, float]:
    """How often `compare` gives the verdict, and the median change."""
    count, ratios = 0, []
    for _ in range(TRIALS):
        old = median_ns(arguments)
        Path("run.json").replace("old.json")
        ratios.append(median_ns(arguments, **change) / old)
        count += run("compare old.json run.json").stdout.endswith(f"1 {verdict}\n")
    return count, statistics.median(ratios) - 1


def verdicts() -> Iterator[Figure]:
    slower, changed = (
        compared(SPIN, "slower", SPIN_US="2200")[0],
        TRIALS - compared(SPIN, "same")[0],
    )
    yield "`compare` flags a spin that is 10% longer", "20 of 20", str(slower), slower == TRIALS
    yield "`compare` flags the same spin", "at most 1 of 20", str(changed), changed <= 1


def sweep_seconds(shapes: str) -> float:
    return seconds(f"--shapes {shapes} --backend openmp --runs 3 --json run.json")


def check_cost(backend: str, limit: float) -> Figure:
    [record] = records(f"--shapes 8192 --backend {backend} --runs 1 --timeout 600")
    what = "Checks of the f32 8192 cube, without the backend's calls"
    return at_most(what, limit, record["check_ns"] / 1e9, "{:.3g} s")


def costs() -> Iterator[Figure]:
    start = statistics.median(seconds("--help") for _ in range(TRIALS))
    yield at_most("`--help`", 0.1, start, "{:.1g} s")
    few = sweep_seconds("1..20+2x2..20+2x4..22+2")
    many = sweep_seconds("1..20+1x1..20+1x1..25+1")
    yield at_most("A small case with `--runs 3` and `--json`", 5, few, "{:.2g} ms")
    yield at_most("10,000 such cases over 1,000", 12, many / few, "{:.3g}")
    yield check_cost("openmp", 2)


def gpu_order() -> Iterator[Figure]:
    """The heaviest case holds the card at its power cap, before or after the others."""
    shapes = ["32x32x32768", "256x256x256", "1024x1024x1024", "8192x8192x8192"]
    sweeps = [shapes, shapes[::-1], *([shape] for shape in shapes)]
    found = [
        record
        for sweep in sweeps
        for record in records(f"--dtype bf16 --backend cublas --shapes {','.join(sweep)}")
    ]
    times = [[r["median_ns"] for r in found if r["dataset"] == shape] for shape in shapes]
    what = "Widest gap between a case's times in two orders and alone, of four bf16 cases"
    yield at_most(what, 0.03, max(max(t) / min(t) - 1 for t in times), "{:.1%}")
    long_run = median_ns("--dtype bf16 --backend cublas --shapes 8192 --time 10")
    what = "Widest gap between those times of the 8192 cube and a 10 s run"
    yield at_most(what, 0.03, max(abs(t / long_run - 1) for t in times[-1]), "{:.1%}")


def cuda_plugin(name: str) -> str:
    """Compiled once, since it runs many times."""
    flags = "-shared -O3 -arch=native -Xcompiler=-fPIC --default-stream=per-thread -cudart=shared"
    paths = [f"-I{ROOT}", f"-I{ROOT}/include", f"{ROOT}/tools/{name}.cu", "-o", f"{name}.so"]
    subprocess.run(["nvcc", *flags.split(), *paths], check=True)
    return f"--backend {name} --plugin ./{name}.so"


def gpu_clock() -> Iterator[Figure]:
    spin = f"--shapes 1 {cuda_plugin('spin')}"
    spins = [record for _ in range(3) for record in records(spin)]
    error = max(
        abs((r["median_ns"] - r["roofline"]["floors_ns"]["launch"]) / 2e4 - 1) for r in spins
    )
    what = "Worst error on a kernel that spins for 20 µs, beyond the launch floor"
    yield at_most(what, 0.02, error, "{:.1%}")


def gpu_verdicts() -> Iterator[Figure]:
    arguments = f"--shapes 2560x2560x256 {cuda_plugin('slowed')}"
    slower, change = compared(arguments, "slower", AGAIN_PERCENT="20")
    what = f"`compare` flags `cuda:shared` when it is made {change:.0%} slower"
    yield what, "18 of 20", str(slower), slower >= 18


def gpu_costs() -> Iterator[Figure]:
    whole = statistics.median(seconds("--shapes work25 --backend cublas") for _ in range(3))
    yield at_most("The whole process for `work25` on `cublas`", 2.5, whole, "{:.2g} s")
    yield check_cost("cublas", 0.1)


PARTS = {
    "cpu": (neighbours, clock, verdicts, costs),
    "gpu": (gpu_order, gpu_clock, gpu_verdicts, gpu_costs),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=PARTS)
    device = parser.parse_args().device
    print(f"| On the {device.upper()} | Target | Measured | |\n|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in PARTS[device]:
            for what, target, measured, met in part():
                verdict = "met" if met else "**missed**"
                print(f"| {what} | {target} | {measured} | {verdict} |", flush=True)
                missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
