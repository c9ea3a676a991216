"""Three-vectors as tuples, and affine maps as tuples of rows. Kernels keep both in registers."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, step

Vector = tuple[float, float, float]
Row = tuple[float, float, float, float]  # the last is the offset
Affine = tuple[Row, Row, Row]

ORIGIN = (0.0, 0.0, 0.0)


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inline
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def scaled(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def sizes(a: Vector) -> Vector:
    return abs(a[0]), abs(a[1]), abs(a[2])


@inline
def length(a: Vector) -> float:
    return float(np.sqrt(dot(a, a)))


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
def apply(rows: Affine, point: Vector) -> Vector:
    return apply_row(rows[0], point), apply_row(rows[1], point), apply_row(rows[2], point)


@inline
def rotate(rows: Affine, direction: Vector) -> Vector:
    """`apply`, without the offset."""
    return mix(axis_of(rows, 0), axis_of(rows, 1), axis_of(rows, 2), direction)


@inline
def _row(values: Array) -> Row:
    return (
        np.float64(values[0]),
        np.float64(values[1]),
        np.float64(values[2]),
        np.float64(values[3]),
    )


@inline
def affine(matrix: Array) -> Affine:
    return _row(matrix[0]), _row(matrix[1]), _row(matrix[2])


@inline
def axis_of(of: Affine, number: int) -> Vector:
    """One column. The last is where the origin goes."""
    return of[0][number], of[1][number], of[2][number]


@inline
def _row_after(row: Row, inner: Affine) -> Row:
    weights = (row[0], row[1], row[2])
    x = dot(weights, axis_of(inner, 0))
    y = dot(weights, axis_of(inner, 1))
    z = dot(weights, axis_of(inner, 2))
    return x, y, z, apply_row(row, axis_of(inner, 3))


@step
def compose(outer: Affine, inner: Affine) -> Affine:
    """The map that applies `inner`, and then `outer`."""
    return _row_after(outer[0], inner), _row_after(outer[1], inner), _row_after(outer[2], inner)


@inline
def _inverse_row(pose: Affine, number: int) -> Row:
    axis = axis_of(pose, number)
    return axis[0], axis[1], axis[2], -dot(axis, axis_of(pose, 3))


@step
def rigid_inverse(pose: Affine) -> Affine:
    return _inverse_row(pose, 0), _inverse_row(pose, 1), _inverse_row(pose, 2)


@inline
def from_columns(x: Vector, y: Vector, z: Vector, origin: Vector) -> Affine:
    """The map that takes the unit axes and the origin to these."""
    return (
        (x[0], y[0], z[0], origin[0]),
        (x[1], y[1], z[1], origin[1]),
        (x[2], y[2], z[2], origin[2]),
    )


@step
def turned(heading_deg: float, pitch_deg: float, roll_deg: float) -> Affine:
    """About z, then the turned y, then the turned x."""
    sin_heading, cos_heading = sin_cos(np.float64(heading_deg))
    sin_pitch, cos_pitch = sin_cos(np.float64(pitch_deg))
    sin, cos = sin_cos(np.float64(roll_deg))
    ahead = (cos_heading * cos_pitch, sin_heading * cos_pitch, -sin_pitch)
    left = (-sin_heading, cos_heading, 0.0)
    up = (cos_heading * sin_pitch, sin_heading * sin_pitch, cos_pitch)
    return from_columns(
        ahead, mix(left, up, ahead, (cos, sin, 0.0)), mix(left, up, ahead, (-sin, cos, 0.0)), ORIGIN
    )


@inline
def pitched(grade: float) -> Affine:
    """Turned about the world's y to lie on a slope."""
    cos = 1 / np.sqrt(1 + grade * grade)
    sin = grade * cos
    return from_columns((cos, 0.0, sin), (0.0, 1.0, 0.0), (-sin, 0.0, cos), ORIGIN)


@inline
def raked(along_x: float, along_y: float) -> Affine:
    """Sheared to lie on a slope, so that what was upright stays so."""
    return from_columns((1.0, 0.0, along_x), (0.0, 1.0, along_y), (0.0, 0.0, 1.0), ORIGIN)


@inline
def stretched(scale: Vector, origin: Vector) -> Affine:
    return from_columns((scale[0], 0.0, 0.0), (0.0, scale[1], 0.0), (0.0, 0.0, scale[2]), origin)


@step
def box_round(to_world: Affine, low: Vector, high: Vector) -> tuple[Vector, Vector]:
    """The middle and the half sides of the box along the world's axes that holds a mapped box."""
    half = scaled(minus(high, low), 0.5)
    x, y, z = axis_of(to_world, 0), axis_of(to_world, 1), axis_of(to_world, 2)
    reach = mix(sizes(x), sizes(y), sizes(z), half)
    return apply(to_world, minus(high, half)), reach


@inline
def store_affine(matrix: Array, values: Affine) -> None:
    for row in range(3):
        matrix[row, 0], matrix[row, 1], matrix[row, 2], matrix[row, 3] = values[row]


@inline
def store_vector(values: Array, a: Vector) -> None:
    values[0], values[1], values[2] = a
