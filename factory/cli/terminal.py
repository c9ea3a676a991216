"""What the commands share: their common options, progress on stderr, and results on stdout."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from time import monotonic
from typing import Annotated

import typer

from framegate.gate.errors import InputError

ConfigArgument = Annotated[
    str, typer.Argument(metavar="CONFIG", help="A YAML file, or the name of a bundled config.")
]
FolderArgument = Annotated[str, typer.Argument(metavar="DIR", help="A run's folder or S3 URL.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as sensor.blur_px=0.8."),
]
SeedOption = Annotated[int | None, typer.Option(help="Instead of the config's `seed`.")]
RendererOption = Annotated[
    str | None,
    typer.Option(metavar="MODULE:CLASS", help="A plug-in renderer, importable from here."),
]
PictureOption = Annotated[Path, typer.Option("--out", metavar="PNG", help="The picture to write.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

_LOG_EVERY_S = 30


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2))


def renames(given: list[str] | None) -> dict[str, str]:
    """From each `--rename OLD=NEW,...`."""
    found: dict[str, str] = {}
    for pair in (pair for text in given or () for pair in text.split(",")):
        old, _, new = (part.strip() for part in pair.partition("="))
        if not (old and new):
            raise InputError(f"--rename {pair}: write it as OLD=NEW, such as truck=car,bus=car")
        if found.setdefault(old, new) != new:
            raise InputError(f"--rename: {old} is given two names, {found[old]} and {new}")
    return found


def check_picture_path(path: Path, suffixes: tuple[str, ...] = (".png",)) -> None:
    """A slip of the hand must not replace a config or a part of a release with a picture."""
    from framegate.factory.store.locations import locate
    from framegate.factory.store.release import check_outside_releases

    if not isinstance(locate(path), Path):
        raise InputError("--out: a picture is written to a local file, not to S3")
    if path.suffix.lower() not in suffixes or os.path.isdir(path):  # noqa: PTH112 (Path's can raise)
        raise InputError(f"--out {path}: must name a {' or '.join(suffixes)} file")
    check_outside_releases(path)


@contextmanager
def progress(
    action: str, total: int | None, unit: str = "frames"
) -> Iterator[Callable[[int], None]]:
    """A function to call with how many more are done: a bar on a terminal, or lines in a log.

    Meanwhile what a plug-in prints goes to stderr, since stdout is for results.
    """
    with (
        redirect_stdout(sys.stderr),
        (_bar if sys.stderr.isatty() else _lines)(action, total, unit) as advance,
    ):
        yield advance


@contextmanager
def _lines(action: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    done, due = 0, monotonic() + _LOG_EVERY_S

    def advance(more: int) -> None:
        nonlocal done, due
        done += more
        if monotonic() >= due:
            due = monotonic() + _LOG_EVERY_S
            of_total = f" of {total:,}" if total else ""
            logging.getLogger("framegate").info(f"{action}: {done:,}{of_total} {unit}")

    yield advance


@contextmanager
def _bar(action: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    from rich import progress as bars
    from rich.console import Console

    columns = (bars.TextColumn(action), bars.BarColumn(), bars.MofNCompleteColumn())
    times = (bars.TextColumn(unit), bars.TimeElapsedColumn(), bars.TimeRemainingColumn())
    with bars.Progress(*columns, *times, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(action, total=total)
        yield lambda more: bar.advance(task, more)
