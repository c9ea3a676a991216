"""The homogeneous coordinates in which samples and triangles meet.

Through a pinhole, the sample at a column and row is (column, row, 1). Through any other lens it is
its ray, from a table. Either way a point is its sample times its depth, and what varies over a
triangle is a plane over the samples, so later stages need not know which.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline
from framegate.renderer.numeric.vectors import Vector, vector
from framegate.renderer.raster.tiles import RayTable


class Screen(NamedTuple):
    from_camera: Array  # (3, 4)
    to_camera: Array  # (3, 4)
    rays: Array  # (rows, columns, 3, lanes); empty for a pinhole
    ray_steps: Array  # (rows, columns, 2, 3): how a ray changes over its pixel, across and down


def _without_offset(matrix: Array) -> Array:
    return np.column_stack([matrix, np.zeros(3)])


def pinhole_screen(lens: Lens) -> Screen:
    none = np.zeros((0, 0, 0, 0))
    return Screen(
        _without_offset(lens.matrix()), _without_offset(lens.inverse_matrix()), none, none
    )


def table_screen(lens: Lens, table: RayTable) -> Screen:
    rows, columns = np.arange(len(table.rays))[:, None], np.arange(table.rays.shape[1])
    steps = [
        lens.depth_rays(columns + x, rows + y) - lens.depth_rays(columns - x, rows - y)
        for x, y in ((0.5, 0), (0, 0.5))
    ]
    return Screen(np.eye(3, 4), np.eye(3, 4), table.rays, np.stack(steps, axis=2))


@inline
def has_table(screen: Screen) -> bool:
    return len(screen.rays) > 0


@inline
def centre_of(screen: Screen, column: int, row: int) -> Vector:
    """The sample at a pixel's centre."""
    if has_table(screen):
        return vector(screen.rays[row, column, :, 0])
    return np.float64(column), np.float64(row), 1.0
