#!/usr/bin/env python3
"""Prints each speed target beside the figure in results/, as a Markdown table.

A ratio comes from one file that holds both sides. A case that is missing, skipped or failed is a
miss. The exit status is 1 if any target is missed.
"""

import argparse
import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmbench_results import Record, case_of, load_records

Shape = tuple[int, int, int]


def work(total: int) -> list[Shape]:
    return [(2**x, 2**x, 2 ** (total - 2 * x)) for x in range(11)]


def cubes(*sizes: int) -> list[Shape]:
    return [(size, size, size) for size in sizes]


@dataclass(frozen=True)
class Target:
    title: str
    file: str  # below results/, without .json
    dtypes: str
    shapes: Sequence[Shape] | int  # or how many cases a random draw has
    mean: float | None = None
    each: float | None = None
    backend: str = "cuda"
    peers: Sequence[str] = ("cublas", "cublaslt")
    transposes: Sequence[str] = ("NN",)


def on_cpu(
    title: str,
    file: str,
    shapes: Sequence[Shape] | int,
    peers: Sequence[str] = ("openblas",),
    mean: float | None = None,
    each: float | None = None,
) -> list[Target]:
    """A target for each type, unless the cases are a random draw of both."""
    types = ["f64 f32"] if isinstance(shapes, int) else ["f32", "f64"]
    return [Target(title, file, name, shapes, mean, each, "openmp", peers) for name in types]


VOXELS = [(485776, 16, 120)]
DECODING = [(m, 4096, 4096) for m in (1, 4, 16, 64)]
LARGE = cubes(1024, 2048, 4096, 8192)
ODD = [*cubes(4097), (4096, 50257, 768)]

TARGETS = [
    Target("`work25`", "h100/skinny", "f32", work(25), mean=3, each=1),
    Target("`work20`", "h100/skinny", "f32", work(20), mean=2),
    Target("`work25`", "h100/skinny", "f64", work(25), mean=1.6, each=0.9),
    Target("`work25`", "h100/skinny", "bf16", work(25), mean=1.6, each=0.9),
    Target("485776x16x120", "h100/skinny", "f32", VOXELS, each=1.25),
    Target("485776x16x120", "h100/skinny", "f64 bf16", VOXELS, each=0.97),
    Target("M = 1, 4, 16, 64; N = K = 4096", "h100/skinny", "f32", DECODING, mean=1.1),
    Target("M = 1, 4, 16, 64; N = K = 4096", "h100/skinny", "bf16", DECODING, mean=1),
    Target(
        "512x1024x1024; cubes 1024 to 8192",
        "h100/native",
        "f32",
        [(512, 1024, 1024), *LARGE],
        each=0.95,
    ),
    Target("cubes 1024 to 8192", "h100/native", "f64", LARGE, each=0.95),
    Target("200 random cases", "h100/random", "f64 f32", 200, mean=1.2, each=0.6),
    Target("8192 cube", "h100/split", "f32", cubes(8192), each=3.5, backend="cuda-split"),
    Target("4096 cube", "h100/split", "f32", cubes(4096), each=3, backend="cuda-split"),
    Target("4097 cube", "h100/split", "f32", cubes(4097), each=2.7, backend="cuda-split"),
    Target("2048 cube", "h100/split", "f32", cubes(2048), each=2.2, backend="cuda-split"),
    Target("4097 cube; 4096x50257x768", "h100/odd", "bf16 f16", ODD, each=3),
    Target(
        "4096 and 8192 cubes, NN and NT",
        "h100/aligned",
        "bf16 f16",
        cubes(4096, 8192),
        each=1,
        transposes=("NN", "NT"),
    ),
    Target("1024 and 2048 cubes", "h100/medium", "bf16 f16", cubes(1024, 2048), each=0.9),
    Target("4096 and 8192 cubes", "h100/tf32", "tf32", cubes(4096, 8192), each=0.9),
    Target("200 random cases", "h100/random-bf16", "bf16", 200, mean=1.5, each=0.6),
    *on_cpu("`work25`", "xeon-2/thin", work(25), mean=2, each=0.95),
    *on_cpu(
        "`work25`, against OpenBLAS 0.3.34 and MKL",
        "xeon-2/peers",
        work(25),
        mean=1.3,
        peers=("current", "mkl"),
    ),
    *on_cpu("485776x16x120", "xeon-2/thin", VOXELS, each=2.5),
    *on_cpu("16x4096x4096", "xeon-2/thin", [(16, 4096, 4096)], each=1.5),
    *on_cpu("cubes 4 to 128", "xeon-2/cubes", cubes(4, 8, 16, 32, 64, 128), each=0.9),
    *on_cpu("cubes 256 to 4096", "xeon-2/cubes", cubes(256, 512, 1024, 2048, 4096), each=1),
    *on_cpu("100 random cases", "xeon-2/random-cpu", 100, mean=1.2, each=0.75),
    *on_cpu("`work25`, 16 cores", "xeon-16/thin", work(25), mean=4),
    *on_cpu(
        "cubes 1024 to 4096, 16 cores", "xeon-16/large-cubes", cubes(1024, 2048, 4096), each=0.95
    ),
]


def is_wanted(target: Target, record: Record) -> bool:
    if record["dtype"] not in target.dtypes.split() or "transfer" in record:
        return False
    if isinstance(target.shapes, int):
        return True
    shape = (record["m"], record["n"], record["k"])
    plain = (record["batch"], record["pad"], record["beta"], record["fill"]) == (1, 0, 0, "uniform")
    return plain and shape in target.shapes and record["trans"] in target.transposes


def speedups(target: Target, folder: Path) -> list[tuple[float, Record]]:
    """One for each case in which our backend and a peer have a checked time, and all peers ran."""
    path = folder / f"{target.file}.json"
    cases: dict[object, dict[str, Record]] = defaultdict(dict)
    for record in load_records([path] if path.exists() else []):
        if is_wanted(target, record):
            cases[case_of(record), record.get("threads")][record["backend"]] = record
    found = []
    for case in cases.values():
        times = {name: r["median_ns"] for name, r in case.items() if r["status"] == "ok"}
        peers = [times[name] for name in target.peers if name in times]
        if target.backend in times and peers and set(target.peers) <= set(case):
            found.append((min(peers) / times[target.backend], case[target.backend]))
    return found


def expected_count(target: Target) -> int:
    if isinstance(target.shapes, int):
        return target.shapes
    return len(target.shapes) * len(target.dtypes.split()) * len(target.transposes)


def judge(target: Target, folder: Path) -> tuple[str, bool]:
    """The table's row, and whether the target is met."""
    found = [ratio for ratio, _ in speedups(target, folder)]
    missing = expected_count(target) - len(found)
    mean, worst = (statistics.geometric_mean(found), min(found)) if found else (0.0, 0.0)
    met = missing <= 0 and mean >= (target.mean or 0) and worst >= (target.each or 0)
    goals = [
        f"{name} {goal}x" for name, goal in (("mean", target.mean), ("each", target.each)) if goal
    ]
    verdict = "met" if met else f"**missed**: {missing} missing" if missing > 0 else "**missed**"
    cells = [
        f"`{target.backend}`",
        target.title,
        target.dtypes,
        ", ".join(goals),
        f"{mean:.3f}x" if found else "",
        f"{worst:.3f}x" if found else "",
        verdict,
    ]
    return f"| {' | '.join(cells)} |", met


def print_losses(folder: Path) -> None:
    print("| Backend | Set | Worst case | Ratio | Kernel |\n" + "|---" * 5 + "|")
    by_set: dict[str, list[tuple[float, Record]]] = defaultdict(list)
    for target in TARGETS:
        by_set[target.file] += speedups(target, folder)
    worst = [
        (*min(found, key=lambda pair: pair[0]), name) for name, found in by_set.items() if found
    ]
    for ratio, r, name in sorted(worst, key=lambda row: row[0]):
        case = f"{r['dtype']} {r['m']}x{r['n']}x{r['k']} {r['trans']}" + f", batch {r['batch']}" * (
            r["batch"] > 1
        )
        if ratio < 1:
            print(f"| `{r['backend']}` | `{name}` | {case} | {ratio:.2f}x | {r['kernel']} |")


def print_errors(folder: Path) -> None:
    print("| Cube | `cuda-split` | cuBLAS SGEMM |\n" + "|---" * 3 + "|")
    errors = {
        (r["m"], r["backend"]): r["error"]["rms"]
        for r in load_records([folder / "h100/split.json"])
    }
    for size in sorted({size for size, _ in errors}):
        print(f"| {size} | {errors[size, 'cuda-split']:.1e} | {errors[size, 'cublas']:.1e} |")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parent.parent / "results"
    parser.add_argument("folder", nargs="?", type=Path, default=default)
    parser.add_argument(
        "--losses",
        action="store_const",
        const=print_losses,
        dest="other",
        help="print each set's worst case instead",
    )
    parser.add_argument(
        "--errors",
        action="store_const",
        const=print_errors,
        dest="other",
        help="print the error of cuda-split instead",
    )
    arguments = parser.parse_args()
    folder = arguments.folder
    if arguments.other:
        arguments.other(folder)
        return 0
    rows = [judge(target, folder) for target in TARGETS]
    print("| Backend | Cases | Types | Target | Geometric mean | Worst | |\n" + "|---" * 7 + "|")
    print("\n".join(row for row, _ in rows))
    return 0 if all(met for _, met in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
