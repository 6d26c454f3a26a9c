"""Time, memory and signals."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driver import ON_BOTH, command, load, sweep, wait_until


def test_a_slow_case_is_skipped_with_its_predicted_time():
    run = sweep("--shapes 8192,8 --backend naive --runs 1")
    small, large = run.records()
    assert (small["status"], large["status"], run.status) == ("ok", "skipped", 0)
    assert float(re.search(r"predicted to take (\S+) s", large["reason"])[1]) > 60


def test_a_slow_first_call_is_no_reason_to_skip(faulty):
    run = sweep("--shapes 8 --timeout 1.5", faulty("cpu", "slow_start"))
    record = run.only("slow_start")
    assert record["first_call_ns"] >= 3e8 > 100 * record["median_ns"]


@ON_BOTH
def test_a_case_too_large_for_memory_is_skipped_with_its_bytes(device):
    backend = {"cpu": "openmp", "gpu": "cublas"}[device]
    run = sweep("--shapes 1000000x1000000x1,2147483647 --check none --backend", backend)
    assert run.status == 2
    assert "nothing could be run" in run.err
    assert "needs 4000008000000 bytes" in run.records()[0]["reason"]
    assert "48.0 EiB" in run.records()[1]["reason"]


def children_of(pid):
    return [
        Path("/proc", child)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    ]


def is_alive(process):
    try:
        return (process / "stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_sweep_leaves_whole_json_and_no_workers(stop, tmp_path):
    path = tmp_path / "out.json"
    arguments = command("--shapes 1..5000+1x3x3 --backend naive,openmp --json", path)
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        wait_until(path.exists)
        workers = children_of(process.pid)
        if stop == signal.SIGTERM:  # as a scheduler does, to every process
            for worker in workers:
                os.kill(int(worker.name), stop)
            time.sleep(0.1)
        process.send_signal(stop)
        out, _ = process.communicate()
    assert len(workers) == 2
    wait_until(lambda: not any(map(is_alive, workers)))
    saved = load(path)["naive:f32"]
    assert saved["mmbench"]["complete"] is False and not saved["mmbench"]["failed"]
    if stop != signal.SIGKILL:
        assert process.returncode == 130
        assert len(saved["datasets"]) == out.count("f32   naive")
