"""Runs each cmocka program of tests/unit."""

import os
import subprocess

import pytest
from driver import BUILD, ROOT

PROGRAMS = [
    pytest.param(source.stem, marks=[pytest.mark.gpu] if source.stem.startswith("gpu_") else [])
    for source in sorted((ROOT / "tests/unit").glob("*.c"))
]


@pytest.mark.parametrize("name", PROGRAMS)
def test_unit(name):
    program = BUILD / "tests/unit" / name
    environment = {**os.environ, "CMOCKA_MESSAGE_OUTPUT": "stdout"}
    done = subprocess.run([program], capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "[       OK ]" in done.stdout
