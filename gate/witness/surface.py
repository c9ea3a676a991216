"""The surface where a ray lands, and its filtered texture."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.sight import (
    REMEMBERED,
    camera_of,
    corners_of,
    determinants,
    seen_from,
    vertex_of,
)
from framegate.gate.witness.triples import (
    Triple,
    along,
    axes_of,
    inner,
    keep,
    onto,
    plus,
    scaled,
    triple,
)
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.lanes import (
    LANES,
    Lanes,
    greatest,
    greatest_lane,
    lanes_of,
    magnitude,
)
from framegate.renderer.spec.constants import TEXEL_FIT

ROUNDING = 1e-6  # 8 float32 roundings, as a share of a position, a direction or a coordinate

_SPAN_ROUNDING = 1e-5

# A triangle in the camera's sight, ready to be shaded.
_FACE = np.dtype(
    [
        ("node", "i8"),
        *((name, "f8", 3) for name in ("u", "v", "d")),  # its `determinants`
        ("t", "f8"),
        ("normals", "f8", (3, 3)),  # by corner, in the world
        ("longest", "f8"),  # of those, squared
        ("uv", "f8", (2, 3)),
        ("colour", "f8", LANES),
        *((name, "f8") for name in ("gloss", "emission")),
        ("texture", "i8"),
    ]
)


class Textures(NamedTuple):
    texels: Array  # (n, 4) bytes
    first_texel: Array
    side: Array


class Surface(NamedTuple):
    depth: float
    normal: Triple  # in the world
    weights: Triple  # of its corners
    sure: bool  # false where its corners' normals nearly cancel


def blank_faces() -> Array:
    return np.zeros(REMEMBERED, _FACE)


@step
def set_up_face(
    solids: Solids,
    materials: Array,
    tints: Array,
    setting: np.void,
    body: np.void,
    triangle: int,
    face: np.void,
) -> None:
    first, placement = body["first_vertex"][0], seen_from(camera_of(setting), body)
    u, v, d, face["t"] = determinants(corners_of(solids, first, triangle, placement))
    keep(face["u"], u)
    keep(face["v"], v)
    keep(face["d"], d)
    x, y, z = triple(body["scale"])
    face["longest"] = 0.0
    for corner in range(3):
        vertex = vertex_of(solids, first, triangle, corner)
        own = triple(vertex["normal"])
        normal = onto(axes_of(body["to_world"]), (own[0] / x**2, own[1] / y**2, own[2] / z**2))
        keep(face["normals"][corner], normal)
        face["longest"] = max(face["longest"], inner(normal, normal))
        for axis in range(2):
            face["uv"][axis, corner] = vertex["uv"][axis] * body["repeats"][axis]

    material = materials[solids.triangles[triangle]["material"]]
    keep(face["colour"], triple(material["colour"]))
    face["texture"] = max(material["texture"], 0)
    if material["paint"] >= 0:
        tint = tints[body["owner"], material["paint"]]
        face["texture"] = tint["pattern"] if material["texture"] < 0 else material["texture"]
        for c in range(3):
            face["colour"][c] *= tint["colour"][c]
    face["gloss"] = material["gloss"] * setting["gloss"]
    face["emission"] = material["emission"] + material["glow"] * setting["windows"]


@inline
def surface_at(face: np.void, ray: Triple) -> Surface:
    share = 1 / inner(triple(face["d"]), ray)
    at_b, at_c = inner(triple(face["u"]), ray) * share, inner(triple(face["v"]), ray) * share
    weights = (1 - at_b - at_c, at_b, at_c)
    normal = along(axes_of(face["normals"]), weights)
    squared = inner(normal, normal)
    normal = scaled(normal, 1 / np.sqrt(squared))
    return Surface(face["t"] * share, normal, weights, squared > 1e-4 * face["longest"])


@inline
def coordinate(face: np.void, surface: Surface, axis: int, focal: Array) -> tuple[float, float]:
    """A texture coordinate, and how far it moves in a step of one pixel."""
    (a, b, c), d, (_, at_b, at_c) = triple(face["uv"][axis]), triple(face["d"]), surface.weights
    slope = scaled(plus(triple(face["u"]), -at_b, d), b - a)
    slope = plus(slope, c - a, plus(triple(face["v"]), -at_c, d))
    span = max(abs(slope[0] / focal[0]), abs(slope[1] / focal[1])) * abs(surface.depth / face["t"])
    return inner((a, b, c), surface.weights), span


@inline
def _copy_for(span: float, side: int) -> tuple[int, bool]:
    """How many texels across the copy that suits this span is, and whether the next might do."""
    spanned = span * TEXEL_FIT * side
    while side > 1 and spanned * (1 - _SPAN_ROUNDING) >= 2:
        side, spanned = side // 2, spanned / 2
    return side, side > 1 and spanned * (1 + _SPAN_ROUNDING) >= 2


@inline
def texture_at(
    textures: Textures, texture: int, u: tuple[float, float], v: tuple[float, float]
) -> tuple[Lanes, float]:
    """Bilinear RGBA, and the most that rounding can move it."""
    side, first = int64(textures.side[texture]), int64(textures.first_texel[texture])
    (wide, or_narrower), (high, or_lower) = _copy_for(u[1], side), _copy_for(v[1], side)
    x, y = (u[0] - np.floor(u[0])) * wide - 0.5, (v[0] - np.floor(v[0])) * high - 0.5
    dx, dy, slip = x - np.floor(x), y - np.floor(y), ROUNDING * max(wide, high)
    rgba = contrast = upper_left = lanes_of((0.0,))
    for corner in range(4):
        column = 2 * (side - wide) + (int64(np.floor(x)) + corner % 2 & wide - 1)
        row = 2 * (side - high) + (int64(np.floor(y)) + corner // 2 & high - 1)
        texel = lanes_of((textures.texels[np.uint64(first + row * 2 * side + column)],)) * (1 / 255)
        rgba = rgba + texel * ((dx if corner % 2 else 1 - dx) * (dy if corner // 2 else 1 - dy))
        upper_left = upper_left if corner else texel
        contrast = greatest((contrast, magnitude((texel - upper_left,))))
    in_next_cell = min(dx, 1 - dx, dy, 1 - dy) < slip
    error = 2 * slip * (1.0 if in_next_cell else greatest_lane((contrast,))) + ROUNDING
    return rgba, 1.0 if or_narrower or or_lower else error
