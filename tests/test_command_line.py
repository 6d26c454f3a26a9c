"""Options, exit statuses, the table and the terminal."""

import contextlib
import os
import pty
import re
import subprocess

import pytest
from driver import assert_refused, command, mmbench, sweep

BACKENDS = "naive openmp:naive openmp openblas cuda:naive cuda:coalesced cuda:shared"
BACKENDS += " cuda:registers cuda cuda-split cublas cublaslt"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_help_and_version():
    run = mmbench("--help")
    assert run.status == 0
    assert "--shapes" in run.out
    assert max(map(len, run.out.splitlines())) <= 100
    assert re.fullmatch(r"mmbench \d+\.\d+\.\d+\n", mmbench("--version").out)


def test_list_gives_each_backend_or_why_it_is_missing():
    run = mmbench("list", env=NO_GPU)
    rows = {line.split()[0]: line for line in run.out.splitlines() if not line.startswith(" ")}
    assert run.status == 0
    assert set(BACKENDS.split()) <= set(rows)
    assert re.search(r"CPU +f64 f32; OpenBLAS \d", rows["openblas"])
    assert re.search(r"GPU +unavailable: \w+", rows["cublas"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--backend cubals", "unknown backend 'cubals'"),
        ("--backend cublas", "cublas is unavailable"),
        ("--backend blas:/no/such.so", "/no/such.so"),
        ("--backend blas:libm.so.6", "neither cblas_sgemm nor cblas_dgemm"),
        ("--backend a=naive,a=openmp", "two backends are named 'a'"),
        ("--backend x=all", "several backends"),
        ("--backend naive --baseline openmp", "baseline 'openmp'"),
        ("--shape 5", "did you mean --shapes"),
        ("--shapes", "needs a value"),
        ("--json --runs 3", "--json needs a value"),
        ("--shapes 4 8", "unexpected '8'"),
        ("--dry-run=yes", "takes no value"),
        ("--dtype f8e5", "f64 f32"),
        ("--dtype f64 --out-dtype f32", "does not go with f64"),
        ("--threads 0", "from 1 to"),
        ("--runs 2.5", "whole number"),
        ("--seed -1", "from 0 to"),
        ("--seed 18446744073709551616", "from 0 to"),
        ("--timeout 0", "--timeout"),
        ("--alpha nan", "finite"),
        ("--alpha 0,5", "finite"),
        ("--fill random", "uniform, normal"),
        ("--trans NC", "NN, NT, TN or TT"),
        ("--futhark-program p --backend naive,openmp", "share the name"),
        ("--futhark-program p --backend naive --dtype f32,f64", "--dtype"),
    ],
)
def test_bad_input_is_one_line_and_spares_the_output(arguments, cause, tmp_path):
    output = tmp_path / "kept.json"
    output.write_text("precious")
    assert_refused(mmbench("--json", output, arguments, env=NO_GPU), cause)
    assert output.read_text() == "precious"
    assert list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize("target", ["missing/out.json", "."])
def test_unwritable_output_is_refused_before_any_work(target, tmp_path):
    assert_refused(mmbench("--shapes 4096 --json", tmp_path / target), "cannot write")


def test_dry_run_has_a_line_for_each_case_and_backend(tmp_path):
    run = mmbench(
        "--dry-run --shapes 3,8192 --dtype float,double --backend naive,cublas --json",
        tmp_path / "a",
    )
    assert run.out.splitlines() == [
        f"{size}x{size}x{size} {dtype} {backend}"
        for size in (3, 8192)
        for dtype in ("f32", "f64")
        for backend in ("naive", "cublas")
    ]
    assert not list(tmp_path.iterdir())


def test_defaults_and_groups_leave_out_what_is_unavailable():
    plain = sweep("--shapes 8 --runs 1", env=NO_GPU)
    assert (plain.status, plain.err) == (0, "") or "warning" in plain.err
    assert list(plain.json) == ["openmp:f32", "openblas:f32"]
    ladder = sweep("--shapes 8 --runs 1 --backend ladder", env=NO_GPU)
    assert list(ladder.json) == ["openmp:naive:f32"]
    assert "leaving out cuda:naive" in ladder.err


def test_table_shows_the_figures_of_the_json():
    run = sweep("--shapes 96 --backend openmp,openblas --runs 7")
    record = run.only("openmp")
    row = next(line.split() for line in run.out.splitlines() if " openmp " in line)
    shape, dtype, _, time, unit, spread, gflops, share, bound, error, speedup, baseline = row
    assert (shape, dtype, baseline) == ("96x96x96", "f32", "openblas")
    assert float(time) * {"us": 1e3, "ms": 1e6}[unit] == pytest.approx(
        record["median_ns"], rel=1e-3
    )
    assert spread.endswith("%")
    assert float(share[:-1]) == pytest.approx(100 * record["roofline"]["share"], abs=0.51)
    assert bound == {"arithmetic": "ops", "memory": "mem"}[record["roofline"]["bound"]]
    assert float(gflops) == pytest.approx(record["gflops"], rel=0.01)
    assert float(error) == pytest.approx(record["error"]["rms"], rel=0.06)
    assert float(speedup[:-1]) == pytest.approx(record["speedup"], abs=0.006, rel=0.006)


def test_table_fits_100_columns():
    run = mmbench(
        f"--shapes 5,2147483647 --backend {'n' * 60}=naive,openmp --threads 1,3 --runs 2",
        "--trans NN,TT --batch 1,3 --alpha 0.123456789012345 --beta 0.987654321 --pad 3",
    )
    assert run.status == 0
    assert max(map(len, run.out.splitlines())) <= 100


@pytest.mark.parametrize(
    ("name", "shown"), [("reference1", "reference1"), ("reference12", "reference~")]
)
def test_a_baseline_whose_name_is_cut_short_is_marked(name, shown):
    run = mmbench(f"--shapes 5 --backend {name}=naive --runs 2")
    assert re.search(rf"1\.00x  {shown}$", run.out, re.MULTILINE), run.out


def on_terminal(arguments, env):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
    with subprocess.Popen(command(arguments), stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        seen = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                seen += chunk
    os.close(ours)
    return seen.decode()


def test_progress_and_colour_only_on_a_terminal():
    arguments = "--shapes 4,5 --backend naive --runs 1"
    assert re.search(r"\[#+\.+\] 1/2", on_terminal(arguments, {}))
    assert "\033[1m" in on_terminal(arguments, {})
    assert "\033[1m" not in on_terminal(arguments, {"NO_COLOR": "1"})
    piped = mmbench(arguments)
    assert piped.err == ""
    assert "\033" not in piped.out
