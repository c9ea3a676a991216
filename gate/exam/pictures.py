"""Labelled pictures, rendered or photographed, and the one rule for whom a detector must find."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from framegate.gate.exam.settings import ExamSettings
from framegate.renderer.frame import Array

# A frame lower than the detector's window is scored whole.
WINDOW_HEIGHT_PX = 64


class Figure(NamedTuple):
    """Somebody in a picture, or a crowd."""

    box: tuple[float, float, float, float]  # left, top, right, bottom of what is visible
    pedestrian: bool  # False for a crowd, a rider, or someone whom the labels call not visible
    visible_fraction: float = 1.0


@dataclass(frozen=True)
class Picture:
    """Its labels are at hand, and its pixels are read when they are needed."""

    name: str
    width: int
    height: int
    pixels: Callable[[], Array]  # (H, W, 3) uint8
    figures: list[Figure]
    scene: int  # pictures of one scene are never treated as independent
    sequence: str | None = None

    @property
    def scored_whole(self) -> bool:
        return self.height < WINDOW_HEIGHT_PX

    def boxes(self, settings: ExamSettings) -> tuple[Array, Array]:
        """The people who must be found, tallest first, and the regions that count neither way."""
        figures = sorted(self.figures, key=lambda figure: figure.box[1] - figure.box[3])
        boxes = np.array([figure.box for figure in figures], np.float64).reshape(-1, 4)
        boxes = boxes.clip(0, [self.width, self.height, self.width, self.height])
        counts = np.array([figure.pedestrian for figure in figures], bool)
        if not self.scored_whole:
            counts &= boxes[:, 3] - boxes[:, 1] >= settings.min_height_px
            counts &= (
                np.array([f.visible_fraction for f in figures]) >= settings.min_visible_fraction
            )
        return boxes[counts], boxes[~counts]


def figures_of(objects: Array, classes: Mapping[int, str]) -> list[Figure]:
    """The people and riders among a frame's objects."""
    fields = objects.dtype.names or ()
    figures = []
    people = [label for label, name in classes.items() if name in ("person", "rider")]
    for row in objects[np.isin(objects["label"], people) & (objects["pixels"] > 0)]:
        fraction = row["visible_fraction"] if "visible_fraction" in fields else 1.0
        inside = 1 - row["truncation"] if "truncation" in fields else 1.0
        visible = row["visible"] if "visible" in fields else True
        pedestrian = bool(visible and classes[int(row["label"])] == "person")
        figures.append(Figure(tuple(row["box"].tolist()), pedestrian, float(fraction * inside)))
    return figures


def shared_area(boxes: Array, others: Array) -> Array:
    """The area that each box has in common with each of the others: (n, m)."""
    low = np.maximum(boxes[:, None, :2], others[None, :, :2])
    high = np.minimum(boxes[:, None, 2:], others[None, :, 2:])
    return np.asarray(np.maximum(high - low, 0).prod(axis=-1))
