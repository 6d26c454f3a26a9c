"""The scripts that draw cases and judge results."""

import json
import subprocess
import sys

import pytest
from driver import ROOT, load, mmbench


def script(name, *arguments):
    return subprocess.run(
        [sys.executable, ROOT / "scripts" / name, *arguments],
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("profile", ["gpu", "round", "streaming", "cpu", "large"])
def test_a_draw_follows_its_seed_and_mmbench_reads_it(profile):
    first, again, other = (
        script("random_cases.py", seed, "--count", "30", "--profile", profile).stdout
        for seed in "aab"
    )
    assert first == again != other
    assert (
        len(mmbench("--dry-run --backend naive --shapes-file -", input=first).out.splitlines())
        == 30
    )


def test_targets_count_a_slow_or_missing_case_as_a_miss(tmp_path):
    path = tmp_path / "epyc-2/cubes.json"
    path.parent.mkdir()
    mmbench("--backend openmp,openblas --dtype f32,f64 --shapes 8 --runs 1 --json", path)
    results = load(path)

    def row_when(times):
        for key, program in results.items():
            program["datasets"]["8x8x8"]["mmbench"].update(
                m=2048, n=2048, k=2048, median_ns=times.get(key, 100)
            )
        path.write_text(json.dumps(results))
        done = script("targets.py", tmp_path)
        assert done.returncode == 1  # the other files are missing
        return next(line for line in done.stdout.splitlines() if "2048 cube, 2 cores" in line)

    assert row_when({"openmp:f32": 25}).endswith("| 2.000x | 1.000x | met |")
    assert row_when({"openmp:f32": 125}).endswith("| 0.800x | **missed** |")
    del results["openmp:f64"]
    assert row_when({}).endswith("1 missing |")
