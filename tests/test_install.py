"""make install, and the sweep scripts that it installs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driver import BUILD, PROGRAM, ROOT, load, mmbench


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage here")
    (BUILD / "mmbench.1").unlink(missing_ok=True)  # --old-file would keep a stale one
    program, build = (os.path.relpath(path, ROOT) for path in (PROGRAM, BUILD))
    variables = [f"PROGRAM={program}", f"BUILD={build}", f"DESTDIR={stage}", "PREFIX=/opt/mm"]
    subprocess.run(
        ["make", "-s", "--old-file", program, "install", *variables], cwd=ROOT, check=True
    )
    return stage / "opt/mm"


@pytest.fixture
def run(prefix, tmp_path):
    """Runs a command outside the checkout, with the installed programs on its PATH."""
    path = os.pathsep.join(
        map(str, [prefix / "bin", tmp_path, Path(sys.executable).parent, os.environ["PATH"]])
    )

    def run(program, arguments):
        environment = {**os.environ, "PATH": path, "CUDA_VISIBLE_DEVICES": ""}
        words = [program, *arguments.split()]
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_installed_programs_run_a_plugin_and_plot_it(prefix, run, tmp_path):
    shutil.copy(prefix / "share/mmbench/cpu_plugin.c", tmp_path)
    run("mmbench", "--plugin cpu_plugin.c --shapes 8,16 --runs 3 --json out.json")
    assert list(load(tmp_path / "out.json")) == ["cpu_plugin:f32", "openblas:f32"]
    assert run("mmbench-plot", "out.json --plot speedup") == "out-speedup.png\n"
    assert (prefix / "include/mmbench.h").exists()


def test_the_manual_page_has_every_option(prefix):
    page = (prefix / "share/man/man1/mmbench.1").read_text().replace("\\-", "-")
    options = [
        line.split()[0] for line in mmbench("--help").out.splitlines() if line.startswith("  --")
    ]
    assert len(options) > 30 and all(f"\\fB{option}\\fR" in page for option in options)


@pytest.mark.gpu
def test_the_installed_program_runs_a_cuda_plugin_on_every_gpu(prefix, tmp_path):
    environment = {**os.environ, "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    words = [prefix / "share/mmbench/sweeps/all-gpus.sh", "out", "--shapes", "8,16", "--plugin"]
    words.append(prefix / "share/mmbench/cuda_plugin.cu")
    subprocess.run(words, cwd=tmp_path, env=environment, check=True)
    assert len(load(tmp_path / "out/all.json")["cuda_plugin:f32"]["datasets"]) == 2


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("square", "8192x8192x8192 f32"),
        ("constant-work", "1x1x33554432 f32"),
        ("precisions", "512x512x512,trans=NT i8"),
        ("threads", "2048x2048x2048 f32 openblas"),
    ],
)
def test_the_shell_sweeps(prefix, run, name, case):
    assert case in run(prefix / f"share/mmbench/sweeps/{name}.sh", "--dry-run")


def test_an_installed_sweep_finds_its_program_off_the_path(prefix, tmp_path):
    words = [prefix / "share/mmbench/sweeps/square.sh", "--dry-run"]
    assert "64x64x64 f32" in subprocess.check_output(words, cwd=tmp_path, text=True)


def test_a_sweep_is_spread_over_the_gpus_that_are_listed(prefix, run, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU 0: a; echo GPU 1: b; echo GPU 2: c\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    run(prefix / "share/mmbench/sweeps/all-gpus.sh", "out --backend naive --shapes 1..16 --runs 1")
    part = load(tmp_path / "out/shard-2-of-3.json")["naive:f32"]
    assert "--device 2" in " ".join(part["mmbench"]["command"])
    whole = load(tmp_path / "out/all.json")["naive:f32"]
    assert len(whole["datasets"]) == 5 and whole["mmbench"]["complete"]
