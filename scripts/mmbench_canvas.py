"""What all plots share: names and colours of series, panels, axes, and marks for failed cases."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter
from mmbench_results import OPTION_DEFAULTS, Record, case_of, has_time

Key = TypeVar("Key", bound=Hashable)

# Okabe and Ito's colours, without the yellow that white paper hides. Markers differ too.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
MARKERS = "osD^vP<>ph"
MOST_PANELS = 12
# Users' names stay text: no dollar sign starts a formula.
STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}


def grouped(records: Iterable[Record], key: Callable[[Record], Key]) -> dict[Key, list[Record]]:
    groups: dict[Key, list[Record]] = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return groups


def shape_name(record: Record) -> str:
    return f"{record['m']}x{record['n']}x{record['k']}"


def options_name(record: Record, without: str = "") -> str:
    values = {**record, "pad": ":".join(map(str, record["pads"]))} if "pads" in record else record
    return "".join(
        f" {name}={values[name]}"
        for name, usual in OPTION_DEFAULTS.items()
        if values[name] != usual and name != without
    )


def type_name(record: Record) -> str:
    widened = record["out_dtype"] == "f32" and record["dtype"] not in ("f32", "tf32")
    return str(record["dtype"]) + " to f32" * widened


def flops(record: Record) -> float:
    return float(2 * record["m"] * record["n"] * record["k"] * record["batch"])


def backend_name(record: Record) -> str:
    label = f" @{record['label']}" if record["label"] else ""
    transfer = f", {record['transfer']}" if "transfer" in record else ""
    return f"{record['backend']}{'*' * record['emulated']}{label}{transfer}"


def name_series(records: Sequence[Record], by_threads: bool) -> list[Record]:
    """Copies with a `series`: the backend, and whatever else tells its runs apart."""
    named = [{**r, "series": backend_name(r)} for r in records]

    def extend(needs: Callable[[list[Record]], bool], suffix: Callable[[Record], str]) -> None:
        for group in filter(needs, grouped(named, lambda r: r["series"]).values()):
            for record in group:
                record["series"] += suffix(record)

    def varies(field: str) -> Callable[[list[Record]], bool]:
        return lambda group: len({r.get(field) for r in group}) > 1

    def repeats(group: list[Record]) -> bool:
        one_run = len({(r["file"], r["edition"]) for r in group}) == 1
        return not one_run and len({(case_of(r), r.get("threads")) for r in group}) < len(group)

    extend(varies("model"), lambda r: f" on {r['model']}")
    if by_threads:
        extend(varies("threads"), lambda r: f", {r.get('threads')} threads")
    extend(lambda group: repeats(group) and varies("file")(group), lambda r: f" ({r['file']})")
    extend(repeats, lambda r: f" #{r['edition']}")
    return named


class Canvas:
    """A figure of panels, with one legend."""

    def __init__(self, title: str, records: Sequence[Record], panels: int, height: float = 4.2):
        columns = 1 if panels == 1 else 2
        rows = math.ceil(panels / columns)
        self.figure = Figure(
            (7.5 if panels == 1 else 12, height * rows + 0.8), layout="constrained"
        )
        grid = self.figure.add_gridspec(rows + 1, columns, height_ratios=[1] * rows + [0.001])
        self.axes = [self.figure.add_subplot(grid[divmod(i, columns)]) for i in range(panels)]
        self.footer = self.figure.add_subplot(grid[rows, :])
        self.footer.set_axis_off()
        self.styles = {
            name: {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}
            for index, name in enumerate(dict.fromkeys(r["series"] for r in records))
        }
        self.legend: dict[str, Line2D] = {}
        models = ", ".join(sorted({r["model"] for r in records}))
        emulated = "; * is emulated" * any(r["emulated"] for r in records)
        self.figure.suptitle(f"{title}\n{models}{emulated}", fontsize=11, wrap=True)

    def series(self, records: Iterable[Record]) -> Iterator[tuple[dict[str, Any], list[Record]]]:
        """The style and the timed records of each series."""
        for name, group in grouped(filter(has_time, records), lambda r: r["series"]).items():
            self.explain(name, **self.styles[name])
            yield {**self.styles[name], "markersize": 5 if len(group) < 50 else 3}, group

    def explain(self, name: str, **style: Any) -> None:
        self.legend[name] = Line2D([], [], **style)

    def mark_failures(
        self,
        axes: Axes,
        records: Iterable[Record],
        place: Callable[[Record], float],
        along: str = "x",
    ) -> None:
        """Along the edge of the panel, since they have no time."""
        failed = (r for r in records if not has_time(r))
        for index, (name, group) in enumerate(grouped(failed, lambda r: r["series"]).items()):
            style: dict[str, Any] = {
                "color": self.styles[name]["color"],
                "marker": "x",
                "linestyle": "",
                "markersize": 9,
                "markeredgewidth": 2,
            }
            points = [[place(r) for r in group], [0.03 + 0.04 * index] * len(group)]
            transform = axes.get_xaxis_transform() if along == "x" else axes.get_yaxis_transform()
            axes.plot(*(points if along == "x" else points[::-1]), transform=transform, **style)
            self.explain(f"{name}: failed", **style)

    def name_failures(self, records: Iterable[Record]) -> None:
        """For a plot on which they have no place."""
        failed = [r for r in records if not has_time(r)]
        for name, group in grouped(failed, lambda r: r["series"]).items():
            self.explain(
                f"{name}: {len(group)} failed",
                marker="x",
                linestyle="",
                color=self.styles[name]["color"],
            )

    def finish(self) -> Figure:
        columns = min(len(self.legend), 4 if max(map(len, self.legend)) < 18 else 2)
        self.footer.legend(
            list(self.legend.values()),
            [f" {name}" for name in self.legend],
            loc="upper center",
            ncols=columns,
            frameon=False,
        )
        for axes in self.axes:
            axes.grid(alpha=0.25)
        return self.figure


def draw_intervals(
    axes: Axes,
    places: Sequence[float],
    values: Iterable[tuple[float, float, float]],
    style: dict[str, Any],
    joined: bool = False,
    sideways: bool = False,
) -> None:
    """Values are (low, middle, high). All bars are one line with gaps, which is quick for many."""
    lows, middles, highs = numpy.array(list(values)).T
    ends = numpy.column_stack([lows, highs, numpy.full(len(places), math.nan)]).ravel()
    order = -1 if sideways else 1
    axes.plot(*(numpy.repeat(places, 3), ends)[::order], color=style["color"])
    axes.plot(*(places, middles)[::order], linestyle="-" if joined else "", **style)


def log_axis(axes: Axes, which: str, label: str, unit: str | None = None, base: int = 10) -> None:
    """With a `unit`, ticks take SI prefixes. Call it once the data are drawn."""
    (axes.set_xscale if which == "x" else axes.set_yscale)("log", base=base)
    axis = axes.xaxis if which == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    if base == 10 and high / low < 300:
        axis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if high / low > 12 else (1, 1.5, 2, 3, 5, 7))
        )
    plain = FuncFormatter(lambda value, _: f"{value:.0f}" if 1e3 < value < 1e8 else f"{value:g}")
    axis.set_major_formatter(plain if unit is None else EngFormatter(unit))
    axis.set_minor_formatter(NullFormatter())
    axis.set_label_text(label)
