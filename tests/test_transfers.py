"""--transfer, and the size from which a GPU wins."""

import json
import re

import pytest
from driver import ROOT, assert_refused, load, mmbench, sweep

KINDS = ("none", "pageable", "pinned")


def test_each_transfer_is_planned_for_gpu_backends_only():
    run = mmbench("--shapes 8 --backend naive,cublas --transfer none,pinned --dry-run")
    assert run.out.splitlines() == [
        "8x8x8 f32 naive",
        "8x8x8 f32 cublas",
        "8x8x8,transfer=pinned f32 cublas",
    ]
    assert "this run has none" in mmbench("--shapes 1 --backend naive --transfer pinned").err
    assert_refused(mmbench("--transfer managed"), "none, pageable or pinned")
    assert_refused(mmbench("--transfer pinned --profile"), "--transfer")


@pytest.mark.gpu
@pytest.mark.parametrize("options", ["", "--beta 2 --pad 3 --batch 2 --layout col --trans NT"])
def test_the_time_is_that_of_its_three_parts(options):
    run = sweep(
        "--shapes 700x500x300 --backend cuda,cublas,openmp --transfer none,pageable,pinned",
        f"--runs 1 {options}",
    )
    run.assert_all_ok(7)
    for backend in ("cuda", "cublas"):
        plain, *copied = run.records(backend)
        assert plain["timer"] == "graph" and "parts_ns" not in plain
        for kind, record, peer in zip(KINDS[1:], copied, run.records("cublas")[1:], strict=True):
            assert record["transfer"] == kind
            assert sum(record["parts_ns"].values()) == pytest.approx(record["median_ns"], abs=3)
            assert record["speedup"] == pytest.approx(peer["median_ns"] / record["median_ns"], 1e-4)
            # No link between a host and a GPU carries a terabyte a second.
            assert record["parts_ns"]["upload"] > 4 * 1200 * 300 / 1000
            assert record["parts_ns"]["download"] > 4 * 700 * 500 / 1000
    assert run.out.count("pinned: upload") == 2 and "with pageable copies" in run.out


@pytest.mark.gpu
def test_a_wrong_kernel_gets_no_time_with_copies_and_a_sweep_resumes(faulty, tmp_path):
    path = tmp_path / "out.json"
    arguments = ("--shapes 40 --runs 3 --backend cublas", faulty("gpu", "one_element"), "--json")
    assert mmbench(*arguments, path, "--transfer pinned").status == 1
    before = load(path)["cublas:f32"]["datasets"]["40x40x40,transfer=pinned"]
    mmbench(*arguments, path, "--transfer pinned,pageable --resume")
    assert load(path)["cublas:f32"]["datasets"]["40x40x40,transfer=pinned"] == before
    assert [text[:6] for text in load(path)["one_element:f32"]["datasets"].values()] == [
        "wrong:"
    ] * 2


@pytest.mark.parametrize(
    ("cpu", "kernel", "pinned"),
    [
        ([1, 50, 500, 5000], "from 2x2x2 on", "from 3x3x3 on"),
        ([50, 500, 5, 5000], "from 4x4x4 on", "from 4x4x4 on"),
        ([50, 500, 500, 50], "in every case that both ran", "in 2 of 4 cases, but not at 4x4x4"),
        ([5, 5, 5, 50], "from 4x4x4 on", "in no case that both ran"),
    ],
)
def test_the_gpu_wins_from_the_size_after_its_last_loss(cpu, kernel, pinned, tmp_path):
    """A saved CPU run gets a GPU's fields, with a kernel of 10 ns and copies of 90."""
    saved = sweep("--shapes 1..4+1 --backend naive,card=naive --runs 1").json
    about = saved["card:f32"]["mmbench"]
    about["device"], about["machine"]["gpu"] = "gpu", {"model": "Card"}
    copies = {"transfer": "pinned", "parts_ns": {"upload": 60, "kernel": 10, "download": 30}}
    for key, times, more in (("naive:f32", cpu, {}), ("card:f32", [100] * 4, copies)):
        for dataset, time in zip(saved[key]["datasets"].values(), times, strict=True):
            dataset["mmbench"] |= {"median_ns": time, "ci_ns": [time, time], **more}
    (tmp_path / "run.json").write_text(json.dumps(saved))
    shown = " ".join(mmbench("show", tmp_path / "run.json").out.split())
    assert f"without copies {kernel} with pinned copies {pinned}" in shown
    assert shown.count("pinned: upload 60") == 4


@pytest.mark.gpu
def test_a_plugin_is_opened_once_and_prepared_for_one_case_at_a_time(tmp_path):
    hooks = """
        static const char *opened(mmb_library *) { puts("hook open"); return nullptr; }
        static const char *prepared(mmb_call *) { puts("hook prepare"); return nullptr; }
        static void released(mmb_call *) { puts("hook release"); }
        MMB_PLUGIN(.open = opened, .prepare = prepared, .multiply = multiply, .release = released);
    """
    text = (ROOT / "examples/cuda_plugin.cu").read_text().split("MMB_PLUGIN")[0]
    (tmp_path / "told.cu").write_text(f"#include <stdio.h>\n{text}{hooks}")
    run = sweep("--shapes 8 --runs 1 --transfer none,pinned --plugin", tmp_path / "told.cu")
    run.assert_all_ok(4)
    assert re.findall(r"hook (\w+)", run.err) == ["open", *["prepare", "release"] * 2]


@pytest.mark.gpu
def test_copies_that_would_outlast_the_timeout_are_skipped():
    run = sweep("--shapes 1x32kx32k --backend cublas --transfer none,pageable --timeout 1.5")
    assert [record["status"] for record in run.records()] == ["ok", "skipped"]
    assert "predicted" in run.records()[1]["reason"]
