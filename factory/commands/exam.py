"""`framegate exam`: grade a release by what a detector learns from it."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from framegate.gate.errors import InputError


class By(StrEnum):
    frame = "frame"
    sequence = "sequence"


def register(app: typer.Typer) -> None:
    app.command()(exam)


def exam(
    release: Annotated[Path, typer.Argument(metavar="DIR", help="The release to train on.")],
    on: Annotated[Path, typer.Option(metavar="COCO_JSON|DIR2", help="What to grade on.")],
    split: Annotated[str, typer.Option(help="The split to train on.")] = "train",
    on_split: Annotated[str | None, typer.Option(help="Grade on one split of DIR2.")] = None,
    images: Annotated[Path | None, typer.Option(help="The photographs' folder.")] = None,
    detections: Annotated[Path | None, typer.Option(help="Your detector's COCO results.")] = None,
    by: Annotated[By | None, typer.Option(help="What the bootstrap resamples.")] = None,
    sheet: Annotated[
        Path | None, typer.Option(metavar="PNG", help="Draw the worst mistakes.")
    ] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="CSV|PARQUET", help="Write a row for each scene.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Train a fixed pedestrian detector on a release, and grade it on photographs or frames."""
    from pydantic_core import to_json
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from framegate.factory.exam import scenes, sitting, summary
    from framegate.factory.exam.sheet import sheet as draw_sheet

    for path, suffixes in ((sheet, [".png"]), (table, [".csv", ".parquet"])):
        if path and path.suffix not in suffixes:
            raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}")
        if path and not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}")
    sat = sitting.exam(
        release,
        on,
        split=split,
        on_split=on_split,
        images=images,
        detections=detections,
        by=by.value if by else None,
    )
    if sheet:
        draw_sheet(sat).save(sheet)
    if table:
        scenes.write_scene_table(sat, table)
    if as_json:
        print(to_json(asdict(sat.result), indent=2).decode())
        return
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(*summary.introduction(sat.result), sep="\n", soft_wrap=True)
    for title, header, rows in summary.figures(sat.result):
        shown = Table(
            *header, title=f"\n{title}", title_justify="left", box=box.SIMPLE_HEAD, show_edge=False
        )
        for row in rows:
            shown.add_row(*row)
        console.print(shown)
