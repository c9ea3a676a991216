"""Three-vectors as tuples, and affine maps as tuples of rows. Kernels keep both in registers."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, step

Vector = tuple[float, float, float]
Row = tuple[float, float, float, float]  # the last is the offset
Affine = tuple[Row, Row, Row]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def mix(a: Vector, b: Vector, c: Vector, weights: Vector) -> Vector:
    return (
        dot((a[0], b[0], c[0]), weights),
        dot((a[1], b[1], c[1]), weights),
        dot((a[2], b[2], c[2]), weights),
    )


@inline
def vector(values: Array) -> Vector:
    return np.float64(values[0]), np.float64(values[1]), np.float64(values[2])


@inline
def apply_row(row: Row, point: Vector) -> float:
    return row[0] * point[0] + row[1] * point[1] + row[2] * point[2] + row[3]


@inline
def apply(affine: Affine, point: Vector) -> Vector:
    return apply_row(affine[0], point), apply_row(affine[1], point), apply_row(affine[2], point)


@step
def _after_placing(row: Row, instance: np.void, sin: float, cos: float) -> Row:
    scale = instance["scale"]
    return (
        (row[0] * cos + row[1] * sin) * scale[0],
        (row[1] * cos - row[0] * sin) * scale[1],
        row[2] * scale[2],
        apply_row(row, vector(instance["position_m"])),
    )


@step
def from_mesh(from_world: Affine, instance: np.void) -> Affine:
    """The map that scales, turns and places an instance's mesh, then applies `from_world`."""
    sin, cos = sin_cos(np.float64(instance["heading_deg"]))
    return (
        _after_placing(from_world[0], instance, sin, cos),
        _after_placing(from_world[1], instance, sin, cos),
        _after_placing(from_world[2], instance, sin, cos),
    )


@step
def _screen_row(pose: Array, weights: Vector) -> Row:
    axis = (
        dot(vector(pose[0]), weights),
        dot(vector(pose[1]), weights),
        dot(vector(pose[2]), weights),
    )
    return axis[0], axis[1], axis[2], -dot(axis, (pose[0, 3], pose[1, 3], pose[2, 3]))


@step
def screen_from_world(intrinsics: Array, world_from_camera: Array) -> Affine:
    """Maps a point to (column x z, row x z, z), where z is its planar depth."""
    return (
        _screen_row(world_from_camera, vector(intrinsics[0])),
        _screen_row(world_from_camera, vector(intrinsics[1])),
        _screen_row(world_from_camera, vector(intrinsics[2])),
    )


@inline
def store_vector(values: Array, a: Vector) -> None:
    values[0], values[1], values[2] = a
