"""Goes down a ray table's tree of tiles, to the pixels that some triangles may touch.

Many triangles go down together, a level at a time, so that no test waits for the one before. It
errs only by listing too many pixels, so its float32 decides no sample.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.lanes import WIDE_LANES, Lanes
from framegate.renderer.numeric.vectors import Vector, length, scaled, store_vector
from framegate.renderer.raster.rays import MOST_LEVELS, RayTable

TRIANGLES_AT_ONCE = 64

_ENOUGH_PARTS = 256  # of a level; no node's are added to so many
_NODES_AHEAD = 4  # of the one in hand, to the one that is asked for
_FEW_NODES = 2  # an instance's triangles start from the lowest level at which it is in so few

# A ray that meets a triangle lies in a ball, and above each of its edges. Those are planes through
# the eye, scaled so that none is ever longer than 1.
_BOUNDS = np.dtype(
    [
        ("centre", "f4", 3),
        ("radius", "f4"),
        ("edges", "f4", (3, 3)),  # at the middle row's instant
        ("changes", "f4", (3, 3)),  # by the last row's
        ("speeds", "f4", 3),  # the lengths of those
    ]
)


class Walk(NamedTuple):
    """Room to go down the tree. Level 0 is that of the pixels."""

    bounds: Array  # of each triangle
    parts: Array  # by level, those that may be touched: the triangle << 32 | the node or the pixel
    waiting: Array  # by level: the first of them that is yet to be opened, and how many there are


def blank_walk() -> Walk:
    parts = np.zeros((MOST_LEVELS + 1, _ENOUGH_PARTS + WIDE_LANES), np.int64)
    return Walk(np.zeros(TRIANGLES_AT_ONCE, _BOUNDS), parts, np.zeros((len(parts), 2), np.int64))


@inline
def triangle_of(part: int) -> np.uint64:
    return np.uint64(part >> 32)


@inline
def bound_by_ball(bounds: np.void, middle: Vector, radius: float) -> None:
    """Of the unit rays that meet this ball in space."""
    unit = 1.0 / length(middle)
    sine = radius * unit
    store_vector(bounds["centre"], scaled(middle, unit) if sine < 0.9 else (0.0, 0.0, 0.0))
    bounds["radius"] = sine * (1 + 0.5 * sine * sine) if sine < 0.9 else 1.0


@inline
def bound_by_edge(bounds: np.void, edge: int, plane: Vector, change: Vector) -> None:
    speed = length(change)
    unit = 1.0 / (length(plane) + speed + 1e-300)
    store_vector(bounds["edges"][edge], scaled(plane, unit))
    store_vector(bounds["changes"][edge], scaled(change, unit))
    bounds["speeds"][edge] = speed * unit


@inline
def along(plane: Array, x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    return x * plane[0] + y * plane[1] + z * plane[2]


@inline
def _touched(node: np.void, bounds: np.void, moves: int) -> int:
    """A bit for each of its parts."""
    x, y = lanes.wide_lanes_of((node["centre"][0],)), lanes.wide_lanes_of((node["centre"][1],))
    z, radius = lanes.wide_lanes_of((node["centre"][2],)), lanes.wide_lanes_of((node["radius"],))
    centre, reach = bounds["centre"], radius + bounds["radius"]
    dx, dy, dz = x - centre[0], y - centre[1], z - centre[2]
    margin = reach * reach - (dx * dx + dy * dy + dz * dz)
    for edge in range(3):
        above = along(bounds["edges"][edge], x, y, z) + radius
        if moves:
            change = along(bounds["changes"][edge], x, y, z)
            above = above + lanes.wide_lanes_of((node["row"],)) * change
            above = above + lanes.wide_lanes_of((node["spread"],)) * bounds["speeds"][edge]
        margin = lanes.least((margin, above))
    return int64(lanes.which_reach((margin, 0.0)))


@step
def open_nodes(table: RayTable, walk: Walk, level: int, moves: int) -> int:
    """Fill the level below with parts of this one's next nodes. Returns how many they are."""
    (first, stop), count = walk.waiting[level], int64(0)
    nodes, parts = walk.parts[level], walk.parts[level - 1]
    while first < stop and count < _ENOUGH_PARTS:
        listed, first = nodes[np.uint64(first)], first + 1
        ahead = table.nodes[np.uint32(nodes[np.uint64(min(first + _NODES_AHEAD, stop - 1))])]
        for axis in range(3):
            lanes.prefetch(ahead["centre"][axis])
        lanes.prefetch(ahead["radius"])
        lanes.prefetch(ahead["part"])
        node, triangle = table.nodes[np.uint32(listed)], listed >> 32 << 32
        touched = _touched(node, walk.bounds[triangle_of(listed)], moves)
        for lane in range(WIDE_LANES):  # a branch here would often be mispredicted
            parts[np.uint64(count)] = triangle | node["part"][lane]
            count += touched >> lane & 1
    walk.waiting[level, 0] = first
    walk.waiting[level - 1, 0], walk.waiting[level - 1, 1] = 0, count
    return count


@inline
def find_start(table: RayTable, walk: Walk, middle: Vector, radius: float) -> tuple[int, int, int]:
    """A level, and the one or two nodes of it that a ball in space touches; -1 stands for none."""
    bound_by_ball(walk.bounds[0], middle, radius)
    for edge in range(3):
        bound_by_edge(walk.bounds[0], edge, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0))
    level, count = table.levels, int64(1)
    walk.parts[level, 0] = len(table.nodes) - 1
    walk.waiting[level, 0], walk.waiting[level, 1] = 0, count
    while level > 1:
        below = open_nodes(table, walk, level, int64(0))
        if below > _FEW_NODES:
            break
        level, count = level - 1, below
    return level, walk.parts[level, 0] if count else -1, walk.parts[level, 1] if count > 1 else -1


@inline
def begin(walk: Walk, start: tuple[int, int, int], triangles: int) -> None:
    """Put so many triangles at the nodes that `find_start` gave."""
    (level, one, other), count = start, int64(0)
    for below in range(level):
        walk.waiting[below, 0] = walk.waiting[below, 1]
    for triangle in range(triangles):
        walk.parts[level, count] = triangle << 32 | one
        walk.parts[level, count + 1] = triangle << 32 | other
        count += 1 + (other >= 0)
    walk.waiting[level, 0], walk.waiting[level, 1] = 0, count


@inline
def next_pixels(table: RayTable, walk: Walk, top: int, moves: bool) -> int:
    """List more of them in `walk.parts[0]`, and return how many. It is 0 once there are no more."""
    level = int64(1)
    while level <= top:
        if walk.waiting[level, 0] == walk.waiting[level, 1]:
            level += 1
            continue
        count = open_nodes(table, walk, level, int64(moves))
        if count and level == 1:
            return count
        level = max(level - 1, 1)
    return 0
