"""cuda-split beside cuBLAS. tests/unit/gpu_split.c has the data that no fill gives."""

import pytest
from driver import sweep

pytestmark = pytest.mark.gpu

SHAPES = "1500x1100x1030,1024x2048x257,2000x2000x40,40x50x60000,1x3000x3000,300x300x300"


@pytest.mark.parametrize("fill", ["uniform", "normal", "positive", "ones", "zeros", "wide"])
def test_its_error_is_within_twice_that_of_cublas(fill):
    run = sweep("--backend cuda-split,cublas --runs 1 --shapes", SHAPES, "--fill", fill)
    run.assert_all_ok(12)
    for ours, theirs in zip(run.records("cuda-split"), run.records("cublas"), strict=True):
        assert ours["emulated"]
        assert ours["error"]["rms"] <= 2 * max(theirs["error"]["rms"], 2**-23), ours
    paths = [record["kernel"] for record in run.records("cuda-split")]
    assert paths[0].startswith("native, as the data spans" if fill == "wide" else "split: ")
    assert paths[2].startswith("native, as K is short")
    assert paths[4].startswith("native, as it is faster")
    assert "cuda-split*" in run.out
    assert "* emulated" in run.out


@pytest.mark.large
@pytest.mark.parametrize("fill", ["uniform", "normal", "positive"])
def test_on_large_products_its_error_is_the_smaller(fill):
    run = sweep("--backend cuda-split,cublas --runs 1 --shapes 2048,4096,4097,8192 --fill", fill)
    for ours, theirs in zip(run.records("cuda-split"), run.records("cublas"), strict=True):
        assert ours["kernel"].startswith("split: ")
        assert ours["error"]["rms"] <= theirs["error"]["rms"]


@pytest.mark.large
def test_its_native_path_stays_within_twice_cublas_however_large_c_is():
    shapes = "1200x1300x30000,2100x2200x16001,1573x7198x4690,3001x3003x9000,4001x4003x12000"
    run = sweep("--backend cuda-split,cublas --runs 1 --fill wide --trans NN,NT --shapes", shapes)
    for ours, theirs in zip(run.records("cuda-split"), run.records("cublas"), strict=True):
        assert ours["kernel"].startswith("native, ")
        assert ours["error"]["rms"] <= 2 * max(theirs["error"]["rms"], 2**-23), ours
