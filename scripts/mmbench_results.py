"""Reads mmbench's result files into one flat record for each case and backend."""

import json
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

Record = dict[str, Any]

FORMAT = 1
OPTION_DEFAULTS = {
    "trans": "NN",
    "layout": "row",
    "alpha": 1,
    "beta": 0,
    "batch": 1,
    "pad": 0,
    "fill": "uniform",
}
case_fields = itemgetter("m", "n", "k", "dtype", "out_dtype", *OPTION_DEFAULTS)


def records_of(key: str, program: Record, path: Path) -> Iterator[Record]:
    about = program["mmbench"]
    if about["format"] != FORMAT:
        raise ValueError(f"it has format {about['format']}, and this version reads {FORMAT}")
    shared = {
        "backend": about["backend"],
        "device": about["device"],
        "model": about["machine"][about["device"]]["model"],
        "emulated": about["emulated"],
        "label": about.get("label", ""),
        "vendor": about["vendor"],
        "edition": about.get("edition", 1),
        "program": key,
        "file": path,
    }
    timed = {name: d["mmbench"] for name, d in program["datasets"].items() if isinstance(d, dict)}
    for name, fields in {**timed, **about["failed"], **about["skipped"]}.items():
        yield {**fields, **shared, "dataset": name}


def load_records(paths: Iterable[Path]) -> list[Record]:
    """Timed, failed and skipped cases alike. Raises ValueError for a file of another kind."""
    records: list[Record] = []
    for path in paths:
        try:
            for key, program in json.loads(path.read_bytes()).items():
                records += records_of(key, program, path)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"{path} is not a result file of mmbench") from error
        except ValueError as error:
            raise ValueError(f"cannot read {path}: {error}") from error
    return records


def data_frame(records: list[Record]) -> "pandas.DataFrame":
    """Nested fields become columns such as error_rms."""
    import pandas  # only notebooks need it

    return pandas.json_normalize(records, sep="_")


def case_of(record: Record) -> tuple[Any, ...]:
    return (*case_fields(record), *record.get("pads", ()))


def has_time(record: Record) -> bool:
    return record["status"] in ("ok", "unchecked")
