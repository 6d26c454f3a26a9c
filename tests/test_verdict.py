"""Faulty backends are caught and named, and right ones never are."""

import random
import re

import numpy as np
import pytest
from driver import ON_BOTH, sweep

ELEMENT = r"C\[\d+,\d+\]( of batch \d+)? is \S+, expected \S+: "
VENDOR = {"cpu": "openblas", "gpu": "cublas"}
OURS = {"cpu": "naive", "gpu": "cuda"}

# Options, and what the reason must say of each fault under them.
FAULTS = {
    "--shapes 37x29x300": {
        "one_element": r"C\[12,9\] .*one wrong element; the region is row 12, column 9$",
        "dropped_term": ELEMENT + "the term k = 100 is dropped",
        "doubled_term": ELEMENT + "the term k = 100 is doubled",
        "unwritten_edge": r"C\[0,28\] is nan.*never written; the region is rows 0..36.*column 28$",
        "makes_nan": r"C\[12,9\] is nan, expected -?\d+: NaN",
        "reads_c": ELEMENT + "it reads C although beta is 0",
        "inputs_tf32": ELEMENT + "low precision.*tf32",
        "inputs_bf16": ELEMENT + "low precision.*bf16",
        "sums_tf32": ELEMENT + "low precision",
        "sums_bf16": ELEMENT + "low precision",
        "goes_stale": ELEMENT + "it goes stale",
        "races": ELEMENT + "not repeatable",
    },
    "--shapes 20x10x30 --dtype f64": {
        "inputs_f32": ELEMENT + "low precision.*f32",
        "sums_f32": ELEMENT + "low precision.*f32",
    },
    "--shapes 9x11x13 --batch 5 --alpha 0.5 --beta 2 --trans TT --pad 3": {
        "last_element": r"C\[8,10\] of batch 4 .*one wrong element.*batch 4$",
        "ignores_alpha": ELEMENT + "it ignores or mishandles alpha",
        "ignores_beta": ELEMENT + "it ignores or mishandles beta",
        "ignores_trans_a": ELEMENT + "it ignores or mishandles the transpose of A",
        "ignores_trans_b": ELEMENT + "it ignores or mishandles the transpose of B",
        "ignores_pad": ELEMENT + "it ignores or mishandles the leading dimensions",
    },
    "--shapes 6x7x8 --pad 1": {
        "writes_past_c": "writes outside C: 0 appeared at element 1 past the end of C",
        "writes_before_c": "writes outside C: 0 appeared at element 1 before the start of C",
        "writes_padding": "writes outside C: 0 appeared in the padding of C",
        "writes_a": r"A\[0,5\] is 77, expected \S+: it writes into its input A",
        "writes_b": r"B\[0,5\] is 77, expected \S+: it writes into its input B",
    },
    "--shapes 4x1100x4": {"writes_next_row": "at element 1100 past the end of C"},
    "--shapes 4x4x4": {"needs_nan": "is 96, expected .*right before the timing"},
    "--shapes 1x3x64": {"goes_stale": ELEMENT + "it goes stale"},
    "--shapes 5x4x3 --check reference": {"goes_stale": "right before the timing"},
    "--shapes 8x8x16 --dtype tf32": {"sums_f16": ELEMENT + "low precision"},
    "--shapes 8x8x256 --dtype e4m3": {"sums_f16": ELEMENT + "low precision"},
    "--shapes 5x3x7 --layout col": {"one_element": r"C\[0,1\] .*row 0, column 1$"},
    "--shapes 8x8x11528 --dtype bf16": {
        "dropped_tail": ELEMENT + "the last 8 terms of the sum are dropped",
        "dropped_term": ELEMENT + "the term k = 3842 is dropped",
        "sums_bf16": ELEMENT + "low precision",
    },
    "--shapes 8x8x16 --dtype f16": {"sums_f16": ELEMENT + "low precision"},
    "--shapes 8x8x64 --dtype i8": {"dropped_term": ELEMENT + "the term k = 21 is dropped"},
    "--shapes 1x1x33554432 --timeout 600": {
        "dropped_term": ELEMENT + "the term k = 11184810 is dropped",
        "doubled_term": ELEMENT + "the term k = 11184810 is doubled",
    },
}


@ON_BOTH
@pytest.mark.parametrize("options", FAULTS)
def test_faults_are_caught_and_named(device, options, faulty):
    run = sweep(
        options, "--runs 12 --backend", OURS[device], faulty(device, *FAULTS[options], "split_k")
    )
    assert run.status == 1
    for fault, expected in FAULTS[options].items():
        record = run.only(fault)
        assert record["status"] == "wrong", record
        assert re.search(expected, record["reason"]), (fault, record["reason"])
    assert run.only("split_k")["status"] == "ok"


@ON_BOTH
def test_crashes_and_hangs_cost_one_row_each(device, faulty):
    expected = {
        "segfault": ("crashed", "Segmentation fault"),
        "illegal_access": ("crashed", "illegal" if device == "gpu" else "Segmentation fault"),
        "exits": ("crashed", "it called exit(0)"),
        "reports_error": ("crashed", "the flux ran out"),
        "hangs": ("timeout", "--timeout (3 s)"),
    }
    run = sweep(
        "--shapes 8,9 --runs 2 --timeout 3 --backend",
        VENDOR[device],
        faulty(device, *expected, "reversed"),
    )
    assert run.status == 1
    for fault, (status, phrase) in expected.items():
        assert [(r["status"], phrase in r["reason"]) for r in run.records(fault)] == [
            (status, True)
        ] * 2
        assert run.json[f"{fault}:f32"]["datasets"]["8x8x8"].startswith(f"{status}: ")
    for bystander in (VENDOR[device], "reversed"):
        assert [len(record["samples_ns"]) for record in run.records(bystander)] == [2, 2]


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("behaviour", "timer"),
    [
        ("sequential", "graph"),
        ("legacy_stream", "events"),
        ("synchronises", "events"),
        ("synchronises_or_exits", "events"),
        ("other_stream", "events+sync"),
    ],
)
def test_work_is_timed_whatever_the_stream(behaviour, timer, faulty):
    run = sweep("--shapes 4x4x16000 --runs 3 --backend cublas", faulty("gpu", behaviour))
    run.assert_all_ok(2)
    assert run.only(behaviour)["timer"].startswith(timer)
    assert run.only("cublas")["timer"] == run.only(behaviour)["timer"]
    # One thread adds 16,000 terms in order, which takes a cycle each at the very least.
    assert run.only(behaviour)["min_ns"] > 16000 / 4


def random_sweep(seed, most_work):
    """The options of 4 shapes in 5 types."""
    draw = random.Random(seed)
    shapes = set()
    while len(shapes) < 4:
        m, n, k = (int(2 ** draw.uniform(0, limit)) for limit in (7, 7, 17))
        if m * n * k <= most_work:
            shapes.add(f"{m}x{n}x{k}")
    wide_output = draw.random() < 0.3
    types = ["f32", "tf32", "f16", "bf16", "e4m3"] + ([] if wide_output else ["f64", "i8"])
    return (
        f"--shapes {','.join(sorted(shapes))} --dtype {','.join(draw.sample(types, 5))} "
        f"{'--out-dtype f32' * wide_output} --trans {draw.choice(['NN', 'NT', 'TN', 'TT'])} "
        f"--fill {['uniform', 'normal', 'positive', 'zeros', 'ones', 'wide'][seed % 6]} "
        f"--alpha {draw.choice([1, 1, 0, -3, 0.7])} --beta {draw.choice([0, 0, 1, 5, -0.01])} "
        f"--batch {draw.choice([1, 1, 3])} --pad {draw.choice([0, 0, 1, 16])} "
        f"--layout {draw.choice(['row', 'col'])} --seed {seed} --runs 1"
    )


@ON_BOTH
@pytest.mark.parametrize(
    "seeds",
    [range(6), *(pytest.param(range(s, s + 6), marks=pytest.mark.large) for s in range(6, 60, 6))],
    ids=str,
)
def test_no_right_kernel_fails(device, seeds, faulty):
    orders = faulty(device, "sequential", "reversed", "split_k", "truncating")
    for seed in seeds:
        built_in = "naive" if device == "cpu" else "cuda,cublas"
        run = sweep(random_sweep(seed, 1 << 17), "--backend", built_in, orders)
        assert run.status == 0, run.out
        for record in run.records("truncating"):
            assert record["status"] == "ok" or re.search("overflow|whole numbers", record["reason"])


@pytest.mark.large
@ON_BOTH
@pytest.mark.parametrize("fill", ["uniform", "ones"])
def test_no_right_kernel_fails_at_the_longest_k(device, fill, faulty):
    orders = faulty(device, "sequential", "truncating")
    sweep("--shapes 4x4x33554432 --runs 1 --timeout 900 --fill", fill, orders).assert_all_ok()


def test_a_result_that_would_overflow_is_skipped():
    run = sweep("--backend naive --dtype f16 --fill ones --shapes 1x1x65504,1x1x70000 --runs 1")
    assert [record["status"] for record in run.records()] == ["ok", "skipped"]
    assert "overflow f16" in run.records()[1]["reason"]


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--check none", "unchecked"),
        ("--check reference", "wrong"),
        ("--check reference --rtol 1e-2", "ok"),
        ("--check reference --rtol 0 --atol 0.1", "ok"),
        ("--check full --rtol 1e-2", "wrong"),
    ],
)
def test_check_levels_and_tolerances(options, status, faulty):
    run = sweep("--shapes 16 --runs 1", options, faulty("cpu", "inputs_tf32"))
    assert run.only("inputs_tf32")["status"] == status
    assert run.status == (status == "wrong")


def test_no_tolerance_lets_nan_through(faulty):
    run = sweep("--shapes 300 --runs 1 --check reference --rtol 1e300", faulty("cpu", "makes_nan"))
    assert "C[100,0] is nan" in run.only("makes_nan")["reason"]


@ON_BOTH
def test_dump_holds_the_failing_product(device, faulty, tmp_path):
    options = (
        "--shapes 5x4x30 --dtype bf16 --batch 2 --trans NT --pad 1 --alpha 3 --beta 2 --runs 1"
    )
    sweep(
        options,
        "--dump",
        tmp_path / "dump",
        "--backend",
        OURS[device],
        faulty(device, "last_element"),
    )
    arrays = {path.stem.split("pad=1-")[1]: np.load(path) for path in (tmp_path / "dump").iterdir()}
    assert (arrays["A"].shape, arrays["B"].shape) == ((2, 5, 30), (2, 30, 4))
    assert (arrays["expected"] == 2 * arrays["A"] @ arrays["B"] + 3 * arrays["C-before"]).all()
    assert np.argwhere(arrays["C"] != arrays["expected"]).tolist() == [[1, 4, 3]]


def test_a_stray_write_during_the_timing_is_blamed_on_its_author(faulty):
    run = sweep(
        "--shapes 16 --runs 12 --backend openblas", faulty("cpu", "writes_a_once", "reversed")
    )
    assert [record["status"] for record in run.records()] == ["ok", "wrong", "ok"]
    assert "it writes into its input A" in run.only("writes_a_once")["reason"]


def test_an_alpha_that_underflows_fails_no_right_kernel():
    sweep("--backend openmp,openblas --alpha 1e-44 --shapes 16x16x1100 --runs 1").assert_all_ok()
