"""The alpha test: where a cut-out triangle is solid, and where it has holes.

It reads the full-size texture at any distance, so a hole is the same for the picture, the labels
and the sun.
"""

import numpy as np

from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric import lanes
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.lanes import Lanes

_ALPHA = np.dtype([("cutoff", "f8"), ("first_square", "i8"), ("side", "i8")])
# One triangle's test.
CUT_OUT_TEST = np.dtype(
    [
        ("texel", "f8", (2, 3)),  # each corner's column and row
        ("edges", "f8", (3, 3)),  # on scanlines: the planes that weigh the corners
        *_ALPHA.descr,
    ]
)
# A pixel on its way through the test. `square` is first a place, and then what is there.
TESTED_PIXEL = np.dtype([(n, "f8", lanes.LANES) for n in ("samples", "square", "across", "down")])


def _squares(packed: PackedLibrary, texture: int) -> Array:
    """For each texel: its alpha, that to its right, and the two below those, in one number."""
    side = int(packed.texture_side[texture])
    rip_map = packed.texels[packed.first_texel[texture] :][: 4 * side * side].reshape(2 * side, -1)
    alpha = rip_map[:side, :side] >> 24
    pairs = alpha << 8 | np.roll(alpha, -1, axis=1)
    return np.asarray(pairs << 16 | np.roll(pairs, -1, axis=0)).ravel()


def alphas_of(packed: PackedLibrary) -> tuple[Array, Array]:
    """By material, what its test reads; and the squares of all the textures that are cut out."""
    alphas, texture = np.zeros(len(packed.materials), _ALPHA), packed.materials["texture"]
    alphas["cutoff"], alphas["side"] = packed.materials["cutoff"], packed.texture_side[texture]
    squares = [np.zeros(0, np.uint32)]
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
        uv = np.float64(vertices[triangle["corners"][corner]]["uv"][axis])
        test["texel"][axis, corner] = uv * alpha["side"]


@inline
def _bits_of(values: Lanes, mask: int, lowest: int) -> Lanes:
    """The whole number in those bits of each lane that `mask` has, counted from bit `lowest`."""
    unit = 2.0**52 / (1 << lowest)  # in whose fraction that bit is worth 1
    return lanes.spliced((values, np.int64(mask << lowest).view(np.float64), unit)) - unit


@inline
def _texel_before(place: Lanes, side: int) -> tuple[Lanes, Lanes]:
    """Along one axis, and the next texel's weight. NaN reads a texel too."""
    before = lanes.floor((place - 0.5,))
    return _bits_of(before + 1.5 * 2.0**52, side - 1, int64(0)), place - 0.5 - before


@inline
def find_squares(test: np.void, a: Lanes, b: Lanes, c: Lanes, pixel: np.void) -> None:
    """Each sample's place among the squares, and how far across and down its square it is.

    `a`, `b` and `c` are in proportion to the corners' weights.
    """
    u, v, side, share = test["texel"][0], test["texel"][1], test["side"], 1.0 / (a + b + c)
    column, across = _texel_before((a * u[0] + b * u[1] + c * u[2]) * share, side)
    row, down = _texel_before((a * v[0] + b * v[1] + c * v[2]) * share, side)
    lanes.store(pixel["square"], row * side + (column + test["first_square"]))
    lanes.store(pixel["across"], across)
    lanes.store(pixel["down"], down)


@inline
def fetch_squares(squares: Array, pixels: Array) -> None:
    """Texels are seldom in cache. Fetched in a loop of their own, many are waited for at once."""
    for i in range(len(pixels)):
        square = pixels[i]["square"]
        lanes.store(square, lanes.gather(squares, lanes.lanes_of((square,))))


@inline
def draw_where_solid(test: np.void, pixel: np.void, four: Array) -> None:
    square, across = lanes.lanes_of((pixel["square"],)), lanes.lanes_of((pixel["across"],))
    left, right = _bits_of(square, int64(255), int64(24)), _bits_of(square, int64(255), int64(16))
    top = left + (right - left) * across
    left, right = _bits_of(square, int64(255), int64(8)), _bits_of(square, int64(255), int64(0))
    alpha = top + (left + (right - left) * across - top) * lanes.lanes_of((pixel["down"],))
    solid = lanes.where_above((alpha, test["cutoff"], pixel["samples"], 0.0))
    lanes.store(four, lanes.greatest((four, solid)))
