"""Drops faces that lie on others. No ray could settle which of them it meets."""

from collections.abc import Sequence

import numpy as np

from framegate.factory.assets.parts import COLOUR, NORMAL, POSITION, UV, Part, area_vectors
from framegate.renderer.frame import Array

_STEPS = 2**16  # across the model; corners within one step of each other coincide


def number_rows(rows: Array) -> tuple[Array, Array]:
    """The first row of each value, in their order; and which of those each row equals."""
    rows = np.ascontiguousarray(rows + 0)  # the sum makes -0 into 0
    whole = rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()
    _, first, which = np.unique(whole, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[which]


def number_points(positions: Array) -> Array:
    """For positions (..., 3), a number from 0 that coincident ones share."""
    points = positions.reshape(-1, 3)
    size = max(np.ptp(points, axis=0).max(), 1e-300)
    x, y, z = np.floor((points - points.min(axis=0)) * (_STEPS / size) + 0.5).astype(np.int64).T
    return np.unique(x << 40 | y << 20 | z, return_inverse=True)[1].reshape(positions.shape[:-1])


def _is_first(rows: Array) -> Array:
    first = np.zeros(len(rows), bool)
    first[number_rows(rows)[0]] = True
    return first


def free_sides(points: Array, two_sided: Array) -> tuple[Array, Array]:
    """Whether each triangle (three point numbers) is the first to show its front, and its back.

    Any front comes before any back.
    """
    a, b, c = points.T
    winding, places = (a < b) ^ (b < c) ^ (a < c), np.sort(points, axis=1)
    sides = [np.column_stack([places, winding]), np.column_stack([places, ~winding])[two_sided]]
    first, back = _is_first(np.concatenate(sides)), np.zeros(len(points), bool)
    back[two_sided] = first[len(points) :]
    return first[: len(points)], back


def without_duplicates(parts: Sequence[Part]) -> list[Part]:
    """Also without triangles that have no area. Of two that coincide, an opaque one is kept."""
    parts = sorted(parts, key=lambda part: part.material.alpha_mode != "OPAQUE")
    counts = [len(part.corners) for part in parts]
    owner = np.repeat(np.arange(len(parts)), counts)
    two_sided = np.repeat([part.two_sided for part in parts], counts)
    positions = np.concatenate([part.corners[..., POSITION] for part in parts])
    points, kept = number_points(positions), np.asarray(area_vectors(positions).any(axis=1))
    kept[kept] = free_sides(points[kept], np.zeros(kept.sum(), bool))[0]

    # A face that is given once for each side, and looks the same on both, is one face.
    looks = np.concatenate([part.corners[..., UV.start : COLOUR.stop].max(1) for part in parts])
    both = kept & two_sided
    kept[both] = _is_first(np.column_stack([np.sort(points, axis=1), owner, looks])[both])

    front, back = np.zeros((2, len(kept)), bool)
    front[kept], back[kept] = free_sides(points[kept], two_sided[kept])
    distinct, ends = [], np.cumsum(counts)[:-1]
    for part, ahead, behind in zip(parts, np.split(front, ends), np.split(back, ends), strict=True):
        turned = part.corners[behind & ~ahead, ::-1]
        turned[..., NORMAL] *= -1
        one_sided = np.concatenate([part.corners[ahead & ~behind], turned])
        distinct += [Part(part.corners[ahead & behind], part.material, True)]
        distinct += [Part(one_sided, part.material, False)]
    return [part for part in distinct if len(part.corners)]
