"""`framegate exam`: grade a release by what a detector learns from it."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from framegate.factory.cli import terminal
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
    out: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a page, with the worst mistakes.")
    ] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw those alone.")] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="CSV|PARQUET", help="Write a row for each scene.")
    ] = None,
    json: terminal.JsonOption = False,
) -> None:
    """Train a fixed pedestrian detector on a release, and grade it on photographs or frames."""
    from pydantic_core import to_jsonable_python

    from framegate.factory.exam import page, scenes, sitting, summary
    from framegate.factory.exam.sheet import sheet as draw_sheet
    from framegate.factory.reports.drawing import png_bytes
    from framegate.factory.reports.pages.page import save_page
    from framegate.factory.reports.saving import save
    from framegate.factory.store.release import check_outside_releases

    for path, suffixes in ((out, [".html"]), (sheet, [".png"]), (table, [".csv", ".parquet"])):
        if path and (path.suffix not in suffixes or path.is_dir()):
            raise InputError(f"{path}: must name a {' or '.join(suffixes)} file")
        if path:
            check_outside_releases(path)
    graded = sitting.exam(
        release,
        on,
        split=split,
        on_split=on_split,
        images=images,
        detections=detections,
        by=by.value if by else None,
    )
    if out:
        save_page(out, page.exam_page(graded, release.resolve().name, on.resolve().name))
    if sheet:
        save(sheet, png_bytes(draw_sheet(graded)))
    if table:
        scenes.write_scene_table(graded, table)
    if json:
        terminal.print_json(to_jsonable_python(graded.result))
    else:
        summary.print_summary(graded.result)
