"""Makes a model's levels of detail, by merging vertices that are near each other.

Packing measures how far each level is from the full mesh, and that decides where it is drawn. But
a pole that has shrunk to a line is near to the pole, so here every part must also keep its area.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from framegate.factory.assets.duplicates import free_sides, number_points, number_rows
from framegate.factory.assets.materials import Surface
from framegate.factory.assets.parts import COLOUR, NORMAL, POSITION, UV, area_vectors
from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import Shape, length, unit
from framegate.renderer.spec.constants import (
    DETAIL_ERROR_PX,
    DETAIL_MOST_RADIUS_M,
    DETAIL_RADIUS_PX,
)

_CELL_PER_ERROR = 3.0  # merging within a cell moves a surface by about a third of the cell
_AREA_KEPT = 0.6  # a cell that keeps less of the area round it is split
_MOST_SPLITS = 5  # and after so many, its vertices stay as they are
_FEWEST = 500  # triangles that are worth simplifying
_WORTHWHILE = 0.7  # the most that a level may keep of the triangles of the one before


def _means(groups: Array, values: Array) -> Array:
    sums = np.column_stack([np.bincount(groups, column) for column in values.T])
    return np.asarray(sums / np.maximum(np.bincount(groups), 1)[:, None])


def _components(starts: Array, ends: Array, count: int) -> Array:
    """For each of `count` nodes, a number that it shares with all that these edges join it to."""
    graph = coo_array((np.ones(len(starts), bool), (starts, ends)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1])


def _averaged(values: Array, faces: Array, clusters: Array) -> Array:
    """At each corner, the mean of a value over its cluster, but not across a seam."""
    flat = values.reshape(faces.size, -1)
    first, vertex = number_rows(np.column_stack([faces.ravel(), flat]))
    corners, inside = vertex.reshape(-1, 3), clusters == np.roll(clusters, 1, axis=1)
    groups = _components(corners[inside], np.roll(corners, 1, axis=1)[inside], len(first))
    return np.asarray(_means(groups, flat[first])[groups[corners]])


def _clusters(points: Array, faces: Array, cell_m: float) -> tuple[Array, Array]:
    """The cluster of each point, and each cluster's middle. Separate pieces share none."""
    piece = _components(faces[:, :2].ravel(), faces[:, 1:].ravel(), len(points))
    areas = length(area_vectors(points[faces])).repeat(3)
    splits, offsets = np.zeros(len(points), np.int64), (points - points.min(axis=0)) / cell_m
    for _ in range(3 * _MOST_SPLITS):
        cells = np.floor(offsets * (1 << splits)[:, None]).astype(np.int64)
        alone = np.where(splits > _MOST_SPLITS, np.arange(len(points)), -1)
        _, cluster = number_rows(np.column_stack([cells, piece, splits, alone]))
        middles, at_corners = _means(cluster, points), cluster[faces]
        left = length(area_vectors(middles[at_corners])).repeat(3)
        before, after = (np.bincount(at_corners.ravel(), of) for of in (areas, left))
        thin = (after < _AREA_KEPT * before) & (np.bincount(cluster) > 1)
        if not thin.any():
            break
        splits += thin[cluster]
    return cluster, middles


def _simplified(surfaces: Sequence[Surface], cell_m: float) -> list[Surface]:
    """Cut-outs and glass stay as they are, since moving them would move their holes."""
    opaque = [surface for surface in surfaces if surface.is_opaque]
    if not opaque:
        return list(surfaces)
    positions = np.concatenate([surface.corners[..., POSITION] for surface in opaque])
    faces = number_points(positions)
    points = positions.reshape(-1, 3)[np.unique(faces, return_index=True)[1]]
    cluster, middles = _clusters(points, faces, cell_m)
    clusters, counts = cluster[faces], [len(surface.corners) for surface in opaque]
    kept = np.asarray(area_vectors(middles[clusters]).any(axis=1))
    two_sided = np.repeat([bool(surface.two_sided) for surface in opaque], counts)
    if kept.any():  # of two-sided triangles that now coincide, one will do
        merged = np.where(two_sided[:, None], np.sort(clusters, axis=1), clusters)
        kept[kept] = free_sides(merged[kept], two_sided[kept])[0]
    coarse = []
    for surface, stop in zip(opaque, np.cumsum(counts), strict=True):
        own = slice(stop - len(surface.corners), stop)
        corners = surface.corners[kept[own]]
        corners[..., POSITION] = middles[clusters[own][kept[own]]]
        for columns in (NORMAL, UV, COLOUR):
            values = _averaged(surface.corners[..., columns], faces[own], clusters[own])
            corners[..., columns] = values[kept[own]]
        corners[..., NORMAL] = unit(corners[..., NORMAL])
        if len(corners):
            coarse.append(surface._replace(corners=corners))
    return coarse + [surface for surface in surfaces if not surface.is_opaque]


def _shape(surfaces: Sequence[Surface]) -> Shape:
    shape = Shape()
    for corners, material, two_sided in surfaces:
        rows = corners.reshape(-1, corners.shape[-1]).astype(np.float32)
        first, numbers = number_rows(rows)
        positions, normals, uvs, colours = (
            rows[first, at] for at in (POSITION, NORMAL, UV, COLOUR)
        )
        faces = numbers.reshape(-1, 3)
        shape.add(positions, normals, uvs, faces, material, two_sided, colours.clip(0, 1))
    return shape


def count_triangles(surfaces: Sequence[Surface]) -> int:
    return sum(len(surface.corners) for surface in surfaces)


def levels_of(surfaces: Sequence[Surface], radius_m: float) -> list[Shape]:
    """Each coarser one is about as far off as is allowed where it can first be drawn."""
    levels, count = [_shape(surfaces)], count_triangles(surfaces)
    for radius_px in DETAIL_RADIUS_PX:
        allowed_m = DETAIL_ERROR_PX * min(radius_m, DETAIL_MOST_RADIUS_M) / radius_px
        coarse = _simplified(surfaces, _CELL_PER_ERROR * allowed_m) if count > _FEWEST else []
        if 0 < count_triangles(coarse) <= _WORTHWHILE * count:
            levels, count = [*levels, _shape(coarse)], count_triangles(coarse)
        else:
            levels.append(levels[-1])
    return levels
