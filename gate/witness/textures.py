"""The witness's own texture filtering. It averages the full-size texture, and keeps no copies."""

import functools
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.spec.constants import TEXEL_FIT

ROUNDING = 1e-6  # 8 float32 roundings, as a share of a position, a direction or a coordinate

_SPAN_ROUNDING = 1e-5

Texel = tuple[float, float, float, float]


class Textures(NamedTuple):
    """In the library's order. `sums` holds a summed-area table of side n + 1 for each."""

    sums: Array
    first: Array
    side: Array
    plain: int
    clouds: int


@kernel
def _sum_areas(image: Array, sums: Array) -> None:
    """Rows are flat."""
    for row in range(len(image)):
        line, above, below = image[row], sums[row], sums[row + 1]
        red = green = blue = alpha = 0
        for i in range(0, len(line), 4):
            red, green = red + line[i], green + line[i + 1]
            blue, alpha = blue + line[i + 2], alpha + line[i + 3]
            below[i + 4], below[i + 5] = above[i + 4] + red, above[i + 5] + green
            below[i + 6], below[i + 7] = above[i + 6] + blue, above[i + 7] + alpha


@functools.lru_cache(maxsize=2)
def textures_of(library: Library) -> Textures:
    names, sides = list(library.textures), np.array([len(t) for t in library.textures.values()])
    first = np.cumsum([0, *(sides + 1) ** 2])
    sums = np.zeros((first[-1], 4), np.int32)
    for at, image in enumerate(library.textures.values()):
        table = sums[first[at] : first[at + 1]].reshape(sides[at] + 1, -1)
        _sum_areas(np.ascontiguousarray(image).reshape(len(image), -1), table)
    plain, clouds = names.index("plain"), names.index("clouds")
    return Textures(sums, first, sides, plain, clouds)


@inline
def _block(span: float, side: int) -> tuple[int, bool]:
    """How many texels are averaged along an axis, and whether rounding could double that."""
    block, spanned = 1, span * TEXEL_FIT * side
    while block < side and spanned * (1 - _SPAN_ROUNDING) >= 2 * block:
        block *= 2
    return block, block < side and spanned * (1 + _SPAN_ROUNDING) >= 2 * block


@inline
def block_mean(sums: Array, corner: int, wide: int, down: int, share: float, c: int) -> float:
    """Of a block of texels, rounded to a byte and then scaled to 1."""
    at, right, lower = np.uint64(corner), np.uint64(wide), np.uint64(down)
    total = sums[at + lower + right, c] - sums[at + lower, c] - sums[at + right, c] + sums[at, c]
    return float(np.floor(total * share + 0.5) * (1 / 255))


@inline
def _bilinear(
    textures: Textures, texture: int, u: float, v: float, wide: int, high: int
) -> tuple[Texel, float]:
    """Between the means of blocks of this size, and the most that rounding can move that."""
    side, sums = textures.side[texture], textures.sums
    x, y = (u - np.floor(u)) * side / wide - 0.5, (v - np.floor(v)) * side / high - 0.5
    dx, dy, share = x - np.floor(x), y - np.floor(y), 1 / (wide * high)
    r = g = b = a = contrast = 0.0
    first = (0.0, 0.0, 0.0, 0.0)
    for corner in range(4):
        column = (int64(np.floor(x)) + corner % 2) * wide & side - 1
        row = (int64(np.floor(y)) + corner // 2) * high & side - 1
        start = textures.first[texture] + row * (side + 1) + column
        block = sums, start, wide, high * (side + 1), share
        red, green = block_mean(*block, 0), block_mean(*block, 1)
        texel = red, green, block_mean(*block, 2), block_mean(*block, 3)
        weight = (dx if corner % 2 else 1 - dx) * (dy if corner // 2 else 1 - dy)
        r, g = r + weight * texel[0], g + weight * texel[1]
        b, a = b + weight * texel[2], a + weight * texel[3]
        first = first if corner else texel
        for c in range(4):
            contrast = max(contrast, abs(texel[c] - first[c]))
    slip = ROUNDING * side / min(wide, high)
    in_next_cell = side > 1 and min(dx, 1 - dx, dy, 1 - dy) < slip
    return (r, g, b, a), 2 * slip * (1.0 if in_next_cell else contrast) + ROUNDING


@step
def filtered(
    textures: Textures, texture: int, u: tuple[float, float], v: tuple[float, float]
) -> tuple[Texel, float]:
    """RGBA at two coordinates, each with its span, and the most that the renderer's can differ."""
    side = textures.side[texture]
    (wide, or_wider), (high, or_higher) = _block(u[1], side), _block(v[1], side)
    texel, error = (0.0, 0.0, 0.0, 0.0), 0.0
    for across, down in np.ndindex(1 + or_wider, 1 + or_higher):
        other, rounding = _bilinear(textures, texture, u[0], v[0], wide << across, high << down)
        texel = other if across + down == 0 else texel
        for c in range(4):
            error = max(error, abs(other[c] - texel[c]) + rounding)
    return texel, error
