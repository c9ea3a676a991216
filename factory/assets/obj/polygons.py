"""Cuts a polygon, convex or not, into triangles."""

from collections.abc import Sequence
from itertools import pairwise

MAX_CORNERS = 2000  # of a polygon that is not convex

Point = Sequence[float]
Triangle = tuple[int, int, int]


def _flattened(points: Sequence[Point]) -> list[Point]:
    """Seen along the axis nearest to its normal, so that it runs anticlockwise."""
    normal, first = [0.0, 0.0, 0.0], points[0]
    for a, b in pairwise(points[1:]):
        for axis in range(3):
            i, j = axis - 2, axis - 1
            normal[axis] += _turn((first[i], first[j]), (a[i], a[j]), (b[i], b[j]))
    axis = max(range(3), key=lambda axis: abs(normal[axis]))
    i, j = (axis - 2, axis - 1) if normal[axis] > 0 else (axis - 1, axis - 2)
    return [(point[i], point[j]) for point in points]


def _turn(a: Point, b: Point, c: Point) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _is_ear(a: Point, b: Point, c: Point, dents: Sequence[Point]) -> bool:
    return _turn(a, b, c) > 0 and not any(
        _turn(a, b, p) >= 0 and _turn(b, c, p) >= 0 and _turn(c, a, p) >= 0 and p not in (a, b, c)
        for p in dents
    )


def triangulate(points: Sequence[Point]) -> list[Triangle]:
    """A fan from the first corner if it is convex; else by clipping ears."""
    flat, left = _flattened(points), list(range(len(points)))
    turns = [_turn(flat[i - 2], flat[i - 1], flat[i]) for i in left]
    dents = [flat[i - 1] for i in left if turns[i] <= 0]
    triangles: list[Triangle] = []
    if min(turns) < 0:
        if len(points) > MAX_CORNERS:
            raise ValueError(f"a concave face has over {MAX_CORNERS:,} corners; triangulate it")
        at = missed = 0
        while len(left) > 3 and missed < len(left):  # one that crosses itself runs out of ears
            a, b, c = (left[(at + step) % len(left)] for step in range(3))
            if _is_ear(flat[a], flat[b], flat[c], dents):
                triangles.append((a, b, c))
                left.remove(b)
                at, missed = left.index(a), 0
            else:
                at, missed = at + 1, missed + 1
    return triangles + [(left[0], b, c) for b, c in pairwise(left[1:])]
