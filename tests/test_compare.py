"""mmbench compare, on files whose times the tests set."""

import copy
import json

import pytest
from driver import ROOT, assert_refused, mmbench, sweep
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def measured():
    return sweep("--shapes 4,5 --backend openmp --runs 3 --label before").json


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")

    def run(old, new, options=""):
        for name, content in (("old", old), ("new", new)):
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return mmbench("compare old new", options, cwd=folder)

    return run


def timed(results, median, spread=0.0):
    results = copy.deepcopy(results)
    for dataset in results["openmp:f32@before"]["datasets"].values():
        dataset["mmbench"].update(median_ns=median, ci_ns=[median - spread, median + spread])
    return results


@pytest.mark.parametrize(
    ("median", "spread", "options", "verdict", "status"),
    [
        (1100, 10, "", "slower", 1),
        (1100, 10, "--threshold 15", "same", 0),
        (1020, 10, "", "same", 0),
        (900, 10, "", "faster", 0),
        (1100, 80, "", "unclear", 0),
        (1000, 80, "--strict", "unclear", 1),
    ],
)
def test_verdicts(measured, compare, median, spread, options, verdict, status):
    run = compare(timed(measured, 1000), timed(measured, median, spread), options)
    assert (run.status, run.err, run.out.splitlines()[-1]) == (status, "", f"2 {verdict}")
    interval = f"{(median - spread) / 1000:.3f} to {(median + spread) / 1000:.3f}"
    assert f"{median / 1000:.3f}  {interval}" in run.out


def test_cases_pair_by_their_fields_and_differences_are_named(measured, compare):
    program = timed(measured, 1000)["openmp:f32@before"]
    program["datasets"] = {f"renamed {name}": d for name, d in program["datasets"].items()}
    program["mmbench"]["machine"]["cpu"]["model"] = "Other"
    program["mmbench"]["environment"]["OMP_PLACES"] = "threads"
    run = compare(timed(measured, 1000), {"openmp:f32@after": program})
    assert run.out.endswith("2 same\n")
    assert 'and is "Other"' in run.err
    assert "environment.OMP_PLACES was not set" in run.err


def test_it_never_passes_because_cases_went_missing(measured, compare, faulty):
    fewer = timed(measured, 1000)
    del fewer["openmp:f32@before"]["datasets"]["5x5x5"]
    run = compare(timed(measured, 1000), fewer)
    assert (run.status, run.out.splitlines()[-1]) == (1, "1 same, 1 lost")
    assert compare(fewer, timed(measured, 1000)).out.endswith("1 same, 1 new\n")
    plugin = faulty("cpu", "one_element")[1]
    broken = sweep("--shapes 4,5 --runs 3 --backend naive", ["--plugin", f"openmp={plugin}"]).json
    assert compare(measured, {}).status == compare({}, measured).status == 2
    run = compare(measured, broken)
    assert (run.status, run.out.count("wrong"), run.out.splitlines()[-1]) == (1, 2, "2 lost, 2 new")


def plain(*runtimes, name="a|b"):
    return {"matmul.fut": {"datasets": {name: {"runtimes": runtimes}, "bad": "it failed"}}}


def test_plain_futhark_files(compare):
    run = compare(plain(1000, 1001, 999), plain(1200, 1201, 1199), "--markdown")
    assert run.status == 1
    assert (
        "| matmul.fut | a\\|b | 1.000 ms | 1.200 ms | 1.200 | 1.197 to 1.203 | slower |" in run.out
    )
    assert "unclear" in compare(plain(1, 1, 1), plain(1, 1, 1)).out  # whole microseconds hide it
    assert "unclear" in compare(plain(1000), plain(2000)).out
    failed = {"matmul.fut": {"datasets": {"a|b": "out of memory"}}}
    assert compare(plain(5, 5, 5), failed).status == 1


def test_a_plain_file_pairs_with_ours_by_name(compare):
    ours = sweep("--shapes 3 --backend naive --runs 3 --futhark-program matmul.fut").json
    assert "1 faster" in compare(plain(9e6, 9e6, 9e6, name="3x3x3"), ours).out


@pytest.mark.parametrize("path", sorted(ROOT.glob("results/*/*.json")), ids=lambda path: path.stem)
def test_saved_results_open_whole(path):
    run = mmbench("compare", path, path)
    programs = json.loads(path.read_text()).values()
    count = sum(len(p["datasets"]) + len(p["mmbench"]["skipped"]) for p in programs)
    assert (run.status, len(run.out.splitlines())) == (0, count + 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "old:1: this is not whole JSON"),
        ('{"p":\n{"datasets"', "old:2: this is not whole JSON"),
        ("{} {}", "not whole JSON"),
        ("[]", "is no object"),
        ('{"p": 1}', "'p' has no datasets"),
        ('{"p": {"datasets": {"d": {"runtimes": [1, null]}}}}', "'d' has no valid times"),
        ('{"p": {"datasets": {}, "mmbench": {"format": 2}}}', "a newer mmbench"),
    ],
)
def test_other_files_are_refused(compare, content, cause):
    assert_refused(compare(content, plain(1)), cause)


KEYS = st.sampled_from(
    ["datasets", "mmbench", "runtimes", "format", "failed", "ci_ns", "median_ns"]
)
VALUES = st.recursive(
    st.none() | st.integers(-1, 2) | st.just("text"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(VALUES, VALUES)
def test_no_json_crashes_it(compare, dataset, about):
    about = {"format": 1, **about} if isinstance(about, dict) else about
    content = {"p": {"datasets": {"d": dataset}, "mmbench": about}}
    assert compare(content, content).status in (0, 2)
