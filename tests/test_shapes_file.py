"""--shapes-file, through --dry-run."""

import csv
import io

import pytest
from driver import assert_refused, mmbench
from hypothesis import given
from hypothesis import strategies as st

CLEAN = ["4096x16x120 f64", "8x8x3,trans=NT,batch=2 bf16"]


def plan(content, *options):
    return mmbench("--dry-run --backend naive --shapes-file -", *options, input=content)


def planned(content, *options):
    run = plan(content, *options)
    assert (run.status, run.err) == (0, "")
    return [line.removesuffix(" naive") for line in run.out.splitlines()]


@pytest.mark.parametrize(
    "content",
    [
        "name,m,n,k,dtype,trans,batch\na,4096,16,120,f64,NN,1\nb,8,8,3,bf16,NT,2\n",
        "\ufeffK;N;M;DType;Trans;Batch\r\n120;16;4.096;double;;\r\n;;;;;\r\n3;8;8,00;BF16;nt;2",
        'Layers of our model\n\n"m"\t"n"\t"k"\tdtype\ttrans\tbatch\n'
        "4k\t16\t120\tf64\n8\t8\t3\tbf16\tNT\t2\n",
        'note,m,n,k,dtype,trans,batch\r"a, ""b""\nc","4,096",16,120.0,f64\r'
        '5" disk, 8 , 8, 3, bf16, NT, 2,,\r',
        "m,n,k,dtype,trans,batch\n4096,16,120,f64\n# later\n"
        "m,n,k,dtype,trans,batch\n8,8,3,bf16,NT,2\n",
        'm,n,k,dtype,trans,batch,"time\n(ms)"\r\n4096,16,120,f64\r\n8,8,3,bf16,NT,2,1.5',
        '"Our model\nid,"time\n(ms)",m,n,k,dtype,trans,batch\n'
        "1,1,4096,16,120,f64\n2,,8,8,3,bf16,NT,2",
        "# of calls,m,n,k,dtype,trans,batch\n#1,4096,16,120,f64\n#note\n#2,8,8,3,bf16,NT,2",
        "m,n,k,dtype,trans,batch\n4096,16,120,f64\n#64,64,64\n# 9,9,9\n# x,k,n,m\n8,8,3,bf16,NT,2",
        "Validator shapes\nm,n,k,dtype\n4096,16,120,f64\nk;m;n;dtype;trans;batch\n3;8;8;bf16;NT;2",
    ],
)
def test_a_table_however_it_was_saved(content):
    assert planned(content) == CLEAN


def test_a_list_with_comments_joins_the_command_line():
    content = "# mine, as m, n, k\n2x3 # small\n\n4..8\n" + "5\n" * 30 + "6\n"
    shapes = [line.split()[0] for line in planned(content, "--shapes 1")]
    assert shapes == ["1x1x1", "2x3x3", "4x4x4", "8x8x8", "5x5x5", "6x6x6"]


def test_a_comma_that_cannot_group_digits_parts_shapes():
    shapes = [line.split()[0] for line in planned("2x3x4,128x5x6\n7x8, 256x9\n")]
    assert shapes == ["2x3x4", "128x5x6", "7x8x8", "256x9x9"]


def test_the_command_line_overrides_what_rows_state():
    content = "m,n,k,dtype,trans,batch\n1,2,3,f64,NT,5\n"
    assert planned(content, "--dtype f32,f16 --batch 1") == [
        "1x2x3,trans=NT f32",
        "1x2x3,trans=NT f16",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("m,n,k\n1,2,3\n1,2.5,3\n", "stdin:3: n is '2.5'"),
        ("m;n;k\n4.000;2;3\n", "stdin:2: m is '4.000', which is ambiguous"),
        ("m,n,k\n4,096,2,3\n", "stdin:2: the row has 4 cells"),
        ("m,n,k\n1,,3\n", "stdin:2: n is ''"),
        ("m,n,k,M\n1,2,3,4\n", "two columns are named m"),
        ("m,n,k,dtype\n1,2,3,f128\n", "dtype is 'f128'"),
        ('m,n,k,x\n1,2,3,"open\n4,5,6\n', "stdin:2: a quote is never closed"),
        ("rows,cols,k\n1,2,3\n", "columns named m, n and k"),
        ("64,128,256\n", "stdin:1: several sizes in a row are ambiguous"),
        ("8\n12y12\n", "stdin:2: bad shape '12y12'"),
        ("m\0,\0n\0", "not plain text"),
        ("m,n,k\n", "holds no shapes"),
        ("m,n,k\n4.096E+03,2,3\n4.86E+05,2,3\n", "stdin:3: m is '4.86E+05', which may have been"),
        ("name,m,n,k\na,1,2,3\nTotal,1,2,3\n", "stdin:3: the row looks like the sum"),
        ("1,024x1,024\n", "stdin:1: a comma among digits"),
        ("16x4096x14,336\n", "stdin:1: a comma among digits"),
        ("8\n400x50,257x768\n", "stdin:2: a comma among digits"),
        ("m,n,k\n#REF!,2,3\n4,5,6\n", "stdin:2: m is '#REF!'"),
        ("m,n,k\n#N/A,#N/A,#N/A\n4,5,6\n", "stdin:2: m is '#N/A'"),
        ("name,m,n,k\n#1,1,2,3\n#2,4.000,5,6\n", "stdin:3: m is '4.000'"),
        ("name,m,n,k\na,1,2,3\n# b,4,5,6\n", "stdin:3: the row may be a comment"),
        ("name,m,n,k\na,1,2,3\nb;4;5;6\n", "stdin:3: the row has another separator"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_line(content, cause):
    assert_refused(plan(content), cause)


sizes = st.integers(1, 2**31 - 1)


@given(
    rows=st.lists(
        st.tuples(
            st.text('ab ,;"\n\t#').filter(lambda name: name[:2] != "# "), sizes, sizes, sizes
        ),
        min_size=1,
        max_size=4,
        unique_by=lambda r: r[1:],
    ),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_whatever_a_csv_writer_saves(rows, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [("name", "m", "n", "k"), *rows]
    )
    assert planned(text.getvalue()) == [f"{m}x{n}x{k} f32" for _, m, n, k in rows]
