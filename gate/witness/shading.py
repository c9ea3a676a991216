"""Bounds the radiance along one ray, from the formulas of docs/picture.md.

The renderer works in float32. Each input that this can move is taken at both ends of its error,
and radiance rises with every one of them, so the two results bound what it can have computed.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.shadows import unit_interval
from framegate.gate.witness.textures import ROUNDING, Texel, Textures, filtered
from framegate.gate.witness.vectors import Vector, dot, moved, vector
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.spec import constants

_RADIANCE_ROUNDING = 40 * ROUNDING  # a direction's, through a 32nd power, and that of the rest

Bounds = tuple[float, float]  # the least and the most


class Material(NamedTuple):
    """At one point."""

    colour: Vector
    texel: Texel
    texel_error: float
    gloss: float
    emission: float


class Illumination(NamedTuple):
    sunlit: Bounds
    openness: Bounds
    lamps: Bounds


@inline
def _open_sky(light: np.void, up: float, c: int) -> float:
    share = (1 + constants.SKY_KNEE) * max(up, 0.0) / (max(up, 0.0) + constants.SKY_KNEE)
    return float((1 - share) * light["horizon"][c] + share * light["zenith"][c])


@inline
def _highlight(light: np.void, way: Vector) -> float:
    return constants.HIGHLIGHT * max(-dot(way, vector(light["sun_axes"][2])), 0.25) ** 32


@inline
def _clearness(light: np.void, path_m: float) -> float:
    return float(1 / (1 + light["fog_per_km"] * path_m / 4000) ** 4)


@inline
def _through_fog(leaving: float, fog: float, clear: float, sign: float) -> float:
    seen = clear * leaving + (1 - clear) * fog
    return seen * (1 + sign * _RADIANCE_ROUNDING) + sign * ROUNDING * fog


@step
def add_sky(
    textures: Textures, light: np.void, way: Vector, weight: float, radiance: Array
) -> None:
    """Add a share of the bounds on what a unit ray sees to `radiance`, which is (2, RGB)."""
    spread = constants.CLOUD_SCALE / (abs(way[2]) + constants.CLOUD_BEND)
    shift = light["cloud_shift"]
    u, v = way[0] * spread + shift, way[1] * spread + shift / 100
    cloud, error = filtered(textures, textures.clouds, (u, 0.0), (v, 0.0))  # shade, and density
    excess, highlight = cloud[3] - 1 + light["clouds"], _highlight(light, way)
    cover = unit_interval(constants.CLOUD_EDGE * excess)
    clear = _clearness(light, constants.SKY_HAZE_M / (abs(way[2]) + 0.02))
    for c in range(3):
        white = 2 * light["sky"] + 0.4 * light["sun"][c]
        blue = _open_sky(light, way[2], c) + highlight * light["sun"][c]
        seen = (1 - cover) * blue + cover * white * cloud[c] ** 2
        slack = (constants.CLOUD_EDGE + 2) * error * (excess > -error) * max(blue, white)
        for bound in range(2):
            sign = 2.0 * bound - 1
            leaving = seen + sign * slack
            radiance[bound, c] += weight * _through_fog(leaving, light["horizon"][c], clear, sign)


@step
def add_surface(
    light: np.void,
    material: Material,
    lit: Illumination,
    normal: Vector,
    way: Vector,
    distance_m: float,
    weight: float,
    radiance: Array,
) -> None:
    facing, clear = -dot(normal, vector(light["sun_axes"][2])), _clearness(light, distance_m)
    mirrored = moved(way, -2 * dot(way, normal), normal)
    grazing = (1 - abs(dot(way, normal))) ** 4
    fresnel = constants.FRESNEL_FLOOR + (1 - constants.FRESNEL_FLOOR) * grazing
    sky_share = fresnel * min(max(0.3 + 2 * mirrored[2], 0.15), 1.0)
    highlight = _highlight(light, mirrored)
    for c in range(3):
        above = light["above"][c]
        below = light["below"][c]
        sky_image = sky_share * _open_sky(light, mirrored[2], c)
        ambient = (1 + normal[2]) / 2 * above + (1 - normal[2]) / 2 * below
        for bound in range(2):
            sign, sun = 2.0 * bound - 1, lit.sunlit[bound] * light["sun"][c]
            slope = max(facing + sign * ROUNDING, 0.0)
            arriving = slope * sun + lit.openness[bound] * ambient
            arriving += lit.lamps[bound] * light["lamp"][c] + sign * ROUNDING * (above + below)
            mirror = lit.openness[bound] * sky_image + highlight * min(8 * slope, 1.0) * sun
            error = sign * material.texel_error
            albedo = material.colour[c] * max(material.texel[c] + error, 0.0) ** 2
            shine = material.emission * albedo + material.gloss * mirror
            leaving = albedo * arriving + max(material.texel[3] + error, 0.0) * shine
            radiance[bound, c] += weight * _through_fog(leaving, light["horizon"][c], clear, sign)
