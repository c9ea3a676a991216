"""The surface where a ray lands, and its filtered texture."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.rays import camera_of, carry, determinants, seen_from
from framegate.gate.witness.triples import (
    Triple,
    along,
    axes_of,
    inner,
    onto,
    plus,
    scaled,
    triple,
    unit,
)
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, int64, step
from framegate.renderer.laws import TEXEL_FIT

ROUNDING = 1e-6  # 8 float32 roundings, as a share of a position, a direction or a coordinate

_SPAN_ROUNDING = 1e-5
_WHITE = 0xFFFFFFFF


class Textures(NamedTuple):
    texels: Array
    first_texel: Array
    side: Array


class Surface(NamedTuple):
    depth: float
    normal: Triple  # in the world
    u: tuple[float, float]  # a texture coordinate, and how far it moves in a step of one pixel
    v: tuple[float, float]
    sure: bool  # false where its corners' normals nearly cancel


@inline
def _coordinate(
    at_corners: Triple, weights: Triple, slopes: tuple[Triple, Triple], focal: Array
) -> tuple[float, float]:
    a, b, c = at_corners
    slope = plus(scaled(slopes[0], b - a), c - a, slopes[1])
    return inner(at_corners, weights), max(abs(slope[0] / focal[0]), abs(slope[1] / focal[1]))


@inline
def surface_at(
    solids: Solids, setting: np.void, body: np.void, triangle: int, ray: Triple
) -> Surface:
    placement = seen_from(camera_of(setting), body)
    u, v, d, t = determinants(carry(placement, solids.corners[triangle]))
    share = 1 / inner(d, ray)
    at_b, at_c = inner(u, ray) * share, inner(v, ray) * share
    weights = (1 - at_b - at_c, at_b, at_c)
    slopes = scaled(plus(u, -at_b, d), share), scaled(plus(v, -at_c, d), share)  # of at_b and at_c

    numbers = solids.triangles[triangle]["corners"]
    vertices = solids.vertices[body["first_vertex"] :]
    a, b, c = vertices[numbers[0]], vertices[numbers[1]], vertices[numbers[2]]
    own = along((triple(a["normal"]), triple(b["normal"]), triple(c["normal"])), weights)
    x, y, z = triple(body["scale"])
    normal = onto(axes_of(body["to_world"]), (own[0] / x**2, own[1] / y**2, own[2] / z**2))
    us = scaled((a["uv"][0], b["uv"][0], c["uv"][0]), body["repeats"][0])
    vs = scaled((a["uv"][1], b["uv"][1], c["uv"][1]), body["repeats"][1])
    across = _coordinate(us, weights, slopes, setting["focal"])
    down = _coordinate(vs, weights, slopes, setting["focal"])
    return Surface(t * share, unit(normal), across, down, inner(own, own) > 1e-4)


@step
def _copy_for(span: float, side: int) -> tuple[int, bool]:
    """How many texels across the copy that suits this span is, and whether the next might do."""
    spanned = span * TEXEL_FIT * side
    while side > 1 and spanned * (1 - _SPAN_ROUNDING) >= 2:
        side, spanned = side // 2, spanned / 2
    return side, side > 1 and spanned * (1 + _SPAN_ROUNDING) >= 2


@inline
def texture_at(
    textures: Textures, texture: int, u: tuple[float, float], v: tuple[float, float]
) -> tuple[Triple, float, float]:
    """Bilinear RGB, alpha, and the most that rounding can move either."""
    side, texels = int64(textures.side[texture]), textures.texels[textures.first_texel[texture] :]
    if side == 1 and texels[0] == _WHITE:
        return (1.0, 1.0, 1.0), 1.0, 0.0
    (wide, or_narrower), (high, or_lower) = _copy_for(u[1], side), _copy_for(v[1], side)
    x, y = u[0] % 1 * wide - 0.5, v[0] % 1 * high - 0.5
    dx, dy, slip = x - np.floor(x), y - np.floor(y), ROUNDING * max(wide, high)
    rgb, alpha, contrast, first = (0.0, 0.0, 0.0), 0.0, 0, 0
    for corner in range(4):
        column = 2 * (side - wide) + (int(np.floor(x)) + corner % 2 & wide - 1)
        row = 2 * (side - high) + (int(np.floor(y)) + corner // 2 & high - 1)
        texel = int64(texels[row * 2 * side + column])
        weight = (dx if corner % 2 else 1 - dx) * (dy if corner // 2 else 1 - dy) / 255
        rgb = plus(rgb, weight, (texel & 255, texel >> 8 & 255, texel >> 16 & 255))
        alpha += weight * (texel >> 24)
        first = texel if corner == 0 else first
        for shift in range(0, 32, 8):
            contrast = max(contrast, abs((texel >> shift & 255) - (first >> shift & 255)))
    if min(dx, 1 - dx, dy, 1 - dy) < slip:  # it may be in the next cell
        contrast = 255
    return rgb, alpha, 1.0 if or_narrower or or_lower else 2 * slip * contrast / 255 + ROUNDING
