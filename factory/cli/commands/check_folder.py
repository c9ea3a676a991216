"""`framegate check-folder`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from framegate.factory.cli import terminal
from framegate.gate.errors import InputError, RefusedError

_LAYOUTS = {
    path.stem: path for path in sorted(Path(__file__).parents[2].glob("foreign/layouts/*.yaml"))
}


def register(app: typer.Typer) -> None:
    app.command()(check_folder)


def check_folder(
    layout: Annotated[
        Path | None,
        typer.Argument(
            metavar="DIR|LAYOUT.yaml",
            help="A known generator's folder, or what you believe of any.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the verdict, the failing files and a report here."),
    ] = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar="CLAUSE", help="Refuse if this clause is skipped.")
    ] = None,
    init: Annotated[
        str | None,
        typer.Option(metavar="KIND", help=f"Print a layout to start from: {', '.join(_LAYOUTS)}."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="Add to the layout, such as camera.fov_deg=60."
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes; one a core by default.")
    ] = None,
    json: terminal.JsonOption = False,
) -> None:
    """Gate another generator's frames where they lie."""
    if init is not None and layout is None:
        if init.lower() not in _LAYOUTS:
            raise InputError(f"--init {init}: the kinds are {', '.join(_LAYOUTS)}")
        print(_LAYOUTS[init.lower()].read_text("utf-8"), end="")
        return
    if layout is None or init is not None:
        raise InputError("give a folder or a layout to check, or --init KIND to print a layout")

    from framegate.factory.foreign import check, report, summary
    from framegate.factory.foreign.readers.errors import printable

    if out:
        report.check_out_folder(out)
    progress = partial(terminal.progress, "Checking")
    try:
        found = check.check_folder(
            layout,
            settings=settings or (),
            require=require or (),
            workers=workers,
            progress=progress,
        )
    except InputError as error:
        raise InputError(printable(str(error))) from None
    if out:
        report.write_report(found, out)
    if json:
        terminal.print_json(found.verdict.model_dump(mode="json") | report.findings_of(found))
    else:
        print(summary.summarise(found))
        print(f"The report is {out / report.REPORT}" if out else "For a report, add --out DIR.")
    if not found.verdict.passed:
        raise typer.Exit(RefusedError.status)
