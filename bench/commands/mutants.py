"""`framegate bench mutants`."""

import logging
from typing import Annotated

import typer

from framegate.bench.options import WorkersOption
from framegate.factory.cli import terminal
from framegate.gate.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(mutants)


def mutants(
    count: Annotated[int, typer.Option(min=1, help="How many mutants to draw.")] = 50,
    seed: Annotated[int, typer.Option(help="Chooses the mutants.")] = 0,
    stage: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="draws, rasteriser, shading, sensor, labels, layout, time, arithmetic, library, "
            "models or declaration; all by default.",
        ),
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE:LINE", help="Only those of the drawn mutants on this line."),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What they render; a small street and a yard."),
    ] = None,
    frames: Annotated[
        int | None, typer.Option(min=1, max=4096, help="Instead of the config's `frames`.")
    ] = None,
    limit_seconds: Annotated[int, typer.Option(min=1, help="Of CPU time for each.")] = 120,
    workers: WorkersOption = None,
    json: terminal.JsonOption = False,
) -> None:
    """Change one token of the renderer at a time, and see which changes the gate catches."""
    from framegate.bench.mutants import report
    from framegate.bench.mutants.mutations import STAGES, draw_mutations
    from framegate.bench.mutants.trials import run_mutants

    if unknown := set(stage or ()) - set(STAGES):
        raise InputError(f"--stage {min(unknown)}: is not one of {', '.join(STAGES)}")
    drawn = draw_mutations(seed, count, stage or [*STAGES])
    if not (chosen := [m for m in drawn if not at or f"{m.file}:{m.line}" in at]):
        raise InputError(
            "--at: none of the drawn mutants is there; write it as sensor/stage.py:120"
        )
    trials = []
    for trial in run_mutants(chosen, config, frames, workers, limit_seconds):
        trials.append(trial)
        progress = f"{len(trials)} of {len(chosen)}, {trial.seconds:.0f} s, {trial.fate}"
        logging.getLogger("framegate").info("%s: %s", progress, report.heading(trial))
    if json:
        rows = [trial.as_json() for trial in trials]
        terminal.print_json({"seed": seed, "stages": report.tally(trials), "mutants": rows})
    else:
        print(report.as_text(trials))
