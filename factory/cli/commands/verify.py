"""`framegate verify`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from framegate.factory.cli import terminal
from framegate.gate.errors import RefusedError

if TYPE_CHECKING:
    from framegate.factory.verifying.verification import Verification


def register(app: typer.Typer) -> None:
    app.command()(verify)


def verify(
    folder: terminal.FolderArgument,
    replay: Annotated[
        str | None,
        typer.Option(metavar="N|all", help="How many frames to make again; 59 by default."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="OTHER_DIR", help="Find scenes and images shared with this release."),
    ] = None,
    renderer: terminal.RendererOption = None,
    workers: Annotated[int | None, typer.Option(help="Processes; one a core by default.")] = None,
    json: terminal.JsonOption = False,
) -> None:
    """Check that a release is intact, and whether this installation makes it again."""
    from framegate.factory.verifying import verification

    count: Any = int(replay) if replay and replay.isdecimal() else replay
    with terminal.progress("Verifying", None) as advance:
        found = verification.verify(
            folder, count, against, renderer=renderer, workers=workers, advance=advance
        )
    if json:
        answers = {"passed": found.passed, "intact": found.intact, "remade": found.remade}
        terminal.print_json(answers | vars(found))
    else:
        print("\n".join(_lines(found, folder, against)))
    if not found.passed:
        raise typer.Exit(RefusedError.status)


def _lines(found: "Verification", folder: str, against: str | None) -> Iterator[str]:
    troubles = {
        "Damaged files (`framegate generate` makes missing and altered ones again):": [
            f"{damage['file']} {damage['problem']}" for damage in found.damaged
        ],
        "Not sealed:": found.unsealed,
        "The run fails its own clauses:": found.failed,
        "This installation no longer makes the same frames:": found.drift,
        "The splits of the two releases leak into each other:": found.leaks,
    }
    for heading, lines in troubles.items():
        if lines:
            yield heading
            yield from (f"  {line}" for line in lines)
    if not found.damaged:
        yield f"The files are intact: all {found.frames:,} stored frames match their digests."
    yield f"{found.replay[0].upper()}{found.replay[1:]}."
    if found.in_two_splits:
        yield (
            f"{len(found.in_two_splits):,} frames have the image of an earlier frame in another "
            "split, as its generator allowed. `export` leaves them out, and --json lists them."
        )
    for shared in found.shared:
        if shared["split"] == shared["other_split"]:
            yield (
                f"{shared['count']:,} frames of {shared['split']} share their {shared['kind']} "
                f"with the same split of {against}: copies, but no leak."
            )
    if against and not found.shared:
        yield f"No scene or image is shared with {against}."
    yield f"{folder}: {'passed' if found.passed else 'FAILED'}"
