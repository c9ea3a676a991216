"""Boxes in other programs' formats, as half-open pixel ranges."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from framegate.factory.foreign.layout import Boxes
from framegate.factory.foreign.reading import FileError, blaming, read_json
from framegate.factory.formats import coco
from framegate.renderer.frame import Array

Sides = tuple[float, float, float, float]
Triple = tuple[float, float, float]


class Box(NamedTuple):
    name: str
    sides: Sides  # left, top, right, bottom
    centre_m: Triple = (
        0,
        0,
        0,
    )  # of a 3D box, in the frame that the camera's 3x4 matrix projects from
    size_m: Triple = (0, 0, 0)
    source: coco.Annotation | None = None  # if its mask is wanted


class Annotated(NamedTuple):
    boxes: list[Box]
    size: tuple[int, int] | None = None  # the width and height that the file gives the image


def _box(name: object, *sides: Any) -> Box:
    left, top, right, bottom = map(float, sides)
    if not all(abs(side) < 1e9 for side in (left, top, right, bottom)):
        raise FileError(f"has a {name} box with the sides {list(sides)}")
    return Box(str(name), (left, top, right, bottom))


def _from_corner(name: object, left: float, top: float, width: float, height: float) -> Box:
    return _box(name, left, top, float(left) + float(width), float(top) + float(height))


def read_shared(root: Path, file: str, layout: Boxes) -> list[tuple[str, Annotated]]:
    """The images that a COCO or Scalabel file lists, by their file names."""
    with blaming(file):
        if layout.format == "coco":
            return list(_coco(coco.read_whole(root / file, coco.Dataset), layout.masks))
        listed = _scalabel(read_json(root / file))
        return [(name.replace("\\", "/").removeprefix("./"), held) for name, held in listed]


def _coco(dataset: coco.Dataset, masks: bool) -> Iterator[tuple[str, Annotated]]:
    names = dataset.names()
    for image, rows in dataset.by_image():
        boxes = [
            _box(names[row.category_id], *row.sides)._replace(source=row if masks else None)
            for row in rows
        ]
        size = None if image.width is None or image.height is None else (image.width, image.height)
        yield image.path, Annotated(boxes, size)


def instance_map(boxes: list[Box], width: int, height: int) -> Array:
    """From the boxes' own masks."""
    ids = np.zeros((height, width), np.uint16)
    for number, box in enumerate(boxes, 1):
        if (runs := box.source.runs() if box.source else None) is None:
            raise FileError(f"has a {box.name} with no run-length mask; polygons cannot be read")
        ids[coco.mask_pixels(runs, width, height)] = number
    return ids


def _scalabel(data: Any) -> Iterator[tuple[str, Annotated]]:
    for frame in data["frames"] if isinstance(data, dict) else data:
        boxed = [(row["category"], row.get("box2d")) for row in frame.get("labels") or ()]
        boxes = [_box(n, b["x1"], b["y1"], b["x2"] + 1, b["y2"] + 1) for n, b in boxed if b]
        yield "/".join(filter(None, [frame.get("videoName"), frame["name"]])), Annotated(boxes)


def read_own(path: Path, layout: Boxes, width: int, height: int) -> Annotated:
    """The boxes in a file that belongs to one frame."""
    if layout.format == "unity":
        return _unity(read_json(path))
    boxes = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        words = line.split()
        try:
            if words and layout.format == "yolo":
                boxes.append(_yolo(words, layout.names, width, height))
            elif words and words[0] != "DontCare":
                boxes.append(_kitti(words))
        except ValueError as error:
            raise FileError(f"line {number} is no {layout.format} row: {error}") from None
    return Annotated(boxes)


def _yolo(words: list[str], names: list[str], width: int, height: int) -> Box:
    index, (x, y, across, down) = int(words[0]), map(float, words[1:])
    if index < 0 or (names and index >= len(names)):
        raise ValueError(f"class {index} is not in boxes.names")
    corner = (x - across / 2) * width, (y - down / 2) * height
    return _from_corner(names[index] if names else index, *corner, across * width, down * height)


def _kitti(words: list[str]) -> Box:
    tall, wide, long, x, y, z = solid = list(map(float, words[8:14]))
    box = _box(words[0], *words[4:8])
    if not all(map(math.isfinite, solid)):
        raise ValueError("its 3D box is not finite")
    if min(tall, wide, long) <= 0:  # the format's way to say that there is none
        return box
    return box._replace(centre_m=(x, y - tall / 2, z), size_m=(long, wide, tall))


def _unity(data: Any) -> Annotated:
    if len(data["captures"]) != 1:
        raise FileError(f"holds {len(data['captures'])} captures; only one camera can be read")
    capture = data["captures"][0]
    boxes = [
        _from_corner(row["labelName"], *row["origin"], *row["dimension"])
        for annotation in capture["annotations"]
        if annotation["@type"].endswith("BoundingBox2DAnnotation")
        for row in annotation.get("values", ())
    ]
    width, height = map(int, capture["dimension"])
    return Annotated(boxes, (width, height))
