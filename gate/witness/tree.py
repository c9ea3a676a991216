"""A bounding volume hierarchy: nested boxes round some triangles, or round a frame's instances."""

import numpy as np

from framegate.gate.witness.vectors import Vector
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel, step

DEEPEST = 60

# A leaf holds `count` items from `first`. Any other has a count of 0, and its two children at `first`.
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


@step
def _cost(items: Array, key: int, start: float, stop: float) -> float:
    """The surface area heuristic: of the items with a key in this range, their box's area by their count."""
    low, high, count = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf), 0
    for item in items:
        if start <= item["keys"][key] < stop:
            a, b, count = item["low"], item["high"], count + 1
            low = min(low[0], a[0]), min(low[1], a[1]), min(low[2], a[2])
            high = max(high[0], b[0]), max(high[1], b[1]), max(high[2], b[2])
    x, y, z = high[0] - low[0], high[1] - low[1], high[2] - low[2]
    return (x * y + y * z + z * x) * count if count else np.inf


@step
def _split(items: Array, spare: Array) -> int:
    """Sort them about the middle of the best key, and return how many lie below it."""
    best, middle, least = 0, -np.inf, np.inf
    for key in range(4):
        start, stop = np.inf, -np.inf
        for item in items:
            start, stop = min(start, item["keys"][key]), max(stop, item["keys"][key])
        at = (start + stop) / 2
        cost = _cost(items, key, -np.inf, at) + _cost(items, key, at, np.inf)
        if cost < least:
            best, middle, least = key, at, cost
    below = 0
    for i in range(len(items)):
        if items[i]["keys"][best] < middle:
            spare[0] = items[i]
            items[i], items[below] = items[below], spare[0]
            below += 1
    return below


@kernel
def build(items: Array, starts: Array, leaf_size: int, spare: Array, nodes: Array) -> None:
    """A tree over each range of the items, which it reorders. That from i has its root at 2 i."""
    for tree in range(len(starts) - 1):
        at, stop = 2 * starts[tree], 2 * starts[tree] + 1
        nodes[at]["first"], nodes[at]["count"], nodes[at]["depth"] = (
            starts[tree],
            starts[tree + 1] - starts[tree],
            0,
        )
        while at < stop:
            node, at = nodes[at], at + 1
            first, count = node["first"], node["count"]
            own = items[first : first + count]
            for axis in range(3):
                node["low"][axis], node["high"][axis] = np.inf, -np.inf
                for item in own:
                    node["low"][axis] = min(node["low"][axis], item["low"][axis])
                    node["high"][axis] = max(node["high"][axis], item["high"][axis])
            below = _split(own, spare) if count > leaf_size and node["depth"] < DEEPEST else 0
            if below:
                nodes[stop]["first"], nodes[stop]["count"] = first, below
                nodes[stop + 1]["first"], nodes[stop + 1]["count"] = first + below, count - below
                nodes[stop]["depth"] = nodes[stop + 1]["depth"] = node["depth"] + 1
                node["first"], node["count"], stop = stop, 0, stop + 2


@inline
def entry(node: np.void, origin: Vector, inverse: Vector, near: float, far: float) -> float:
    """Where a ray enters a node's box between `near` and `far`, or else infinity."""
    for axis in range(3):
        a = (node["low"][axis] - origin[axis]) * inverse[axis]
        b = (node["high"][axis] - origin[axis]) * inverse[axis]
        near, far = max(near, min(a, b)), min(far, max(a, b))
    return near if near <= far else np.inf


@inline
def next_leaf(
    nodes: Array,
    origin: Vector,
    inverse: Vector,
    near: float,
    far: float,
    stack: Array,
    waiting: int,
) -> tuple[int, int]:
    """Go on through the nodes that wait on the stack, nearest first, to the next leaf that a ray
    enters. Returns it, or -1 at the end, and how many nodes still wait."""
    while waiting:
        waiting -= 1
        at = stack[np.uint64(waiting)]
        enters = entry(nodes[np.uint64(at)], origin, inverse, near, far)
        while enters < np.inf:
            if nodes[np.uint64(at)]["count"]:
                return at, waiting
            first = int64(nodes[np.uint64(at)]["first"])
            a = entry(nodes[np.uint64(first)], origin, inverse, near, far)
            b = entry(nodes[np.uint64(first + 1)], origin, inverse, near, far)
            at, enters, stack[np.uint64(waiting)] = first + (b < a), min(a, b), first + (b >= a)
            waiting += max(a, b) < np.inf
    return -1, 0
