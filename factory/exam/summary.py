"""An exam's figures in words and tables, for the terminal and the page alike."""

from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.table import Table

from framegate.gate.exam.results import Estimate, ExamResult, Grade, Part


class Figures(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


_RATES = ["AUC", "missed at 10%", "at 1%"]


def introduction(result: ExamResult) -> list[str]:
    taught, graded = result.training, result.exam
    background = "background windows" if result.detector == "windows" else "empty frames"
    lines = [
        f"{verb} {counts.frames:,} frames: {counts.people:,} people and "
        f"{counts.background:,} {background}."
        for verb, counts in (("Trained on", taught), ("Graded on", graded))
    ]
    lines.append(
        f"Means ± sd over {result.settings.seeds} seeds; 95% intervals by {result.intervals_by}."
    )
    if result.trained.by_sequence and result.intervals_by == "frame":
        lines.append("Frames of one sequence are related: on a new one, expect their spread below.")
    if ratio := result.miss_ratio:
        lines.append(
            f"At 1% false alarms it misses {ratio.value:.2f} times as many as the real-trained "
            "detector ({:.2f} to {:.2f}).".format(*ratio.interval)
        )
    return lines


def grades_of(result: ExamResult) -> dict[str, Grade]:
    named = {
        "trained on the release": result.trained,
        "trained on real frames": result.real_trained,
        "yours": result.detections,
    }
    return {name: grade for name, grade in named.items() if grade}


def figures(result: ExamResult) -> list[Figures]:
    grades = grades_of(result)
    tables = [
        Figures(
            "Overall; misses are at 10% and 1% false alarms",
            ["detector", *_RATES],
            [[n, *_overall(g)] for n, g in grades.items()],
        ),
        _parts("By size", {name: grade.by_size for name, grade in grades.items()}),
        _parts("By sequence", {name: grade.by_sequence for name, grade in grades.items()}),
        Figures(
            "With the threshold set on unseen frames of this release",
            ["set at", "missed there", "false alarms in the exam", "missed in the exam"],
            [
                [f"{t.set_at:.0%}", f"{t.own_miss:.1%}", f"{t.false_alarms:.1%}", f"{t.miss:.1%}"]
                for t in result.own_threshold
            ],
        ),
    ]
    return [table for table in tables if table.rows]


def print_summary(lines: list[str], tables: list[Figures]) -> None:
    console = Console(markup=False, emoji=False, highlight=False, width=120)
    print(*lines, sep="\n")
    for title, header, rows in tables:
        table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False)
        for row in rows:
            table.add_row(*row)
        console.print(f"\n{title}", table)


def _overall(grade: Grade) -> list[str]:
    return [
        _estimate(grade.auc, ".3f"),
        _estimate(grade.miss_at_10, ".1%"),
        _estimate(grade.miss_at_1, ".1%"),
    ]


def _estimate(estimate: Estimate, spec: str) -> str:
    spread = "" if estimate.sd is None else f" ± {estimate.sd:{spec}}"
    low, high = estimate.interval
    return f"{estimate.value:{spec}}{spread}\n({low:{spec}} to {high:{spec}})"


def _parts(title: str, parts: dict[str, list[Part]]) -> Figures:
    rows = [
        [p.name, f"{p.people:,}", name, f"{p.auc:.3f}", f"{p.miss_at_10:.1%}", f"{p.miss_at_1:.1%}"]
        for name, some in parts.items()
        for p in some
    ]
    return Figures(title, ["", "people", "detector", *_RATES], rows)
