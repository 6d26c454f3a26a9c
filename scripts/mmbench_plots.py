"""The plots. Each takes records and returns a figure, or None if they do not suit it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import matplotlib
import numpy
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from mmbench_canvas import (
    COLOURS,
    MOST_PANELS,
    STYLE,
    Canvas,
    draw_intervals,
    flops,
    grouped,
    log_axis,
    name_series,
    options_name,
    shape_name,
    type_name,
)
from mmbench_results import Record, case_of, has_time

Plot = Callable[[Sequence[Record]], Figure | None]

BYTES = {"f64": 8, "f32": 4, "tf32": 4, "i32": 4, "f16": 2, "bf16": 2, "e4m3": 1, "i8": 1}
COURSES = {  # the label, the unit, and what one of the file's values is in it
    "call_ns": ("time of one call", "s", 1e-9),
    "clock_mhz": ("clock", "Hz", 1e6),
    "power_w": ("power, over the last second", "W", 1),
    "temperature_c": ("temperature", "°C", 1),
}
MOST_NAMED_CASES = 30
INTERVALS = "bars are the intervals of the medians"


@dataclass(frozen=True)
class Sweep:
    """What varies along the x axis."""

    label: str
    field: str  # empty where the cases form no sequence

    def place(self, record: Record) -> float:
        return float(record.get(self.field, 1)) if self.field else flops(record)


def sweep_of(records: Sequence[Record]) -> Sweep:
    sizes = [name for name in "mnk" if len({r[name] for r in records}) > 1]
    if sizes and all(len({r[name] for name in sizes}) == 1 for r in records):
        return Sweep(" = ".join(sizes).upper(), sizes[0])
    for field in ("threads", "batch"):
        if not sizes and len({r[field] for r in records if field in r}) > 1:
            return Sweep(field, field)
    return Sweep("work of one call", "")


def is_constant_work(record: Record) -> bool:
    return str(record["dataset"]).startswith("matmul-data/")


def panels_of(records: Sequence[Record], swept: str = "") -> dict[str, list[Record]]:
    """A panel for each type and set of options, or just for each type if those are too many."""
    panels = grouped(records, lambda r: type_name(r) + options_name(r, swept))
    return (
        panels
        if len(panels) <= (3 * MOST_PANELS if swept else MOST_PANELS // 2)
        else grouped(records, type_name)
    )


def is_sequence(places: Sequence[float]) -> bool:
    return len(set(places)) == len(places)


def rate(record: Record) -> tuple[float, float, float]:
    low, high = record["ci_ns"]
    return flops(record) / high, flops(record) / record["median_ns"], flops(record) / low


def throughput(records: Sequence[Record]) -> Figure | None:
    if all(map(is_constant_work, records)) and len({flops(r) for r in records}) == 1:
        return None
    sweep = sweep_of(records)
    named = name_series(records, by_threads=sweep.field != "threads")
    panels = panels_of(named, sweep.field)
    canvas = Canvas(f"Throughput; {INTERVALS}", named, len(panels))
    for axes, (title, panel) in zip(canvas.axes, panels.items(), strict=True):
        for style, group in canvas.series(sorted(panel, key=sweep.place)):
            places = [sweep.place(r) for r in group]
            joined = sweep.field and is_sequence(places)
            draw_intervals(axes, places, map(rate, group), style, joined=bool(joined))
        canvas.mark_failures(axes, panel, sweep.place)
        log_axis(axes, "x", sweep.label, None if sweep.field else "FLOP", 2 if sweep.field else 10)
        if sweep.field:
            axes.set_ylim(bottom=0)
        else:
            log_axis(axes, "y", "")
        axes.set(title=title, ylabel="GFLOP/s")
    return canvas.finish()


def with_ratios(records: Sequence[Record]) -> list[Record]:
    """Failures, and results that have another backend as their baseline, with its interval too."""
    found = []
    for case in grouped(
        records, lambda r: (r["file"], r["label"], r["edition"], case_of(r))
    ).values():
        for record in case:
            if not has_time(record):
                found.append(record)
            elif record.get("baseline", record["backend"]) != record["backend"]:
                theirs = record["median_ns"] * record["speedup"]
                peers = [r for r in case if r["backend"] == record["baseline"] and has_time(r)]
                peer = min(peers, key=lambda r: abs(r["median_ns"] - theirs), default=None)
                low, high = peer["ci_ns"] if peer else (theirs, theirs)
                ratio = low / record["ci_ns"][1], record["speedup"], high / record["ci_ns"][0]
                over = "" if peer and peer["vendor"] else f" over {record['baseline']}"
                found.append({**record, "ratio": ratio, "over": over})
    return found


def speedup(records: Sequence[Record]) -> Figure | None:
    every = name_series(records, by_threads=True)
    named = with_ratios(every)
    baselines = sorted({r["baseline"] for r in named if has_time(r)})
    if not baselines:
        return None
    if len({r["over"] for r in named if has_time(r)}) > 1:
        for record in named:
            record["series"] += record.get("over", "")
    panels = grouped(named, type_name)
    longest = max(len(set(map(case_of, panel))) for panel in panels.values())
    by_name = longest <= MOST_NAMED_CASES
    title = f"Speed-up over {' or '.join(baselines)}; bars join both sides' intervals"
    canvas = Canvas(title, [*every, *named], len(panels), 1.4 + 0.22 * longest if by_name else 4.2)
    for axes, (kind, panel) in zip(canvas.axes, panels.items(), strict=True):
        rows = grouped(panel, lambda r: shape_name(r) + options_name(r))
        for index, row in enumerate(rows.values()):
            for record in row:
                record["place"] = index if by_name else flops(record)
        for style, group in canvas.series(panel):
            places, ratios = [r["place"] for r in group], (r["ratio"] for r in group)
            draw_intervals(axes, places, ratios, style, sideways=by_name)
        (axes.axvline if by_name else axes.axhline)(1, color="black", linewidth=0.8)
        canvas.mark_failures(axes, panel, lambda r: r["place"], "y" if by_name else "x")
        log_axis(axes, "x" if by_name else "y", "speed-up (above 1 is faster)")
        if by_name:
            axes.set_yticks(range(len(rows)), list(rows))
            axes.set_ylim(len(rows) - 0.5, -0.5)
        else:
            log_axis(axes, "x", "work of one call", "FLOP")
        axes.set_title(kind)
    return canvas.finish()


def work_of(record: Record) -> int:
    return int(record["m"] * record["n"] * record["k"]).bit_length() - 1


def constant_work(records: Sequence[Record]) -> Figure | None:
    named = name_series(list(filter(is_constant_work, records)), by_threads=True)
    if not any(map(has_time, named)):
        return None
    panels = grouped(named, lambda r: f"{type_name(r)}{options_name(r)}, M·N·K = 2^{work_of(r)}")
    canvas = Canvas(f"The same work in every shape; {INTERVALS}", named, len(panels))
    for axes, (title, panel) in zip(canvas.axes, panels.items(), strict=True):
        for style, group in canvas.series(sorted(panel, key=lambda r: r["m"])):
            times = (
                (r["ci_ns"][0] / 1e9, r["median_ns"] / 1e9, r["ci_ns"][1] / 1e9) for r in group
            )
            draw_intervals(axes, [r["m"] for r in group], times, style, joined=True)
        canvas.mark_failures(axes, panel, lambda r: r["m"])
        log_axis(axes, "x", "M = N", base=2)
        log_axis(axes, "y", "time of one call", "s")
        axes.set_title(title)
    return canvas.finish()


def intensity(record: Record) -> float:
    m, n, k = (float(record[name]) for name in "mnk")
    return (
        2 * m * n * k / ((m + n) * k * BYTES[record["dtype"]] + m * n * BYTES[record["out_dtype"]])
    )


def roofline(records: Sequence[Record]) -> Figure | None:
    named = name_series([r for r in records if "roofline" in r or not has_time(r)], by_threads=True)
    panels = {
        title: panel
        for title, panel in grouped(named, type_name).items()
        if any(map(has_time, panel))
    }
    if not panels:
        return None
    canvas = Canvas(f"Roofline; {INTERVALS}", named, len(panels))
    for axes, (title, panel) in zip(canvas.axes, panels.items(), strict=True):
        for style, group in canvas.series(panel):
            places = list(map(intensity, group))
            roofs = [flops(r) / max(r["roofline"]["floors_ns"].values()) for r in group]
            axes.plot(places, roofs, "_", color="grey", markersize=14, markeredgewidth=2)
            draw_intervals(axes, places, map(rate, group), style)
        canvas.mark_failures(axes, panel, intensity)
        log_axis(axes, "x", "FLOP per byte of A, B and C")
        log_axis(axes, "y", "GFLOP/s")
        axes.set_title(title)
    canvas.explain("the case's ceiling", color="grey", linewidth=2)
    return canvas.finish()


def error_and_speed(records: Sequence[Record]) -> Figure | None:
    inexact = [r for r in records if r.get("error", {}).get("rms") or not has_time(r)]
    named = name_series(inexact, by_threads=True)
    if len({(r["series"], type_name(r)) for r in named if has_time(r)}) < 2:
        return None
    for record in named:
        record["series"] += f" {type_name(record)}"
    canvas = Canvas(f"Error against speed; {INTERVALS}", named, 1)
    [axes] = canvas.axes
    for style, group in canvas.series(named):
        errors = [r["error"]["rms"] for r in group]
        draw_intervals(axes, errors, map(rate, group), style, sideways=True)
    canvas.name_failures(named)
    log_axis(axes, "x", "GFLOP/s")
    log_axis(axes, "y", "relative rms error")
    return canvas.finish()


def transfer(records: Sequence[Record]) -> Figure | None:
    """Each case is a bar of its three parts, as shares of their sum, with its time beside it."""
    named = name_series(
        [r for r in records if "parts_ns" in r or ("transfer" in r and not has_time(r))],
        by_threads=False,
    )
    panels = list(
        grouped(filter(has_time, named), lambda r: f"{r['series']}, {type_name(r)}").items()
    )
    if not panels:
        return None
    del panels[MOST_PANELS:]
    rows = min(MOST_NAMED_CASES, max(len(panel) for _, panel in panels))
    canvas = Canvas(
        "Where the time of a call with its copies goes", named, len(panels), 1.2 + 0.24 * rows
    )
    for axes, (title, panel) in zip(canvas.axes, panels, strict=True):
        shown = sorted(panel, key=flops)[:: -math.ceil(len(panel) / rows)][::-1]
        starts = numpy.zeros(len(shown))
        for part, colour in zip(("upload", "kernel", "download"), COLOURS, strict=False):
            shares = [100 * r["parts_ns"][part] / sum(r["parts_ns"].values()) for r in shown]
            bars = axes.barh(range(len(shown)), shares, left=starts, color=colour)
            starts += shares
            canvas.explain(part, color=colour, linewidth=8)
        axes.bar_label(bars, list(map(time_with_spread, shown)), padding=4, fontsize=9)
        axes.set_yticks(range(len(shown)), [shape_name(r) + options_name(r) for r in shown])
        axes.set(title=title, xlabel="% of the time", xlim=(0, 135), xticks=range(0, 101, 25))
        axes.invert_yaxis()
    canvas.name_failures(named)
    return canvas.finish()


def time_with_spread(record: Record) -> str:
    low, high = record["ci_ns"]
    seconds = float(f"{record['median_ns'] / 1e9:.3g}")
    return f"{EngFormatter('s')(seconds)} ±{(high - low) / 2 / record['median_ns']:.0%}"


def draw_course(canvas: Canvas, axes: Axes, panel: Sequence[Record], name: str) -> None:
    label, unit, scale = COURSES[name]
    for style, group in canvas.series(panel):
        for course in (r["course"] for r in group if name in r["course"]):
            values = scale * numpy.array(course[name], dtype=float)
            axes.plot(course["time_s"], values, linestyle="", **{**style, "markersize": 3})
    warm_up = max(r["course"]["warm_up_s"] for r in panel)
    axes.axvspan(0, warm_up, color="grey", alpha=0.2, linewidth=0)
    axes.yaxis.set_major_formatter(EngFormatter(unit))
    axes.set(xlabel="seconds of turns", ylabel=label)


def time_series(records: Sequence[Record]) -> Figure | None:
    """The longest cases, if there are many. On a GPU each has a panel for every sensor too."""
    courses = [
        {**r, "course": r.get("series")} for r in records if "series" in r or not has_time(r)
    ]
    named = name_series(courses, by_threads=True)
    timed = sorted(filter(has_time, named), key=flops, reverse=True)
    cases = grouped(timed, lambda r: f"{shape_name(r)} {type_name(r)}{options_name(r)}")
    panels = [
        (title, panel, name)
        for title, panel in cases.items()
        for name in COURSES
        if any(name in r["course"] for r in panel)
    ][:MOST_PANELS]
    if not panels:
        return None
    canvas = Canvas("A run as it goes on; grey is warm-up", named, len(panels), 3)
    for axes, (title, panel, name) in zip(canvas.axes, panels, strict=True):
        draw_course(canvas, axes, panel, name)
        axes.set_title(title)
    canvas.name_failures(named)
    return canvas.finish()


PLOTS: dict[str, Plot] = {
    "throughput": throughput,
    "speedup": speedup,
    "work": constant_work,
    "roofline": roofline,
    "error": error_and_speed,
    "transfer": transfer,
    "series": time_series,
}


def draw(records: Sequence[Record], names: Iterable[str] = PLOTS) -> dict[str, Figure]:
    """Those of the named plots that suit the records."""
    ran = [r for r in records if r["status"] != "skipped"]
    with matplotlib.rc_context(STYLE):
        figures = {name: PLOTS[name](ran) for name in names if ran}
    return {name: figure for name, figure in figures.items() if figure}
