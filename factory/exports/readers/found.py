"""What a reader finds in an export, in the release's own terms."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from framegate.renderer.frame import Array


@dataclass
class Thing:
    """An object. What its format does not hold stays None."""

    classes: Collection[str] | None  # those that its type can stand for
    box: Sequence[float]  # left, top, right, bottom; half-open
    ignored: bool = False
    mask: tuple[Array, ...] | None = None  # its pixels' rows and columns
    columns: dict[str, Any] = field(default_factory=dict)  # as in `Frame.objects`
    within: dict[str, float] = field(default_factory=dict)  # the rounding of some columns


@dataclass
class Found:
    """A frame."""

    number: int
    maps: dict[str, Array]  # as in `Frame`
    things: list[Thing]
    camera: dict[str, Any] = field(default_factory=dict)  # as in `Camera`
    listed_size: tuple[int, int] | None = None  # width and height, if the labels state them
    scene_seed: int | None = None
    # A camera-relative format's 3D boxes are in a frame at the camera that has this rotation.
    camera_from_labels: Array | None = None
    depth_step_mm: float = 0
    depth_reach_mm: float = np.inf  # anything farther is stored as nothing
    more: dict[str, Any] = field(default_factory=dict)  # for the format's own `differences`


def require(condition: object, problem: str) -> None:
    """For what a format demands of itself, whatever the release holds."""
    if not condition:
        raise ValueError(problem)


def pixels_of(source: Any) -> Array:
    with Image.open(source, formats=["PNG"]) as picture:
        return np.asarray(picture)


def numbers_in(folder: Path, prefix: str, suffix: str) -> Iterator[int]:
    """Of a folder's files, in rising order, at 8 bytes a file."""
    with os.scandir(folder) as entries:
        names = (entry.name.removeprefix(prefix).removesuffix(suffix) for entry in entries)
        return map(int, np.sort(np.fromiter(map(int, names), np.int64)))
