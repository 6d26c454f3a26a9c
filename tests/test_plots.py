"""scripts/plot.py and the notebook."""

import json
import subprocess
import sys

import nbclient
import nbformat
import pytest
from driver import ROOT, load, mmbench


def plot(*arguments):
    words = [sys.executable, "-W", "error::UserWarning", ROOT / "scripts/plot.py", *arguments]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def drawn(*arguments):
    """The text of each SVG, by its plot's name."""
    done = plot(*arguments, "--format", "svg")
    assert done.returncode == 0, done.stderr
    images = [ROOT / line for line in done.stdout.splitlines()]
    return {image.stem.rsplit("-", 1)[1]: image.read_text() for image in images}


@pytest.mark.parametrize(
    ("arguments", "plots", "axis"),
    [
        ("--shapes 8 --backend naive --dtype f16 --runs 1", "throughput", "work of one call"),
        (
            "--shapes 8..32x9x9 --backend openmp --time 0.01",
            "throughput roofline series",
            "<!-- M -->",
        ),
        (
            "--shapes 8 --backend openmp --threads 1,2 --runs 3",
            "throughput roofline error",
            "<!-- threads",
        ),
        ("--shapes work8 --backend openmp,naive --runs 3", "speedup work roofline error", "M = N"),
    ],
)
def test_it_picks_the_plots_that_suit(arguments, plots, axis, tmp_path):
    mmbench(arguments, "--json", tmp_path / "run.json")
    images = drawn(tmp_path / "run.json")
    assert list(images) == plots.split()
    assert axis in "".join(images.values())


def test_failures_show_and_names_stay_text(faulty, tmp_path):
    path = tmp_path / "run.json"
    mmbench(
        "--shapes 8,work8 --backend _ours=openmp,openblas --time 0.01 --json",
        path,
        "--label",
        [r"$\bad{$"],
        faulty("cpu", "makes_nan"),
    )
    images = drawn(path)
    assert len(images) == 6
    for image in images.values():
        assert r"_ours @$\bad{$" in image and "failed" in image


def test_different_machines_are_different_series(tmp_path):
    paths = [tmp_path / "a.json", tmp_path / "b.json"]
    mmbench("--shapes 8 --backend naive --runs 1 --json", paths[0])
    other = load(paths[0])
    other["naive:f32"]["mmbench"]["machine"]["cpu"]["model"] = "Other"
    paths[1].write_text(json.dumps(other))
    assert "naive on Other" in drawn(*paths, "--plot", "throughput")["throughput"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("{", "cannot read"), ('{"p": {"datasets": {}}}', "not a result file"), ("{}", "do not suit")],
)
def test_other_files_are_refused(content, cause, tmp_path):
    (tmp_path / "run.json").write_text(content)
    done = plot(tmp_path / "run.json")
    assert done.returncode == 2 and cause in done.stderr and len(done.stderr.splitlines()) == 1


def test_the_notebook_runs():
    notebook = nbformat.read(ROOT / "scripts/results.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=str(ROOT / "scripts"))
    outputs = [output["data"] for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("<table" in data.get("text/html", "") for data in outputs) == 2
    assert sum("image/png" in data for data in outputs) == 5


def test_copies_and_sensors_are_drawn(tmp_path):
    images = drawn(ROOT / "results/h100/transfer.json", "--out", tmp_path)
    assert all(word in images["transfer"] for word in ("cublas, pinned", "upload", "download"))
    assert "cublas, pageable" in images["throughput"]
    series = drawn(ROOT / "results/h100/series.json", "--out", tmp_path)["series"]
    assert all(word in series for word in ("clock", "GHz", "power", "temperature"))
