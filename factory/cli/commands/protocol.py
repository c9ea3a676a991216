"""`framegate protocol`: freeze the rules, change them in the open, and read their past."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from framegate.factory.cli import terminal
from framegate.gate.errors import InputError, RefusedError

if TYPE_CHECKING:
    from framegate.factory.protocol.history import Told
    from framegate.gate.protocol.frozen import Protocol

Target = Annotated[
    str, typer.Argument(metavar="FILE|DIR", help="A protocol, or a run's folder or S3 URL.")
]


def register(app: typer.Typer) -> None:
    protocol = typer.Typer(no_args_is_help=True, help="Freeze the gate's rules, or amend them.")
    for command in (freeze, amend, log):
        protocol.command()(command)
    app.add_typer(protocol, name="protocol")


def freeze(
    config: terminal.ConfigArgument,
    on: Annotated[Path, typer.Option(metavar="COCO_JSON|DIR", help="What the canary grades on.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The protocol to write.")],
    on_split: Annotated[str | None, typer.Option(help="Grade on one split of DIR.")] = None,
    images: Annotated[Path | None, typer.Option(help="The photographs' folder.")] = None,
    runs: Annotated[int, typer.Option(max=10_000, help="Clean runs in the baseline.")] = 30,
    exam: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="An exam setting, such as min_height_px=50."),
    ] = None,
    settings: terminal.SetOption = None,
    renderer: terminal.RendererOption = None,
    json: terminal.JsonOption = False,
) -> None:
    """Write the tolerances, the canary's baseline and the exam's settings to a hashed file."""
    from framegate.factory.config.loading import load_config
    from framegate.factory.config.yamlfile import Places
    from framegate.factory.protocol import freezing
    from framegate.gate.exam.settings import ExamSettings
    from framegate.gate.protocol.frozen import CANARY_FRAMES

    loaded = load_config(config, settings or ())
    chosen = Places({(): "--exam"}).validate(ExamSettings, _numbers(exam or [], "--exam"))
    with terminal.progress("Taking the baseline", runs * CANARY_FRAMES) as advance:
        protocol = freezing.freeze(
            loaded,
            on,
            out,
            on_split=on_split,
            images=images,
            exam=chosen,
            runs=runs,
            renderer=renderer,
            advance=advance,
        )
    if json:
        terminal.print_json(protocol.stored())
    else:
        print(*_about(protocol), f"To use it, add `protocol: {out}` to a config.", sep="\n")


def amend(
    target: Target,
    settings: Annotated[
        list[str],
        typer.Option("--set", metavar="KEY=VALUE", help="A change, such as tolerances.noise=1e-9."),
    ],
    reason: Annotated[str, typer.Option(help="Why. It stays on the record.")],
    renderer: terminal.RendererOption = None,
    json: terminal.JsonOption = False,
) -> None:
    """Change a tolerance or an exam setting. On a run, judge its batches again on that alone."""
    from framegate.factory.protocol import amending, history
    from framegate.factory.store.locations import locate
    from framegate.factory.store.release import SEAL

    changes, on_run = _numbers(settings, "--set"), locate(target).is_dir()
    with terminal.progress("Dry run", None):
        if on_run:
            entry = amending.amend_run(target, changes, reason, renderer)
            record, told = entry.model_dump(mode="json"), history.tell_entry(entry)
        else:
            amendment = amending.amend_file(Path(target), changes, reason, renderer)
            record, told = amendment.model_dump(mode="json"), history.tell_amendment(amendment)
    if json:
        terminal.print_json(record)
    else:
        _print(told)
    if on_run and not all(batch.passed for batch in entry.rejudged):
        raise RefusedError(f"{target}: the amendment is recorded, and the run fails under it")
    if on_run and not json and not (locate(target) / SEAL).exists():
        print("Run the same `framegate generate` again to finish and seal the run.")


def log(target: Target, json: terminal.JsonOption = False) -> None:
    """Check a protocol's chain of hashes, and print its values, refusals and amendments."""
    from framegate.factory.protocol import history
    from framegate.factory.protocol.files import read_protocol
    from framegate.factory.protocol.labbook import LabBook
    from framegate.factory.reports.messages import describe_failure
    from framegate.factory.store.locations import locate
    from framegate.factory.store.release import Release

    entries, refused = [], []
    if locate(target).is_dir():
        release = Release(target, check=True)
        book = LabBook(release)
        book.check_kept(release.seal)
        protocol, entries, told = book.protocol, book.entries, history.amendments_of(book)
        verdicts = (book.standing(b.verdict()) for b in release.batches() + release.refused())
        refused = [verdict for verdict in verdicts if not verdict.passed]
    else:
        protocol = read_protocol(Path(target))
        told = list(map(history.tell_amendment, protocol.amendments))
    refusals = [describe_failure(r, v.first, v.stop) for v in refused for r in v.failures]
    if json:
        labbook = [entry.model_dump(mode="json") for entry in entries]
        terminal.print_json(protocol.stored() | {"labbook": labbook, "refusals": refusals})
        return
    print(*_about(protocol), "", sep="\n")
    print(*(f"{key:<32}{value:g}" for key, value in protocol.values().items()), sep="\n")
    print("\nAmendments:" if told else "\nIt has not been amended.")
    for amendment in told:
        _print(amendment)
    if refusals:
        print("\nRefusals that stand:", *refusals, sep="\n")


def _numbers(settings: list[str], option: str) -> dict[str, float]:
    numbers = {}
    for setting in settings:
        key, _, value = setting.partition("=")
        try:
            numbers[key.strip()] = float(value)
        except ValueError:
            raise InputError(f"{option} {setting}: write it as key=number") from None
    return numbers


def _about(protocol: "Protocol") -> list[str]:
    from framegate.factory.protocol.history import tell_dry_run
    from framegate.gate.protocol.frozen import CANARY

    when = f" at {protocol.time}" if protocol.time else ""
    lines = [f"Protocol {protocol.digest}, {protocol.name}{when}."]
    if protocol.dry_run:
        lines.append(tell_dry_run(protocol.dry_run))
    if baseline := protocol.canary:
        from framegate.gate.protocol.canary import Alarm

        rate = protocol.tolerances[CANARY]
        lines.append(
            f"Canary on {baseline.on}, at a false-alarm rate of {rate:g}: "
            f"{len(baseline.aucs)} {Alarm(baseline.aucs, rate)}."
        )
    return lines


def _print(told: "Told") -> None:
    print(told.heading, f"Reason: {told.reason}", *told.lines, sep="\n  ")
