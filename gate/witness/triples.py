"""The witness's own vector arithmetic, on tuples."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline

Triple = tuple[float, float, float]
Axes = tuple[Triple, Triple, Triple]


@inline
def triple(values: Array) -> Triple:
    return np.float64(values[0]), np.float64(values[1]), np.float64(values[2])


@inline
def keep(values: Array, a: Triple) -> None:
    values[0], values[1], values[2] = a


@inline
def axes_of(rows: Array) -> Axes:
    return triple(rows[0]), triple(rows[1]), triple(rows[2])


@inline
def inner(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def outer(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - b[1] * a[2], a[2] * b[0] - b[2] * a[0], a[0] * b[1] - b[0] * a[1]


@inline
def scaled(a: Triple, times: float) -> Triple:
    return times * a[0], times * a[1], times * a[2]


@inline
def minus(a: Triple, b: Triple) -> Triple:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def plus(a: Triple, times: float, b: Triple) -> Triple:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@inline
def unit(a: Triple) -> Triple:
    return scaled(a, 1 / np.sqrt(inner(a, a)))


@inline
def onto(axes: Axes, v: Triple) -> Triple:
    """The parts of `v` along each axis."""
    return inner(axes[0], v), inner(axes[1], v), inner(axes[2], v)


@inline
def along(axes: Axes, parts: Triple) -> Triple:
    """The vector with these parts along the axes."""
    return plus(plus(scaled(axes[0], parts[0]), parts[1], axes[1]), parts[2], axes[2])
