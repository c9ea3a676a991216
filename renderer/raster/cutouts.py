"""The alpha test: where a cut-out triangle is solid, and where it has holes.

It reads the full-size texture at any distance, so a hole is the same for the picture, the labels
and the sun.
"""

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.lanes import LANES, Lanes

_ALPHA = np.dtype([("cutoff", "f8"), ("first_texel", "i8"), ("side", "i8")])
# One triangle's test, and room for four samples.
CUT_OUT_TEST = np.dtype(
    [
        ("uv", "f8", (2, 3)),  # of each corner
        ("edges", "f8", (3, 3)),  # on scanlines: the planes that weigh the corners
        *_ALPHA.descr,
        *((name, "f8", LANES) for name in ("u", "v", "excess")),
    ]
)


def alphas_of(packed: PackedLibrary) -> Array:
    """By material, what its test reads."""
    alphas, texture = np.zeros(len(packed.materials), _ALPHA), packed.materials["texture"]
    alphas["cutoff"], alphas["side"] = packed.materials["cutoff"], packed.texture_side[texture]
    alphas["first_texel"] = packed.first_texel[texture]
    return alphas


@step
def set_up_test(alphas: Array, vertices: Array, triangle: np.void, test: np.void) -> None:
    alpha = alphas[triangle["material"]]
    test["cutoff"], test["side"] = alpha["cutoff"], alpha["side"]
    test["first_texel"] = alpha["first_texel"]
    for axis, corner in np.ndindex(2, 3):
        test["uv"][axis, corner] = vertices[triangle["corners"][corner]]["uv"][axis]


@inline
def _either_side(coordinate: float, side: int) -> tuple[int, int, float]:
    """The two texels about it, and the second's weight. NaN reads a texel too."""
    place = coordinate * side - 0.5 if coordinate >= 0 else 0.0
    before = np.floor(place)
    return int(before) & side - 1, int(before) + 1 & side - 1, place - before


@step
def _look_up(texels: Array, test: np.void) -> None:
    side, own = test["side"], texels[test["first_texel"] :]
    for lane in range(LANES):
        left, right, across = _either_side(test["u"][lane], side)
        upper, lower, down = _either_side(test["v"][lane], side)
        above, below = own[2 * side * upper :], own[2 * side * lower :]
        a, b = np.float64(above[left] >> 24), np.float64(above[right] >> 24)
        c, d = np.float64(below[left] >> 24), np.float64(below[right] >> 24)
        top, bottom = a + (b - a) * across, c + (d - c) * across
        test["excess"][lane] = top + (bottom - top) * down - test["cutoff"]


@inline
def _coordinate(corners: Array, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    value = (a * corners[0] + b * corners[1] + c * corners[2]) / (a + b + c)
    return value - lanes.floor((value,))


@inline
def where_solid(texels: Array, test: np.void, a: Lanes, b: Lanes, c: Lanes, value: Lanes) -> Lanes:
    """`value`, or 0 in a hole. `a`, `b` and `c` are in proportion to the corners' weights."""
    lanes.store(test["u"], _coordinate(test["uv"][0], a, b, c))
    lanes.store(test["v"], _coordinate(test["uv"][1], a, b, c))
    _look_up(texels, test)
    return lanes.where_above((test["excess"], 0.0, value, 0.0))
