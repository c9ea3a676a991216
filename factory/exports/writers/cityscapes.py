"""Cityscapes: maps of ids and colours, polygons, and with a pinhole the camera and disparity."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.sensors import cameras_of, right_camera
from framegate.factory.exports.writers import cityscapes_camera
from framegate.factory.exports.writers.outlines import joined, outlines
from framegate.factory.exports.writers.samples import Sample, made, png_of, save_map
from framegate.factory.formats.cityscapes import FIRST_WITH_INSTANCES, LABELS
from framegate.gate.errors import InputError
from framegate.renderer.frame import Array

_CITY = "framegate"
_TRAINED = [7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33]
_PER_CLASS = 1000
_LAST_WITH_INSTANCES = 2**16 // _PER_CLASS - 1  # in a PNG of 16 bits


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    def path(sample: Sample, kind: str, ending: str) -> Path:
        city = made(folder / kind / plan.short_name(split) / _CITY)
        return city / f"{_CITY}_000000_{sample.name}_{kind}{ending}"

    colours = np.tile(np.array([0, 0, 0, 255], np.uint8), (256, 1))
    colours[list(LABELS), :3] = [colour for _, colour in LABELS.values()]
    trained = [*_TRAINED, *(label for label in plan.classes.names if label > _TRAINED[-1])]
    train_ids = np.full(256, 255, np.uint8)
    train_ids[trained] = range(len(trained))
    for name in plan.options.classes:
        if (label := plan.classes.ids[name]) > _LAST_WITH_INSTANCES:
            raise InputError(
                f"Cityscapes can number instances only of ids up to {_LAST_WITH_INSTANCES}, and "
                f"{name} is {label}; leave it out of --classes, or use another format"
            )
    for sample in samples:
        frame = sample.frame
        assert frame.semantic is not None and frame.instance is not None
        path(sample, "leftImg8bit", ".png").write_bytes(sample.png())
        ids = _instance_ids(sample)[frame.instance]
        maps = {
            "labelIds": frame.semantic,
            "labelTrainIds": train_ids[frame.semantic],
            "instanceIds": np.where(ids > 0, ids, frame.semantic),  # a bare class is a group
            "color": colours_of(frame.semantic, colours),
        }
        for name, values in maps.items():
            save_map(path(sample, "gtFine", f"_{name}.png"), values)
        objects = polygons_of(sample, maps["instanceIds"], plan)
        document = {"imgHeight": sample.height, "imgWidth": sample.width, "objects": objects}
        path(sample, "gtFine", "_polygons.json").write_text(
            json.dumps(document, separators=(",", ":"))
        )
        if right := right_camera(frame):
            path(sample, "rightImg8bit", ".png").write_bytes(png_of(cameras_of(frame)[right]))
        if frame.camera and frame.camera.model.is_pinhole:
            baseline_m = frame.baseline_m(right) if right else cityscapes_camera.BASELINE_M
            calibration = cityscapes_camera.calibration_of(sample.exported, baseline_m)
            path(sample, "camera", ".json").write_text(json.dumps(calibration, indent=4))
            if frame.depth_mm is not None:
                disparity = cityscapes_camera.coded_disparity(frame, baseline_m)
                save_map(path(sample, "disparity", ".png"), disparity)


def notes(plan: Plan) -> Iterator[str]:
    if own := [name for label, name in plan.classes.names.items() if label not in LABELS]:
        yield f"Cityscapes' scripts lack {', '.join(own)}: add them to its labels, or use --rename."
    if not all(source.spec.lens.is_pinhole for source in plan.sources):
        yield "Frames whose lens is no pinhole have no camera and no disparity."


def colours_of(semantic: Array, colours: Array) -> Array:
    return colours.take(semantic, axis=0)


def polygons_of(sample: Sample, ids: Array, plan: Plan) -> list[dict[str, Any]]:
    """In the order of painting. An object is one polygon, and what is painted later hides the
    lines that join its pieces: first the objects from far to near, and then all else."""

    def name_of(label: int) -> str:
        return LABELS[label][0] if label in LABELS else plan.classes.names.get(label, str(label))

    rows = [label.row for label in sample.targets]
    rows.sort(key=lambda row: -row["range_m"] if "range_m" in row.dtype.names else row["box"][3])
    polygons = []
    for row in rows:
        pieces = outlines(
            np.asarray(sample.frame.instance == row["instance"]), through_centres=True
        )
        polygons.append((name_of(int(row["label"])), joined(pieces)))
    counted = {
        *range(FIRST_WITH_INSTANCES, max(LABELS) + 1),
        *plan.classes.countable_ids - {*LABELS},
    }
    for label in np.unique(ids[ids < _PER_CLASS]).tolist():
        name = name_of(label) + "group" * (label in counted)
        polygons += [(name, piece) for piece in outlines(ids == label, through_centres=True)]
    return [{"label": name, "polygon": polygon.tolist()} for name, polygon in polygons]


def _instance_ids(sample: Sample) -> Array:
    """By the frame's own instance id; 0 for what is not labelled."""
    ids, seen = np.zeros(2**16, np.uint16), Counter[str]()
    for label in sample.targets:
        if seen[label.name] == _PER_CLASS:
            raise InputError(
                f"frame {sample.number} has over {_PER_CLASS} objects of class {label.name}, which "
                "Cityscapes cannot number; raise --min-pixels or use another format"
            )
        ids[label.row["instance"]] = int(label.row["label"]) * _PER_CLASS + seen[label.name]
        seen[label.name] += 1
    return ids
