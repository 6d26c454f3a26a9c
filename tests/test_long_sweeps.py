"""--resume, --overwrite and --shard, and what survives when a sweep is cut off."""

import json
import os
import resource
import signal
import subprocess

import pytest
from driver import ROOT, assert_refused, command, load, mmbench, wait_until

QUICK = "--backend naive,openmp --runs 1"


def edit(path, change):
    results = load(path)
    for program in results.values():
        change(program["mmbench"])
    path.write_text(json.dumps(results, indent=1))


@pytest.fixture
def unfinished(tmp_path):
    path = tmp_path / "out.json"
    assert mmbench(QUICK, "--shapes 2,3 --resume --json", path).status == 0
    edit(path, lambda about: about.update(complete=False))
    return path


def test_resume_runs_only_what_is_missing(unfinished):
    edit(unfinished, lambda about: about.update(complete=True))
    before = load(unfinished)
    more = f"{QUICK} --backend openblas --shapes 3,4 --resume --json"
    plan = mmbench("--dry-run", more, unfinished).out.splitlines()
    assert [line for line in plan if line.startswith("3x")] == ["3x3x3 f32 openblas"]
    table = unfinished.with_suffix(".csv")
    assert mmbench(more, unfinished, "--csv", table).status == 0
    after = load(unfinished)
    for key, program in before.items():
        assert list(after[key]["datasets"]) == ["2x2x2", "3x3x3", "4x4x4"]
        assert all(after[key]["datasets"][name] == d for name, d in program["datasets"].items())
    assert list(after["openblas:f32"]["datasets"]) == ["3x3x3", "4x4x4"]
    assert all(program["mmbench"]["complete"] for program in after.values())
    assert len(table.read_text().splitlines()) == 1 + 8
    again = mmbench(more, unfinished)
    assert (again.status, load(unfinished)) == (0, after) and "0 of 2 cases" in again.err


def test_an_unfinished_sweep_is_replaced_only_on_request(unfinished):
    before = unfinished.read_text()
    assert_refused(mmbench(QUICK, "--shapes 4 --json", unfinished), "--resume", "--overwrite")
    assert unfinished.read_text() == before
    for options in ("--shapes 4 --overwrite", "--shapes 5"):
        assert mmbench(QUICK, options, "--json", unfinished).status == 0
    assert list(load(unfinished)["naive:f32"]["datasets"]) == ["5x5x5"]


@pytest.mark.parametrize(
    ("options", "change", "cause"),
    [
        (f"{QUICK} --seed 2", None, 'settings.seed was "1", and is "2"'),
        (f"{QUICK} --fill ones", None, "fill=ones"),
        (f"{QUICK} --label x", None, "label"),
        (f"{QUICK} --baseline openmp", None, "settings.baseline"),
        (f"{QUICK} --dtype f64", None, "2x2x2 of naive:f32, which this command does not run"),
        (f"{QUICK} --shard 0/2", None, "shards"),
        ("--backend naive --runs 1", None, "results of openmp"),
        (QUICK, lambda about: about["machine"]["cpu"].update(model="Other"), 'model was "Other"'),
        (QUICK, lambda about: about.update(library="0.1"), 'library was "0.1"'),
    ],
)
def test_resume_refuses_another_kind_of_run(unfinished, options, change, cause):
    if change:
        edit(unfinished, change)
    before = unfinished.read_text()
    assert_refused(mmbench(options, "--shapes 2,3,4 --resume --json", unfinished), cause)
    assert unfinished.read_text() == before


def test_resume_finishes_the_sweep_and_counts_calls_anew(unfinished):
    table = "name,m,n,k\na,2,2,2\nb,2,2,2\nc,3,3,3\nd,4,4,4\n"
    resumed = mmbench(
        QUICK, "--backend openblas --shapes-file - --resume --json", unfinished, input=table
    )
    program = load(unfinished)["naive:f32"]
    assert program["mmbench"]["complete"]
    assert program["datasets"]["2x2x2"]["mmbench"]["name"] == "a, b"
    assert mmbench("show", unfinished).out.split("MxNxK")[1] == resumed.out.split("MxNxK")[1]
    renamed = table.replace("a,2", "z,2")
    mmbench(QUICK, "--backend openblas --shapes-file - --resume --json", unfinished, input=renamed)
    assert load(unfinished)["naive:f32"]["datasets"]["2x2x2"]["mmbench"]["name"] == "z, b"


def test_a_second_writer_destroys_nothing(tmp_path):
    path = tmp_path / "out.json"
    arguments = command("--backend naive --shapes 1..9000+1x3x3 --json", path)
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        wait_until(path.exists)
        process.send_signal(signal.SIGSTOP)
        assert mmbench(QUICK, "--shapes 7 --overwrite --json", path).status == 0
        process.send_signal(signal.SIGCONT)
        process.terminate()
    assert list(load(path)["naive:f32"]["datasets"]) == ["7x7x7"]
    [beside] = tmp_path.glob("out.json.*")
    assert "1x3x3" in load(beside)["naive:f32"]["datasets"]


def test_shards_of_other_sweeps_or_machines_are_named(tmp_path):
    for name, options in (("a", "2 --shard 0/2"), ("b", "2 --shard 1/2"), ("c", "3 --shard 1/2")):
        mmbench(QUICK, f"--dtype f32,f64 --shapes {options} --json {name}", cwd=tmp_path)
    assert mmbench("show a b", cwd=tmp_path).err == ""
    assert "the shards are of 2 sweeps" in mmbench("show a c", cwd=tmp_path).err
    edit(tmp_path / "b", lambda about: about["machine"]["cpu"].update(model="Other"))
    assert 'and is "Other"' in mmbench("show a b", cwd=tmp_path).err
    before = (tmp_path / "a").read_text()
    for slip in ("show --json a b", "show --csv a b", "show b --json a"):
        assert_refused(mmbench(slip, cwd=tmp_path), "would replace the results")
    assert (tmp_path / "a").read_text() == before


@pytest.mark.parametrize(
    ("edited", "variables", "cause"),
    [
        ("mine.c", {}, "file_hash"),
        ("my #1 $ tile.h", {}, "build.headers_hash"),
        (None, {"CFLAGS": "-O0"}, 'build.CFLAGS was not set, and is "-O0"'),
    ],
)
def test_resume_refuses_a_plugin_that_has_changed(tmp_path, edited, variables, cause):
    source = (ROOT / "examples/cpu_plugin.c").read_text()
    arguments = "--backend naive --plugin mine.c --shapes 2 --runs 1 --resume --json out.json"
    (tmp_path / "mine.c").write_text('#include "my #1 $ tile.h"\n' + source)
    (tmp_path / "my #1 $ tile.h").write_text("enum { TILE = 8 };")
    for _ in range(2):
        assert mmbench(arguments, cwd=tmp_path).status == 0
    if edited:
        (tmp_path / edited).write_text((tmp_path / edited).read_text() + "\n")
    assert_refused(mmbench(arguments, cwd=tmp_path, env={**os.environ, **variables}), cause)


def test_a_resumed_sweep_that_is_cut_off_goes_on_with_the_same_command(tmp_path):
    path = tmp_path / "out.json"
    first, second = (f"{QUICK} --shapes {shapes} --resume --json" for shapes in ("2", "3,4"))
    assert mmbench(first, path).status == mmbench(second, path).status == 0
    edit(path, lambda about: about.update(complete=False))
    assert_refused(mmbench(first, path), "3x3x3", "the command that last wrote it")
    assert mmbench(second, path).status == 0
    program = load(path)["naive:f32"]
    assert list(program["datasets"]) == ["2x2x2", "3x3x3", "4x4x4"]
    assert program["mmbench"]["complete"] and "3,4" in program["mmbench"]["resumed_with"]


def test_resume_remembers_a_failure(faulty, tmp_path):
    arguments = [
        faulty("cpu", "makes_nan"),
        "--backend naive --shapes 8 --runs 1 --resume --json",
        tmp_path / "out.json",
    ]
    first = mmbench(*arguments).status, load(tmp_path / "out.json")
    assert (mmbench(*arguments).status, load(tmp_path / "out.json")) == first
    assert first[0] == 1


def test_finished_cases_are_saved_while_a_long_one_runs(tmp_path):
    (tmp_path / "stuck.c").write_text(
        '#include "mmbench.h"\n#include <unistd.h>\n'
        "static const char *run(const mmb_call *c) { if (c->problem.m == 4) pause(); return 0; }\n"
        "MMB_PLUGIN(.multiply = run);\n"
    )
    path = tmp_path / "out.json"
    arguments = command(
        "--backend naive --plugin stuck.c --check none --timeout 600 --runs 1",
        "--shapes 1,2,3,4 --json",
        path,
    )
    with subprocess.Popen(
        arguments,
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as process:
        try:
            wait_until(lambda: path.exists() and len(load(path)["naive:f32"]["datasets"]) == 3)
        finally:
            process.kill()
    assert load(path)["naive:f32"]["mmbench"]["complete"] is False


def test_a_full_disk_leaves_the_last_good_file(unfinished):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60000, 60000))

    run = mmbench(
        QUICK, "--shapes 2,3,1..100+1x1x1 --resume --json", unfinished, preexec_fn=limit_files
    )
    assert run.status == 2 and f"cannot write {unfinished}" in run.err
    assert "3x3x3" in load(unfinished)["naive:f32"]["datasets"]
    assert list(unfinished.parent.iterdir()) == [unfinished]


@pytest.mark.parametrize("count", [3, 8])
def test_shards_share_the_cases_and_merge_to_the_whole(count, tmp_path):
    arguments = f"{QUICK} --shapes 2,3,4 --dtype f32,f64"
    parts = [tmp_path / f"{index}.json" for index in range(count)]
    for index, part in enumerate(parts):
        assert mmbench(arguments, f"--shard {index}/{count} --json", part).status == 0
    assert list(load(parts[1])["openmp:f64"]["datasets"]) == ["2x2x2"]

    whole = tmp_path / "whole.json"
    assert f"unfinished: 1/{count}" in mmbench("show", parts[0], parts[2:], "--json", whole).err
    assert not any(program["mmbench"]["complete"] for program in load(whole).values())
    merged = mmbench("show", whole, parts[1], "--json", whole)
    assert merged.status == 0 and merged.out.count("MxNxK") == 1
    assert len(load(whole)) == 4
    for program in load(whole).values():
        assert list(program["datasets"]) == ["2x2x2", "3x3x3", "4x4x4"]
        assert program["mmbench"]["complete"] and "shards" not in program["mmbench"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--shard 2/2", "I from 0 to N-1"),
        ("--shard 1", "takes I/N"),
        ("--pad 1:2", "one number, or three"),
        ("--resume", "--json FILE"),
        ("--json a --resume --overwrite", "give one of them"),
        ("--json a --csv a", "cannot both go to a"),
        ("--json - --csv -", "cannot both go to stdout"),
        ("--shapes-file mine.csv --csv ./mine.csv", "would replace an input"),
        ("--plugin mine.csv --json mine.csv", "would replace an input"),
        ("--plugin mine.csv --csv mine.csv", "would replace an input"),
        ("--json mine.csv --resume", "not whole JSON"),
    ],
)
def test_bad_usage_loses_nothing(arguments, cause, tmp_path):
    (tmp_path / "mine.csv").write_text("m,n,k\n1,2,3\n")
    assert_refused(mmbench(arguments, cwd=tmp_path), cause)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["m,n,k\n1,2,3\n"]
