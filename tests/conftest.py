import functools
import shutil
from pathlib import Path

import pytest
from driver import ROOT, compile_library, mmbench
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--large", action="store_true", help="also run the tests marked large")


@functools.cache
def cuda_listing():
    return mmbench("list --backend cuda").out


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and "GPU: " not in cuda_listing():
        pytest.skip("no GPU")
    if item.get_closest_marker("cuda") and "build has no CUDA" in cuda_listing():
        pytest.skip("built without CUDA")
    if item.get_closest_marker("large") and not item.config.getoption("--large"):
        pytest.skip("needs --large")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        count = {
            kind: len(reporter.stats.get(kind, []))
            for kind in ("passed", "failed", "error", "skipped")
        }
        failed = count["failed"] + count["error"]
        print(f"{count['passed']} passed, {failed} failed, {count['skipped']} skipped")


@pytest.fixture(scope="session")
def faulty(tmp_path_factory):
    """Gives the --plugin arguments for behaviours of tests/plugins/faulty.h."""

    @functools.cache
    def built(device):
        source = ROOT / "tests/plugins" / ("faulty.cu" if device == "gpu" else "faulty.c")
        return compile_library(source, tmp_path_factory.mktemp(device) / "faulty.so")

    def arguments(device, *behaviours):
        words = []
        for behaviour in behaviours:
            words += ["--plugin", shutil.copy(built(device), built(device).with_stem(behaviour))]
        return words

    return arguments


@pytest.fixture(scope="session")
def cpu_flags():
    return Path("/proc/cpuinfo").read_text().split()
