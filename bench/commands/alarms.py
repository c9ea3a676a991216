"""`framegate bench alarms`."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framegate.bench.options import WorkersOption
from framegate.bench.tables import table
from framegate.factory.cli import terminal
from framegate.gate.errors import InputError, RefusedError

if TYPE_CHECKING:
    from framegate.bench.alarms.counting import Count

_ALARMS_SHOWN = 50


def register(app: typer.Typer) -> None:
    app.command()(alarms)


def alarms(
    config: Annotated[
        str | None, typer.Option(metavar="NAME", help="A file or bundled name; lab by default.")
    ] = None,
    frames: Annotated[int | None, typer.Option(help="Instead of the config's `frames`.")] = None,
    random: Annotated[
        int | None,
        typer.Option(min=1, max=10**6, metavar="N", help="Instead, N random valid configs."),
    ] = None,
    cameras: Annotated[
        bool, typer.Option("--cameras", help="Give each of those any lens, motion and processor.")
    ] = False,
    drives: Annotated[
        bool, typer.Option("--drives", help="Give each of those a rig, and most of them clips.")
    ] = False,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**63, help="To repeat a count; a new one by default.")
    ] = None,
    workers: WorkersOption = None,
    keep: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the refused batches here, with their configs."),
    ] = None,
    json: terminal.JsonOption = False,
) -> None:
    """Count how often the gate refuses clean frames, on a seed that nobody has seen."""
    from framegate.bench.alarms import counting
    from framegate.factory.config.loading import load_config

    if random and (config or frames):
        raise InputError("--random makes its own configs, so it takes no --config or --frames")
    if (cameras or drives) and not random:
        raise InputError(f"--{'cameras' if cameras else 'drives'} goes with --random N")
    if keep and keep.exists() and (not keep.is_dir() or any(keep.iterdir())):
        raise InputError(f"--keep {keep}: must be a new or empty folder")
    seed = secrets.randbits(40) if seed is None else seed
    if random:
        counts = []
        with terminal.progress("Gating", random, "configs") as advance:
            for count in counting.count_in_random(
                range(seed, seed + random), workers, keep, cameras, drives
            ):
                counts.append(count)
                advance(1)
        count = counting.total(counts)
    else:
        loaded = load_config(config or "lab", frames=frames, seed=seed)
        with terminal.progress("Gating", loaded.frames) as advance:
            count = counting.count_in_run(config or "lab", loaded, workers, keep, advance)
    if json:
        closest = {clause: found._asdict() for clause, found in count.closest.items()}
        terminal.print_json(vars(count) | {"closest": closest})
    else:
        print(_text(count))
    if count.alarms:
        raise typer.Exit(RefusedError.status)


def _text(count: "Count") -> str:
    rows = [
        (name, f"{c.measured:.4g}", f"{c.limit:.4g}", c.unit) for name, c in count.closest.items()
    ]
    frames = f"{count.frames:,} frames" + f" ({count.clips:,} clips)" * bool(count.clips)
    summary = (
        f"{len(count.alarms)} false alarms in {frames} of {count.name}, from seed "
        f"{count.seed}: {count.refused} of {count.batches:,} batches were refused."
    )
    closest = table(["Clause", "Closest", "Limit", "Unit"], rows)
    return "\n\n".join([closest, *count.alarms[:_ALARMS_SHOWN], summary])
