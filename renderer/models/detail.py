"""Measures how far a level of detail is from the full mesh: their Hausdorff distance."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.models.tree import Tree, tree_of
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.vectors import Vector, cross, dot, minus, vector

_HEADROOM = 1.1  # the answer is an upper bound, and at most this many times the true distance,
_FINEST = 0.002  # unless that is under this share of the mesh's size
_MOST_PIECES = 256  # that wait while a triangle is cut up; each cut adds one


@inline
def _to_edge(start: Vector, edge: Vector) -> float:
    along = min(max(-dot(start, edge) / (dot(edge, edge) + 1e-30), 0.0), 1.0)
    nearest = (start[0] + along * edge[0], start[1] + along * edge[1], start[2] + along * edge[2])
    return dot(nearest, nearest)


@step
def _squared_distance(point: Vector, triangle: Array) -> float:
    a, b = minus(vector(triangle[0]), point), minus(vector(triangle[1]), point)
    c = minus(vector(triangle[2]), point)
    normal = cross(minus(b, a), minus(c, a))
    if min(dot(normal, cross(a, b)), dot(normal, cross(b, c)), dot(normal, cross(c, a))) > 0.0:
        return dot(normal, a) * dot(normal, a) / dot(normal, normal)
    return min(_to_edge(a, minus(b, a)), _to_edge(b, minus(c, b)), _to_edge(c, minus(a, c)))


@inline
def _squared_to_box(point: Vector, box: Array) -> float:
    total = 0.0
    for axis in range(3):
        gap = max(box[0, axis] - point[axis], point[axis] - box[1, axis], 0.0)
        total += gap * gap
    return total


@inline
def _covers(target: Array, piece: Array, most: float) -> bool:
    """Distance from a triangle is convex, so it is greatest at one of the piece's corners."""
    for corner in range(3):  # noqa: SIM110 (a kernel has no generators)
        if _squared_distance(vector(piece[corner]), target) > most:
            return False
    return True


@step
def _cover(piece: Array, tree: Tree, likely: int, bound: float) -> tuple[int, float]:
    """A target that the whole piece is within `bound` of; or else -1, and its middle's distance."""
    targets, boxes, stack = tree
    nearest, most, leaves = np.inf, bound * bound, len(boxes) // 2
    if _covers(targets[likely], piece, most):
        return likely, 0.0
    a, b, c = vector(piece[0]), vector(piece[1]), vector(piece[2])
    middle = ((a[0] + b[0] + c[0]) / 3, (a[1] + b[1] + c[1]) / 3, (a[2] + b[2] + c[2]) / 3)
    stack[0], waiting = 1, 1
    while waiting:
        waiting -= 1
        node = stack[waiting]
        # Boxes are passed over once they can hold neither a nearer target nor one that covers.
        if _squared_to_box(middle, boxes[node]) > nearest and (
            max(
                _squared_to_box(a, boxes[node]),
                _squared_to_box(b, boxes[node]),
                _squared_to_box(c, boxes[node]),
            )
            > most
        ):
            continue
        if node < leaves:
            left, right = boxes[2 * node], boxes[2 * node + 1]
            nearer = 2 * node + (_squared_to_box(middle, right) < _squared_to_box(middle, left))
            stack[waiting], stack[waiting + 1], waiting = nearer ^ 1, nearer, waiting + 2
        elif node - leaves < len(targets):
            if _covers(targets[node - leaves], piece, most):
                return node - leaves, 0.0
            nearest = min(nearest, _squared_distance(middle, targets[node - leaves]))
    return -1, np.sqrt(nearest)


@step
def _halve(piece: Array, other: Array) -> None:
    """Across its longest edge, leaving one half in each."""
    start, longest = 0, 0.0
    for corner in range(3):
        edge = minus(vector(piece[corner]), vector(piece[(corner + 1) % 3]))
        if dot(edge, edge) > longest:
            start, longest = corner, dot(edge, edge)
    for axis in range(3):
        for corner in range(3):
            other[corner, axis] = piece[corner, axis]
        middle = (piece[start, axis] + piece[(start + 1) % 3, axis]) / 2
        piece[start, axis] = other[(start + 1) % 3, axis] = middle


@kernel
def _furthest(sources: Array, tree: Tree, bound: float, pieces: Array) -> float:
    """Raise `bound` until every point of the sources is that near to a target."""
    start = int64(0)
    for source in sources:
        for corner in range(3):
            for axis in range(3):
                pieces[0, corner, axis] = source[corner, axis]
        waiting = 1
        while waiting:
            found, distance = _cover(pieces[waiting - 1], tree, start, bound)
            if found >= 0:
                start, waiting = found, waiting - 1
            else:
                bound = max(bound, _HEADROOM * distance)
                _halve(pieces[waiting - 1], pieces[waiting])
                waiting += 1
    return bound


def error_between(full: Array, coarse: Array) -> float:
    """No point of either set of triangles, each (n, 3, 3), is further from the other set."""
    bound = _FINEST * float(np.ptp(full, axis=(0, 1)).max())
    for sources, targets in ((full, coarse), (coarse, full)):
        bound = _furthest(sources, tree_of(targets), bound, np.empty((_MOST_PIECES, 3, 3)))
    return bound
