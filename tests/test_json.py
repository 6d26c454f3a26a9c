"""The result file."""

import getpass
import json
import os
import socket
import statistics
import subprocess

import pytest
from driver import command, load, mmbench, sweep

QUICK = "--shapes 8 --backend naive --runs 1"


def test_futhark_can_decode_it(faulty):
    run = sweep("--shapes 3,40x30x20 --backend naive --runs 4", faulty("cpu", "one_element"))
    for program in run.json.values():
        assert program["mmbench"]["format"] == 1
        assert program["mmbench"]["complete"] is True
        for dataset in program["datasets"].values():
            if isinstance(dataset, str):
                assert dataset.startswith("wrong: ")
                continue
            assert dataset["bytes"] == {}
            assert all(type(time) is int and time >= 1 for time in dataset["runtimes"])
    assert not any("_ns" in key for record in run.records("one_element") for key in record)


def test_statistics_follow_from_the_samples():
    run = sweep("--shapes 70x50x30 --backend naive --runs 13")
    record = run.only()
    samples = record["samples_ns"]
    assert len(samples) == 13
    assert record["median_ns"] == statistics.median(samples)
    assert record["min_ns"] == min(samples)
    assert record["mean_ns"] == pytest.approx(statistics.mean(samples), abs=0.01)
    assert record["stddev_ns"] == pytest.approx(statistics.stdev(samples), abs=0.01)
    assert record["ci_ns"][0] <= record["median_ns"] <= record["ci_ns"][1]
    assert record["gflops"] == pytest.approx(2 * 70 * 50 * 30 / record["median_ns"], rel=1e-5)
    assert 1e-8 < record["error"]["rms"] < 1e-6
    assert record["error"]["bits"] == 24
    runtimes = run.json["naive:f32"]["datasets"]["70x50x30"]["runtimes"]
    assert runtimes == [round(sample / 1000) for sample in samples]


def test_names_carry_the_options_in_a_fixed_order():
    run = sweep(
        "--fill ones --pad 2 --batch 3 --beta 0.1 --alpha -2 --layout col --trans NT",
        "--shapes 2x3x4 --dtype f16 --out-dtype f32 --backend mine=naive --label host-a --runs 1",
    )
    assert list(run.json["mine:f16@host-a"]["datasets"]) == [
        "2x3x4,out-dtype=f32,trans=NT,layout=col,alpha=-2,beta=0.1,batch=3,pad=2,fill=ones"
    ]


def test_futhark_program_gives_the_names_that_plotting_scripts_look_up():
    run = sweep(
        "--shapes 2x2x256,work10:0..2,5 --backend openmp --threads 1 --runs 1",
        "--futhark-program benchmarks/matmul.fut",
    )
    assert list(run.json) == ["benchmarks/matmul.fut"]
    names = [f"matmul-data/2pow10_work_2pow{x}_outer" for x in (1, 0, 2)]
    assert list(run.json["benchmarks/matmul.fut"]["datasets"]) == [*names, "5x5x5"]


def test_speedups_pair_like_thread_counts():
    run = sweep("--shapes 64 --backend naive,openmp,openblas --threads 1,3 --runs 2")
    times = {(r["backend"], r.get("threads")): r["median_ns"] for r in run.records()}
    assert len(times) == 5
    for record in run.records("openmp"):
        assert record["speedup"] == pytest.approx(
            times["openblas", record["threads"]] / record["median_ns"], rel=1e-5
        )


@pytest.mark.parametrize(
    ("arguments", "baseline"),
    [
        ("--backend naive,openmp", "naive"),
        ("--backend openmp,openblas,naive --baseline naive", "naive"),
    ],
)
def test_baseline(arguments, baseline):
    assert sweep("--shapes 16 --runs 1", arguments).only("openmp")["baseline"] == baseline


def test_the_seed_chooses_the_data_and_backends_share_it():
    def errors(seed):
        run = sweep("--shapes 20 --backend naive,again=naive --runs 1 --seed", seed)
        assert run.json["naive:f32"]["mmbench"]["settings"]["seed"] == seed
        return [record["error"]["rms"] for record in run.records()]

    first = errors("18446744073709551615")
    assert first[0] == first[1]
    assert errors("18446744073709551615") == first != errors("2")


def test_nothing_private_is_saved(tmp_path):
    home = tmp_path / "somebody"
    home.mkdir()
    env = {
        "HOME": str(home),
        "OMP_PLACES": "cores",
        "API_TOKEN": "hunter2",
        "MKL_LICENSE": "hunter2",
    }
    mmbench(QUICK, "--json", home / "out.json", env=env)
    text = (home / "out.json").read_text()
    about = load(home / "out.json")["naive:f32"]["mmbench"]
    assert about["command"][-1] == "~/out.json"
    assert about["environment"]["OMP_PLACES"] == "cores"
    for secret in ("hunter2", "somebody", f'"{socket.gethostname()}"', f"/{getpass.getuser()}/"):
        assert secret not in text


def test_text_stays_text(tmp_path):
    label = 'a "b" \\ %s \u00e9'
    path = tmp_path / os.fsdecode(b"not-utf8-\xff.json")
    assert mmbench(QUICK, ["--label", label, "--json", path]).status == 0
    assert load(path)[f"naive:f32@{label}"]["mmbench"]["label"] == label


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_on_stdout_it_moves_the_table_and_all_chatter_to_stderr(name, faulty):
    run = mmbench(QUICK, "--json", name, faulty("cpu", "chatty"))
    assert list(json.loads(run.out)) == ["naive:f32", "chatty:f32"]
    assert "GFLOP/s" in run.err
    assert "chatter" in run.err


def test_a_link_stays_a_link_and_a_file_keeps_its_mode(tmp_path):
    (tmp_path / "real.json").touch(mode=0o600)
    (tmp_path / "link.json").symlink_to("real.json")
    assert mmbench(QUICK, "--json", tmp_path / "link.json").status == 0
    assert (tmp_path / "link.json").is_symlink()
    assert (tmp_path / "real.json").stat().st_mode & 0o777 == 0o600
    assert "naive:f32" in load(tmp_path / "real.json")


@pytest.mark.parametrize("arguments", ["--json -", ""])
def test_a_full_device_is_an_error(arguments):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run(
            command(QUICK, arguments), stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode == 2
    assert b"cannot write to stdout" in done.stderr


def test_a_sweep_that_runs_nothing_spares_the_old_file(tmp_path):
    (tmp_path / "old.json").write_text("precious")
    assert (
        mmbench("--backend openblas --dtype bf16 --shapes 8 --json", tmp_path / "old.json").status
        == 2
    )
    assert (tmp_path / "old.json").read_text() == "precious"
