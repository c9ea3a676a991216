"""`framegate bench folder`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from framegate.bench.options import WorkersOption
from framegate.bench.tables import table
from framegate.factory.cli import terminal
from framegate.gate.errors import InputError, RefusedError

if TYPE_CHECKING:
    from framegate.bench.folder.trials import Outcome


class Suite(StrEnum):
    renderer = "renderer"
    files = "files"
    none = "none"


def register(app: typer.Typer) -> None:
    app.command()(folder)


def folder(
    config: Annotated[
        str | None, typer.Option(help="`lab`, or for the suite `files`, `drive`.")
    ] = None,
    suite: Annotated[
        Suite, typer.Option(help="Faults in the renderer, faults done to finished clips, or none.")
    ] = Suite.renderer,
    fault: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Just this fault; repeat for more.")
    ] = None,
    frames: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="With each fault, as in `bench faults`.")
    ] = None,
    clean_frames: Annotated[
        int | None,
        typer.Option(min=1, max=1_000_000, help="With no fault; 10,000, or for `files` as many."),
    ] = None,
    seed: terminal.SeedOption = None,
    workers: WorkersOption = None,
    json: terminal.JsonOption = False,
) -> None:
    """Write faulty frames to plain folders, and see which faults check-folder catches.

    Some can be caught only with a record or a replay, so only a false alarm makes it exit 1.
    """
    from framegate.bench.faults.grading import bench_config
    from framegate.bench.faults.suites import select
    from framegate.bench.folder.spoiling import SETTINGS, SPOILERS
    from framegate.bench.folder.trials import grade_folders
    from framegate.factory.config.loading import load_config

    if of_files := suite == Suite.files:
        for name in set(names := fault or list(SPOILERS)) - set(SPOILERS):
            raise InputError(f"--fault {name}: is not one of {', '.join(SPOILERS)}")
        loaded = load_config(config := config or "drive", SETTINGS, frames=frames or 16, seed=seed)
        if set(loaded.rig) != {"right", "lidar"} or not loaded.labels.flow:
            raise InputError(f"{config}: needs the flow and the rig of the bundled `drive`")
    else:
        chosen = select(["study", "field"], fault or ()) if suite == Suite.renderer else []
        loaded = bench_config(config := config or "lab", chosen, frames, seed)
        names = [one.name for one in chosen]
    clean_frames = clean_frames or (loaded.frames if of_files else 10_000)
    with terminal.progress("Checking", 1 + len(names), "folders") as advance:
        clean, faults = grade_folders(
            loaded, names, clean_frames, workers, advance, spoilers=of_files
        )
    if json:
        rows = [one._asdict() | {"caught": bool(one.fired)} for one in faults]
        terminal.print_json({"config": config, "clean": clean._asdict(), "faults": rows})
    else:
        _print(clean, faults)
    if clean.fired:
        raise typer.Exit(RefusedError.status)


def _print(clean: "Outcome", faults: list["Outcome"]) -> None:
    lines = [
        (
            one.name,
            f"{one.frames:,}",
            {True: "yes", False: "NO", None: ""}[one.named],
            ", ".join(f"{name} {n or 'pooled'}" for name, n in one.fired.items()) or "nothing",
        )
        for one in [*faults, clean]
    ]
    print(table(["Fault", "Frames", "Cause first", "Refused by, on how many frames"], lines))
    alarms = "a FALSE ALARM" if clean.fired else "no false alarm"
    caught = sum(bool(one.fired) for one in faults)
    print(f"\nCaught {caught} of {len(faults)}, with {alarms} on {clean.frames:,} clean frames.")
    if clean.fired:
        print(clean.first)
