"""Reads mmbench's result files into one flat record for each case and backend."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Record = dict[str, Any]

CASE_FIELDS = (
    "m",
    "n",
    "k",
    "batch",
    "trans",
    "dtype",
    "out_dtype",
    "layout",
    "alpha",
    "beta",
    "pad",
    "fill",
)


def load_records(paths: Iterable[Path]) -> list[Record]:
    """Timed, failed and skipped cases alike, each with its backend and its file."""
    records = []
    for path in paths:
        for program in json.loads(path.read_text(encoding="utf-8")).values():
            about = program["mmbench"]
            timed = [d["mmbench"] for d in program["datasets"].values() if isinstance(d, dict)]
            shared = {"backend": about["backend"], "device": about["device"], "file": path}
            for record in [*timed, *about["failed"].values(), *about["skipped"].values()]:
                records.append({**record, **shared})
    return records


def case_of(record: Record) -> tuple[Any, ...]:
    return tuple(record[field] for field in CASE_FIELDS)
