"""Runs each cmocka program of tests/unit."""

import os
import subprocess

import pytest
from driver import BUILD, ROOT

NEEDS = {
    "gpu": pytest.mark.gpu,
    "cuda": pytest.mark.cuda,
    "placement": pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs"),
}
PROGRAMS = [
    pytest.param(source.stem, marks=NEEDS.get(source.stem.split("_")[0], ()))
    for source in sorted((ROOT / "tests/unit").glob("*.c"))
]


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(name):
    program = BUILD / "tests/unit" / name
    environment = {**os.environ, "CMOCKA_MESSAGE_OUTPUT": "stdout"}
    done = subprocess.run([program], capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[       OK ]" in done.stdout
