"""A table of each pixel's ray, for a picture in which straight lines bend, and its tree of tiles.

Lines bend through most lenses, and under a rolling shutter through any.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.lens import Lens
from framegate.renderer.data.scene import Motion
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel, step
from framegate.renderer.numeric.lanes import LANES, aligned_zeros
from framegate.renderer.numeric.vectors import (
    Vector,
    apply,
    dot,
    length,
    minus,
    plus,
    scaled,
    store_vector,
    vector,
)
from framegate.renderer.raster.shutter import turn_in_camera
from framegate.renderer.spec.constants import SAMPLE_OFFSETS

LEAF_SIDE = 4
_SLACK = 1e-9  # widens a ball past the rounding of its tests

# Four tiles, one in each lane. A ball holds the unit rays of each, and its rows are exposed within
# `spread_s` of `time_s`. A tile with no ray has a radius of minus infinity.
_NODE = np.dtype(
    [
        ("centre", "f8", (3, LANES)),
        *((name, "f8", LANES) for name in ("radius", "time_s", "spread_s")),
        # A tile is made of another node's, or is a leaf: -1 less the place of its top-left pixel.
        ("child", "i8", LANES),
    ]
)
_ABSENT = 2**62


class RayTable(NamedTuple):
    """In the camera's frame at the middle row's instant."""

    # (rows, columns, 3, 3): the ray through a pixel's centre, at a depth of 1, and how that changes
    # in a step across and in a step down. They are NaN outside the image circle.
    rays: Array
    row_times_s: Array
    nodes: Array  # the root is last


NO_TABLE = RayTable(np.zeros((0, 0, 3, 3)), np.zeros(0), np.zeros(0, _NODE))


def _tree(width: int, height: int) -> Array:
    """Each level joins the tiles of the one before, two by two."""
    rows, columns = np.mgrid[:height:LEAF_SIDE, :width:LEAF_SIDE]
    tiles, levels = -1 - (rows * width + columns), list[Array]()
    while tiles.size > 1 or not levels:
        even = np.pad(tiles, [(0, side % 2) for side in tiles.shape], constant_values=_ABSENT)
        fours = even.reshape(len(even) // 2, 2, -1, 2).swapaxes(1, 2)
        tiles = sum(map(len, levels)) + np.arange(fours.size // LANES).reshape(fours.shape[:2])
        levels.append(fours.reshape(-1, LANES))
    nodes = aligned_zeros((sum(map(len, levels)),), _NODE)
    nodes["child"] = np.concatenate(levels)
    return nodes


@inline
def _slope(before: Vector, centre: Vector, after: Vector) -> Vector:
    """From the neighbours on both sides, or on the one side that has a ray."""
    has_before, has_after = before[0] == before[0], after[0] == after[0]
    change = minus(after if has_after else centre, before if has_before else centre)
    return scaled(change, 0.5 if has_before and has_after else 1.0)


@kernel
def _fill_rays(padded: Array, rays: Array) -> None:
    for row, column in np.ndindex(rays.shape[:2]):
        centre, out = vector(padded[row + 1, column + 1]), rays[row, column]
        left, right = vector(padded[row + 1, column]), vector(padded[row + 1, column + 2])
        above, below = vector(padded[row, column + 1]), vector(padded[row + 2, column + 1])
        store_vector(out[0], centre)
        store_vector(out[1], _slope(left, centre, right))
        store_vector(out[2], _slope(above, centre, below))


@kernel
def _turn_rays(still: Array, pose: Array, angles_deg: Array, rays: Array) -> None:
    for row in range(len(rays)):
        turn = turn_in_camera(pose, angles_deg[row])
        for column in range(rays.shape[1]):
            for part in range(3):
                store_vector(rays[row, column, part], apply(turn, vector(still[row, column, part])))


@inline
def _pixel_ball(pixel: Array) -> tuple[Vector, float]:
    """Round the unit rays of its samples."""
    centre, across, down, furthest = vector(pixel[0]), vector(pixel[1]), vector(pixel[2]), 0.0
    for x, y in SAMPLE_OFFSETS:
        offset = plus(scaled(across, x), scaled(down, y))
        furthest = max(furthest, dot(offset, offset))
    unit = 1.0 / length(centre)
    share = np.sqrt(furthest) * unit
    return scaled(centre, unit), share * (1 + 2 * share) + _SLACK


@step
def _enclose(balls: Array, node: np.void, lane: int) -> None:
    """`balls` has a row of centre and radius for each part of the tile that has rays."""
    total = (0.0, 0.0, 0.0)
    for ball in balls:
        total = plus(total, vector(ball))
    centre, radius = scaled(total, 1.0 / max(len(balls), 1)), -np.inf
    for ball in balls:
        radius = max(radius, length(minus(vector(ball), centre)) + ball[3])
    store_vector(node["centre"][:, lane], centre)
    node["radius"][lane] = radius


@kernel
def _fit_balls(table: RayTable, balls: Array) -> None:
    width = table.rays.shape[1]
    for node in table.nodes:
        for lane, child in enumerate(node["child"]):
            count = 0
            if child < 0:
                top, left = divmod(-1 - child, width)
                for line in table.rays[top : top + LEAF_SIDE]:
                    for pixel in line[left : left + LEAF_SIDE]:
                        centre, balls[count, 3] = _pixel_ball(pixel)
                        store_vector(balls[count], centre)
                        count += centre[0] == centre[0]
            elif child != _ABSENT:
                for part in range(LANES):
                    store_vector(balls[count], vector(table.nodes[child]["centre"][:, part]))
                    balls[count, 3] = table.nodes[child]["radius"][part]
                    count += balls[count, 3] >= 0
            _enclose(balls[:count], node, lane)


@kernel
def _fit_times(table: RayTable) -> None:
    height, width = table.rays.shape[:2]
    for node in table.nodes:
        for lane, child in enumerate(node["child"]):
            first = last = 0.0
            if child < 0:
                top = (-1 - child) // width
                first = table.row_times_s[top]
                last = table.row_times_s[min(top + LEAF_SIDE, height) - 1]
            elif child != _ABSENT:
                inner, first, last = table.nodes[child], np.inf, -np.inf
                for part in range(LANES):
                    if inner["child"][part] != _ABSENT:
                        first = min(first, inner["time_s"][part] - inner["spread_s"][part])
                        last = max(last, inner["time_s"][part] + inner["spread_s"][part])
            node["time_s"][lane], node["spread_s"][lane] = (first + last) / 2, abs(last - first) / 2


class RayTables:
    """Keeps its buffers, and works out again only what a scene changes."""

    def __init__(self, width: int, height: int) -> None:
        self._columns, self._rows = np.arange(-1, width + 1), np.arange(-1, height + 1)[:, None]
        self._still, self._turned = np.empty((2, height, width, 3, 3))
        self._nodes, self._balls = _tree(width, height), np.empty((LEAF_SIDE**2 + 1, 4))
        self._lens: object = None
        self._fitted: object = None

    def still(self, lens: Lens) -> Array:
        """`RayTable.rays`, each in the camera's frame at its own row's instant."""
        if lens.key != self._lens:
            _fill_rays(lens.depth_rays(self._columns, self._rows), self._still)
            self._lens = lens.key
        return self._still

    def fix(self, rays: Array) -> None:
        """Take (rows, columns, 3) rays that no lens gives, and that have no samples beside them."""
        self._still[:, :, 0], self._still[:, :, 1:], self._lens = rays, 0, "fixed"

    def __call__(self, pose: Array, motion: Motion) -> RayTable:
        """Of the rays that it was last given."""
        still = self._still
        angles_deg = motion.turn_deg_per_s * motion.row_times_s
        turns = bool(angles_deg[0])
        table = RayTable(self._turned if turns else still, motion.row_times_s, self._nodes)
        # Turning about the world's z leaves that axis where it was in the camera's frame.
        key = self._lens, turns and (angles_deg[0], pose[2, :3].tobytes())
        if key != self._fitted:
            if turns:
                _turn_rays(still, pose, angles_deg, self._turned)
            _fit_balls(table, self._balls)
            self._fitted = key
        _fit_times(table)
        return table
