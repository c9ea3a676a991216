"""The points of one tile that are to be shaded, laid out so that loops over them vectorise.

They are one record of fixed-size arrays: the compiler then knows that no two overlap. Constants in
those loops are wrapped in `F`, since a bare 0.5 would widen all that it touches to float64.
"""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, step
from framegate.renderer.lanes import LANES
from framegate.renderer.raster import TRIANGLE_BITS, tag_of
from framegate.renderer.view import View, triangle_of

F = np.float32

TILE_COLUMNS, TILE_ROWS = 64, 4
_ROOM = TILE_COLUMNS * TILE_ROWS * 4 + 16  # the spare 16 keep the arrays on different cache sets

_WHOLE = ("pixel", "tag", "first_texel", "shadow_column", "shadow_row")
_REAL = (
    *("column", "row", "weight", "depth", "u", "v", "u_span", "v_span", "side", "alpha"),
    *("gloss", "emission", "sunlit", "openness", "shadow_u", "shadow_v", "shadow_height"),
)
_VECTORS = ("position", "normal", "colour", "light", "radiance")
POINTS = np.dtype(
    [
        *((name, "i4", _ROOM) for name in _WHOLE),
        *((name, "f4", _ROOM) for name in _REAL),
        *((name, "f4", (3, _ROOM)) for name in _VECTORS),
        ("texels", "i4", (4, _ROOM)),
    ]
)


@inline
def whole_vectors(count: int) -> int:
    return (count + 7) & -8


@inline
def clamp(value: np.float32, low: float, high: float | np.float32) -> np.float32:
    """NaN becomes `low`, so that a clamped value is always safe to index with."""
    raised = value if value > F(low) else F(low)
    return raised if raised < F(high) else F(high)


@inline
def _same_surface(view: View, tag: int, other: int) -> bool:
    if tag == other:
        return True
    if tag >> TRIANGLE_BITS != other >> TRIANGLE_BITS:
        return False
    return bool(triangle_of(view, tag)["surface"] == triangle_of(view, other)["surface"])


@step
def gather(view: View, left: int, top: int, points: np.void) -> tuple[int, int]:
    """List a tile's points, and count them and those of them that are on the sky.

    The first are the pixels' centres, row by row. Another sample adds its weight to its centre's
    if it lies on the same surface, and is a further point if not. So away from edges a pixel is
    shaded once.
    """
    target = view.target
    tile = target.samples[top : top + TILE_ROWS, left : left + TILE_COLUMNS]
    rows, columns = tile.shape[:2]
    count = rows * columns
    for row in range(rows):
        line, first = target.samples[top + row, left:], np.uint64(row * columns)
        for column in range(np.uint64(columns)):
            points["column"][first + column] = np.int32(left + np.int64(column))
            points["row"][first + column], points["weight"][first + column] = top + row, 1.0
        for column in range(np.uint64(columns)):
            four, pixel = line[column], first + column
            centre = points["tag"][pixel] = tag_of(four[0])
            if centre ^ tag_of(four[1]) | centre ^ tag_of(four[2]) | centre ^ tag_of(four[3]):
                for lane in range(1, LANES):
                    tag, at = tag_of(four[lane]), np.uint64(count)
                    own = not _same_surface(view, tag, centre)
                    points["tag"][at], points["pixel"][at] = tag, pixel
                    points["column"][at] = left + np.int64(column) + target.across[lane]
                    points["row"][at] = top + row + target.down[lane]
                    points["weight"][pixel] -= F(own) * F(1 / LANES)
                    count += own
    on_sky = 0
    for i in range(count):
        on_sky += points["tag"][i] == 0
    return count, on_sky


@step
def deposit(points: np.void, count: int, left: int, top: int, radiance: Array) -> None:
    """Write the weighted radiance of each pixel of a tile into the (3, H, W) image."""
    rows = min(radiance.shape[1] - top, TILE_ROWS)
    width = min(radiance.shape[2] - left, TILE_COLUMNS)
    centres = rows * width
    for c in range(3):
        for i in range(centres):
            points["radiance"][c, i] *= points["weight"][i]
    for i in range(np.uint64(centres), np.uint64(count)):
        for c in range(3):
            points["radiance"][c, np.uint32(points["pixel"][i])] += (
                F(1 / LANES) * points["radiance"][c, i]
            )
    for c in range(3):
        for row in range(rows):
            source, line = points["radiance"][c, row * width :], radiance[c, top + row, left:]
            for i in range(width):
                line[i] = source[i]


@step
def locate(view: View, points: np.void, count: int) -> None:
    """Each point's position relative to the camera, along the world's axes, from its depth."""
    k, pose = view.intrinsics, view.world_from_camera
    cx, cy = F(k[0, 2]), F(k[1, 2])
    for axis in range(3):
        right = F(pose[axis, 0] / k[0, 0])
        down = F(pose[axis, 1] / k[1, 1])
        ahead = F(pose[axis, 2])
        for i in range(count):
            ray = right * (points["column"][i] - cx) + down * (points["row"][i] - cy) + ahead
            points["position"][axis, i] = ray * points["depth"][i]
