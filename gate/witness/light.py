"""Bounds the radiance along one ray, from the formulas of docs/picture.md.

The renderer works in float32. Each input that this can move is taken at both ends of its error,
and radiance rises with every one of them, so the two results bound what it can have computed.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.rays import (
    Triple,
    along,
    axes_of,
    carry,
    cast,
    determinants,
    inner,
    onto,
    plus,
    seen_from,
    triple,
)
from framegate.renderer import laws
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, step
from framegate.renderer.library import CLOUDS

ROUNDING = 1e-6  # 8 float32 roundings, as a share of a position, a direction or a coordinate
RADIANCE_ROUNDING = 4e-5  # as much again through a 32nd power

REMEMBERED_HEIGHTS = 256
HEIGHT = np.dtype([("texel", "i8"), ("least", "f8"), ("most", "f8")])
_SUN_DISTANCE_M = 2000.0


class Stock(NamedTuple):
    solids: Solids
    vertices: Array
    materials: Array
    texels: Array
    first_texel: Array
    texture_side: Array
    tints: Array
    heights: Array  # remembered for one frame
    sun_bundle: Array


class Surface(NamedTuple):
    depth: float
    normal: Triple  # in the world
    uv: tuple[float, float]
    spans: tuple[float, float]  # how far u and v move in a step of one pixel
    sure: bool


@inline
def _unit_interval(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def surface_at(
    stock: Stock, setting: np.void, body: np.void, triangle: int, ray: Triple
) -> Surface:
    frame = seen_from(triple(setting["eye"]), axes_of(setting["axes"]), body)
    corners = stock.solids.corners[triangle]
    u, v, d, t = determinants(
        carry(frame, corners[0]), carry(frame, corners[1]), carry(frame, corners[2])
    )
    whole = inner(d, ray)
    at_b, at_c = inner(u, ray) / whole, inner(v, ray) / whole
    slope_b, slope_c = plus(u, -at_b, d), plus(v, -at_c, d)

    numbers, first = stock.solids.triangles[triangle]["corners"], body["first_vertex"]
    a, b, c = (
        stock.vertices[first + numbers[0]],
        stock.vertices[first + numbers[1]],
        stock.vertices[first + numbers[2]],
    )
    weights = (1 - at_b - at_c, at_b, at_c)
    own, scale = (
        along((triple(a["normal"]), triple(b["normal"]), triple(c["normal"])), weights),
        body["scale"],
    )
    normal = onto(
        axes_of(body["to_world"]),
        (own[0] / scale[0] ** 2, own[1] / scale[1] ** 2, own[2] / scale[2] ** 2),
    )
    normal = plus((0.0, 0.0, 0.0), 1 / np.sqrt(inner(normal, normal)), normal)

    uv, spans = (0.0, 0.0), (0.0, 0.0)
    for axis in range(2):
        at = (np.float64(a["uv"][axis]), np.float64(b["uv"][axis]), np.float64(c["uv"][axis]))
        slope = plus(plus((0.0, 0.0, 0.0), at[1] - at[0], slope_b), at[2] - at[0], slope_c)
        span = max(abs(slope[0] / setting["focal"][0]), abs(slope[1] / setting["focal"][1])) / abs(
            whole
        )
        uv = (uv[1], inner(at, weights) * body["repeats"][axis])
        spans = (spans[1], span * body["repeats"][axis])
    return Surface(t / whole, normal, uv, spans, inner(own, own) > 1e-4)


@step
def _texels_across(span: float, side: int) -> int:
    while side > 1 and span * laws.TEXEL_FIT * side >= 2:
        side //= 2
    return side


@inline
def _texture(stock: Stock, texture: int, surface: Surface) -> tuple[Triple, float, float]:
    """Bilinear RGB, alpha, and the most that rounding can move either."""
    side = np.int64(stock.texture_side[texture])
    if side == 1 and stock.texels[stock.first_texel[texture]] == 0xFFFFFFFF:
        return (1.0, 1.0, 1.0), 1.0, 0.0
    wide, high = (
        _texels_across(surface.spans[0] * (1 - 1e-5), side),
        _texels_across(surface.spans[1] * (1 - 1e-5), side),
    )
    either_copy = (wide, high) != (
        _texels_across(surface.spans[0] * (1 + 1e-5), side),
        _texels_across(surface.spans[1] * (1 + 1e-5), side),
    )
    x, y = surface.uv[0] % 1 * wide - 0.5, surface.uv[1] % 1 * high - 0.5
    dx, dy, slip = x - np.floor(x), y - np.floor(y), ROUNDING * max(wide, high)
    rgb, alpha, contrast, first = (0.0, 0.0, 0.0), 0.0, 0, 0
    for corner in range(4):
        column, row = (
            (int(np.floor(x)) + corner % 2) & (wide - 1),
            (int(np.floor(y)) + corner // 2) & (high - 1),
        )
        texel = np.int64(
            stock.texels[
                stock.first_texel[texture]
                + (2 * (side - high) + row) * 2 * side
                + 2 * (side - wide)
                + column
            ]
        )
        weight = (dx if corner % 2 else 1 - dx) * (dy if corner // 2 else 1 - dy) / 255
        rgb = plus(
            rgb, weight, (float(texel & 255), float(texel >> 8 & 255), float(texel >> 16 & 255))
        )
        alpha += weight * (texel >> 24)
        first = texel if corner == 0 else first
        for shift in range(0, 32, 8):
            contrast = max(contrast, abs((texel >> shift & 255) - (first >> shift & 255)))
    if min(dx, 1 - dx, dy, 1 - dy) < slip:  # it may be in the next cell
        contrast = 255
    return rgb, alpha, 1.0 if either_copy else 2 * slip * contrast / 255 + ROUNDING


@inline
def _sunlit(
    stock: Stock, setting: np.void, bodies: Array, point: Triple, normal: Triple, slip_m: float
) -> tuple[float, float]:
    """The least and the most of the sun that can reach a point, by rays down the shadow lattice."""
    axes, texels, eye = axes_of(setting["sun_axes"]), setting["shadow_texels"], setting["eye"]
    for cascade in range(2):
        texel_m = setting["shadow_blur_m"] * (laws.SHADOW_CASCADE_RATIO if cascade else 1.0)
        middle = plus(
            (eye[0], eye[1], 0.0), laws.SHADOW_LEAD * texels * texel_m, triple(setting["heading"])
        )
        x, y, _ = onto(axes, plus(point, -1.0, middle))
        slip = slip_m / texel_m + ROUNDING * texels
        beyond = max(abs(x), abs(y)) / texel_m - ((texels - 1) / 2 - laws.SHADOW_BORDER_TEXELS)
        if abs(beyond) <= slip:
            return 0.0, 1.0
        if not beyond < 0:
            continue
        x, y, below = onto(
            axes, plus(plus(point, laws.SHADOW_LIFT_TEXELS * texel_m, normal), -1.0, middle)
        )
        x, y = x / texel_m + (texels - 1) / 2, y / texel_m + (texels - 1) / 2
        dx, dy, least, most = x - np.floor(x), y - np.floor(y), 0.0, 0.0
        for corner in range(4):
            column, row = int(np.floor(x)) + corner % 2, int(np.floor(y)) + corner // 2
            known = stock.heights[(17 * row + column + 128 * cascade) % REMEMBERED_HEIGHTS]
            if known["texel"] != (cascade * 4096 + row) * 4096 + column:
                offset = (
                    (column - (texels - 1) / 2) * texel_m,
                    (row - (texels - 1) / 2) * texel_m,
                    -_SUN_DISTANCE_M,
                )
                bundle = stock.sun_bundle[0]
                cast(
                    stock.solids,
                    bodies,
                    plus(middle, 1.0, along(axes, offset)),
                    axes,
                    np.int64(1),
                    bundle,
                    np.int64(1),
                )
                known["texel"] = (cascade * 4096 + row) * 4096 + column
                known["least"] = _SUN_DISTANCE_M - bundle["nearest"][0]
                known["most"] = max(known["least"], _SUN_DISTANCE_M - bundle["grazed"][0])
            weight = (dx if corner % 2 else 1 - dx) * (dy if corner // 2 else 1 - dy)
            least += weight * (known["most"] <= -below - slip_m - ROUNDING * texel_m)
            most += weight * (known["least"] <= -below + slip_m + ROUNDING * texel_m)
        level = (most == 0 or least > 1 - 1e-12) and min(dx, 1 - dx, dy, 1 - dy) > slip
        return (least, most) if level else (max(least - 2 * slip, 0.0), most + 2 * slip)
    return 1.0, 1.0


@inline
def _surroundings(
    setting: np.void, bodies: Array, point: Triple, normal: Triple, slip_m: float
) -> tuple[float, float, float, float]:
    """How open the point is to the sky, and the lamps' light on it, each with its error."""
    openness, openness_error, lamps, lamps_error = 1.0, 0.0, 0.0, 0.0
    for body in bodies:
        if not body["has_blot"]:
            continue
        x, y, z = plus(point, -1.0, triple(body["to_world"][:, 3]))
        if z < laws.CONTACT_HEIGHT_M + slip_m:
            m = body["blot"]
            inside = 1 - (m[0, 0] * x + m[0, 1] * y) ** 2 - (m[1, 0] * x + m[1, 1] * y) ** 2
            error = slip_m * (4 / laws.CONTACT_MARGIN_M + 2 / laws.CONTACT_HEIGHT_M)
            if inside > -error:
                low = _unit_interval(1 - z / laws.CONTACT_HEIGHT_M)
                openness *= 1 - setting["contact"] * _unit_interval(inside) * low
                openness_error += error
        if body["has_lamp"] and setting["lamp"][0] > 0:
            way = plus(triple(body["lamp"]), -1.0, point)
            fade = max(1 - inner(way, way) / laws.LAMP_REACH_M**2, 0.0)
            falloff = fade * (inner(way, way) + 1) ** -1.5
            lamps += max(inner(way, normal), 0.0) * fade * falloff
            lamps_error += 10 * (slip_m + ROUNDING * laws.LAMP_REACH_M) * falloff
    return openness, openness_error, lamps, lamps_error


@inline
def _open_sky(setting: np.void, up: float, c: int) -> float:
    share = (1 + laws.SKY_KNEE) * max(up, 0.0) / (max(up, 0.0) + laws.SKY_KNEE)
    return float((1 - share) * setting["horizon"][c] + share * setting["zenith"][c])


@inline
def _add(
    bounds: Array,
    bound: int,
    c: int,
    weight: float,
    radiance: float,
    setting: np.void,
    path_m: float,
) -> None:
    """Add radiance as it arrives through this much fog."""
    clear, fog = (1 + setting["fog_per_km"] * path_m / 4000) ** -4, setting["horizon"][c]
    arriving = clear * radiance + (1 - clear) * fog
    bounds[bound, c] += weight * (
        arriving + (2 * bound - 1) * (RADIANCE_ROUNDING * arriving + ROUNDING * fog)
    )


@inline
def add_sky(stock: Stock, setting: np.void, ray: Triple, weight: float, bounds: Array) -> None:
    """Add to `bounds`, which is (low and high, RGB)."""
    way = along(axes_of(setting["axes"]), plus((0.0, 0.0, 0.0), inner(ray, ray) ** -0.5, ray))
    spread, shift = laws.CLOUD_SCALE / (abs(way[2]) + laws.CLOUD_BEND), setting["cloud_shift"]
    layer = Surface(
        0.0, way, (way[0] * spread + shift, way[1] * spread + shift / 100), (0.0, 0.0), True
    )
    shade, density, error = _texture(stock, np.int64(CLOUDS), layer)
    excess = density - 1 + setting["clouds"]
    cover = _unit_interval(laws.CLOUD_EDGE * excess)
    glare = laws.HIGHLIGHT * max(-inner(way, triple(setting["sun_axes"][2])), 0.25) ** 32
    for c in range(3):
        blue = _open_sky(setting, way[2], c) + glare * setting["sun"][c]
        white = 2 * setting["sky"] + 0.4 * setting["sun"][c]
        radiance = (1 - cover) * blue + cover * white * shade[c] ** 2
        slack = (laws.CLOUD_EDGE + 2) * error * max(blue, white) * (excess > -error)
        for bound in range(2):
            path_m = laws.SKY_HAZE_M / (abs(way[2]) + 0.02)
            _add(bounds, bound, c, weight, radiance + (2 * bound - 1) * slack, setting, path_m)


@inline
def add_surface(
    stock: Stock,
    setting: np.void,
    bodies: Array,
    hit: tuple[int, int],
    ray: Triple,
    weight: float,
    bounds: Array,
) -> bool:
    """Add the radiance of a hit (body, triangle) to `bounds`, and say whether that is sure."""
    body = bodies[hit[0]]
    surface = surface_at(stock, setting, body, hit[1], ray)
    material = stock.materials[stock.solids.triangles[hit[1]]["material"]]
    colour, texture = triple(material["colour"]), np.int64(material["texture"])
    if material["paint"] >= 0:
        tint = stock.tints[body["owner"], material["paint"]]
        colour = (
            colour[0] * tint["colour"][0],
            colour[1] * tint["colour"][1],
            colour[2] * tint["colour"][2],
        )
        texture = tint["pattern"] if texture < 0 else texture
    texel, alpha, texel_error = _texture(stock, max(texture, 0), surface)

    length, normal = np.sqrt(inner(ray, ray)), surface.normal
    way = along(axes_of(setting["axes"]), plus((0.0, 0.0, 0.0), 1 / length, ray))
    distance = surface.depth * length
    point, slip_m = plus(triple(setting["eye"]), distance, way), ROUNDING * (distance + 1)
    from_sun = triple(setting["sun_axes"][2])
    facing, sunlit = -inner(normal, from_sun), (0.0, 1.0)
    if facing > ROUNDING and setting["sun"][0] > 0:
        sunlit = _sunlit(stock, setting, bodies, point, normal, slip_m)
    openness, openness_error, lamps, lamps_error = _surroundings(
        setting, bodies, point, normal, slip_m
    )
    mirrored = plus(way, -2 * inner(way, normal), normal)
    fresnel = laws.FRESNEL_FLOOR + (1 - laws.FRESNEL_FLOOR) * (1 - abs(inner(way, normal))) ** 4
    skyward = fresnel * min(max(0.3 + 2 * mirrored[2], 0.15), 1.0)
    highlight = laws.HIGHLIGHT * max(-inner(mirrored, from_sun), 0.25) ** 32

    for bound in range(2):
        sign = 2 * bound - 1
        slope, opening = (
            max(facing + sign * ROUNDING, 0.0),
            max(openness + sign * openness_error, 0.0),
        )
        shine = max(alpha + sign * texel_error, 0.0)
        emitted = shine * (material["emission"] + material["glow"] * setting["windows"])
        for c in range(3):
            sun = setting["sun"][c] * sunlit[bound]
            ambient = (
                (1 + normal[2]) * setting["above"][c] + (1 - normal[2]) * setting["below"][c]
            ) / 2
            light = (
                sun * slope
                + ambient * opening
                + setting["lamp"][c] * max(lamps + sign * lamps_error, 0.0)
            )
            albedo = colour[c] * max(texel[c] + sign * texel_error, 0.0) ** 2
            mirror = skyward * opening * _open_sky(setting, mirrored[2], c) + highlight * sun * min(
                8 * slope, 1.0
            )
            radiance = (
                albedo * (light + emitted) + shine * material["gloss"] * setting["gloss"] * mirror
            )
            slack = (
                sign * ROUNDING * (albedo * (setting["above"][c] + setting["below"][c]) + radiance)
            )
            _add(bounds, bound, c, weight, radiance + slack, setting, distance)
    return surface.sure
