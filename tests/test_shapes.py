"""The --shapes grammar, through --dry-run."""

import itertools

import pytest
from driver import assert_refused, mmbench
from hypothesis import given
from hypothesis import strategies as st


def planned(shapes, *options):
    run = mmbench("--dry-run --backend naive", ["--shapes", shapes], *options)
    assert (run.status, run.err) == (0, "")
    return [line.split()[0] for line in run.out.splitlines()]


@pytest.mark.parametrize(
    ("shapes", "expected"),
    [
        ("485776x16x120", "485776x16x120"),
        ("512x1024", "512x1024x1024"),
        ("4k,7", "4096x4096x4096 7x7x7"),
        ("128..512", "128x128x128 256x256x256 512x512x512"),
        ("3..13", "3x3x3 6x6x6 12x12x12"),
        ("1000..1600+250", "1000x1000x1000 1250x1250x1250 1500x1500x1500"),
        ("1..2x5x3..4+1", "1x5x3 1x5x4 2x5x3 2x5x4"),
        ("7x1..2", "7x1x1 7x2x2"),
        ("work20:2..3", "4x4x65536 8x8x16384"),
        ("work25:12", "4096x4096x2"),
        ("work4", "1x1x16 2x2x4 4x4x1"),
        (" 2 X 3 \u00d7 4 , 1K .. 2k + 1k x1x1,", "2x3x4 1024x1x1 2048x1x1"),
        ("8,8x8,8x8x8,4..8", "8x8x8 4x4x4"),
        ("010", "10x10x10"),
        ("2147483647x1x1", "2147483647x1x1"),
    ],
)
def test_expands(shapes, expected):
    assert planned(shapes) == expected.split()


@pytest.mark.parametrize("name", ["square", "skinny", "ragged", "llm"])
def test_named_lists_hold_10_to_20_shapes(name):
    assert 10 <= len(planned(name)) <= 20


@pytest.mark.parametrize(
    ("shapes", "cause"),
    [
        ("0x5", "at least 1"),
        ("-3", "negative"),
        ("12y12", "unexpected 'y12'"),
        ("work25:0..13", "at most 12"),
        ("work40", "x must be from 5 to 20"),
        ("2147483648", "at most 2147483647"),
        ("99999999999999999999999k", "at most 2147483647"),
        ("1x2x3x4", "unexpected 'x4'"),
        ("5x", "missing"),
        ("1.5", "unexpected '.5'"),
        ("8..4", "smaller size to the larger"),
        ("4..8+0", "step must be at least 1"),
        ("64 128", "commas"),
        ("sqaure", "square, skinny"),
        ("1..2000000+1", "at most 1000000 cases"),
        ("1..1k+1x1..1k+1x1..1k+1", "at most 1000000 cases"),
    ],
)
def test_bad_shapes_name_the_cause(shapes, cause):
    assert_refused(mmbench(["--shapes", shapes]), shapes, cause)


def test_options_count_towards_the_limit():
    assert_refused(mmbench("--shapes 1..600000+1 --dtype f32,f64 --dry-run"), "1000000 cases")


sizes = st.integers(1, 5000)
ranges = st.tuples(sizes, st.integers(0, 3), sizes)


@given(st.tuples(ranges, ranges, ranges))
def test_ranges_give_every_combination(dimensions):
    text = "x".join(f"{first}..{first + more * step}+{step}" for first, more, step in dimensions)
    values = [[first + i * step for i in range(more + 1)] for first, more, step in dimensions]
    assert planned(text) == ["x".join(map(str, shape)) for shape in itertools.product(*values)]


@given(st.text("0123456789xXk.+:, work\u00d7\n", max_size=14))
def test_any_text_is_planned_or_refused_in_one_line(text):
    run = mmbench("--dry-run --backend naive", ["--shapes", text])
    if run.status:
        assert_refused(run)
    else:
        assert all(int(size) >= 1 for size in run.out.split()[0].split("x"))
