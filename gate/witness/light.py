"""Bounds the radiance along one ray, from the formulas of docs/picture.md.

The renderer works in float32. Each input that this can move is taken at both ends of its error,
and radiance rises with every one of them, so the two results bound what it can have computed.
"""

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.shade import Spot, SunRays, lamplight, openness, sunlit, unit_interval
from framegate.gate.witness.surface import ROUNDING, Surface, Textures, coordinate, texture_at
from framegate.gate.witness.triples import Triple, along, axes_of, inner, plus, triple, unit
from framegate.renderer.data.library import CLOUDS
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64
from framegate.renderer.numeric.lanes import Lanes, greatest, lanes_of, last_lane, least_lane
from framegate.renderer.spec import constants

_RADIANCE_ROUNDING = 40 * ROUNDING  # a direction's, through a 32nd power, and that of the rest

Bounds = tuple[Lanes, Lanes]  # low and high RGB


@inline
def _open_sky(setting: np.void, up: float) -> Lanes:
    share = (1 + constants.SKY_KNEE) * max(up, 0.0) / (max(up, 0.0) + constants.SKY_KNEE)
    return (1 - share) * lanes_of((setting["horizon"],)) + share * lanes_of((setting["zenith"],))


@inline
def _highlight(setting: np.void, way: Triple) -> float:
    return constants.HIGHLIGHT * max(-inner(way, triple(setting["sun_axes"][2])), 0.25) ** 32


@inline
def _through_fog(setting: np.void, leaving: Bounds, path_m: float) -> Bounds:
    clear, fog = (1 + setting["fog_per_km"] * path_m / 4000) ** -4, lanes_of((setting["horizon"],))
    low, high = clear * leaving[0] + (1 - clear) * fog, clear * leaving[1] + (1 - clear) * fog
    low, high = low * (1 - _RADIANCE_ROUNDING), high * (1 + _RADIANCE_ROUNDING)
    return low - ROUNDING * fog, high + ROUNDING * fog


@inline
def from_sky(textures: Textures, setting: np.void, ray: Triple) -> Bounds:
    way, sun = along(axes_of(setting["axes"]), unit(ray)), lanes_of((setting["sun"],))
    spread, shift = (
        constants.CLOUD_SCALE / (abs(way[2]) + constants.CLOUD_BEND),
        setting["cloud_shift"],
    )
    u, v = way[0] * spread + shift, way[1] * spread + shift / 100
    cloud, error = texture_at(textures, int64(CLOUDS), (u, 0.0), (v, 0.0))  # shade, and density
    excess = last_lane((cloud,)) - 1 + setting["clouds"]
    cover, white = unit_interval(constants.CLOUD_EDGE * excess), 2 * setting["sky"] + 0.4 * sun
    blue = _open_sky(setting, way[2]) + _highlight(setting, way) * sun
    radiance = (1 - cover) * blue + cover * white * cloud * cloud
    slack = (constants.CLOUD_EDGE + 2) * error * (excess > -error) * greatest((blue, white))
    path_m = constants.SKY_HAZE_M / (abs(way[2]) + 0.02)
    return _through_fog(setting, (radiance - slack, radiance + slack), path_m)


@inline
def _texel(
    textures: Textures, setting: np.void, face: np.void, surface: Surface
) -> tuple[Lanes, float]:
    texture, focal = face["texture"], setting["focal"]
    if (
        textures.side[texture] == 1
        and least_lane((textures.texels[textures.first_texel[texture]],)) == 255
    ):
        return lanes_of((1.0,)), 0.0
    u, v = coordinate(face, surface, int64(0), focal), coordinate(face, surface, int64(1), focal)
    return texture_at(textures, texture, u, v)


@inline
def from_surface(
    solids: Solids,
    textures: Textures,
    setting: np.void,
    bodies: Array,
    sun_rays: SunRays,
    face: np.void,
    surface: Surface,
    ray: Triple,
) -> Bounds:
    texel, texel_error = _texel(textures, setting, face, surface)
    normal, way = surface.normal, along(axes_of(setting["axes"]), unit(ray))
    distance = surface.depth * np.sqrt(inner(ray, ray))
    spot = Spot(plus(triple(setting["eye"]), distance, way), normal, ROUNDING * (distance + 1))
    facing, sun_share = -inner(normal, triple(setting["sun_axes"][2])), (0.0, 1.0)
    if facing > ROUNDING and setting["sun"][0] > 0:
        sun_share = sunlit(solids, setting, bodies, spot, sun_rays)
    sky_share = openness(setting, bodies, spot) if setting["contact"] > 0 else (1.0, 1.0)
    lamps = lamplight(bodies, spot) if setting["lamp"][0] > 0 else (0.0, 0.0)

    above, below = lanes_of((setting["above"],)), lanes_of((setting["below"],))
    ambient = (1 + normal[2]) / 2 * above + (1 - normal[2]) / 2 * below
    sky_image, highlight = lanes_of((0.0,)), 0.0
    if face["gloss"]:
        mirrored = plus(way, -2 * inner(way, normal), normal)
        fresnel = (
            constants.FRESNEL_FLOOR
            + (1 - constants.FRESNEL_FLOOR) * (1 - abs(inner(way, normal))) ** 4
        )
        sky_image = (
            fresnel * min(max(0.3 + 2 * mirrored[2], 0.15), 1.0) * _open_sky(setting, mirrored[2])
        )
        highlight = _highlight(setting, mirrored)

    low = high = ambient
    for bound in range(2):
        sign, sun = 2.0 * bound - 1, sun_share[bound] * lanes_of((setting["sun"],))
        slope = max(facing + sign * ROUNDING, 0.0)
        light = (
            slope * sun + sky_share[bound] * ambient + lamps[bound] * lanes_of((setting["lamp"],))
        )
        light = light + sign * ROUNDING * (above + below)
        mirror = sky_share[bound] * sky_image + highlight * min(8 * slope, 1.0) * sun
        root = greatest((texel + sign * texel_error, 0.0))
        albedo = lanes_of((face["colour"],)) * root * root
        shine = last_lane((root,)) * (face["emission"] * albedo + face["gloss"] * mirror)
        low, high = high, albedo * light + shine
    return _through_fog(setting, (low, high), distance)
