"""Bakes ambient occlusion: the share of the sky that a mesh leaves open at each of its vertices."""

from collections.abc import Sequence

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.shapes import Mesh, Shape, length, unit
from framegate.renderer.models.tree import Tree, tree_of
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, kernel, step
from framegate.renderer.numeric.vectors import Vector, cross, dot, minus, vector

_RAYS = 24  # over the whole sphere
_GOLDEN_DEG = 137.50776405003785
_REACH = 0.25  # as a share of the mesh's size
_LIFT_M, _INSET_M = 0.01, 0.06  # a vertex is often buried in the face that it meets
_LEAST_OPEN = 0.15  # light that has bounced still gets in
_THROUGH_A_CUT_OUT = 0.7


def _directions() -> Array:
    z = (2 * np.arange(_RAYS) + 1) / _RAYS - 1
    sin, cos = sin_cos(np.arange(_RAYS) * _GOLDEN_DEG + 10)
    return np.column_stack([cos * np.sqrt(1 - z * z), sin * np.sqrt(1 - z * z), z])


@inline
def _enters(box: Array, start: Vector, inverse: Vector, reach: float) -> bool:
    near, far = 0.0, reach
    for axis in range(3):
        rising = inverse[axis] > 0
        near = max(near, (box[1 - rising, axis] - start[axis]) * inverse[axis])
        far = min(far, (box[0 + rising, axis] - start[axis]) * inverse[axis])
    return near <= far


@inline
def _meets(triangle: Array, start: Vector, way: Vector, reach: float) -> bool:
    a, b = minus(vector(triangle[0]), start), minus(vector(triangle[1]), start)
    c = minus(vector(triangle[2]), start)
    u, v, w = dot(way, cross(b, c)), dot(way, cross(c, a)), dot(way, cross(a, b))
    return min(u, v, w) * max(u, v, w) > 0 and 0 < dot(a, cross(b, c)) / (u + v + w) < reach


@step
def _let_through(tree: Tree, each: float, start: Vector, way: Vector, reach: float) -> float:
    """`each` is the share that one triangle lets through."""
    targets, boxes, stack = tree
    inverse, leaves, share = (1 / way[0], 1 / way[1], 1 / way[2]), len(boxes) // 2, 1.0
    stack[0], waiting = 1, 1
    while waiting and share:
        waiting -= 1
        node = stack[waiting]
        if not _enters(boxes[node], start, inverse, reach):
            continue
        if node < leaves:
            stack[waiting], stack[waiting + 1], waiting = 2 * node, 2 * node + 1, waiting + 2
        elif _meets(targets[node - leaves], start, way, reach):
            share *= each
    return share


@kernel
def _trace(
    tree: Tree, each: float, starts: Array, ways: Array, reach: float, weights: Array
) -> None:
    for vertex, ray in np.ndindex(weights.shape):
        if weights[vertex, ray] > 0:
            start, way = vector(starts[vertex]), vector(ways[ray])
            weights[vertex, ray] *= _let_through(tree, each, start, way, reach)


def _bake(shape: Shape) -> None:
    rows, ways = np.concatenate(shape.vertices), _directions()
    corners = np.concatenate([numbers for numbers, _, _ in shape.faces])
    is_cut = np.concatenate([np.full(len(numbers), m.cut_out) for numbers, m, _ in shape.faces])
    triangles, inward = rows[corners, :3], np.zeros((len(rows), 3))
    np.add.at(inward, corners, np.roll(triangles, 1, 1) + np.roll(triangles, 2, 1) - 2 * triangles)
    inset_m = np.minimum(length(inward) / 12, _INSET_M)[:, None]
    starts = rows[:, :3] + _LIFT_M * rows[:, 3:6] + inset_m * unit(inward)
    weights = np.maximum(sum(rows[:, 3 + axis, None] * ways[:, axis] for axis in range(3)), 0.0)
    whole, reach = sum(weights.T), _REACH * float(np.ptp(rows[:, :3], axis=0).max())
    for own, each in ((triangles[~is_cut], 0.0), (triangles[is_cut], _THROUGH_A_CUT_OUT)):
        if len(own):
            _trace(tree_of(own), each, starts, ways, reach, weights)
    openness = _LEAST_OPEN + (1 - _LEAST_OPEN) * sum(weights.T) / np.maximum(whole, 1e-9)
    for surface in shape.vertices:
        surface[:, 11], openness = np.split(openness, [len(surface)])


def occluded(parts: Sequence[Mesh]) -> Sequence[Mesh]:
    """The same meshes, with that share in their vertices' alpha."""
    for shape in {id(s): s for mesh in parts if not mesh.layer for s in mesh.levels}.values():
        _bake(shape)
    return parts
