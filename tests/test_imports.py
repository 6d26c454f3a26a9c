"""--shapes-file on cuBLASLt logs and TunableOp files, and what a record keeps of any file."""

import subprocess
from pathlib import Path

import pytest
from driver import assert_refused, command, mmbench, sweep
from hypothesis import given
from hypothesis import strategies as st

PLAN = "--dry-run --backend naive --shapes-file -"


def matrix(kind, rows, cols, pad=0, batch=1, row_major=False):
    leading = (cols if row_major else rows) + pad
    text = f"type=R_{kind} rows={rows} cols={cols} ld={leading}" + " order=ORDER_ROW" * row_major
    step = leading * (rows if row_major else cols)
    return text + f" batchCount={batch} stridedBatchOffset={step}" * (batch > 1)


def logged(a, b, d, compute="COMPUTE_32F", beta="0", level="Trace"):
    return (
        f"[2027-01-01 00:00:00][cublasLt][7][{level}][cublasLtMatmul] A=0X1 Adesc=[{a}] B=0X2 "
        f"Bdesc=[{b}] C=0X3 Cdesc=[{d}] D=0X3 Ddesc=[{d}] computeDesc=[computeType={compute}] "
        f"algo=[algoId=1] beta={beta} stream=0X0\n"
    )


def plain(m, n, k, kind="32F", out=None, **options):
    """The row-major MxNxK."""
    return logged(matrix(kind, n, k), matrix(kind, k, m), matrix(out or kind, n, m), **options)


def planned(content, *options):
    run = mmbench(PLAN, *options, input=content)
    assert run.status == 0, run.err
    return [line.removesuffix(" naive") for line in run.out.splitlines()], run.err.splitlines()


@given(st.tuples(*[st.integers(2, 99)] * 3), st.tuples(*[st.booleans()] * 5), st.integers(1, 3))
def test_every_order_and_transpose_gives_the_same_operation(sizes, choices, batch):
    m, n, k = sizes
    trans_a, trans_b, a_by_rows, b_by_rows, d_by_rows = choices
    a = matrix("64F", *((k, m) if trans_a else (m, k)), 1, batch, a_by_rows)
    b = matrix("64F", *((n, k) if trans_b else (k, n)), 2, batch, b_by_rows)
    compute = "COMPUTE_64F" + " transa=OP_T" * trans_a + " transb=OP_T" * trans_b
    line = logged(a, b, matrix("64F", m, n, 3, batch, d_by_rows), compute)
    a_along_k, b_along_k = a_by_rows != trans_a, b_by_rows == trans_b
    first, second = (a_along_k, b_along_k) if d_by_rows else (b_along_k, a_along_k)
    trans = "TN"[first] + "NT"[second]
    name = f"{m}x{n}x{k}" if d_by_rows else f"{n}x{m}x{k}"
    name += f",trans={trans}" * (trans != "NN") + f",batch={batch}" * (batch > 1)
    assert planned(line) == ([f"{name},pad={'1:2:3' if d_by_rows else '2:1:3'} f64"], [])


def test_a_log_states_types_and_beta_unless_the_command_line_does():
    log = plain(2, 3, 4, compute="COMPUTE_32F_FAST_TF32", beta="1") + plain(5, 6, 7, "16F", "32F")
    assert planned(log)[0] == ["2x3x4,beta=1 tf32", "5x6x7,out-dtype=f32 f16"]
    assert planned(log, "--dtype f64 --beta 0 --pad 2")[0] == ["2x3x4,pad=2 f64", "5x6x7,pad=2 f64"]


def test_other_output_is_passed_over_and_what_is_left_out_is_named_once():
    log = "loading the model\n" * 30 + plain(9, 9, 9, level="Api")
    log += plain(2, 3, 4, compute="COMPUTE_32F epilogue=EPILOGUE_BIAS") * 2
    log += plain(4, 4, 4, "8F_E5M2") * 2 + plain(8, 8, 8, "8F_E4M3", "16F") + plain(1, 1, 1)[:120]
    cases, notes = planned(log)
    assert cases == ["2x3x4 f32"]
    expected = ["32: a bias", "34: left out", "36: left out a call: 8x8x8", "37: left", " 4 calls"]
    assert len(notes) == len(expected)
    assert all(
        note.startswith(f"mmbench: stdin:{s}") for note, s in zip(notes, expected, strict=True)
    )


def test_a_tunableop_file():
    rows = [
        "Validator,PT_VERSION,2.11.0",
        "GemmTunableOp_float_TN,tn_30_20_10_ld_10_10_30,Default,0.1",
        "GemmTunableOp_tf32_NT,nt_30_20_10_ld_32_20_30",
        "GemmStridedBatchedTunableOp_Half_NN,nn_3_2_5_B_7,Default,0.1",
        "GemmTunableOp_c10::complex<float>_NN,nn_3_2_5,Default,0.1",
        "ScaledGemmTunableOp_Float8_e4m3fn_Float8_e4m3fn_BFloat16_TN,tn_16_32_48_ld_48_48_16_rw_0",
    ]
    cases, notes = planned("\r\n".join(rows))
    assert cases == [
        "20x30x10,trans=NT f32",
        "20x30x10,trans=TN,pad=0:2:0 tf32",
        "2x3x5,batch=7 f16",
        "32x16x48,trans=NT e4m3",
    ]
    assert "stdin:5: left out" in notes[0] and "stdin:6: a bias" in notes[1]


def test_a_log_without_calls_is_refused():
    assert_refused(mmbench(PLAN, input=plain(1, 1, 1, level="Api")), "holds no shapes")


@pytest.mark.parametrize("layout", ["row", "col"])
def test_each_operand_has_its_own_padding(layout):
    run = sweep(
        "--shapes 7x9x33 --pad 3:0:5 --trans NN,TT --batch 2 --runs 1",
        "--backend naive,openmp,openblas --layout",
        layout,
    )
    run.assert_all_ok(6)
    assert {(r["pad"], *r["pads"]) for r in run.records()} == {(5, 3, 0, 5)}


def test_records_keep_calls_and_names_and_the_summary_ranks_them():
    table = 'name,m,n,k\nsmall,2,2,2\n"the ""big"" one",90,90,90\nsmall,2,2,2\nagain,2,2,2\n'
    run = sweep("--backend naive --runs 1 --shapes-file -", input=table)
    run.assert_all_ok(2)
    assert [(r["calls"], r["name"]) for r in run.records()] == [
        (3, "small, again"),
        (1, 'the "big" one'),
    ]
    ranking = run.out.split("share of the time:\n")[1].splitlines()
    assert "90x90x90" in ranking[0] and "3 calls: small" in ranking[1]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_spreadsheets_unicode_text(encoding, tmp_path):
    path = tmp_path / "table.txt"
    path.write_text("\ufeffname\tm\tn\tk\r\né 🙂\t2\t3\t4\r\n", encoding=encoding)
    record = sweep("--backend naive --runs 1 --shapes-file", path).only()
    assert (record["name"], record["k"]) == ("é 🙂", 4)


def test_a_long_log_takes_no_more_memory_than_a_short_one():
    def peak_kib(status):
        return int(next(line for line in status if "VmHWM" in line).split()[1])

    chunk = (plain(2, 3, 4) + plain(5, 6, 7, "8F_E5M2")) * 1000
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command(PLAN), text=True, **pipes) as process:
        peaks = []
        for _ in range(50):
            process.stdin.write(chunk)
            peaks.append(peak_kib(Path(f"/proc/{process.pid}/status").read_text().splitlines()))
        out, err = process.communicate()
    assert out == "2x3x4 f32 naive\n" and "50000 calls were left out" in err
    assert peaks[-1] - peaks[2] < 1024
