"""The homogeneous coordinates in which samples and triangles meet.

Where lines stay straight, the sample at a column and row is (column, row, 1). Where they bend it is
its ray, from a table. Either way a point is its sample times its depth, and what varies over a
triangle is a plane over the samples, so later stages need not know which.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline
from framegate.renderer.numeric.vectors import Vector, vector
from framegate.renderer.raster.rays import NO_TABLE, RayTable


class Screen(NamedTuple):
    from_camera: Array  # (3, 4)
    to_camera: Array  # (3, 4)
    table: RayTable  # empty where lines stay straight
    rolls: bool  # whether the rows see different scenes


def _without_offset(matrix: Array) -> Array:
    return np.column_stack([matrix, np.zeros(3)])


def pinhole_screen(lens: Lens) -> Screen:
    matrices = _without_offset(lens.matrix()), _without_offset(lens.inverse_matrix())
    return Screen(*matrices, NO_TABLE, rolls=False)


def table_screen(table: RayTable, rolls: bool) -> Screen:
    return Screen(np.eye(3, 4), np.eye(3, 4), table, rolls)


@inline
def has_table(screen: Screen) -> bool:
    return len(screen.table.rays) > 0


@inline
def time_of(screen: Screen, row: int) -> float:
    """In seconds after the middle row's."""
    return np.float64(screen.table.row_times_s[row]) if screen.rolls else 0.0


@inline
def centre_of(screen: Screen, column: int, row: int) -> Vector:
    """The sample at a pixel's centre."""
    if has_table(screen):
        return vector(screen.table.rays[row, column, 0])
    return np.float64(column), np.float64(row), 1.0
