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
    path = tmp_path / "xeon-2/cubes.json"
    path.parent.mkdir()
    mmbench("--backend openmp,openblas --shapes 4..128 --runs 1 --json", path)
    results = load(path)

    def row_when(our_time_on_8):
        for key, program in results.items():
            for name, dataset in program["datasets"].items():
                chosen = (key, name) == ("openmp:f32", "8x8x8")
                dataset["mmbench"]["median_ns"] = our_time_on_8 if chosen else 640
        path.write_text(json.dumps(results))
        done = script("targets.py", tmp_path)
        assert done.returncode == 1  # the other files are missing
        return next(line for line in done.stdout.splitlines() if "cubes 4 to 128 | f32" in line)

    assert row_when(10).endswith("| 2.000x | 1.000x | met |")
    assert row_when(800).endswith("| 0.800x | **missed** |")
    del results["openblas:f32"]["datasets"]["4x4x4"]
    assert row_when(640).endswith("1 missing |")
