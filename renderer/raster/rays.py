"""A table of each pixel's ray, for a picture in which straight lines bend, and its tree of tiles.

Lines bend through most lenses, and under a rolling shutter through any.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.lens import Lens
from framegate.renderer.data.scene import Motion
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.numeric.lanes import WIDE_LANES, aligned_zeros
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

MOST_LEVELS = 8  # of nodes, which is enough for rows and columns of 16 bits

_SIDE = 4  # a tile is so many smaller tiles, or pixels, each way
_BAND_ROWS = 64  # of rays are worked out at once, which keeps the intermediate arrays small
_SLACK = 4e-6  # widens a ball past the rounding of its tests, which are in float32

# One tile, with a part in each lane. A ball holds the unit rays of each part, and a part with no
# ray has a radius of minus infinity. Its rows are within `spread` of `row`, on a scale from -1 at
# the top of the picture to 1 at the bottom.
_NODE = np.dtype(
    [
        ("centre", "f4", (3, WIDE_LANES)),
        ("radius", "f4", WIDE_LANES),
        ("part", "u4", WIDE_LANES),  # another node; or on the last level, row << 16 | column
        *((name, "f4", WIDE_LANES) for name in ("row", "spread")),
    ]
)
_ABSENT = 2**32 - 1


class RayTable(NamedTuple):
    """In the camera's frame at the middle row's instant."""

    # (rows, columns, 3, 3): the ray through a pixel's centre, at a depth of 1, and how that changes
    # in a step across and in a step down. They are NaN outside the image circle.
    rays: Array
    row_times_s: Array  # evenly spaced about 0
    nodes: Array  # the root is last
    levels: int  # of nodes


NO_TABLE = RayTable(np.zeros((0, 0, 3, 3)), np.zeros(0), np.zeros(0, _NODE), 0)


def _by_tile(parts: Array, beyond: float) -> Array:
    whole = np.pad(parts, [(0, -side % _SIDE) for side in parts.shape], constant_values=beyond)
    tiles = whole.reshape(len(whole) // _SIDE, _SIDE, -1, _SIDE).swapaxes(1, 2)
    return tiles.reshape(*tiles.shape[:2], WIDE_LANES)


def _tree(width: int, height: int) -> list[Array]:
    """Its levels, from the one whose parts are pixels up to the root."""
    rows, columns = np.indices((height, width))
    parts, levels = rows << 16 | columns, list[Array]()
    first = last = (2 * rows - (height - 1)) / max(height - 1, 1)
    while parts.size > 1 or not levels:
        parts, first, last = _by_tile(parts, _ABSENT), _by_tile(first, 1), _by_tile(last, -1)
        nodes = np.zeros(parts.shape[:2], _NODE)
        nodes["part"], nodes["row"], nodes["spread"] = parts, (first + last) / 2, (last - first) / 2
        parts = sum(map(len, levels)) + np.arange(nodes.size).reshape(nodes.shape)
        first, last = first.min(axis=2), last.max(axis=2)
        levels.append(nodes.ravel())
    return levels


@inline
def pixel_of(part: int) -> tuple[np.uint64, np.uint64]:
    """Its row and column."""
    return np.uint64(part >> 16 & 0xFFFF), np.uint64(part & 0xFFFF)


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


@inline
def _node_ball(node: np.void) -> tuple[Vector, float]:
    """Round those of its parts."""
    total, count, radius = (0.0, 0.0, 0.0), 0, -np.inf
    for lane in range(WIDE_LANES):
        total = plus(total, vector(node["centre"][:, lane]))
        count += node["radius"][lane] >= 0
    centre = scaled(total, 1.0 / max(count, 1))
    for lane in range(WIDE_LANES):
        apart = length(minus(vector(node["centre"][:, lane]), centre))
        radius = max(radius, apart + node["radius"][lane])
    return centre, radius + _SLACK


@kernel
def _fit_balls(table: RayTable, of_pixels: int) -> None:
    """The first `of_pixels` nodes are those whose parts are pixels."""
    for number, node in enumerate(table.nodes):
        for lane, part in enumerate(node["part"]):
            centre, radius = (0.0, 0.0, 0.0), np.nan
            if part != _ABSENT and number < of_pixels:
                centre, radius = _pixel_ball(table.rays[pixel_of(part)])
            elif part != _ABSENT:
                centre, radius = _node_ball(table.nodes[part])
            has_rays = radius >= 0 and centre[0] == centre[0]
            store_vector(node["centre"][:, lane], centre if has_rays else (0.0, 0.0, 0.0))
            node["radius"][lane] = radius if has_rays else -np.inf


class RayTables:
    """Keeps its buffers, and works out again only what a scene changes."""

    def __init__(self, width: int, height: int) -> None:
        self._columns, self._rows = np.arange(-1, width + 1), np.arange(-1, height + 1)[:, None]
        self._still, self._turned = np.empty((2, height, width, 3, 3))
        levels = _tree(width, height)
        self._sizes = [len(level) for level in levels]
        self._nodes = np.concatenate(levels, out=aligned_zeros((sum(self._sizes),), _NODE))
        self._lens: object = None
        self._fitted: object = None

    def still(self, lens: Lens) -> Array:
        """`RayTable.rays`, each in the camera's frame at its own row's instant."""
        if lens.key != self._lens:
            for top in range(0, len(self._still), _BAND_ROWS):
                padded = lens.depth_rays(self._columns, self._rows[top : top + _BAND_ROWS + 2])
                _fill_rays(padded, self._still[top : top + _BAND_ROWS])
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
        rays = self._turned if turns else still
        table = RayTable(rays, motion.row_times_s, self._nodes, len(self._sizes))
        # Turning about the world's z leaves that axis where it was in the camera's frame.
        key = self._lens, turns and (angles_deg[0], pose[2, :3].tobytes())
        if key != self._fitted:
            if turns:
                _turn_rays(still, pose, angles_deg, self._turned)
            _fit_balls(table, self._sizes[0])
            self._fitted = key
        return table
