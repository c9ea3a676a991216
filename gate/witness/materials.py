"""The material where a ray lands, at both ends of the error of its textures."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.shading import Material
from framegate.gate.witness.shadows import unit_interval
from framegate.gate.witness.surfaces import Surface
from framegate.gate.witness.textures import ROUNDING, Texel, Textures, filtered
from framegate.gate.witness.tracer import Tracer
from framegate.gate.witness.vectors import (
    Vector,
    cross,
    dot,
    minus,
    moved,
    times_transposed,
    unit,
    vector,
)
from framegate.renderer.data.library import (
    EMISSION_MAP,
    GLASS,
    METALLIC_ROUGHNESS_MAP,
    NORMAL_MAP,
)
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.spec import constants

_BLACK = (0.0, 0.0, 0.0)
_LEAST_LEAN = 1e-4  # of a tangent from the normal, and of a bitangent from either side

_Filtered = tuple[Texel, float]  # with its error
_Corners = tuple[np.void, np.void, np.void]


class Appearance(NamedTuple):
    materials: tuple[Material, Material]  # the least and the most
    normal: Vector
    tilt: float  # how far that may be off, in radians
    openness: float  # to the sky, as its own mesh leaves it


class _Footprint(NamedTuple):
    """On a texture: (u, v, 1), and its change across and down a pixel."""

    centre: Vector
    across: Vector
    down: Vector


@inline
def triangle_at(tracer: Tracer, ray: np.void) -> np.void:
    triangle: np.void = tracer.triangles[tracer.geometry.faces[ray["face"]]["number"]]
    return triangle


@inline
def _each(a: Vector, b: Vector) -> Vector:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def _linear(sampled: _Filtered, sign: float) -> Vector:
    (r, g, b, _), off = sampled[0], sign * sampled[1]
    return max(r + off, 0.0) ** 2, max(g + off, 0.0) ** 2, max(b + off, 0.0) ** 2


@inline
def _channel(sampled: _Filtered, channel: int, sign: float) -> float:
    return unit_interval(sampled[0][channel] + sign * sampled[1])


@inline
def _sample(
    textures: Textures, texture: int, to_u: Vector, to_v: Vector, pixel: _Footprint
) -> _Filtered:
    u = dot(to_u, pixel.centre), max(abs(dot(to_u, pixel.across)), abs(dot(to_u, pixel.down)))
    v = dot(to_v, pixel.centre), max(abs(dot(to_v, pixel.across)), abs(dot(to_v, pixel.down)))
    return filtered(textures, int64(texture), u, v)


@inline
def _map(textures: Textures, material: np.void, kind: int, pixel: _Footprint) -> _Filtered:
    if material["maps"][kind] < 0:
        return (1.0, 1.0, 1.0, 1.0), 0.0
    rows = material["map_from_uv"][kind]
    return _sample(textures, material["maps"][kind], vector(rows[0]), vector(rows[1]), pixel)


@inline
def painted(colour: Vector, base: _Filtered, gloss: float, glow: float, sign: float) -> Material:
    """A built-in material."""
    albedo, alpha = _each(colour, _linear(base, sign)), _channel(base, 3, sign)
    return Material(albedo, _BLACK, gloss * alpha, moved(_BLACK, glow * alpha, albedo), _BLACK, 0.0)


@inline
def _weathered(
    light: np.void,
    colour: Vector,
    base: _Filtered,
    finish: tuple[float, float],
    up: float,
    sign: float,
) -> Material:
    """`finish` is its gloss and its glow. Snow is lighter than most things, but not than all."""
    (gloss, glow), dry = finish, painted(colour, base, finish[0], finish[1], sign)
    if not (light["wetness"] or light["snow"]):
        return dry
    up, alpha = unit_interval(4 * up - 2.5), _channel(base, 3, sign)
    cover = up * unit_interval(5 * light["snow"] - 4 * base[0][3])
    error = 4 * (base[1] + 2 * ROUNDING)
    kept = (1 - constants.WET_DARKENING * light["wetness"] * up) * (1 - cover + sign * error)
    snow = constants.SNOW_ALBEDO * max(cover + sign * error * (light["snow"] > 0), 0.0)
    albedo = moved((snow, snow, snow), max(kept, 0.0), dry.diffuse)
    water = light["wetness"] * max(up * alpha * (1 - cover) + sign * error, 0.0) * (up > 0)
    return Material(
        albedo, _BLACK, gloss * alpha, moved(_BLACK, glow * alpha, albedo), _BLACK, water
    )


@inline
def _edge(corners: _Corners, to: int, rows: Array) -> tuple[Vector, float, float]:
    """From the first corner: in the mesh, and along each axis of a map."""
    start, end = corners[0], corners[to]
    uv = np.float64(end["uv"][0]) - start["uv"][0], np.float64(end["uv"][1]) - start["uv"][1], 0.0
    way = minus(vector(end["position"]), vector(start["position"]))
    return way, dot(vector(rows[0]), uv), dot(vector(rows[1]), uv)


@step
def _mapped_normal(
    corners: _Corners, surface: Surface, material: np.void, bump: _Filtered, to_mesh: Array
) -> tuple[Vector, float]:
    """And how far it may be off."""
    rows = material["map_from_uv"][NORMAL_MAP]
    (first, u1, v1), (second, u2, v2) = _edge(corners, 1, rows), _edge(corners, 2, rows)
    area = u1 * v2 - u2 * v1
    if not abs(area) > constants.LEAST_UV_AREA * (u1**2 + u2**2 + v1**2 + v2**2):
        return surface.normal, 0.0
    normal = _BLACK
    for corner in range(3):
        normal = moved(normal, surface.weights[corner], vector(corners[corner]["normal"]))
    with_u = unit(moved(moved(_BLACK, v2 / area, first), -v1 / area, second))
    with_v = unit(moved(moved(_BLACK, u1 / area, second), -u2 / area, first))
    aside = cross(unit(normal), with_u)
    if not abs(dot(aside, with_v)) > _LEAST_LEAN:
        return surface.normal, np.inf
    (r, g, b, _), scale = bump[0], np.float64(material["normal_scale"])
    bent = moved(_BLACK, 2 * b - 1, unit(normal))
    bent = moved(bent, scale * (2 * r - 1), unit(cross(aside, normal)))
    bent = moved(bent, -np.sign(dot(aside, with_v)) * scale * (2 * g - 1), unit(aside))
    in_world, stretch = times_transposed(to_mesh, bent), 0.0
    for row in range(3):
        stretch += dot(vector(to_mesh[row]), vector(to_mesh[row]))
    error = 2 * bump[1] * np.sqrt((1 + 2 * scale**2) * stretch / dot(in_world, in_world))
    return moved(_BLACK, surface.sign, unit(in_world)), 2 * error


@step
def _metallic_roughness(
    material: np.void,
    colour: Texel,
    maps: tuple[_Filtered, _Filtered, _Filtered],
    is_glass: bool,
    gloss: float,
    sign: float,
) -> Material:
    """Each factor is taken at whichever end moves the product the way of `sign`."""
    base, finish, glow = maps
    albedo = _each((colour[0], colour[1], colour[2]), _linear(base, sign))
    metal = material["metallic"] * _channel(finish, 2, sign)
    smooth = 1 - material["roughness"] * _channel(finish, 1, -sign)
    other_metal = material["metallic"] * _channel(finish, 2, -sign)
    other_smooth = 1 - material["roughness"] * _channel(finish, 1, sign)
    cover, stopped, through = 1.0, 1.0, _BLACK
    if is_glass:
        cover = material["opacity"] * colour[3] * _channel(base, 3, sign)
        gaps = 1 - material["opacity"] * colour[3] * _channel(base, 3, -sign) + sign * ROUNDING
        stopped = 1 - material["transmission"] * (1 - metal)
        passed = cover * material["transmission"] * (1 - other_metal)
        through = moved((max(gaps, 0.0), max(gaps, 0.0), max(gaps, 0.0)), passed, albedo)
    return Material(
        moved(_BLACK, cover * stopped * (1 - other_metal * other_smooth), albedo),
        moved(_BLACK, cover * metal * smooth, albedo),
        cover * gloss * smooth**2,
        moved(_BLACK, cover, _each(vector(material["emissive"]), _linear(glow, sign))),
        through,
        0.0,
    )


@inline
def _blended(corners: _Corners, weights: Vector, channel: int) -> float:
    total, power = 0.0, 2 if channel < 3 else 1
    for corner in range(3):
        total += weights[corner] * (corners[corner]["colour"][channel] / 255) ** power
    return max(total, 0.0)


@inline
def appearance_at(
    tracer: Tracer, light: np.void, ray: np.void, surface: Surface, steps: tuple[Vector, Vector]
) -> Appearance:
    """`steps` are how the ray's direction changes over its pixel, across and down."""
    triangle, instance = triangle_at(tracer, ray), tracer.geometry.instances[ray["instance"]]
    material, textures = tracer.materials[triangle["material"]], tracer.textures
    for_u, for_v = surface.uv_gradients
    across = dot(for_u, steps[0]), dot(for_v, steps[0]), 0.0
    down = dot(for_u, steps[1]), dot(for_v, steps[1]), 0.0
    pixel = _Footprint((surface.uv[0], surface.uv[1], 1.0), across, down)
    colour, to_u, to_v = vector(material["colour"]), (1.0, 0.0, 0.0), (0.0, 1.0, 0.0)
    texture = material["texture"] if material["texture"] >= 0 else textures.plain
    if material["paint"] >= 0:
        tint = tracer.lighting.tints[instance["owner"], material["paint"]]
        is_patterned = material["texture"] < 0 and not material["pbr"]
        texture = tint["texture"] if is_patterned else texture
        if is_patterned and tint["tile_m"][0]:
            to_u = material["tile_m"] / tint["tile_m"][0], 0.0, 0.0
            to_v = 0.0, material["tile_m"] / tint["tile_m"][1], 0.0
        else:
            colour = _each(colour, vector(tint["colour"]))
            columns, rows = material["cells"]
            row, column = divmod(
                min(int(tint["variant"] * columns * rows), columns * rows - 1), columns
            )
            to_u, to_v = (1.0, 0.0, column / columns), (0.0, 1.0, row / rows)
    base = _sample(textures, texture, to_u, to_v, pixel)
    own, (a, b, c) = tracer.vertices[instance["first_vertex"] :], triangle["corners"]
    corners, weights = (own[a], own[b], own[c]), surface.weights
    if not material["pbr"]:
        gloss = material["gloss"] * light["gloss"]
        glow = material["emission"] + material["glow"] * light["windows"]
        glow += material["beam"] * light["headlamps"] * tracer.lighting.is_driven[instance["owner"]]
        dressed = light, colour, base, (gloss, glow), surface.normal[2]
        ends = _weathered(*dressed, -1.0), _weathered(*dressed, 1.0)
        hidden = light["occlusion"] * (1 - _blended(corners, weights, 3))
        return Appearance(ends, surface.normal, 0.0, 1 - hidden)

    rgba = (
        colour[0] * _blended(corners, weights, 0),
        colour[1] * _blended(corners, weights, 1),
        colour[2] * _blended(corners, weights, 2),
        _blended(corners, weights, 3),
    )
    finish = _map(textures, material, METALLIC_ROUGHNESS_MAP, pixel)
    maps = base, finish, _map(textures, material, EMISSION_MAP, pixel)
    given = material, rgba, maps, triangle["see_through"] & GLASS != 0, light["gloss"]
    normal, tilt = surface.normal, 0.0
    if material["maps"][NORMAL_MAP] >= 0:
        bump, to_mesh = _map(textures, material, NORMAL_MAP, pixel), instance["mesh_from_world"]
        normal, tilt = _mapped_normal(corners, surface, material, bump, to_mesh)
    ends = _metallic_roughness(*given, -1.0), _metallic_roughness(*given, 1.0)
    return Appearance(ends, normal, tilt, 1.0)
