"""The fault bench's results as a table and as a page."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from framegate.bench.comparing import differences
from framegate.bench.faults.grading import Grade
from framegate.bench.tables import table
from framegate.factory.reports import drawing
from framegate.factory.reports.drawing import Picture
from framegate.factory.reports.pages.charts import Axis, Series, line_chart
from framegate.factory.reports.pages.page import render_page
from framegate.renderer.classes import BUILT_IN_CLASSES
from framegate.renderer.frame import Frame

if TYPE_CHECKING:
    from framegate.bench.learning.costs import Costs

_PANEL_PX = 480


def headline(control: Grade, grades: Sequence[Grade]) -> str:
    effective = [grade for grade in grades if grade.has_effect]
    text = f"Caught {sum(g.caught for g in effective)} of {len(effective)} faults"
    if missed := [grade.name for grade in grades if grade.missed]:
        text += f", and missed {', '.join(missed)}"
    if idle := [grade.name for grade in grades if not grade.has_effect]:
        text += f"; {', '.join(idle)} changed no frame of this run"
    flagged = f"was REFUSED by {', '.join(control.fired)}" if control.caught else "passed"
    return f"{text}. The control {flagged}."


def _figures(control: Grade, grades: Sequence[Grade]) -> tuple[list[str], list[list[object]]]:
    head = ["Fault", "Caught", "f", "c", "k95", "Simulated", "Batches refused", "The study"]
    rows: list[list[object]] = []
    for grade in (control, *grades):
        answer = "yes" if grade.caught else "MISSED" if grade.has_effect else "no effect"
        if grade is control:
            answer = "FALSE ALARM" if grade.caught else "passed"
        chances = [f"{grade.f:.3f}", f"{grade.c:.3f}" if grade.touched else "-"]
        waits = [grade.k95 or "-", grade.k95_simulated or "-"]
        refused = f"{grade.refused} of {grade.batches}" if grade.batches else "-"
        rows.append([grade.name, answer, *chances, *waits, refused, grade.study])
    if any(grade.clips for grade in grades):
        head[-1] = "Clips named"
        for row, grade in zip(rows[1:], grades, strict=True):
            row[-1] = "{} of {}".format(*grade.clips) if grade.clips else "-"
    return head, rows


def _matrix(control: Grade, grades: Sequence[Grade]) -> tuple[list[str], list[list[object]]]:
    clauses = sorted({clause for grade in (control, *grades) for clause in grade.fired})
    rows: list[list[object]] = [
        [
            grade.name,
            *(grade.fired.get(clause, "") or "*" * (clause in grade.fired) for clause in clauses),
        ]
        for grade in (control, *grades)
    ]
    return ["Fault", *clauses], rows


def as_text(control: Grade, grades: Sequence[Grade]) -> str:
    legend = (
        f"Frames of {control.frames:,} that each clause named; * is a verdict on a whole batch."
    )
    parts = (table(*_figures(control, grades)), legend, table(*_matrix(control, grades)))
    return "\n\n".join([*parts, headline(control, grades)])


def _views(frame: Frame) -> dict[str, Picture]:
    size = drawing.size_of(frame, _PANEL_PX)
    size = _PANEL_PX, round(_PANEL_PX * size[1] / size[0]) or 1
    views = {
        "image": drawing.overlay(frame, size),
        "labels": drawing.overlay(frame, size, drawing.label_layers(BUILT_IN_CLASSES)),
        "depth": drawing.overlay(frame, size, [drawing.depth_layer]),
    }
    if frame.normal is not None:
        views["normals"] = drawing.picture(frame.normal.view(np.uint8) ^ 128, size)
    if frame.range_mm is not None:
        views["range"] = drawing.picture(drawing.depth_colours(frame.range_mm), size)
    return views


def _pictures(clean: Frame, faulty: Frame) -> dict[str, Picture]:
    """The first view in which they differ, side by side, and their difference."""
    before, after = _views(clean), _views(faulty)
    view = next((name for name in before if before[name] != after[name]), "labels")
    change = np.abs(np.asarray(before[view], int) - after[view])
    gain = 255 / max(change.max(), 1)
    return {
        f"Clean {view}": before[view],
        f"Faulty {view}": after[view],
        f"Difference, times {gain:.3g}": drawing.picture(
            (gain * change).astype(np.uint8), before[view].size
        ),
    }


def _curves(grade: Grade) -> object:
    looks = np.unique(np.geomspace(1, grade.frames, 40).round())

    def curve(chance: float) -> list[float]:
        return list(1 - (1 - chance) ** looks)

    series = [
        Series("per-frame clauses", list(looks), curve(grade.f * grade.c)),
        Series("a person who never overlooks it", list(looks), curve(grade.f), "dashed"),
    ]
    if grade.caught:
        series.append(Series("the whole gate", [grade.frames], [1], "dots"))
    axes = Axis("frames inspected", log=True), Axis("detected", (0, 1), percent=True)
    return line_chart(series, *axes, size=(340, 190))


def as_page(
    source: str, control: Grade, grades: Sequence[Grade], costs: "Costs | None" = None
) -> str:
    examples = [
        {
            "grade": grade,
            "number": grade.example[0],
            "pictures": _pictures(*grade.example[1:]),
            "changes": list(differences([grade.example[1]], [grade.example[2]])),
            "chart": _curves(grade),
        }
        for grade in grades
        if grade.example
    ]
    return render_page(
        Path(__file__).with_name("faults.jinja"),
        source=source,
        frames=control.frames,
        passed=not control.caught and not any(grade.missed for grade in grades),
        headline=headline(control, grades),
        figures=_figures(control, grades),
        matrix=_matrix(control, grades),
        examples=examples,
        costs=costs,
    )
