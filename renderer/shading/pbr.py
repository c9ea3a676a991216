"""Shades imported models, whose materials are glTF's: vertex colours, maps, metal and glass.

It goes a point at a time, and is compiled only for a library that has such a material.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import (
    EMISSION_MAP,
    GLASS,
    METALLIC_ROUGHNESS_MAP,
    NORMAL_MAP,
)
from framegate.renderer.data.packed import PackedLibrary
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.vectors import (
    Vector,
    cross,
    dot,
    minus,
    mix,
    plus,
    scaled,
    vector,
)
from framegate.renderer.raster.screen import has_table
from framegate.renderer.raster.targets import untag
from framegate.renderer.raster.view import View, normals_sign, triangle_of, vertex_of, weights_of
from framegate.renderer.shading.filtering import texel_at
from framegate.renderer.shading.illumination import illuminate
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.points import (
    ENOUGH_POINTS,
    add_face,
    deposit,
    has_travelled,
    locate,
    note_travel,
    triple,
    undo_travel,
    whole_vectors,
)
from framegate.renderer.shading.reflection import mirror_at, reflect
from framegate.renderer.shading.shadows import Shadows
from framegate.renderer.spec.constants import LEAST_UV_AREA

_Texel = tuple[float, float, float, float]
_WHITE = (1.0, 1.0, 1.0, 1.0)


class _Place(NamedTuple):
    """A point's texture coordinates as (u, v, 1), and their change over its pixel."""

    uv: Vector
    across: Vector
    down: Vector


@inline
def _unit(a: Vector) -> Vector:
    return scaled(a, 1.0 / np.sqrt(dot(a, a) + 1e-300))


@inline
def _uv(vertex: np.void) -> Vector:
    return np.float64(vertex["uv"][0]), np.float64(vertex["uv"][1]), 1.0


@inline
def _coordinate(row: Vector, place: _Place) -> tuple[float, float]:
    return dot(row, place.uv), max(abs(dot(row, place.across)), abs(dot(row, place.down)))


@inline
def _texel(packed: PackedLibrary, texture: int, to_u: Vector, to_v: Vector, at: _Place) -> _Texel:
    if texture < 0:
        return _WHITE
    texels, side = packed.texels[packed.first_texel[texture] :], packed.texture_side[texture]
    return texel_at(texels, int64(side), _coordinate(to_u, at), _coordinate(to_v, at))


@inline
def _of_map(packed: PackedLibrary, material: np.void, kind: int, place: _Place) -> _Texel:
    rows = material["map_from_uv"][kind]
    return _texel(packed, material["maps"][kind], vector(rows[0]), vector(rows[1]), place)


@inline
def _tangents(p: np.void, q: np.void, r: np.void, material: np.void) -> tuple[Vector, Vector, bool]:
    """Along the triangle towards its normal map's right and top, and whether it has such a map."""
    rows = material["map_from_uv"][NORMAL_MAP]
    first = minus(_uv(q), _uv(p))
    second = minus(_uv(r), _uv(p))
    u1, u2 = dot(vector(rows[0]), first), dot(vector(rows[0]), second)
    v1, v2 = dot(vector(rows[1]), first), dot(vector(rows[1]), second)
    origin, area = vector(p["position"]), u1 * v2 - u2 * v1
    one, other = minus(vector(q["position"]), origin), minus(vector(r["position"]), origin)
    right = minus(scaled(one, v2 * area), scaled(other, v1 * area))
    top = minus(scaled(one, u2 * area), scaled(other, u1 * area))
    spread = abs(area) > LEAST_UV_AREA * (u1 * u1 + u2 * u2 + v1 * v1 + v2 * v2)
    return _unit(right), _unit(top), spread and material["maps"][NORMAL_MAP] >= 0


@inline
def _bumped(normal: Vector, right: Vector, top: Vector, texel: _Texel, scale: float) -> Vector:
    tangent = _unit(minus(right, scaled(normal, dot(normal, right))))
    bitangent = cross(normal, tangent)
    x, y = (2 * texel[0] - 1) * scale, (2 * texel[1] - 1) * scale
    y = y if dot(bitangent, top) >= 0 else -y
    return mix(tangent, bitangent, normal, (x, y, 2 * texel[2] - 1))


@inline
def _along(planes: tuple[Vector, Vector, Vector], sample: Vector) -> Vector:
    return dot(planes[0], sample), dot(planes[1], sample), dot(planes[2], sample)


@inline
def _change(planes: tuple[Vector, Vector, Vector], weights: Vector, way: Vector) -> Vector:
    """Of the corners' weights, over the depth, as the sample moves this way."""
    a, b, c = _along(planes, way)
    return plus((a, b, c), scaled(weights, -(a + b + c)))


@inline
def _vertex_colour(p: np.void, q: np.void, r: np.void, weights: Vector, channel: int) -> float:
    a, b, c = p["colour"][channel] / 255, q["colour"][channel] / 255, r["colour"][channel] / 255
    return dot(weights, (a * a, b * b, c * c) if channel < 3 else (a, b, c))


@step
def dress_pbr(
    view: View,
    packed: PackedLibrary,
    look: Look,
    span: np.void,
    points: np.void,
    start: int,
    stop: int,
) -> None:
    """Fill in points [start, stop), which lie on this span's triangle."""
    tag = int64(span["tag"])
    triangle, placed = triangle_of(view, tag), view.placed[untag(tag)[0]]
    material, to_world = packed.materials[triangle["material"]], placed["normal_to_world"]
    p, q, r = vertex_of(view, tag, 0), vertex_of(view, tag, 1), vertex_of(view, tag, 2)
    a, b, c, share = weights_of(view, tag, int64(span["row"]))
    planes, uvs = (scaled(a, share), scaled(b, share), scaled(c, share)), (_uv(p), _uv(q), _uv(r))
    right, top, is_bumpy = _tangents(p, q, r, material)
    paint = (1.0, 1.0, 1.0)
    if material["paint"] >= 0:
        paint = vector(look.tints[placed["owner"], material["paint"]]["colour"])
    for i in range(start, stop):
        sample, across, down = vector(points["sample"][:, i]), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
        if has_table(view.screen):
            across = vector(points["sample_steps"][0, :, i])
            down = vector(points["sample_steps"][1, :, i])
        else:
            sample = sample[0], sample[1], 1.0
        weights = _along(planes, sample)
        depth = 1.0 / (weights[0] + weights[1] + weights[2])
        weights = scaled(weights, depth)
        place = _Place(
            mix(*uvs, weights),
            mix(*uvs, scaled(_change(planes, weights, across), depth)),
            mix(*uvs, scaled(_change(planes, weights, down), depth)),
        )
        normal = _unit(mix(vector(p["normal"]), vector(q["normal"]), vector(r["normal"]), weights))
        if is_bumpy:
            bump = _of_map(packed, material, NORMAL_MAP, place)
            normal = _bumped(normal, right, top, bump, material["normal_scale"])
        rows = vector(to_world[0]), vector(to_world[1]), vector(to_world[2])
        normal = scaled(_unit(_along(rows, normal)), normals_sign(triangle, share))

        texel = _texel(packed, material["texture"], (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), place)
        _, rough, metal, _ = _of_map(packed, material, METALLIC_ROUGHNESS_MAP, place)
        smooth, metal = 1 - rough * material["roughness"], metal * material["metallic"]
        glow, cover, passed = _of_map(packed, material, EMISSION_MAP, place), 1.0, 0.0
        if triangle["see_through"] & GLASS:
            cover = material["opacity"] * texel[3] * _vertex_colour(p, q, r, weights, 3)
            passed = material["transmission"] * (1 - metal)
        points["depth"][i], points["alpha"][i], points["emission"][i] = depth, cover, 0.0
        points["gloss"][i], points["openness"][i] = smooth * smooth * look.lighting[0]["gloss"], 1.0
        for k in range(3):
            base = material["colour"][k] * paint[k] * texel[k] * texel[k]
            base *= cover * _vertex_colour(p, q, r, weights, k)
            points["normal"][k, i], points["metal"][k, i] = normal[k], base * metal * smooth
            points["colour"][k, i] = base * (1 - metal * smooth) * (1 - passed)
            points["emitted"][k, i] = cover * material["emissive"][k] * glow[k] * glow[k]
            points["transmittance"][k, i] = 1 - cover + base * passed


@step
def _add_metal_and_emission(lighting: np.void, points: np.void, count: int) -> None:
    """The fog before glass is also taken out of what passes through, which comes with its own."""
    to_sun, sun = triple(lighting["to_sun"]), triple(lighting["sun"])
    horizon, zenith = triple(lighting["horizon"]), triple(lighting["zenith"])
    for i in range(count):
        mirror = mirror_at(to_sun, lighting["fog_per_m"], lighting["occlusion"], points, i)
        for c in range(3):
            sky = horizon[c] + (zenith[c] - horizon[c]) * mirror.height
            leaving = points["metal"][c, i] * (mirror.sky * sky + mirror.sun * sun[c])
            fog = points["transmittance"][c, i] * (1 - mirror.clear) * horizon[c]
            more = (leaving + points["emitted"][c, i]) * mirror.clear - fog
            points["radiance"][c, i] = max(points["radiance"][c, i] + more, 0.0)


@kernel
def shade_pbr(
    view: View, packed: PackedLibrary, look: Look, shadows: Shadows, room: Array, radiance: Array
) -> None:
    points, spans, listed = room[0], view.spans, int64(0)
    while listed < len(spans):
        count = int64(0)
        while listed < len(spans) and count < ENOUGH_POINTS:
            span, start = spans[listed], count
            tag = int64(span["tag"])
            if not (tag and packed.materials[triangle_of(view, tag)["material"]]["pbr"]):
                listed += 1
                continue
            listed, count = add_face(view, listed, points, count, radiance)
            dress_pbr(view, packed, look, span, points, start, count)
            if has_travelled(view):
                note_travel(view, span, points, start, count)
        locate(view, points, count)
        if has_travelled(view):
            undo_travel(points, count)
        illuminate(look, shadows, points, count)
        reflect(look.lighting[0], points, whole_vectors(count))
        _add_metal_and_emission(look.lighting[0], points, count)
        deposit(points, count, radiance)
