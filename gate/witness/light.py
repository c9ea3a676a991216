"""Bounds the radiance along one ray, from the formulas of docs/picture.md.

The renderer works in float32. Each input that this can move is taken at both ends of its error,
and radiance rises with every one of them, so the two results bound what it can have computed.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.shade import Spot, SunRays, lamplight, openness, sunlit, unit_interval
from framegate.gate.witness.surface import ROUNDING, Textures, surface_at, texture_at
from framegate.gate.witness.triples import Triple, along, axes_of, inner, plus, triple, unit
from framegate.renderer import laws
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, int64
from framegate.renderer.library import CLOUDS

_RADIANCE_ROUNDING = 40 * ROUNDING  # a direction's, through a 32nd power, and that of the rest


class Stock(NamedTuple):
    solids: Solids
    textures: Textures
    materials: Array
    tints: Array
    sun_rays: SunRays


@inline
def _open_sky(setting: np.void, up: float, c: int) -> float:
    share = (1 + laws.SKY_KNEE) * max(up, 0.0) / (max(up, 0.0) + laws.SKY_KNEE)
    return float((1 - share) * setting["horizon"][c] + share * setting["zenith"][c])


@inline
def _highlight(setting: np.void, way: Triple) -> float:
    return laws.HIGHLIGHT * max(-inner(way, triple(setting["sun_axes"][2])), 0.25) ** 32


@inline
def _through_fog(setting: np.void, radiance: float, path_m: float, c: int, sign: int) -> float:
    clear, fog = (1 + setting["fog_per_km"] * path_m / 4000) ** -4, setting["horizon"][c]
    arriving = clear * radiance + (1 - clear) * fog
    return float(arriving + sign * (_RADIANCE_ROUNDING * arriving + ROUNDING * fog))


@inline
def add_sky(stock: Stock, setting: np.void, ray: Triple, weight: float, bounds: Array) -> None:
    """Add to `bounds`, which is (low and high, RGB)."""
    way = along(axes_of(setting["axes"]), unit(ray))
    spread, shift = laws.CLOUD_SCALE / (abs(way[2]) + laws.CLOUD_BEND), setting["cloud_shift"]
    u, v = way[0] * spread + shift, way[1] * spread + shift / 100
    shade, density, error = texture_at(stock.textures, int64(CLOUDS), (u, 0.0), (v, 0.0))
    excess, path_m = density - 1 + setting["clouds"], laws.SKY_HAZE_M / (abs(way[2]) + 0.02)
    cover, glare = unit_interval(laws.CLOUD_EDGE * excess), _highlight(setting, way)
    for c in range(3):
        blue = _open_sky(setting, way[2], c) + glare * setting["sun"][c]
        white = 2 * setting["sky"] + 0.4 * setting["sun"][c]
        radiance = (1 - cover) * blue + cover * white * shade[c] ** 2
        slack = (laws.CLOUD_EDGE + 2) * error * max(blue, white) * (excess > -error)
        bounds[0, c] += weight * _through_fog(setting, radiance - slack, path_m, c, int64(-1))
        bounds[1, c] += weight * _through_fog(setting, radiance + slack, path_m, c, int64(1))


@inline
def _painted(tints: Array, body: np.void, material: np.void) -> tuple[Triple, int]:
    """A material's colour and texture on this body."""
    (red, green, blue), texture = triple(material["colour"]), int64(material["texture"])
    if material["paint"] < 0:
        return (red, green, blue), max(texture, 0)
    tint = tints[body["owner"], material["paint"]]
    colour = (red * tint["colour"][0], green * tint["colour"][1], blue * tint["colour"][2])
    return colour, tint["pattern"] if texture < 0 else texture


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
    body, material = bodies[hit[0]], stock.materials[stock.solids.triangles[hit[1]]["material"]]
    surface = surface_at(stock.solids, setting, body, hit[1], ray)
    colour, texture = _painted(stock.tints, body, material)
    texel, alpha, texel_error = texture_at(stock.textures, texture, surface.u, surface.v)
    gloss = material["gloss"] * setting["gloss"]
    emission = material["emission"] + material["glow"] * setting["windows"]

    normal, way = surface.normal, along(axes_of(setting["axes"]), unit(ray))
    distance = surface.depth * np.sqrt(inner(ray, ray))
    spot = Spot(plus(triple(setting["eye"]), distance, way), normal, ROUNDING * (distance + 1))
    facing, sun_share = -inner(normal, triple(setting["sun_axes"][2])), (0.0, 1.0)
    if facing > ROUNDING and setting["sun"][0] > 0:
        sun_share = sunlit(stock.solids, setting, bodies, spot, stock.sun_rays)
    sky_share = openness(setting, bodies, spot)
    lamps = lamplight(bodies, spot) if setting["lamp"][0] > 0 else (0.0, 0.0)
    mirrored = plus(way, -2 * inner(way, normal), normal)
    fresnel = laws.FRESNEL_FLOOR + (1 - laws.FRESNEL_FLOOR) * (1 - abs(inner(way, normal))) ** 4
    skyward = fresnel * min(max(0.3 + 2 * mirrored[2], 0.15), 1.0)
    highlight = _highlight(setting, mirrored)

    for c in range(3):
        above, below = setting["above"][c], setting["below"][c]
        ambient = ((1 + normal[2]) * above + (1 - normal[2]) * below) / 2
        sky_image = skyward * _open_sky(setting, mirrored[2], c)
        for bound in range(2):
            sign, sun = 2 * bound - 1, setting["sun"][c] * sun_share[bound]
            slope = max(facing + sign * ROUNDING, 0.0)
            light = sun * slope + ambient * sky_share[bound] + setting["lamp"][c] * lamps[bound]
            light += sign * ROUNDING * (above + below)
            mirror = sky_image * sky_share[bound] + highlight * sun * min(8 * slope, 1.0)
            albedo = colour[c] * max(texel[c] + sign * texel_error, 0.0) ** 2
            shine = max(alpha + sign * texel_error, 0.0)
            radiance = albedo * light + shine * (albedo * emission + gloss * mirror)
            bounds[bound, c] += weight * _through_fog(setting, radiance, distance, c, sign)
    return surface.sure
