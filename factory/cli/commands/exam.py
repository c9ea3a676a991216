"""`framegate exam`: grade a release by what a model learns from it."""

from collections.abc import Callable
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from framegate.factory.cli import terminal
from framegate.gate.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

    from framegate.factory.exam.summary import Figures

_PEDESTRIANS, _SEGMENTATION = "For pedestrians", "For segmentation"


class Task(StrEnum):
    pedestrians = "pedestrians"
    segmentation = "segmentation"


class By(StrEnum):
    frame = "frame"
    sequence = "sequence"


class _Outcome(NamedTuple):
    data: Any
    lines: list[str]
    tables: list["Figures"]
    page: Callable[[str, str], str]  # from the names of the two sides
    sheet: Callable[[], "Image"]


def register(app: typer.Typer) -> None:
    app.command()(exam)


def _option(panel: str, text: str, **more: Any) -> Any:
    return typer.Option(help=text, rich_help_panel=panel, **more)


def exam(
    release: Annotated[Path, typer.Argument(metavar="DIR", help="The release to train on.")],
    on: Annotated[
        Path,
        typer.Option(
            metavar="PATH",
            help="A COCO file for pedestrians, a layout for segmentation, or a release.",
        ),
    ],
    task: Annotated[
        Task, typer.Option(help="A linear detector, or a neural network.")
    ] = Task.pedestrians,
    split: Annotated[str, typer.Option(help="The split to train on.")] = "train",
    on_split: Annotated[
        str | None, typer.Option(help="The split to grade on, of a release.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="HTML", help="Write a page, with the worst mistakes.")
    ] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Draw those alone.")] = None,
    json: terminal.JsonOption = False,
    images: Annotated[Path | None, _option(_PEDESTRIANS, "The photographs' folder.")] = None,
    detections: Annotated[
        Path | None, _option(_PEDESTRIANS, "Your detector's COCO results.")
    ] = None,
    by: Annotated[By | None, _option(_PEDESTRIANS, "What the bootstrap resamples.")] = None,
    table: Annotated[
        Path | None, _option(_PEDESTRIANS, "Write a row for each scene.", metavar="CSV|PARQUET")
    ] = None,
    rename: Annotated[
        list[str] | None,
        _option(
            _SEGMENTATION,
            "Teach a class of the release as one of the photographs'.",
            metavar="OLD=NEW,...",
        ),
    ] = None,
    steps: Annotated[int | None, _option(_SEGMENTATION, "Of each training; 1,200.")] = None,
    seeds: Annotated[int | None, _option(_SEGMENTATION, "How often to repeat each; 1.")] = None,
    real_frames: Annotated[int | None, _option(_SEGMENTATION, "How many a few are; 20.")] = None,
    baselines: Annotated[
        bool | None, _option(_SEGMENTATION, "Whether to train on real frames too, as by default.")
    ] = None,
) -> None:
    """Train a fixed model on a release, and grade it on photographs or on other frames."""
    from framegate.factory.exam.summary import print_summary
    from framegate.factory.reports.drawing import png_bytes
    from framegate.factory.reports.pages.page import save_page
    from framegate.factory.reports.saving import save
    from framegate.factory.store.release import check_outside_releases

    for path, suffixes in ((out, [".html"]), (sheet, [".png"]), (table, [".csv", ".parquet"])):
        if path and (path.suffix not in suffixes or path.is_dir()):
            raise InputError(f"{path}: must name a {' or '.join(suffixes)} file")
        if path:
            check_outside_releases(path)
    options: dict[Task, dict[str, Any]] = {
        Task.pedestrians: {
            "images": images,
            "detections": detections,
            "by": by and by.value,
            "table": table,
        },
        Task.segmentation: {
            "rename": rename,
            "steps": steps,
            "seeds": seeds,
            "real_frames": real_frames,
            "baselines": baselines,
        },
    }
    given = {key: value for key, value in options.pop(task).items() if value is not None}
    for other, keys in options.items():
        for key in (key for key, value in keys.items() if value is not None):
            raise InputError(f"--{key.replace('_', '-')} is for --task {other}")
    sit = _pedestrians if task == Task.pedestrians else _segmentation
    outcome = sit(release, on, split, on_split, **given)
    if json:
        terminal.print_json(outcome.data)
    else:
        print_summary(outcome.lines, outcome.tables)
    if out:
        save_page(out, outcome.page(release.resolve().name, on.resolve().name))
    if sheet:
        save(sheet, png_bytes(outcome.sheet()))


def _pedestrians(
    release: Path,
    on: Path,
    split: str,
    on_split: str | None,
    table: Path | None = None,
    **options: Any,
) -> _Outcome:
    from pydantic_core import to_jsonable_python

    from framegate.factory.exam import page, scenes, sheet, sitting, summary

    if on.suffix in (".yaml", ".yml"):
        raise InputError(f"{on}: a layout is for --task segmentation")
    graded = sitting.exam(release, on, split=split, on_split=on_split, **options)
    if table:
        scenes.write_scene_table(graded, table)
    words = summary.introduction(graded.result), summary.figures(graded.result)
    pictures = partial(page.exam_page, graded), partial(sheet.sheet, graded)
    return _Outcome(to_jsonable_python(graded.result), *words, *pictures)


def _segmentation(
    release: Path,
    on: Path,
    split: str,
    on_split: str | None,
    rename: list[str] | None = None,
    **options: Any,
) -> _Outcome:
    from framegate.factory.config.yamlfile import Places
    from framegate.factory.exam.segmentation import pictures, running, summary
    from framegate.gate.segmentation.settings import Settings

    settings = Places({(): "an option"}).validate(Settings, options)
    progress = partial(terminal.progress, "Training", unit="steps")
    report = running.exam(
        release,
        on,
        settings,
        split=split,
        on_split=on_split,
        rename=terminal.renames(rename),
        progress=progress,
    )
    data = report.result.model_dump(mode="json") | {"taught_as": report.taught_as}
    words = summary.introduction(report), summary.figures(report.result)
    return _Outcome(data, *words, partial(pictures.page, report), partial(pictures.sheet, report))
