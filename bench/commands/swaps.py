"""`framegate bench swaps`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from framegate.bench.options import ConfigOption
from framegate.factory.cli import terminal


def register(app: typer.Typer) -> None:
    app.command()(swaps)


def swaps(
    on: Annotated[Path, typer.Option(metavar="COCO_JSON|DIR", help="What to grade on.")],
    config: ConfigOption = "street",
    naive: ConfigOption = "lab-naive",
    frames: Annotated[int, typer.Option(min=20, max=4000, help="To train on, each time.")] = 400,
    json: terminal.JsonOption = False,
) -> None:
    """Measure what scene, look and sensor each add on the exam, by swapping in a naive one."""
    from framegate.bench.learning.swaps import SWAPS, as_text, exams_with_swaps
    from framegate.factory.config.loading import load_config
    from framegate.factory.exam.sets import ExamSet
    from framegate.gate.exam.settings import ExamSettings

    settings = ExamSettings()
    programs = load_config(config, frames=frames), load_config(naive)
    exam_set = ExamSet.open(on, settings.max_frames)
    with terminal.progress("Rendering", len(SWAPS) * frames) as advance:
        results = dict(exams_with_swaps(*programs, exam_set, settings, advance))
    if json:
        terminal.print_json({name: asdict(result) for name, result in results.items()})
    else:
        print(as_text(results))
