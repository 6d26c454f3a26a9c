"""mmbench show, and --csv."""

import copy
import csv
import io
import json

import pytest
from driver import ROOT, assert_refused, load, mmbench, sweep


@pytest.fixture(scope="module")
def measured(faulty):
    return sweep(
        "--shapes 8,9 --dtype f32,bf16 --backend naive,openmp --runs 3", faulty("cpu", "makes_nan")
    )


def saved(folder, **files):
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return [folder / name for name in files]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_it_prints_what_the_sweep_printed(measured, tmp_path):
    run = mmbench("show", saved(tmp_path, a=measured.json))
    assert run.status == measured.status == 1
    assert sorted(run.out.split("MxNxK")[1].split()) == sorted(
        measured.out.split("MxNxK")[1].split()
    )


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*/*.json")), ids=lambda path: path.stem)
def test_saved_results_pass_through_unchanged(path):
    assert json.loads(mmbench("show --json -", path, path).out) == load(path)


@pytest.mark.parametrize("difference", ["machine.cpu.model", "another measurement"])
def test_unlike_results_are_kept_apart(measured, difference, tmp_path):
    other = copy.deepcopy(measured.json)
    if difference == "machine.cpu.model":
        for program in other.values():
            program["mmbench"]["machine"]["cpu"]["model"] = "Other CPU"
    else:
        other["naive:f32"]["datasets"]["8x8x8"]["mmbench"]["min_ns"] = 1
    run = mmbench("show --json -", saved(tmp_path, a=measured.json, b=other))
    merged = json.loads(run.out)
    assert merged["naive:f32"] == measured.json["naive:f32"]
    assert merged["naive:f32#2"]["datasets"] == other["naive:f32"]["datasets"]
    assert difference in run.err and run.err.count("MxNxK") == 2


def test_csv_has_a_row_for_each_result(measured, tmp_path):
    rows = rows_of(mmbench("show --csv -", saved(tmp_path, a=measured.json)).out)
    records = {(r["backend"], r["dtype"], str(r["m"])): r for r in measured.records()}
    assert len(rows) == len(records) == 12
    for row in rows:
        record = records[row["backend"], row["dtype"], row["m"]]
        assert (row["status"], row["reason"]) == (record["status"], record.get("reason", ""))
        if record["status"] == "ok":
            figures = [float(row[name]) for name in ("median_ns", "ci_high_ns", "error_rms")]
            assert figures == [record["median_ns"], record["ci_ns"][1], record["error"]["rms"]]
        else:
            assert row["median_ns"] == row["gflops"] == ""


def test_names_stay_text():
    names = ["=1+1", "@x", "-2", 'a,"b"\nc', "é\x1b[2J"]
    table = io.StringIO()
    csv.writer(table).writerows(
        [["name", "m", "n", "k"], *([n, i + 1, 1, 1] for i, n in enumerate(names))]
    )
    run = mmbench("--backend naive --runs 1 --shapes-file - --csv -", input=table.getvalue())
    assert [row["name"] for row in rows_of(run.out)] == ["'=1+1", "'@x", "'-2", *names[3:]]
    assert "\x1b" not in run.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("show", "show FILE..."),
        ("show missing", "cannot read missing"),
        ("show plain", "only 'mmbench compare' reads it"),
        ("show empty", "no results in empty"),
        ("show ours --csv ours", "would replace an input"),
        ("show ours --runs 3", "not for 'mmbench show'"),
    ],
)
def test_what_it_cannot_show(measured, arguments, cause, tmp_path):
    saved(
        tmp_path, ours=measured.json, empty={}, plain={"p": {"datasets": {"d": {"runtimes": [1]}}}}
    )
    assert_refused(mmbench(arguments, cwd=tmp_path), cause)
