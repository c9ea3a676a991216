"""From what was asked to a plan, or to a refusal that says what the releases lack."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from framegate.factory.exports.choice import chosen_of, notes_on_ratio
from framegate.factory.exports.formats import FORMATS
from framegate.factory.exports.options import Options
from framegate.factory.exports.plan import Plan
from framegate.factory.exports.renaming import Renaming
from framegate.factory.exports.sensors import right_camera
from framegate.factory.exports.sources import Source, open_sources
from framegate.factory.store.locations import PathOrUrl
from framegate.gate.errors import InputError
from framegate.renderer.classes import Classes

_SETTINGS = {
    "clips": "a `clip` section",
    "flow": "`labels: {flow: true}`",
    "rig": "`rig: {right: {left_m: -0.54}}`",
    "lidar": "`rig: {lidar: {lidar: {}}}`",
}


def plan_export(
    releases: PathOrUrl | Sequence[PathOrUrl],
    format: str,
    options: Options,
    *,
    partial: bool = False,
) -> Plan:
    if format not in FORMATS:
        raise InputError(f"--format must be one of {', '.join(FORMATS)}, not {format!r}")
    kind = FORMATS[format]
    _check_options(format, options)
    several = isinstance(releases, Sequence) and not isinstance(releases, str)
    folders: Any = releases if several else [releases]
    sources = open_sources(folders, options.camera, partial=partial)
    renaming = Renaming([source.release.header.classes for source in sources], options.rename)
    where = options.selections
    options = replace(
        options,
        classes=_chosen_classes(renaming.classes, options.classes, format),
        rename=dict(options.rename),
        boxes=options.boxes or next(iter(kind.boxes), None),
        min_pixels=kind.min_pixels if options.min_pixels is None else options.min_pixels,
        ignore_regions=options.ignore_regions and kind.can_ignore,
        masks=options.masks or ("polygons" if format == "coco" else None),
        where=tuple("a function" if callable(each) else each for each in where),
        ratio=tuple(map(float, options.ratio)),
    )
    for source in sources:
        _check_source(source, format, options)
    sources = chosen_of(sources, where, options.ratio)
    if kind.pairs and not any(source.pairs for source in sources):
        raise InputError(f"none of the chosen frames has its next step, which {format} needs")
    hidden = kind.hidden and options.boxes == "amodal"
    return Plan(sources, options, renaming, kind.pairs, kind.boxes_3d, hidden)


def _check_options(format: str, options: Options) -> None:
    kind = FORMATS[format]
    if options.level_boxes and format != "kitti":
        raise InputError(f"--level-boxes is for kitti, not {format}")
    if options.masks and format != "coco":
        raise InputError(f"--masks is for coco, not {format}")
    if not kind.boxes:
        for name, given in {
            "camera": options.camera,
            "boxes": options.boxes,
            "min-height": options.min_height_px,
            "min-pixels": options.min_pixels,
            "min-visibility": options.min_visibility,
        }.items():
            if given:
                raise InputError(
                    f"--{name} does not apply: {format} holds all the sensors, and a 3D box for "
                    "whatever one of them sees"
                )
    if options.boxes not in (None, *kind.boxes):
        raise InputError(f"--boxes {options.boxes}: {format} holds masks of visible pixels only")


def _check_source(source: Source, format: str, options: Options) -> None:
    kind = FORMATS[format]
    needs = {*kind.needs, *(f"objects.{column}" for column in options.needs)}
    if missing := sorted(needs - source.provides):
        settings = " and ".join(_SETTINGS[name] for name in missing if name in _SETTINGS)
        raise InputError(
            f"{source.name}: has no {', '.join(missing)}, which this export needs"
            + (f". Generate it with {settings}, as the bundled `drive` has" if settings else "")
        )
    if kind.only_pinholes and not (lens := source.spec.lens).is_pinhole:
        raise InputError(
            f"{source.name}: its lens is of the model {lens.name}, and {format} can describe "
            "only a pinhole. Export it as webdataset, which keeps the lens, or as coco, "
            "yolo or cityscapes, which need none; or generate it with a pinhole lens"
        )
    if kind.pairs and not source.pairs:
        raise InputError(
            f"{source.name}: no frame has a next step; `clip.length` must be 2 or more"
        )


def _chosen_classes(table: Classes, asked: Sequence[str], format: str) -> tuple[str, ...]:
    """Those asked for, or else all that the releases count and that suit the format."""
    known = tuple(table.countable)
    if unknown := [name for name in asked if name not in known]:
        raise InputError(f"--classes: {unknown[0]!r} is not one of {', '.join(known)}")
    return tuple(asked or (name for name in known if FORMATS[format].labels(table, name)))


def notes_on(plan: Plan, format: str) -> Iterator[str]:
    """What the export had to choose, and which sensors it leaves out."""
    kind, held = FORMATS[format], set[str | None]()
    yield from kind.notes(plan)
    yield from notes_on_ratio(plan.sources) if plan.options.ratio else ()
    if kind.sensors == "all":
        held |= {*plan.named("rig"), *plan.named("lidar")}
    if "lidars" in kind.sensors:
        held |= {*plan.named("lidar")}
    if "pair" in kind.sensors and plan.named("rig"):
        held.add(right_camera(next(plan.frames(min(plan.splits))).frame))
    specs = [source.release.header.form for source in plan.sources]
    sensors = {name for spec in specs for name in (*spec.rig, *spec.lidars)}
    if others := sorted(sensors - held - {plan.options.camera}):
        yield f"These sensors of the rig are not in this export: {', '.join(others)}."
