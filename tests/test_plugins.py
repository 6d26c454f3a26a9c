"""--plugin: compiling, loading, and what a plugin is given."""

import os
import shutil
import statistics
import subprocess

import pytest
from driver import ON_BOTH, PROGRAM, ROOT, assert_refused, command, compile_library, mmbench, sweep

EXAMPLE = {"cpu": ROOT / "examples/cpu_plugin.c", "gpu": ROOT / "examples/cuda_plugin.cu"}
SOURCE = EXAMPLE["cpu"].read_text()


def variant(tmp_path, old, new, name="mine.c"):
    assert old in SOURCE
    (tmp_path / name).write_text(SOURCE.replace(old, new))
    return tmp_path / name


@ON_BOTH
def test_example_runs_beside_its_vendor_library_on_the_cases_it_takes(device):
    run = sweep("--shapes 33x20x7 --trans NN,NT --runs 2 --plugin", EXAMPLE[device])
    name, vendor = EXAMPLE[device].stem, {"cpu": "openblas", "gpu": "cublas"}[device]
    assert list(run.json) == [f"{name}:f32", f"{vendor}:f32"]
    timed, skipped = run.records(name)
    assert (timed["status"], timed["baseline"], skipped["status"]) == ("ok", vendor, "skipped")
    assert timed["timer"] == {"cpu": "clock", "gpu": "graph"}[device]


def test_a_copied_executable_compiles_oddly_named_source_without_a_shell(tmp_path):
    copy = shutil.copy(PROGRAM, tmp_path)
    name = "-a b;$(touch pwned).c"
    (tmp_path / name).write_text(SOURCE)
    (tmp_path / "tmp").mkdir()
    arguments = [
        "env",
        f"TMPDIR={tmp_path}/tmp",
        copy,
        "--plugin",
        f"k={name}",
        "--shapes",
        "5",
        "--runs",
        "1",
    ]
    subprocess.run(arguments, cwd=tmp_path, check=True, capture_output=True)
    assert not (tmp_path / "pwned").exists()
    assert not list((tmp_path / "tmp").iterdir())


def test_compiler_and_flags_come_from_the_environment(tmp_path):
    source = variant(tmp_path, "return NULL;", 'return FROM_CC + FROM_FLAGS == 5 ? NULL : "no";')
    env = {"CC": "cc -DFROM_CC=2", "CFLAGS": "-O1 '-DFROM_FLAGS=(1 + 2)'"}
    sweep("--shapes 5 --runs 1 --plugin", source, env=env).assert_all_ok(2)


def test_compiler_errors_are_shown_as_they_are(tmp_path):
    run = mmbench("--plugin", variant(tmp_path, "return NULL;", "return oops;"))
    assert (run.status, run.out) == (2, "")
    assert "mine.c:12:" in run.err
    assert "oops" in run.err


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ("void *keep = multiply;", "add MMB_PLUGIN"),
        ("void *keep = multiply; MMB_PLUGIN(.dtypes = 0);", "no .multiply"),
        ("const mmb_backend mmbench_plugin = {.version = 99, .multiply = multiply};", "version 99"),
    ],
)
def test_a_library_without_the_right_interface_is_refused(new, cause, tmp_path):
    source = variant(tmp_path, "MMB_PLUGIN(.multiply = multiply);", new)
    compile_library(source, tmp_path / "mine.so")
    assert_refused(mmbench("--plugin mine.so", cwd=tmp_path), cause)


@pytest.mark.parametrize(
    ("name", "cause"), [("absent.c", "No such file"), ("README.md", ".c, .cu or .so")]
)
def test_other_files_are_refused(name, cause):
    assert_refused(mmbench("--plugin", ROOT / name), cause)


def test_the_whole_interface():
    run = sweep("--shapes 8,7 --threads 3 --runs 3 --plugin", ROOT / "tests/plugins/complete.c")
    timed, skipped = run.records("complete")
    assert timed["kernel"] == "variant 1 on 3 threads"
    assert skipped["reason"] == "M must be even"
    assert run.json["complete:f32"]["mmbench"]["library"] == "complete 2.0"


def test_profile_is_one_process_and_one_call(tmp_path):
    source = variant(
        tmp_path, "return NULL;", 'fprintf(stderr, "call in %d\\n", getpid()); return NULL;'
    )
    env = {**os.environ, "CFLAGS": "-include stdio.h -include unistd.h"}
    arguments = command("--profile --shapes 4,5 --plugin", source)
    with subprocess.Popen(
        arguments, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        out, err = process.communicate()
    assert process.returncode == 0
    assert [line for line in err.splitlines() if "call" in line] == [f"call in {process.pid}"] * 2
    assert out.count("  unchecked  ") == 4


def test_a_plugin_can_run_alone(tmp_path):
    plugin = ["--plugin", EXAMPLE["cpu"]]
    assert list(sweep("--shapes 5 --runs 1 --backend cpu_plugin", plugin).json) == [
        "cpu_plugin:f32"
    ]
    assert list(sweep("--shapes 5 --runs 1 --futhark-program p", plugin).json) == ["p"]


def test_openmp_in_a_plugin_follows_threads_even_after_a_crash(tmp_path):
    body = 'printf("%ld on %d\\n", m, omp_get_max_threads()); if (m == 9) abort(); return NULL;'
    env = {"CFLAGS": "-include stdio.h -include stdlib.h -include omp.h"}
    source = variant(tmp_path, "return NULL;", body)
    run = mmbench("--shapes 8,9,10 --threads 3 --runs 1 --backend mine --plugin", source, env=env)
    assert set(run.err.splitlines()) == {"8 on 3", "9 on 3", "10 on 3"}


def test_a_crash_in_release_fails_the_row(tmp_path):
    ending = "static void end(mmb_call *call) { __builtin_trap(); } MMB_PLUGIN(.release = end, "
    run = sweep("--shapes 5 --runs 1 --plugin", variant(tmp_path, "MMB_PLUGIN(", ending))
    assert run.only("mine")["status"] == "crashed"


@pytest.mark.parametrize("options", ["", "--beta 1"])
def test_no_thread_of_the_harness_lives_during_a_call(options, tmp_path):
    count = (
        'struct stat s; stat("/proc/self/task", &s); printf("%d threads\\n", (int)s.st_nlink - 2);'
    )
    source = variant(tmp_path, "return NULL;", count + "return NULL;")
    source.write_text(
        source.read_text().replace("MMB_PLUGIN(", "MMB_PLUGIN(.features = MMB_SCALING, ")
    )
    env = {"CFLAGS": "-include stdio.h -include sys/stat.h"}
    level = "--check none" if options else ""
    run = mmbench(
        "--shapes 1024x1024x2 --runs 6 --backend naive --plugin", source, options, level, env=env
    )
    # A thread that has been told to end may still be listed for a moment.
    assert statistics.mode(run.err.splitlines()) == "1 threads"
