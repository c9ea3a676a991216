"""The witness's own vector arithmetic, on tuples."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline

Vector = tuple[float, float, float]


@inline
def vector(values: Array) -> Vector:
    return np.float64(values[0]), np.float64(values[1]), np.float64(values[2])


@inline
def keep(values: Array, a: Vector) -> None:
    values[0], values[1], values[2] = a


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]


@inline
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def moved(a: Vector, by: float, b: Vector) -> Vector:
    return a[0] + by * b[0], a[1] + by * b[1], a[2] + by * b[2]


@inline
def scaled(a: Vector, by: float) -> Vector:
    return by * a[0], by * a[1], by * a[2]


@inline
def unit(a: Vector) -> Vector:
    return scaled(a, 1 / np.sqrt(dot(a, a)))


@inline
def times(matrix: Array, a: Vector) -> Vector:
    """By the first three columns, as for a direction."""
    return dot(vector(matrix[0]), a), dot(vector(matrix[1]), a), dot(vector(matrix[2]), a)


@inline
def times_transposed(matrix: Array, a: Vector) -> Vector:
    first = scaled(vector(matrix[0]), a[0])
    return moved(moved(first, a[1], vector(matrix[1])), a[2], vector(matrix[2]))


@inline
def origin_of(matrix: Array) -> Vector:
    return matrix[0, 3], matrix[1, 3], matrix[2, 3]


@inline
def mapped(matrix: Array, point: Vector) -> Vector:
    return moved(origin_of(matrix), 1.0, times(matrix, point))
