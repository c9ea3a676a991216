"""`framegate bench speed`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from framegate.bench.tables import table
from framegate.factory.cli import terminal

if TYPE_CHECKING:
    from framegate.bench.speed.figures import Report

Part = StrEnum("Part", "render stages release workers scaling cameras clips lidar memory warm cold")


def register(app: typer.Typer) -> None:
    app.command()(speed)


def speed(
    only: Annotated[
        list[Part] | None, typer.Option(help="Just this part; repeat for more.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, max=100, help="Turns for each contender.")] = 4,
    frames: Annotated[
        int, typer.Option(min=8, max=256, help="Street frames in a turn of bare rendering.")
    ] = 24,
    json: terminal.JsonOption = False,
) -> None:
    """Time framegate against MuJoCo, moderngl and Embree, on the same scenes."""
    from framegate.bench.speed.race import measure

    with terminal.progress("Timing", rounds, "rounds") as advance:
        report = measure(only or list(Part), rounds, frames, advance)
    if json:
        terminal.print_json(report.as_json())
    else:
        print(_text(report))


def _text(report: "Report") -> str:
    costs = report.stage_ms
    stages = dict.fromkeys(stage for config in costs.values() for stage in config)
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("Target", "Median (least to most)", "Goal", "Met"): [
            (t.name, f"{t.measured} {t.unit}", t.goal, "yes" if t.met else "NO")
            for t in report.targets
        ],
        ("Contender", "ms a frame"): list(report.frame_ms.items()),
        ("Stage", *(f"{name}, ms" for name in costs)): [
            (stage, *(config.get(stage, "") for config in costs.values())) for stage in stages
        ],
        ("Same scene", "depth", "ids", "colour"): [
            (name, *(f"{value:.4f}" for value in found.values()))
            for name, found in report.agreement.items()
        ],
        ("Conditions", ""): [*report.notes.items(), *report.machine.items()],
    }
    return "\n\n".join(table(head, rows) for head, rows in tables.items() if rows)
