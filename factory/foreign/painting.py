"""An instance map from a mask for each object: a file, run lengths or polygons."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from framegate.factory.foreign.readers.boxes import Box
from framegate.factory.foreign.readers.errors import FileError
from framegate.factory.formats import coco
from framegate.renderer.frame import Array

Mask = tuple[Array, Array]  # its rows and its columns


def _filled(polygon: Array, width: int, height: int) -> Array:
    """The flat indices of the pixels whose centres are inside, by the even-odd rule."""
    (x0, y0), (x1, y1) = polygon.T, np.roll(polygon, -1, axis=0).T
    first, stop = np.ceil(np.sort([y0, y1], axis=0) - 0.5).clip(0, height).astype(int)
    side = np.repeat(np.arange(len(polygon)), stop - first)
    rows = np.arange(len(side)) - np.repeat(np.cumsum(stop - first) - stop, stop - first)
    crossings = x0[side] + (rows + 0.5 - y0[side]) * (x1 - x0)[side] / (y1 - y0)[side]
    ends = np.sort(rows * (width + 1) + np.ceil(crossings - 0.5).clip(0, width).astype(int))
    starts, lengths = ends[::2], ends[1::2] - ends[::2]
    places = np.arange(lengths.sum()) + np.repeat(starts + lengths - np.cumsum(lengths), lengths)
    return np.asarray(places - places // (width + 1))


def _mask(segmentation: Any, width: int, height: int) -> tuple[Mask, Array]:
    """And the sides that it has by itself."""
    if isinstance(segmentation, dict):
        mask = coco.mask_pixels(coco.runs_of(segmentation), width, height)
        return mask, _extent(*mask)
    polygons = [np.reshape(np.array(part, float), (-1, 2)) for part in segmentation]
    corners = np.concatenate(polygons)
    pixels = np.concatenate([_filled(polygon, width, height) for polygon in polygons])
    return np.divmod(pixels, width), np.r_[corners.min(axis=0), corners.max(axis=0)]


def _extent(rows: Array, columns: Array) -> Array:
    if not len(rows):
        return np.zeros(4)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


class Painted(NamedTuple):
    ids: Array  # numbered from 1. Where masks overlap, the smaller is taken to be in front
    sides: Array  # (masks, 4): of each by itself
    shown: Array  # and of what is left of it

    @classmethod
    def of(cls, masks: Sequence[Mask], width: int, height: int) -> Self:
        ids = np.zeros((height, width), np.uint16)
        for at in sorted(range(len(masks)), key=lambda at: -len(masks[at][0])):
            ids[masks[at]] = at + 1
        left = (
            [part[ids[mask] == number] for part in mask] for number, mask in enumerate(masks, 1)
        )
        sides, shown = (
            np.reshape([_extent(*mask) for mask in some], (-1, 4)) for some in (masks, left)
        )
        return cls(ids, sides, shown)

    def fitted(self, boxes: list[Box], owners: Iterable[int]) -> list[Box]:
        """Each box as far from its painted mask as it is from its own.

        So an overlap, or a polygon's tip that holds no pixel's centre, is no fault of the box.
        """
        return [
            box._replace(sides=tuple(box.sides + self.shown[own] - self.sides[own]))
            for box, own in zip(boxes, owners, strict=True)
            if self.shown[own].any() or not self.sides[own].any()
        ]

    def fitted_to_nearest(self, boxes: list[Box]) -> list[Box]:
        if not len(self.sides):
            return boxes
        return self.fitted(
            boxes, (int(abs(self.sides - box.sides).sum(axis=1).argmin()) for box in boxes)
        )


def painted_boxes(boxes: list[Box], width: int, height: int) -> tuple[Array, list[Box]]:
    """The instance map of the boxes' own masks, and the boxes fitted to it."""
    for box in boxes:
        if not box.segmentation:
            raise FileError(f"has a {box.name} with no mask or polygon; leave out boxes.masks")
    own = [_mask(box.segmentation, width, height) for box in boxes]
    painted = Painted.of([mask for mask, _ in own], width, height)
    painted = painted._replace(sides=np.reshape([sides for _, sides in own], (-1, 4)))
    return painted.ids, painted.fitted(boxes, range(len(boxes)))
