"""Boxes in other programs' formats, as half-open pixel ranges."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from framegate.factory.foreign.readers.containers import read_array
from framegate.factory.foreign.readers.errors import ContentError, FileError, blaming
from framegate.factory.foreign.readers.numbers import read_document
from framegate.factory.foreign.sections import Boxes
from framegate.factory.formats import coco

Sides = tuple[float, float, float, float]
Triple = tuple[float, float, float]


class Box(NamedTuple):
    name: str
    sides: Sides  # left, top, right, bottom
    centre_m: Triple = (0, 0, 0)  # in the frame that the camera's 3x4 matrix projects from
    size_m: Triple = (0, 0, 0)
    segmentation: Any = None  # in either of COCO's forms, if it is wanted
    track: str | None = None


class Annotated(NamedTuple):
    boxes: list[Box]
    size: tuple[int, int] | None = None  # the width and height that the file gives the image


def _box(name: object, *sides: Any) -> Box:
    left, top, right, bottom = map(float, sides)
    if not all(abs(side) < 1e9 for side in (left, top, right, bottom)):
        raise ContentError(f"has a {name} box with the sides {list(sides)}")
    return Box(str(name), (left, top, right, bottom))


def _from_corner(name: object, *numbers: Any) -> Box:
    left, top, width, height = map(float, numbers)
    return _box(name, left, top, left + width, top + height)


def read_shared(root: Path, file: str, layout: Boxes) -> list[tuple[str, Annotated]]:
    """The images that a COCO or Scalabel file lists, by their file names."""
    with blaming(file):
        if layout.format == "coco":
            return list(_coco(coco.read_whole(root / file, coco.Dataset), layout.masks))
        listed = _scalabel(read_document(root / file))
        return [(name.replace("\\", "/").removeprefix("./"), held) for name, held in listed]


def _coco(dataset: coco.Dataset, masks: bool) -> Iterator[tuple[str, Annotated]]:
    names = dataset.names()
    for image, rows in dataset.by_image():
        boxes = [
            _box(names[row.category_id], *row.sides)._replace(
                segmentation=row.segmentation if masks else None,
                track=None if row.track_id is None else str(row.track_id),
            )
            for row in rows
        ]
        size = None if image.width is None or image.height is None else (image.width, image.height)
        yield image.path, Annotated(boxes, size)


def _scalabel(data: Any) -> Iterator[tuple[str, Annotated]]:
    for frame in data["frames"] if isinstance(data, dict) else data:
        boxes = [
            _box(row["category"], b["x1"], b["y1"], b["x2"] + 1, b["y2"] + 1)._replace(
                track=str(row["id"]) if "id" in row else None
            )
            for row in frame.get("labels") or ()
            if (b := row.get("box2d"))
        ]
        yield "/".join(filter(None, [frame.get("videoName"), frame["name"]])), Annotated(boxes)


def read_own(path: Path, key: str | None, layout: Boxes, width: int, height: int) -> Annotated:
    """One frame's boxes. `key` finds them in a file that holds more."""
    match layout.format:
        case "unity":
            return _unity(read_document(path), key)
        case "bop":
            seen = (row for row in read_document(path, key) if row["px_count_visib"])
            return Annotated([_from_corner("object", *row["bbox_visib"]) for row in seen])
        case "replicator":
            return _replicator(path)
        case "mot":
            return Annotated(_mot(path, path.stat().st_mtime_ns).get(int(key or ""), []))
    boxes = []
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), 1):
        words = line.replace(",", " ").split()
        try:
            if words and layout.format == "yolo":
                boxes.append(_yolo(words, layout, width, height))
            elif words and words[0] != "DontCare":
                boxes.append(_kitti(words))
        except ValueError as error:
            raise FileError(f"line {number} is no {layout.format} row: {error}") from None
    return Annotated(boxes)


def _yolo_class(word: str, names: list[str]) -> str:
    if word in names or word[0].isalpha():
        return word
    if not float(word).is_integer() or not 0 <= float(word) < (len(names) or math.inf):
        raise ContentError(f"has the class {word}, which is not in boxes.names")
    return names[int(float(word))] if names else str(int(float(word)))


def _yolo(words: list[str], layout: Boxes, width: int, height: int) -> Box:
    """A box, which a score or keypoints may follow; or the corners of a polygon."""
    name, numbers = _yolo_class(words[0], layout.names), [float(word) for word in words[1:]]
    flags = numbers[6::3]
    has_keypoints = layout.keypoints or (
        len(numbers) == 4 + 3 * len(flags) and {*flags} <= {0, 1, 2}
    )
    if len(numbers) < 6 or len(numbers) % 2 or has_keypoints:
        x, y, across, down = numbers[:4]
        corner = (x - across / 2) * width, (y - down / 2) * height
        return _from_corner(name, *corner, across * width, down * height)
    corners = np.reshape(numbers, (-1, 2)) * [width, height]
    box = _box(name, *corners.min(axis=0), *corners.max(axis=0))
    return box._replace(segmentation=[corners.ravel()])


def _kitti(words: list[str]) -> Box:
    tall, wide, long, x, y, z = solid = list(map(float, words[8:14]))
    box = _box(words[0], *words[4:8])
    if not all(map(math.isfinite, solid)):
        raise ContentError(f"has a {box.name} whose 3D box is not finite")
    if min(tall, wide, long) <= 0:  # the format's way to say that there is none
        return box
    return box._replace(centre_m=(x, y - tall / 2, z), size_m=(long, wide, tall))


def _unity(data: Any, camera: str | None) -> Annotated:
    captures = {capture["id"]: capture for capture in data["captures"]}
    if camera is None and len(captures) != 1:
        raise FileError(f"has the cameras {', '.join(captures)}; name one in boxes.key")
    capture = captures[camera or next(iter(captures))]
    boxes = [
        _from_corner(row["labelName"], *row["origin"], *row["dimension"])
        for annotation in capture["annotations"]
        if annotation["@type"].endswith("BoundingBox2DAnnotation")
        for row in annotation.get("values", ())
    ]
    width, height = map(int, capture["dimension"])
    return Annotated(boxes, (width, height))


def replicator_class(labels: Any) -> str:
    """A prim may have labels of several kinds, of which `class` is the usual one."""
    return str(labels.get("class") or next(iter(labels.values()), "object"))


def _replicator(path: Path) -> Annotated:
    """Its last row and column are inside a box. The names of its classes lie beside it."""
    stem = re.sub("_(tight|loose)_", r"\g<0>labels_", path.stem)
    names = read_document(path.with_name(f"{stem}.json"))
    rows = read_array(path, None)[["semanticId", "x_min", "y_min", "x_max", "y_max"]].tolist()
    return Annotated(
        [
            _box(replicator_class(names[str(label)]), left, top, right + 1, bottom + 1)
            for label, left, top, right, bottom in rows
        ]
    )


@functools.lru_cache(maxsize=2)
def _mot(path: Path, modified_ns: int) -> dict[int, list[Box]]:
    """By frame. Its pixels count from 1, and a row that is flagged 0 is to be ignored."""
    boxes = defaultdict(list)
    for words in read_document(path):
        frame, track, left, top, width, height, *more = map(float, words)
        if not more or more[0]:
            box = _from_corner(f"{more[1]:g}" if more[1:] else 1, left - 1, top - 1, width, height)
            boxes[int(frame)].append(box._replace(track=f"{track:.0f}"))
    return boxes
