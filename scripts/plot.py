#!/usr/bin/env python3
"""Draws the plots that suit mmbench's result files, and prints the name of each image."""

import argparse
import gc
import sys
from pathlib import Path

from mmbench_plots import PLOTS, draw
from mmbench_results import load_records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--plot", action="append", choices=PLOTS, help="only this; may be repeated")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: beside the first file")
    parser.add_argument("--format", choices=["png", "svg", "pdf"], default="png")
    arguments = parser.parse_args()
    gc.disable()  # it would walk all the records again and again
    first = arguments.files[0]
    folder = arguments.out or first.parent
    try:
        figures = draw(load_records(dict.fromkeys(arguments.files)), arguments.plot or PLOTS)
        unsuited = [name for name in arguments.plot or () if name not in figures]
        if unsuited or not figures:
            raise ValueError(f"these results do not suit {' or '.join(unsuited) or 'any plot'}")
        folder.mkdir(parents=True, exist_ok=True)
        for name, figure in figures.items():
            path = folder / f"{first.stem}-{name}.{arguments.format}"
            figure.savefig(path, dpi=110)
            print(path)
    except (OSError, ValueError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
