"""Runs the real executable, and reads what it wrote."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("PROGRAM", ROOT / "mmbench")).resolve()
BUILD = Path(os.environ.get("BUILD", ROOT / "build")).resolve()

# These chose how mmbench was built, and must not reach the plugins that it compiles.
for variable in ("CFLAGS", "NVCC"):
    os.environ.pop(variable, None)

ON_BOTH = pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])


def reject_constant(name):
    raise ValueError(f"{name} is not JSON")


def unique_keys(pairs):
    assert len(dict(pairs)) == len(pairs), f"a key is repeated in {[key for key, _ in pairs]}"
    return dict(pairs)


def load(path):
    text = Path(path).read_text(encoding="utf-8")
    return json.loads(text, parse_constant=reject_constant, object_pairs_hook=unique_keys)


@dataclass
class Run:
    status: int
    out: str
    err: str
    json: dict

    def records(self, backend=None):
        """Every case's fields, whether it has a time, failed or was skipped."""
        found = []
        for program in self.json.values():
            about = program["mmbench"]
            timed = [d["mmbench"] for d in program["datasets"].values() if isinstance(d, dict)]
            found += [
                {**record, "backend": about["backend"]}
                for record in [*timed, *about["failed"].values(), *about["skipped"].values()]
                if backend in (None, about["backend"])
            ]
        return found

    def only(self, backend=None):
        [record] = self.records(backend)
        return record

    def assert_all_ok(self, count=None):
        assert [r for r in self.records() if r["status"] != "ok"] == []
        assert self.status == 0, self.err
        assert len(self.records()) == count if count else self.records()


def command(*arguments):
    """A string is split at spaces; a path or a list is taken as it is."""
    words = [str(PROGRAM)]
    for item in arguments:
        if isinstance(item, str):
            words += item.split()
        else:
            words += map(os.fspath, item if isinstance(item, list) else [item])
    return words


def mmbench(*arguments, env=None, **options):
    done = subprocess.run(
        command(*arguments),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, **(env or {})},
        timeout=900,
        check=False,
        **options,
    )
    assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
    return Run(done.returncode, done.stdout, done.stderr, {})


def sweep(*arguments, **options):
    """A run with --json, whose file is read back."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "out.json"
        run = mmbench(*arguments, "--json", path, **options)
        assert path.exists(), run.err
        run.json = load(path)
    return run


def assert_refused(run, *phrases):
    assert (run.status, run.out) == (2, "")
    assert len(run.err.splitlines()) == 1, run.err
    for phrase in phrases:
        assert phrase in run.err


def compile_library(source, output, *flags):
    compiler = ["cc", "-O2", "-D_GNU_SOURCE", "-fPIC"]
    if source.suffix == ".cu":
        compiler = ["nvcc", "-arch=native", "-Xcompiler=-fPIC", "--default-stream=per-thread"]
        compiler += ["-cudart=shared"]
    include = f"-I{ROOT / 'include'}"
    subprocess.run([*compiler, include, "-shared", "-o", output, source, *flags, "-lm"], check=True)
    return output


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
