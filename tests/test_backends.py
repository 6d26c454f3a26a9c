"""Every built-in backend is right, on every option that it takes."""

import pytest
from driver import compile_library, sweep
from hypothesis import given, settings
from hypothesis import strategies as st

EDGES = "1,1x1x777,33x33x1,2x4x3,1x130x67,131x1x70,67x129x45,200x300x1100"
CPU = ["naive", "openmp", "openblas"]
GPU = [pytest.param(name, marks=pytest.mark.gpu) for name in ("cuda,cublas,cublaslt",)]
NARROW = "tf32,f16,bf16,e4m3,i8"


@pytest.mark.parametrize("backend", CPU + GPU)
@pytest.mark.parametrize("options", ["", "--layout col --alpha -1.5 --beta 0.25 --batch 2 --pad 3"])
def test_edges_and_transposes(backend, options):
    run = sweep(
        "--dtype f32,f64 --trans NN,NT,TN,TT --runs 1 --shapes",
        EDGES,
        "--backend",
        backend,
        options,
    )
    run.assert_all_ok(8 * 2 * 4 * len(backend.split(",")))


def test_ladder_steps():
    sweep("--backend ladder --dtype f32,f64 --runs 1 --shapes", EDGES).assert_all_ok()


@pytest.mark.gpu
def test_the_ladder_has_four_gpu_steps():
    run = sweep("--backend ladder --runs 1 --shapes 129x257x33,2097153x1x1,1x2097153x1")
    run.assert_all_ok(3 * 5)


def test_a_skip_says_what_would_work():
    run = sweep(
        "--backend openmp:naive,openblas,naive --shapes 4 --runs 1 --trans NT --dtype f32,bf16"
    )
    reasons = {(r["backend"], r["dtype"]): r.get("reason") for r in run.records()}
    assert reasons["openmp:naive", "f32"] == "takes no transposes; it runs with --trans NN"
    assert reasons["openblas", "bf16"] == "has no bf16; it takes f64 f32"
    assert run.status == 0


sizes = st.integers(1, 9) | st.integers(1, 400)


@settings(max_examples=25)
@given(
    shapes=st.lists(
        st.tuples(sizes, sizes, sizes | st.integers(1000, 3000)), min_size=2, max_size=2
    ),
    isa=st.sampled_from(["", "avx2", "portable"]),
    threads=st.sampled_from(["1", "2", "3", "7"]),
    scaling=st.sampled_from(["", "--beta 1", "--alpha 0 --beta 2", "--alpha 0.3 --beta -1"]),
    layout=st.sampled_from(["", "--pad 1", "--batch 3", "--pad 5 --batch 2 --layout col"]),
)
def test_openmp_in_each_instruction_set(shapes, isa, threads, scaling, layout, cpu_flags):
    isa = isa if isa != "avx2" or isa in cpu_flags else "portable"
    listed = ",".join("x".join(map(str, shape)) for shape in shapes)
    run = sweep(
        "--backend openmp --dtype f32,f64 --trans NN,NT,TN,TT --runs 1",
        f"--shapes {listed} --threads {threads} {scaling} {layout}",
        env={"MMBENCH_ISA": isa},
    )
    run.assert_all_ok()
    assert all(record["kernel"].startswith(isa) for record in run.records())


@pytest.mark.parametrize("options", ["", "--trans TT --alpha 2 --beta -1 --batch 2 --pad 1"])
def test_narrow_types_on_naive(options):
    run = sweep("--backend naive --runs 1 --shapes 1,2x4x3,17x9x300 --dtype", NARROW, options)
    run.assert_all_ok(15)
    bits = {r["dtype"]: r["error"]["bits"] for r in run.records() if r["k"] == 300}
    assert bits["tf32"] < 12 and bits["f16"] == 11 and bits["bf16"] == 8


@pytest.mark.gpu
@pytest.mark.parametrize("options", ["", "--alpha 2 --beta -1 --batch 2 --pad 16"])
def test_narrow_types_on_the_vendor_libraries(options):
    run = sweep(
        "--backend cublas,cublaslt --runs 1 --trans NT,NN --shapes 2x4x3,64x128x320 --dtype",
        NARROW,
        options,
    )
    assert run.status == 0, run.out
    for record in run.records():
        friendly = (record["k"], record["trans"]) == (320, "NT")
        lacking = (record["backend"], record["dtype"]) == ("cublas", "e4m3")
        if record["dtype"] in ("tf32", "f16", "bf16") or (friendly and not lacking):
            assert record["status"] == "ok", record
        elif record["status"] == "skipped":
            assert "multiples of" in record["reason"]


@pytest.mark.gpu
def test_cublas_is_judged_on_its_results():
    """cuBLAS 13.1 drops the last 8 terms of the first shape. Sums of ones show if this one does."""
    arguments = (
        "--shapes 64x64x11528,64x64x11520 --dtype f16 --out-dtype f32 --backend cublas --runs 1"
    )
    on_ones = sweep(arguments, "--fill ones --check reference --rtol 0 --atol 0")
    verdicts = {r["k"]: r for r in sweep(arguments).records()}
    assert {r["k"]: r["status"] for r in on_ones.records()} == {
        k: r["status"] for k, r in verdicts.items()
    }
    assert verdicts[11520]["status"] == "ok"
    if verdicts[11528]["status"] == "wrong":
        assert "the last 8 terms of the sum are dropped" in verdicts[11528]["reason"]


def test_any_cblas_library_is_named_after_its_file(tmp_path):
    source = tmp_path / "tiny.c"
    source.write_text(
        """
        void cblas_dgemm(int order, int ta, int tb, int m, int n, int k, double alpha, double *a,
                         int lda, double *b, int ldb, double beta, double *c, int ldc) {
            for (int i = 0; i < m * n; i++) {
                c[i] = 0;
                for (int p = 0; p < k; p++) c[i] += a[i / n * lda + p] * b[p * ldb + i % n];
            }
        }"""
    )
    library = compile_library(source, tmp_path / "libtiny.so.3")
    run = sweep(
        f"--backend blas:{library},other=blas:libopenblas.so.0 --shapes 9 --dtype f64,f32 --runs 1"
    )
    assert [(r["backend"], r["dtype"], r["status"]) for r in run.records()] == [
        ("libtiny", "f64", "ok"),
        ("other", "f64", "ok"),
        ("libtiny", "f32", "skipped"),
        ("other", "f32", "ok"),
    ]


@pytest.mark.parametrize("backend", ["openmp,openblas", *GPU])
@pytest.mark.parametrize(
    "shapes",
    ["2097121x1x1,1x2097121x1,33x33x1", pytest.param("46341x46341x1", marks=pytest.mark.large)],
)
def test_sizes_that_break_other_tools(backend, shapes):
    sweep("--runs 1 --timeout 300 --backend", backend, "--shapes", shapes).assert_all_ok()


def test_an_openblas_on_old_kernels_is_warned_of(cpu_flags):
    if "avx2" not in cpu_flags:
        pytest.skip("the CPU is as old as those kernels")
    run = sweep("--backend openblas --shapes 8 --runs 1", env={"OPENBLAS_CORETYPE": "Prescott"})
    assert "Prescott kernels" in run.err
    assert "set OPENBLAS_CORETYPE=" in run.err
    assert "Prescott" in run.json["openblas:f32"]["mmbench"]["library"]
