"""Bilinear filtering, in the copy of a texture that suits a pixel's span along each axis."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.shading.points import F, Triple, clamp
from framegate.renderer.spec.constants import TEXEL_FIT

_Texel = tuple[np.float32, np.float32, np.float32, np.float32]
_EXPONENT_BITS = 0x7F800000


@inline
def _texel_pair(
    u: np.float32, span: np.float32, side: np.float32
) -> tuple[np.float32, np.float32, np.float32]:
    """Along one axis of a rip map: the two texels about `u`, and the second's weight."""
    power_of_two = np.int32(F(span * F(TEXEL_FIT)).view(np.int32) & _EXPONENT_BITS).view(F)
    texels = min(max(F(1) / power_of_two, F(1)), side)
    place = clamp(u, 0, 1) * texels - F(0.5)
    before = np.floor(place)
    origin = F(2) * (side - texels)
    first = before if before >= 0 else texels - F(1)
    second = before + F(1) if before + F(1) < texels else F(0)
    return origin + first, origin + second, place - before


@inline
def _unpacked(texel: np.int32) -> _Texel:
    red, green = F(np.int32(texel & 255)), F(np.int32(texel >> 8 & 255))
    return red, green, F(np.int32(texel >> 16 & 255)), F(np.int32(texel >> 24 & 255))


@inline
def _between(a: _Texel, b: _Texel, share: np.float32) -> _Texel:
    red, green = a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share
    return red, green, a[2] + (b[2] - a[2]) * share, a[3] + (b[3] - a[3]) * share


@inline
def _tint(colour: Triple, texel: _Texel, points: np.void, i: int) -> None:
    for c in range(3):
        root = texel[c] * F(1 / 255)
        points["colour"][c, i] = colour[c] * (root * root)
    points["alpha"][i] = texel[3] * F(1 / 255)


@step
def apply_texture(
    texels: Array,
    side: np.float32,
    colour: Triple,
    points: np.void,
    first: np.uint64,
    end: np.uint64,
) -> None:
    """Give points this colour times their bilinear texel, squared, and that texel's alpha."""
    if side == 1:
        only = _unpacked(np.int32(texels[0]))
        for i in range(first, end):
            _tint(colour, only, points, i)
        return
    for i in range(first, end):
        left, right, points["u"][i] = _texel_pair(points["u"][i], points["u_span"][i], side)
        upper, lower, points["v"][i] = _texel_pair(points["v"][i], points["v_span"][i], side)
        upper, lower = upper * F(2) * side, lower * F(2) * side
        points["texels"][0, i] = np.int32(upper + left)
        points["texels"][1, i] = np.int32(upper + right)
        points["texels"][2, i] = np.int32(lower + left)
        points["texels"][3, i] = np.int32(lower + right)
    for i in range(first, end):
        for corner in range(4):
            points["texels"][corner, i] = texels[np.uint32(points["texels"][corner, i])]
    for i in range(first, end):
        a, b = _unpacked(points["texels"][0, i]), _unpacked(points["texels"][1, i])
        c, d = _unpacked(points["texels"][2, i]), _unpacked(points["texels"][3, i])
        u, v = points["u"][i], points["v"][i]
        _tint(colour, _between(_between(a, b, u), _between(c, d, u), v), points, i)


@step
def texel_at(
    texels: Array, side: int, u: tuple[float, float], v: tuple[float, float]
) -> tuple[float, float, float, float]:
    """One point's RGBA, from 0 to 1. Each coordinate comes with its span."""
    left, right, across = _texel_pair(F(u[0] - np.floor(u[0])), F(u[1]), F(side))
    upper, lower, down = _texel_pair(F(v[0] - np.floor(v[0])), F(v[1]), F(side))
    above, below = texels[2 * side * int(upper) :], texels[2 * side * int(lower) :]
    a, b = _unpacked(np.int32(above[int(left)])), _unpacked(np.int32(above[int(right)]))
    c, d = _unpacked(np.int32(below[int(left)])), _unpacked(np.int32(below[int(right)]))
    red, green, blue, alpha = _between(_between(a, b, across), _between(c, d, across), down)
    return float(red) / 255, float(green) / 255, float(blue) / 255, float(alpha) / 255
