"""The alpha test: where a cut-out triangle is solid, and where it has holes.

It reads the full-size texture at any distance, so a hole is the same for the picture, the labels
and the sun.
"""

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.lanes import Lanes

_ALPHA = np.dtype([("cutoff", "f8"), ("first_square", "i8"), ("side", "f8")])
# One triangle's test.
CUT_OUT_TEST = np.dtype(
    [
        ("uv", "f8", (2, 3)),  # of each corner
        ("edges", "f8", (3, 3)),  # on scanlines: the planes that weigh the corners
        *_ALPHA.descr,
    ]
)


def _squares(packed: PackedLibrary, texture: int) -> Array:
    """For each texel: its alpha, that to its right, and the two below those, in one number."""
    side = int(packed.texture_side[texture])
    rip_map = packed.texels[packed.first_texel[texture] :][: 4 * side * side].reshape(2 * side, -1)
    alpha = rip_map[:side, :side] >> 24
    pairs = alpha << 8 | np.roll(alpha, -1, axis=1)
    return np.asarray((pairs << 16 | np.roll(pairs, -1, axis=0)) ^ 2**31).view(np.int32).ravel()


def alphas_of(packed: PackedLibrary) -> tuple[Array, Array]:
    """By material, what its test reads; and the squares of all the textures that are cut out."""
    alphas, texture = np.zeros(len(packed.materials), _ALPHA), packed.materials["texture"]
    alphas["cutoff"], alphas["side"] = packed.materials["cutoff"], packed.texture_side[texture]
    squares = [np.zeros(0, np.int32)]
    for number in np.unique(texture[(alphas["cutoff"] > 0) & (texture >= 0)]):
        alphas["first_square"][texture == number] = sum(map(len, squares))
        squares.append(_squares(packed, number))
    return alphas, np.concatenate(squares)


@step
def set_up_test(alphas: Array, vertices: Array, triangle: np.void, test: np.void) -> None:
    alpha = alphas[triangle["material"]]
    test["cutoff"], test["side"] = alpha["cutoff"], alpha["side"]
    test["first_square"] = alpha["first_square"]
    for axis, corner in np.ndindex(2, 3):
        test["uv"][axis, corner] = vertices[triangle["corners"][corner]]["uv"][axis]


@inline
def _texel_before(weighed: Lanes, share: Lanes, side: float) -> tuple[Lanes, Lanes]:
    """Along one axis, and the next texel's weight. NaN reads a texel too."""
    coordinate = weighed * share - 0.5 / side
    place = (coordinate - lanes.floor((coordinate,))) * side
    before = lanes.least((side - 1, lanes.greatest((0.0, lanes.floor((place,))))))
    return before, place - before


@inline
def _split(numbers: Lanes, base: float) -> tuple[Lanes, Lanes]:
    high = lanes.floor((numbers * (1 / base),))
    return high, numbers - high * base


@inline
def where_solid(squares: Array, test: np.void, a: Lanes, b: Lanes, c: Lanes, value: Lanes) -> Lanes:
    """`value`, or 0 in a hole. `a`, `b` and `c` are in proportion to the corners' weights."""
    u, v, side, share = test["uv"][0], test["uv"][1], test["side"], 1.0 / (a + b + c)
    column, across = _texel_before(a * u[0] + b * u[1] + c * u[2], share, side)
    row, down = _texel_before(a * v[0] + b * v[1] + c * v[2], share, side)
    square = lanes.gather(squares[test["first_square"] :], row * side + column) + 2.0**31
    above, below = _split(square, 2.0**16)
    left, right = _split(above, 256.0)
    top = left + (right - left) * across
    left, right = _split(below, 256.0)
    alpha = top + (left + (right - left) * across - top) * down
    return lanes.where_above((alpha, test["cutoff"], value, 0.0))
