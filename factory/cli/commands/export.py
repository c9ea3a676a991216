"""`framegate export`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from framegate.factory.cli import terminal
from framegate.gate.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(export)


def export(
    folders: Annotated[
        list[str], typer.Argument(metavar="DIR...", help="Sealed releases, or their S3 URLs.")
    ],
    format: Annotated[
        str,
        typer.Option(
            help="coco, yolo, yolo-segment, yolo-pose, kitti, cityscapes or webdataset; from clips "
            "and rigs also mot, kitti-stereo, kitti-flow or nuscenes."
        ),
    ],
    out: Annotated[str, typer.Option(metavar="DIR", help="A new or empty folder, or S3 URL.")],
    where: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CONDITION",
            help="Select frames, such as 'light == night and has(rider)'. Give it once, or once "
            "for each release.",
        ),
    ] = None,
    ratio: Annotated[
        str | None, typer.Option(metavar="A:B", help="Mix the releases' frames in this ratio.")
    ] = None,
    classes: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Label only these, in this order; all by default."),
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW,...", help="Rename classes; give several one name to merge."),
    ] = None,
    boxes: Annotated[
        Any,
        typer.Option(
            metavar="visible|amodal",
            parser=str,
            help="By default visible, or for kitti and mot amodal.",
        ),
    ] = None,
    masks: Annotated[
        Any, typer.Option(metavar="polygons|rle", parser=str, help="For coco; polygons by default.")
    ] = None,
    min_height: Annotated[int, typer.Option(metavar="PX", help="Of an object's box.")] = 0,
    min_visibility: Annotated[
        float, typer.Option(metavar="SHARE", help="Of an object that nothing hides, from 0 to 1.")
    ] = 0,
    min_pixels: Annotated[
        int | None,
        typer.Option(help="Visible pixels; by default the release's own threshold, or 1 for YOLO."),
    ] = None,
    ignore_regions: Annotated[
        bool, typer.Option(help="Mark objects below a minimum as regions to ignore, or drop them.")
    ] = True,
    camera: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A camera of the rig, instead of the main one."),
    ] = None,
    level_boxes: Annotated[
        bool, typer.Option("--level-boxes", help="For kitti: upright boxes, with the tilt in P2.")
    ] = False,
    partial: Annotated[
        bool, typer.Option("--partial", help="Take the released batches of an unsealed run.")
    ] = False,
    json: terminal.JsonOption = False,
) -> None:
    """Write releases in another tool's format, and check the result by reading it back."""
    from framegate.factory.exports import exporting
    from framegate.factory.exports.options import Options

    names = tuple(",".join(classes or ()).replace(",", " ").split())
    if classes and not names:
        raise InputError("--classes must name at least one class")
    options = Options(
        names,
        boxes,
        min_height,
        min_visibility,
        min_pixels,
        ignore_regions,
        terminal.renames(rename),
        camera,
        level_boxes,
        masks,
        tuple(where or ()),
        _shares(ratio),
    )
    summary = exporting.export(
        folders, format, out, options, partial=partial, progress=terminal.progress
    )
    if json:
        terminal.print_json(summary)
    else:
        print("\n".join(_lines(summary, out)))


def _shares(ratio: str | None) -> tuple[float, ...]:
    try:
        return () if ratio is None else tuple(map(float, ratio.split(":")))
    except ValueError:
        raise InputError(f"--ratio {ratio}: write a number for each release, such as 3:1") from None


def _lines(summary: dict[str, Any], out: str) -> Iterator[str]:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count) or "none"

    yield (
        f"Wrote {out}: {sum(summary['splits'].values()):,} frames as {summary['format']} "
        f"({listed(summary['splits'])}), all read back and found equal to the release."
    )
    if summary["options"]["where"] or summary["options"]["ratio"]:
        for release in summary["releases"]:
            yield f"Chosen of {release['name']}: {listed(release['splits'])}."
    yield f"Objects labelled: {listed(summary['labelled'])}."
    yield f"Objects not labelled: {listed(summary['not_labelled'])}."
    yield from summary["notes"]
    for release in summary["releases"]:
        for gap in release["left_out"]:
            frames = f"frames {gap['first']} to {gap['stop'] - 1} of {release['name']}"
            yield f"Left out {frames}: {gap['why']}."
        if release["withheld"]:
            frames = f"{release['withheld']:,} frames of {release['name']}"
            yield f"Left out {frames}, whose images another split has."
