"""The points of one tile that are to be shaded, laid out so that loops over them vectorise.

They are one record of fixed-size arrays: the compiler then knows that no two overlap. Constants in
those loops are wrapped in `F`, since a bare 0.5 would widen all that it touches to float64.
"""

import numpy as np

from framegate.renderer.jit import inline, step
from framegate.renderer.raster import TAG_MASK, TRIANGLE_BITS
from framegate.renderer.view import View, triangle_of

F = np.float32

TILE_COLUMNS, TILE_ROWS = 64, 4
_ROOM = TILE_COLUMNS * TILE_ROWS * 4 + 16  # the spare 16 keep the arrays on different cache sets

_WHOLE = ("pixel", "tag", "first_texel", "shadow_texel")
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
def clamp(value: np.float32, low: float, high: float) -> np.float32:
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


@inline
def _add(points: np.void, at: int, tag: int, pixel: int, x: float, y: float, weight: float) -> None:
    slot = np.uint64(at)
    points["tag"][slot], points["pixel"][slot], points["weight"][slot] = tag, pixel, weight
    points["column"][slot], points["row"][slot] = x, y


@step
def gather(view: View, left: int, top: int, solid: np.void, sky: np.void) -> tuple[int, int]:
    """List a tile's points on surfaces and on the sky, and count each.

    A pixel's centre is a point. Its other samples add their weight to it if they lie on the same
    surface, and are points of their own if not, so away from edges a pixel is shaded once.
    """
    planes, height, width = view.samples.shape
    share, solids, skies = 1.0 / planes, 0, 0
    for row in range(np.uint64(top), np.uint64(min(top + TILE_ROWS, height))):
        for column in range(np.uint64(left), np.uint64(min(left + TILE_COLUMNS, width))):
            pixel = np.int64(row) * width + np.int64(column)
            centre, weight = view.samples[0, row, column] & TAG_MASK, 1.0
            for plane in range(1, planes):
                tag = view.samples[np.uint64(plane), row, column] & TAG_MASK
                if _same_surface(view, tag, centre):
                    continue
                weight -= share
                x, y = column + view.offsets[plane, 0], row + view.offsets[plane, 1]
                if tag:
                    _add(solid, solids, tag, pixel, x, y, share)
                    solids += 1
                else:
                    _add(sky, skies, tag, pixel, x, y, share)
                    skies += 1
            if centre:
                _add(solid, solids, centre, pixel, np.int32(column), np.int32(row), weight)
                solids += 1
            else:
                _add(sky, skies, centre, pixel, np.int32(column), np.int32(row), weight)
                skies += 1
    return solids, skies


@step
def locate(view: View, points: np.void, count: int) -> None:
    """Each point's position relative to the camera, along the world's axes, from its depth."""
    k, pose = view.intrinsics, view.world_from_camera
    cx, cy = F(k[0, 2]), F(k[1, 2])
    for axis in range(3):
        right, down, ahead = (
            F(pose[axis, 0] / k[0, 0]),
            F(pose[axis, 1] / k[1, 1]),
            F(pose[axis, 2]),
        )
        for i in range(count):
            ray = right * (points["column"][i] - cx) + down * (points["row"][i] - cy) + ahead
            points["position"][axis, i] = ray * points["depth"][i]
