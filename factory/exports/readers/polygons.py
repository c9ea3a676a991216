"""Fills the polygons of an export."""

from collections.abc import Sequence

import numpy as np

from framegate.factory.exports.readers.found import require
from framegate.renderer.frame import Array

_ROUNDING_PX = 0.01  # seven decimals of the longest side, with room


def covered_pixels(polygons: Sequence[Array], width: int, height: int) -> tuple[Array, Array]:
    """The rows and columns inside any of them, by the even-odd rule. Each is (N, 2), x then y."""
    inside = np.zeros((height, width), bool)
    for given in polygons:
        starts = np.rint(given).astype(int)
        ends = np.roll(starts, 1, axis=0)
        on_edges = abs(given - starts).max() <= _ROUNDING_PX and (starts == ends).any(axis=1).all()
        require(on_edges, "a polygon does not follow the edges of pixels")
        require(((starts >= 0) & (starts <= (width, height))).all(), "a polygon leaves the image")
        (left, top), (right, bottom) = starts.min(axis=0), starts.max(axis=0)
        # Each end of an upright side turns over all that lies below it and to its right.
        flips = np.zeros((bottom - top + 1, right - left + 1), np.uint8)
        for x, y in (vertices[starts[:, 0] == ends[:, 0]].T for vertices in (starts, ends)):
            np.add.at(flips, (y - top, x - left), 1)
        inside[top:bottom, left:right] |= flips.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] % 2 == 1
    rows, columns = np.nonzero(inside)
    return rows, columns
