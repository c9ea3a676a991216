"""The outlines of one map, laid on the contrast of another in any way that they might be off."""

import functools
import math
from typing import NamedTuple, Self

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel

_MOST_EDGES = 12_000
_STRETCH_PX = 16
_LINE_PX = 3
_SIDE_WEIGHT = 3  # each side of things must show a third of the lead

# A warp's terms, each as the pixels by which it moves the picture's corner.
WARP_TERMS = ("zoom", "stretch_x", "stretch_y", "turn", "radial", "radial_4", "x", "y")


class Outline(NamedTuple):
    """Some of a frame's edges, as indices into its array of them."""

    axis: Array
    row: Array
    column: Array
    rises: Array

    @classmethod
    def of(cls, edges: Array) -> Self:
        places = np.flatnonzero(edges)
        if len(places) > _MOST_EDGES:
            places = places[
                np.random.default_rng(0).random(len(places)) < _MOST_EDGES / len(places)
            ]
        axis, row, column = np.unravel_index(places, edges.shape)
        return cls(axis.copy(), row.copy(), column.copy(), edges.flat[places] > 0)

    def take(self, which: Array | slice) -> "Outline":
        return Outline(*(np.ascontiguousarray(part[which]) for part in self))

    @property
    def place(self) -> Array:
        """Which line of the pixel grid each lies on."""
        return np.where(self.axis, self.row, self.column)

    def shifted(self, x: int | Array, y: int | Array) -> "Outline":
        return self._replace(row=self.row + y, column=self.column + x)

    def flipped(self, shape: tuple[int, ...], x: bool, y: bool) -> "Outline":
        row = shape[0] - 1 - self.axis - self.row if y else self.row
        column = shape[1] - 2 + self.axis - self.column if x else self.column
        return self._replace(row=row, column=column)

    def warped(self, shape: tuple[int, ...], terms: Array) -> "Outline":
        x, y = np.rint(np.tensordot(terms, _warp_basis(self, shape), 1)).astype(np.int64)
        return self.shifted(x, y)

    def under(self, contrast: Array) -> Array:
        """0 outside the picture."""
        rows, columns = (
            self.row.clip(0, contrast.shape[1] - 1),
            self.column.clip(0, contrast.shape[2] - 1),
        )
        inside = (rows == self.row) & (columns == self.column)
        return np.asarray(contrast[self.axis, rows, columns] * inside)


def _warp_basis(outline: Outline, shape: tuple[int, ...]) -> Array:
    """(terms, 2, edges): how far a pixel of each term moves each edge, in x and in y."""
    (height, width), corner = shape, math.hypot(*shape) / 2
    x = (outline.column + 1 - (outline.axis + width) / 2) / corner
    y = (outline.row + (outline.axis + 1 - height) / 2) / corner
    out, squared, zero = np.array([x, y]), x * x + y * y, np.zeros(len(x))
    radial = out * squared, out * squared**2
    return np.array(
        [out, [x, zero], [zero, y], [-y, x], *radial, [zero + 1, zero], [zero, zero + 1]]
    )


@kernel
def _add_windows(contrast: Array, outline: Outline, groups: Array, sums: Array) -> None:
    _, height, width = contrast.shape
    down, across = sums.shape[1] // 2, sums.shape[2] // 2
    for edge in range(len(groups)):
        row, column = outline.row[edge], outline.column[edge]
        first, stop = max(column - across, 0), min(column + across + 1, width)
        for y in range(max(row - down, 0), min(row + down + 1, height)):
            source = contrast[outline.axis[edge], y]
            target = sums[groups[edge], y - row + down]
            for x in range(first, stop):
                target[np.uintp(x - column + across)] += source[np.uintp(x)]


def support_by_shift(
    contrast: Array, outline: Outline, groups: Array, reach: tuple[int, int]
) -> Array:
    """(groups, 2 reach_y + 1, 2 reach_x + 1): the contrast under each group of edges."""
    sums = np.zeros((groups.max(initial=0) + 1, 2 * reach[0] + 1, 2 * reach[1] + 1), np.float32)
    _add_windows(contrast, outline, groups, sums)
    return sums


@kernel
def _add_warped(contrast: Array, outline: Outline, basis: Array, warps: Array, sums: Array) -> None:
    _, height, width = contrast.shape
    for edge in range(len(outline.axis)):
        for warp in range(len(warps)):
            x, y = outline.column[edge] + 0.5, outline.row[edge] + 0.5
            for term in range(warps.shape[1]):
                x += warps[warp, term] * basis[edge, 0, term]
                y += warps[warp, term] * basis[edge, 1, term]
            if 0 <= x < width and 0 <= y < height:
                sums[warp] += contrast[outline.axis[edge], int(y), int(x)]


def support_by_warp(contrast: Array, outline: Outline, warps: Array) -> Array:
    basis = np.ascontiguousarray(_warp_basis(outline, contrast.shape[1:]).T)
    _add_warped(contrast, outline, basis, np.ascontiguousarray(warps), sums := np.zeros(len(warps)))
    return sums


@functools.lru_cache(maxsize=8)
def simple_warps(height: int, width: int) -> Array:
    """Each of one term, from 4 px at the corners to a fifth of the way to the middle."""
    amounts = np.arange(4, np.hypot(height, width) / 10, 2.0)
    terms = np.eye(len(WARP_TERMS))[: WARP_TERMS.index("radial") + 1]
    return np.reshape(np.r_[amounts, -amounts][:, None, None] * terms, (-1, len(WARP_TERMS)))


def lead(contrast: Array, rival: Outline, declared: Outline, *, is_near: bool = False) -> float:
    """How surely the rival has more contrast than the declared outline, in the sds of its gains.

    Blur gives an edge's neighbours a part of its contrast, and edges on one line of the grid may
    share one fraction of a pixel. So against a rival a pixel away, each line counts once. One that
    is further off needs twice the contrast, and each stretch of a line counts once. A misplaced
    outline moves both sides of things, whereas a kerb or a glow draws only one.
    """
    side = max(contrast.shape)
    stretch_px = side if is_near else _STRETCH_PX
    keys, values = [], []
    for outline, weight in (rival, 1), (declared, -1 if is_near else -2):
        along = np.where(outline.axis, outline.column, outline.row).clip(0, side - 1) // stretch_px
        keys.append(
            ((along * side + outline.place.clip(0, side - 1)) * 2 + outline.axis) * 2
            + outline.rises
        )
        values.append(weight * outline.under(contrast))
    size = 4 * side * (side // stretch_px + 1)
    falling, rising = (
        np.bincount(np.concatenate(keys), np.concatenate(values), size).reshape(-1, 2).T
    )
    sides = (
        one.sum() / np.sqrt(np.square(one).sum() + 1) for one in (falling + rising, falling, rising)
    )
    return float(min(np.multiply([*sides], [1, _SIDE_WEIGHT, _SIDE_WEIGHT])))


def share_in_line(outline: Outline) -> float:
    """The most of its edges that one straight line takes in, by the Hough transform."""
    angles = np.linspace(0, np.pi, 720, endpoint=False)[:, None]
    across = np.sort(outline.column * np.cos(angles) + outline.row * np.sin(angles))
    order = np.arange(len(outline.axis))
    most = max((np.searchsorted(own, own + _LINE_PX) - order).max() for own in across)
    return float(most / len(order))


def displaced(outline: Outline, moved: Outline, slack_px: int) -> tuple[Outline, Outline, int]:
    """The edges that leave their own line, before and after; and the furthest that any goes."""
    apart = abs(np.where(outline.axis, moved.row - outline.row, moved.column - outline.column))
    return outline.take(apart > slack_px), moved.take(apart > slack_px), int(apart.max(initial=0))


def lead_if_moved(contrast: Array, outline: Outline, moved: Outline, slack_px: int) -> float:
    before, after, furthest_px = displaced(outline, moved, slack_px)
    return lead(contrast, after, before, is_near=furthest_px <= 1)
