"""Reads a YOLO folder."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from framegate.factory.exports.readers.found import Found, Thing, numbers_in, pixels_of, require
from framegate.factory.exports.readers.polygons import covered_pixels
from framegate.renderer.frame import Array

_FLIPPED = [0, *(side for left in range(1, 17, 2) for side in (left + 1, left))]  # COCO's 17


def read_boxes(folder: Path, split: str) -> Iterator[Found]:
    return _read(folder, split, _box, {})


def read_segments(folder: Path, split: str) -> Iterator[Found]:
    return _read(folder, split, _segment, {})


def read_poses(folder: Path, split: str) -> Iterator[Found]:
    return _read(folder, split, _pose, {"kpt_shape": [17, 3], "flip_idx": _FLIPPED})


def _read(
    folder: Path, split: str, thing_of: Callable[[Array, int, int], Thing], keys: dict[str, Any]
) -> Iterator[Found]:
    data = YAML(typ="safe").load(folder / "data.yaml")
    require(data["train"] != data["val"], "data.yaml validates on its training frames")
    for role in ("train", "val"):
        require((folder / data[role]).is_dir(), f"data.yaml names no folder for {role}")
    for key, due in (keys | {"path": None, "nc": len(data["names"])}).items():
        require(data.get(key) == due, f"data.yaml has the wrong {key}")
    names = dict(enumerate(data["names"]))
    for number in numbers_in(folder / "images" / split, "", ".png"):
        image = pixels_of(folder / "images" / split / f"{number:06d}.png")
        height, width, things = *image.shape[:2], []
        for line in (folder / "labels" / split / f"{number:06d}.txt").read_text().splitlines():
            index, *shares = line.split()
            things.append(thing_of(np.array(shares, float), width, height))
            things[-1].classes = [names[int(index)]]
        yield Found(number, {"image": image}, things)


def _box(shares: Array, width: int, height: int) -> Thing:
    centre, size = shares.reshape(2, 2) * (width, height)
    return Thing(None, np.concatenate([centre - size / 2, centre + size / 2]).tolist())


def _segment(shares: Array, width: int, height: int) -> Thing:
    polygon = shares.reshape(-1, 2) * (width, height)
    box = np.concatenate([polygon.min(axis=0), polygon.max(axis=0)]).tolist()
    return Thing(None, box, mask=covered_pixels([polygon], width, height))


def _pose(shares: Array, width: int, height: int) -> Thing:
    thing, points = _box(shares[:4], width, height), shares[4:].reshape(17, 3)
    labelled = points[:, 2] > 0
    points[labelled, :2] = points[labelled, :2] * (width, height) - 0.5
    thing.columns["keypoints"], thing.within["keypoints"] = points, 1e-7 * max(width, height)
    return thing
