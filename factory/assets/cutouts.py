"""Trims triangles to what is solid of them, since boxes and ground contact come from vertices."""

import itertools
import math

import numpy as np

from framegate.factory.assets.affine import dot
from framegate.factory.assets.parts import POSITION, UV
from framegate.renderer.frame import Array

# An outline has a side that faces each of these ways, in the texture.
_WAYS = np.array([w for w in itertools.product(range(-2, 3), repeat=2) if math.gcd(*w) == 1], float)
_WAYS_IN_SPACE = np.array([w for w in itertools.product((-1, 0, 1), repeat=3) if any(w)], float)
_ROWS_AT_ONCE = 2**17  # a triangle that spans more rows of texels than this is taken as solid
_MOST_TRIMMED = 2000  # beyond so many, only those at the outside of the part are trimmed
_FAR = 2**40


def _across(texels: Array, rows: Array) -> tuple[Array, Array]:
    """The least and greatest x of each triangle, within 1 of its row's y."""
    least, most = np.full(len(rows), np.inf), np.full(len(rows), -np.inf)
    for corner in range(3):
        (x0, y0), (x1, y1) = texels[:, corner - 1].T, texels[:, corner].T
        low, high = np.minimum(y0, y1), np.maximum(y0, y1)
        crosses, slope = (low <= rows + 1) & (high >= rows - 1), (x1 - x0) / (y1 - y0 + (y1 == y0))
        for y in (rows - 1, rows + 1):
            x = np.where(crosses, x0 + slope * (y.clip(low, high) - y0), np.nan)
            least, most = np.fmin(least, x), np.fmax(most, x)
    return least, most


def _gaps(marked: Array) -> Array:
    """How far it is from each texel to the next marked one in its row, which repeats."""
    side = len(marked)
    columns = np.where(np.tile(marked, 2), np.arange(2 * side), _FAR)
    return np.minimum.accumulate(columns[:, ::-1], axis=1)[:, ::-1][:, :side] - np.arange(side)


def _outlines(uvs: Array, marked: Array) -> Array:
    """For each triangle, how far its marked texels reach each way; -inf if it shows none.

    Filtering spreads a texel by 1 each way from its middle.
    """
    side = len(marked)
    flat, which = np.unique(uvs.reshape(-1, 6) + 0.0, axis=0, return_inverse=True)
    texels = flat.reshape(-1, 3, 2) * side - 0.5
    top, bottom = np.floor(texels[..., 1].min(axis=1)), np.ceil(texels[..., 1].max(axis=1))
    rightwards, leftwards = _gaps(marked), _gaps(marked[:, ::-1])[:, ::-1]
    reach = np.full((len(texels), len(_WAYS)), np.inf)
    scanned = np.flatnonzero((bottom - top < _ROWS_AT_ONCE) & (abs(texels).max((1, 2)) < 2**30))
    counts = (bottom - top + 1)[scanned].astype(np.int64)
    batches = np.cumsum(counts) // _ROWS_AT_ONCE
    for batch in np.unique(batches):
        some, heights = scanned[batches == batch], counts[batches == batch]
        owner, starts = np.repeat(some, heights), np.cumsum(heights) - heights
        rows = top[owner].astype(np.int64) + np.arange(len(owner)) - np.repeat(starts, heights)
        least, most = _across(texels[owner], rows)
        left, right = np.floor(least).astype(np.int64), np.ceil(most).astype(np.int64)
        first = left + rightwards[rows % side, left % side]
        last = right - leftwards[rows % side, right % side]
        for number, (x, y) in enumerate(_WAYS):
            far = x * (last if x > 0 else first) + y * rows + abs(x) + abs(y)
            reach[some, number] = np.maximum.reduceat(
                np.where(first <= right, far, -np.inf), starts
            )
    return reach[which.ravel()]


def shows_any(uvs: Array, marked: Array) -> Array:
    """Whether each triangle shows any marked texel of a square texture."""
    return np.asarray(_outlines(uvs, marked)[:, 0] > -np.inf)


def clipped(corners: Array, margins: Array) -> tuple[Array, Array]:
    """What is left where all the margins (triangles, 3, any) are 0 or more, and whose it is."""
    width, owner = corners.shape[-1], np.arange(len(corners)).repeat(3)
    points = np.concatenate([corners, margins], axis=-1).reshape(len(owner), -1)
    for margin in range(width, points.shape[1]):  # Sutherland and Hodgman's, on all at once
        after, starts = np.arange(len(owner)) + 1, np.searchsorted(owner, owner)
        after = np.where(after == np.searchsorted(owner, owner, "right"), starts, after)
        here, there = points[:, margin], points[after, margin]
        crosses = here * there < 0
        share = here / np.where(crosses, here - there, 1)
        both = np.stack([points, points + share[:, None] * (points[after] - points)], axis=1)
        kept = np.column_stack([here >= 0, crosses])
        points, owner = both[kept], owner.repeat(2)[kept.ravel()]
    starts = np.searchsorted(owner, owner)
    third = np.flatnonzero(np.arange(len(owner)) - starts >= 2)
    return points[np.column_stack([starts[third], third - 1, third]), :width], owner[third]


def _extremes(corners: Array) -> Array:
    return np.asarray(dot(corners[..., None, POSITION], _WAYS_IN_SPACE).max(axis=1))


def trimmed(corners: Array, solid: Array) -> Array:
    """Without the wholly clear triangles, and with the others cut to their convex outlines."""
    reach = _outlines(corners[..., UV], solid)
    corners, reach = corners[reach[:, 0] > -np.inf], reach[reach[:, 0] > -np.inf]
    margins = reach[:, None] - dot(corners[..., None, UV] * len(solid) - 0.5, _WAYS)
    cuts = margins.min(axis=1, keepdims=True) < -1  # a cut of under a texel is not worth it
    loose = np.flatnonzero(cuts.any(axis=(1, 2)))
    if not len(loose):
        return corners
    pieces, owner = clipped(corners[loose], np.where(cuts, margins, 1.0)[loose])
    if len(loose) > _MOST_TRIMMED:  # a tree's inner leaves decide no box
        outermost = _extremes(pieces).max(axis=0, initial=-np.inf)
        juts = (_extremes(corners[loose]) > outermost).any(axis=1)
        pieces, loose = pieces[juts[owner]], loose[juts]
    return np.concatenate([np.delete(corners, loose, axis=0), pieces])
