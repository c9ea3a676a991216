"""Rotations, affine maps and boxes, for many at once. They are the gate's own."""

import numpy as np
from numpy.typing import ArrayLike

from framegate.renderer.frame import Array


def about(axis: int, degrees: ArrayLike) -> Array:
    """(..., 3, 3) rotations, anticlockwise about x, y or z."""
    angle, (i, j) = np.radians(degrees, dtype=float), ((axis + 1) % 3, (axis + 2) % 3)
    turn = np.zeros((*np.shape(angle), 3, 3))
    turn[..., axis, axis] = 1
    turn[..., i, i] = turn[..., j, j] = np.cos(angle)
    turn[..., j, i], turn[..., i, j] = np.sin(angle), -np.sin(angle)
    return turn


def rotation(heading_deg: ArrayLike, pitch_deg: ArrayLike, roll_deg: ArrayLike) -> Array:
    return np.asarray(about(2, heading_deg) @ about(1, pitch_deg) @ about(0, roll_deg))


def vectors(*parts: ArrayLike) -> Array:
    return np.stack(np.broadcast_arrays(*parts), axis=-1).astype(float)


def block(corner: Array, sides: Array) -> Array:
    """(..., 3, 4): scales a mesh along the world's axes, and moves its origin."""
    corner, sides = np.broadcast_arrays(corner, sides)
    return np.concatenate([sides[..., None] * np.eye(3), corner[..., None]], axis=-1)


def bounds(world_from_mesh: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """The middle and the half sides of each box, once it is mapped and boxed again."""
    linear, half = world_from_mesh[..., :3], (high.astype(float) - low) / 2
    middle = np.einsum("...ij,...j->...i", linear, low + half) + world_from_mesh[..., 3]
    return middle, np.einsum("...ij,...j->...i", abs(linear), half)


def numbered(counts: Array) -> Array:
    """0 to n - 1 for each n in turn."""
    return np.asarray(np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts))
