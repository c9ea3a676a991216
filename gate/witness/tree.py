"""A bounding volume hierarchy: nested boxes round some triangles, or round a frame's instances."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.vectors import Vector, keep, minus, moved
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel, step

DEEPEST = 60
_TINY = 1e-200  # keeps a direction's parts from 0

_Box = tuple[Vector, Vector]
_NO_BOX = ((np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf))

# A leaf holds `count` items from `first`. Any other has a count of 0, and two children from there.
NODE = np.dtype(
    [("low", "f8", 3), ("high", "f8", 3), ("first", "i4"), ("count", "i4"), ("depth", "i8")]
)
# `keys` are what a node may be split by: the middle along each axis, and the size.
ITEM = np.dtype([("low", "f8", 3), ("high", "f8", 3), ("keys", "f8", 4), ("number", "i8")])


def items_of(low: Array, high: Array) -> Array:
    items = np.empty(len(low), ITEM)
    items["low"], items["high"], items["number"] = low, high, np.arange(len(low))
    items["keys"][:, :3], items["keys"][:, 3] = low + high, (high - low).sum(axis=1)
    return items


@inline
def _with(box: _Box, item: np.void) -> _Box:
    (x, y, z), (i, j, k), low, high = box[0], box[1], item["low"], item["high"]
    least = min(x, low[0]), min(y, low[1]), min(z, low[2])
    return least, (max(i, high[0]), max(j, high[1]), max(k, high[2]))


@inline
def _area(box: _Box) -> float:
    x, y, z = minus(box[1], box[0])
    return x * y + y * z + z * x


@step
def _split(items: Array, spare: Array) -> int:
    """Part them halfway along the key that the surface area heuristic prefers.

    Returns how many come first.
    """
    best, middle, least = 0, -np.inf, np.inf
    for key in range(4):
        start, stop = np.inf, -np.inf
        for item in items:
            start, stop = min(start, item["keys"][key]), max(stop, item["keys"][key])
        lower, upper, below = _NO_BOX, _NO_BOX, 0
        for item in items:
            if item["keys"][key] < (start + stop) / 2:
                lower, below = _with(lower, item), below + 1
            else:
                upper = _with(upper, item)
        cost = _area(lower) * below + _area(upper) * (len(items) - below)
        if below and cost < least:
            best, middle, least = key, (start + stop) / 2, cost
    below = 0
    for i in range(len(items)):
        if items[i]["keys"][best] < middle:
            spare[0] = items[i]
            items[i] = items[below]
            items[below], below = spare[0], below + 1
    return below if below else len(items) // 2


@kernel
def build(items: Array, starts: Array, leaf_size: int, spare: Array, nodes: Array) -> int:
    """A tree over each range of the items, which it reorders. That from i has its root at 2 i.

    Returns where the last one ends.
    """
    stop = 0
    for tree in range(len(starts) - 1):
        at, stop = 2 * starts[tree], 2 * starts[tree] + 1
        nodes[at]["first"] = starts[tree]
        nodes[at]["count"] = starts[tree + 1] - starts[tree]
        nodes[at]["depth"] = 0
        while at < stop:
            node, at = nodes[at], at + 1
            first, count = node["first"], node["count"]
            box = _NO_BOX
            for item in items[first : first + count]:
                box = _with(box, item)
            keep(node["low"], box[0])
            keep(node["high"], box[1])
            if count > leaf_size and node["depth"] < DEEPEST:
                below = _split(items[first : first + count], spare)
                nodes[stop]["first"], nodes[stop]["count"] = first, below
                nodes[stop + 1]["first"], nodes[stop + 1]["count"] = first + below, count - below
                nodes[stop]["depth"] = nodes[stop + 1]["depth"] = node["depth"] + 1
                node["first"], node["count"], stop = stop, 0, stop + 2
    return stop


class Beam(NamedTuple):
    """All rays from one origin whose directions lie in a box."""

    origin: Vector
    to_low: Vector  # one over the direction that passes each low side first
    to_high: Vector
    endless: Vector  # infinity along an axis where the rays go both ways, or else 0


@inline
def beam_of(origin: Vector, least: Vector, most: Vector) -> Beam:
    (x, y, z) = moved(least, -_TINY, (1.0, 1.0, 1.0))
    (i, j, k) = moved(most, _TINY, (1.0, 1.0, 1.0))
    endless = np.inf if x < 0 < i else 0, np.inf if y < 0 < j else 0, np.inf if z < 0 < k else 0
    return Beam(origin, (1 / i, 1 / j, 1 / k), (1 / x, 1 / y, 1 / z), endless)


@inline
def _entry(node: np.void, beam: Beam, near: float, far: float) -> float:
    """Where a beam can first be in a node's box between `near` and `far`, or else infinity."""
    for axis in range(3):
        a = (node["low"][axis] - beam.origin[axis]) * beam.to_low[axis]
        b = (node["high"][axis] - beam.origin[axis]) * beam.to_high[axis]
        enters, leaves = a if a < b else b, (a if a > b else b) + beam.endless[axis]
        near, far = enters if enters > near else near, leaves if leaves < far else far
    return near if near <= far else np.inf


@inline
def next_leaf(
    nodes: Array, beam: Beam, near: float, far: float, stack: Array, waiting: int
) -> tuple[int, int]:
    """Go on through the nodes that wait on the stack, nearest first, to the next leaf that a beam
    enters. Returns it, or -1 at the end, and how many nodes still wait."""
    while waiting:
        waiting -= 1
        at = stack[np.uint64(waiting)]
        enters = _entry(nodes[np.uint64(at)], beam, near, far)
        while enters < np.inf:
            if nodes[np.uint64(at)]["count"]:
                return at, waiting
            first = int64(nodes[np.uint64(at)]["first"])
            a = _entry(nodes[np.uint64(first)], beam, near, far)
            b = _entry(nodes[np.uint64(first + 1)], beam, near, far)
            at = first + (b < a)
            enters = b if b < a else a
            stack[np.uint64(waiting)] = first + (b >= a)
            waiting += a + b < np.inf
    return -1, 0
