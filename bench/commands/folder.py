"""`framegate bench folder`."""

from typing import Annotated

import typer

from framegate.bench.options import ConfigOption, WorkersOption
from framegate.bench.tables import table
from framegate.factory.cli import terminal
from framegate.gate.errors import RefusedError


def register(app: typer.Typer) -> None:
    app.command()(folder)


def folder(
    config: ConfigOption = "lab",
    fault: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Just this fault; repeat for more.")
    ] = None,
    frames: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="With each fault, as in `bench faults`.")
    ] = None,
    clean_frames: Annotated[
        int, typer.Option(min=1, max=1_000_000, help="In the folder that has no fault.")
    ] = 10_000,
    seed: terminal.SeedOption = None,
    workers: WorkersOption = None,
    json: terminal.JsonOption = False,
) -> None:
    """Write the study and field faults to plain folders, and see which check-folder catches.

    Some can be caught only with a record or a replay, so only a false alarm makes it exit 1.
    """
    from framegate.bench.faults.grading import bench_config
    from framegate.bench.faults.suites import select
    from framegate.bench.folder.trials import grade_folders

    chosen = select(["study", "field"], fault or ())
    loaded = bench_config(config, chosen, frames, seed)
    with terminal.progress("Checking", 1 + len(chosen), "folders") as advance:
        clean, faults = grade_folders(loaded, chosen, clean_frames, workers, advance)
    if json:
        rows = [one._asdict() | {"caught": bool(one.fired)} for one in faults]
        terminal.print_json({"config": config, "clean": clean._asdict(), "faults": rows})
    else:
        lines = [
            (
                one.name,
                f"{one.frames:,}",
                ", ".join(f"{name} {n or 'pooled'}" for name, n in one.fired.items()) or "nothing",
            )
            for one in [*faults, clean]
        ]
        print(table(["Fault", "Frames", "Refused by, on how many frames"], lines))
        alarms = "a FALSE ALARM" if clean.fired else "no false alarm"
        caught = sum(bool(one.fired) for one in faults)
        print(
            f"\nCaught {caught} of {len(faults)}, with {alarms} on {clean.frames:,} clean frames."
        )
    if clean.fired:
        raise typer.Exit(RefusedError.status)
