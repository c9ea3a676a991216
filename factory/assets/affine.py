"""Affine maps as arrays (..., n, n + 1). numpy's matrix product would depend on the CPU."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import cross, unit


def dot(a: Array, b: Array) -> Array:
    """Along the last axis, added in order."""
    return np.asarray(sum(a[..., i] * b[..., i] for i in range(a.shape[-1])))


def rotate(matrix: Array, directions: Array) -> Array:
    """`apply`, without the offset."""
    return dot(matrix[..., :-1], directions[..., None, :])


def apply(matrix: Array, points: Array) -> Array:
    return np.asarray(rotate(matrix, points) + matrix[..., -1])


def compose(outer: Array, inner: Array) -> Array:
    """The map that applies `inner`, and then `outer`."""
    product = dot(outer[..., :, None, :-1], inner.swapaxes(-1, -2)[..., None, :, :])
    product[..., -1] += outer[..., -1]
    return product


def _cofactors(matrix: Array) -> Array:
    """The transpose of the inverse, times the determinant, with no offset."""
    cofactors = np.zeros(matrix.shape)
    if matrix.shape[-2] == 2:
        cofactors[..., :2] = matrix[..., ::-1, 1::-1] * [(1, -1), (-1, 1)]
    else:
        cofactors[..., :3] = cross(matrix[..., [1, 2, 0], :3], matrix[..., [2, 0, 1], :3])
    return cofactors


def determinant(matrix: Array) -> Array:
    return dot(matrix[..., 0, :], _cofactors(matrix)[..., 0, :])


def inverse(matrix: Array) -> Array:
    """Of one map, whose determinant is not 0."""
    undone = np.zeros(matrix.shape)
    undone[:, :-1] = _cofactors(matrix)[:, :-1].T / determinant(matrix)
    undone[:, -1] = -rotate(undone, matrix[:, -1])
    return undone


def direction(vectors: Array) -> Array:
    """Of length 1, however short they were; or 0."""
    return unit(vectors / np.maximum(abs(vectors).max(axis=-1, keepdims=True), 1e-300))


def turn_normals(matrix: Array, normals: Array) -> Array:
    return direction(rotate(_cofactors(matrix), normals) * np.sign(determinant(matrix))[..., None])


def from_trs(translation: Array, quaternion: Array, scale: Array) -> Array:
    """Scale, then rotate, then translate. A quaternion is x, y, z, w."""
    x, y, z, w = np.moveaxis(quaternion, -1, 0)
    two = 2 / np.maximum(dot(quaternion, quaternion), 1e-300)
    rows = [
        (1 - two * (y * y + z * z), two * (x * y - z * w), two * (x * z + y * w)),
        (two * (x * y + z * w), 1 - two * (x * x + z * z), two * (y * z - x * w)),
        (two * (x * z - y * w), two * (y * z + x * w), 1 - two * (x * x + y * y)),
    ]
    linear = np.moveaxis(np.array(rows), (0, 1), (-2, -1)) * scale[..., None, :]
    return np.concatenate([linear, translation[..., None]], axis=-1)
