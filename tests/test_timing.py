"""What a timing says of itself: its length, its caches, its roofline and the summary."""

import re
import statistics
import subprocess

import pytest
from driver import ON_BOTH, ROOT, assert_refused, command, mmbench, sweep

VENDORS = {"cpu": "openblas", "gpu": "cublas"}


@ON_BOTH
@pytest.mark.parametrize("options", ["--time 0.2", "--runs 100"])
def test_a_long_run_keeps_a_time_series_with_its_warm_up(device, options):
    record = sweep("--shapes 64 --backend", VENDORS[device], options).only()
    series = record["series"]
    assert 2 <= len(series["time_s"]) == len(series["call_ns"]) <= 256
    assert series["time_s"] == sorted(series["time_s"])
    assert series["time_s"][0] <= series["warm_up_s"] < series["time_s"][-1]


def test_time_says_how_long_to_sample():
    run = sweep(
        "--shapes 1 --backend spin --time 0.3 --timeout 0.2 --plugin", ROOT / "tools/spin.c"
    )
    assert run.json["spin:f32"]["mmbench"]["settings"]["time"] == 0.3
    assert sum(run.only()["samples_ns"]) > 0.28e9
    assert run.only()["min_ns"] >= 2e6
    assert "series" not in sweep("--shapes 8 --backend naive").only()
    assert_refused(mmbench("--time 1 --runs 3"), "--runs and --time")


@ON_BOTH
@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_either_cache_on_either_device(device, cache):
    run = sweep(
        f"--shapes 1,70x33x900 --beta 0.5 --pad 1 --runs 3 --cache {cache} --backend",
        f"{VENDORS[device]},again={VENDORS[device]}",
    )
    run.assert_all_ok(4)
    assert {record["cache"] for record in run.records()} == {cache}


def test_cold_calls_rotate_through_copies(tmp_path):
    source = tmp_path / "addresses.c"
    text = (ROOT / "examples/cpu_plugin.c").read_text()
    source.write_text(text.replace("return NULL;", 'printf("at %p\\n", a); return NULL;'))
    arguments = ("--shapes 32 --backend addresses --runs 2 --plugin", source, "--cache")
    warm, cold = (
        set(re.findall("at .*", mmbench(*arguments, cache, env={"CFLAGS": "-include stdio.h"}).err))
        for cache in ("warm", "cold")
    )
    assert len(warm) == 1 < len(cold)


def test_the_roofline_names_the_bound_and_is_shared_by_like_backends():
    run = sweep("--shapes 300,1x1x1000000 --backend openmp,openblas --dtype f32,f64 --runs 3")
    for record in run.records():
        roofline = record["roofline"]
        assert roofline["bound"] == ("memory" if record["m"] == 1 else "arithmetic")
        floor = max(roofline["floors_ns"].values())
        assert roofline["share"] == pytest.approx(floor / record["median_ns"], rel=1e-4)
    ours, theirs = (
        [record["roofline"]["floors_ns"] for record in run.records(name)]
        for name in ("openmp", "openblas")
    )
    assert ours == theirs


def test_a_library_whose_threads_spin_does_not_disturb_the_roofline():
    run = sweep("--shapes 160..300+20 --backend openblas --runs 6")
    assert {record["roofline"]["bound"] for record in run.records()} == {"arithmetic"}


@pytest.mark.parametrize("options", ["--dtype bf16", "--alpha 0"])
def test_an_unknown_roofline_is_left_out(options):
    assert "roofline" not in sweep("--shapes 8 --backend naive --runs 1", options).only()


def test_the_summary_gives_the_mean_the_worst_case_and_the_setbacks(faulty):
    run = sweep(
        "--shapes 5,9,40 --trans NN,NT --runs 3 --backend openmp:naive,openblas",
        faulty("cpu", "ignores_trans_b", "slow_start"),
    )
    summary = " ".join(run.out.split("\n\n")[-1].split())
    timed = [r for r in run.records("openmp:naive") if r["status"] == "ok"]
    found = re.search(
        r"naive: 3 ok, 3 skipped; geometric mean (\S+)x, worst \S+ on (\d+)x", summary
    )
    mean = statistics.geometric_mean(r["speedup"] for r in timed)
    assert float(found[1]) == pytest.approx(mean, abs=0.006, rel=0.06)
    assert int(found[2]) == min(timed, key=lambda r: r["speedup"])["m"]
    assert "openblas: 6 ok; the baseline" in summary
    assert re.search(
        r"trans_b: 3 ok, 3 wrong; .* the first to fail was 5x5x5,trans=NT f32", summary
    )
    assert re.search(r"slow_start: .* its first call took \S+ m?s on 5x5x5 f32", summary)


def test_a_result_that_does_not_settle_is_warned_of(tmp_path):
    source = tmp_path / "restless.c"
    text = (ROOT / "examples/cpu_plugin.c").read_text()
    source.write_text(text.replace("return NULL;", "usleep(random() % 20000); return NULL;"))
    flags = {"CFLAGS": "-include stdlib.h -include unistd.h"}
    run = sweep("--shapes 4 --backend restless --plugin", source, env=flags)
    assert not run.only()["settled"]
    assert re.search(r"1 result did not settle .* 4x4x4 f32 on restless.*--time", run.err)


@pytest.mark.gpu
@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_a_gpu_is_bound_by_launch_memory_or_arithmetic(cache):
    run = sweep(f"--shapes 1,1x8kx8k,1024 --backend cuda,cublas --runs 3 --cache {cache}")
    for backend in ("cuda", "cublas"):
        bounds = [record["roofline"]["bound"] for record in run.records(backend)]
        assert bounds == ["launch", "memory", "arithmetic"]
        assert all(record["roofline"]["share"] < 1 for record in run.records(backend)[1:])


@pytest.mark.gpu
def test_the_sensors_are_read_and_energy_needs_a_long_run():
    run = sweep("--shapes 1024 --backend cublas --time 1.5")
    record, limit = run.only(), run.json["cublas:f32"]["mmbench"]["machine"]["gpu"]["power_limit_w"]
    gpu = record["gpu"]
    assert 100 < gpu["clock_mhz"] < 5000 and 0 < gpu["temperature_c"] < 120
    assert 1 < gpu["joules"] / record["mean_ns"] * 1e9 < 1.2 * limit
    assert gpu["gflop_per_joule"] == pytest.approx(2 * 1024**3 / 1e9 / gpu["joules"], rel=1e-4)
    for sensor in ("clock_mhz", "temperature_c", "power_w"):
        assert len(record["series"][sensor]) == len(record["series"]["time_s"])
    assert "GFLOP/J" in run.out
    brief = sweep("--shapes 64 --backend cublas --runs 1").only()["gpu"]
    assert "joules" not in brief and "power_w" in brief


@pytest.mark.gpu
def test_a_gpu_that_another_process_uses_is_warned_of():
    words = command("--shapes 64 --backend cuda --time 60")
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as other:
        assert other.stdout.readline().startswith("GPU: ")
        run = sweep("--shapes 8,16 --backend cuda --runs 1")
        other.terminate()
    assert run.err.count("another process is using GPU 0") == 1 and "--device" in run.err
    assert all(record["gpu"]["shared"] for record in run.records())
