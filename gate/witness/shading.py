"""Bounds the radiance along one ray, from the formulas of docs/picture.md.

The renderer works in float32. Each input that this can move is taken at both ends of its error,
and radiance rises with every one of them, so the two results bound what it can have computed.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.shadows import unit_interval
from framegate.gate.witness.textures import ROUNDING, Texel, Textures, filtered
from framegate.gate.witness.vectors import Vector, cross, dot, moved, unit, vector
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.spec import constants

_RADIANCE_ROUNDING = 40 * ROUNDING  # a direction's, through a 32nd power, and that of the rest

# For each radian that its normal tilts, a mirror changes by under this many times all the light.
_MIRROR_SLOPE = 40.0

Bounds = tuple[float, float]  # the least and the most


class Material(NamedTuple):
    """At one point, and at one end of its error. Radiance rises with each field."""

    diffuse: Vector
    metal: Vector
    gloss: float
    emitted: Vector
    transmittance: Vector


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


@inline
def _pictured(textures: Textures, light: np.void, way: Vector) -> tuple[Texel, float]:
    """The sky's picture in this direction, and its error."""
    aside, reach = vector(light["sun_axes"][0]), constants.SKY_PICTURE_RADIUS / (1 + abs(way[2]))
    u, v = 0.5 + reach * cross(way, aside)[2], 0.5 + reach * dot(way, aside)
    return filtered(textures, int64(light["sky_texture"]), (u, 0.0), (v, 0.0))


@step
def add_sky(
    textures: Textures, light: np.void, way: Vector, weight: float, radiance: Array
) -> None:
    """Add a share of the bounds on what a unit ray sees to `radiance`, which is (2, RGB)."""
    clear = _clearness(light, constants.SKY_HAZE_M / (abs(way[2]) + 0.02))
    if light["sky_texture"] >= 0:
        texel, error = _pictured(textures, light, way)
        for bound, c in np.ndindex(2, 3):
            sign = 2.0 * bound - 1
            root = max(texel[c] + sign * error, 0.0) * max(texel[3] + sign * error, 0.0)
            seen = light["sky"] * constants.SKY_PICTURE_RANGE * root**2
            radiance[bound, c] += weight * _through_fog(seen, light["horizon"][c], clear, sign)
        return
    spread = constants.CLOUD_SCALE / (abs(way[2]) + constants.CLOUD_BEND)
    shift = light["cloud_shift"]
    u, v = way[0] * spread + shift, way[1] * spread + shift / 100
    cloud, error = filtered(textures, textures.clouds, (u, 0.0), (v, 0.0))  # shade, and density
    excess, highlight = cloud[3] - 1 + light["clouds"], _highlight(light, way)
    cover = unit_interval(constants.CLOUD_EDGE * excess)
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
    materials: tuple[Material, Material],
    lit: Illumination,
    normal: Vector,
    tilt: float,
    offset: Vector,
    weight: float,
    layer: Array,
) -> None:
    """`layer` is (radiance and transmittance, 2, RGB). The normal may be off by `tilt` radians."""
    way, clear = unit(offset), _clearness(light, np.sqrt(dot(offset, offset)))
    facing = -dot(normal, vector(light["sun_axes"][2]))
    mirrored = moved(way, -2 * dot(way, normal), normal)
    grazing = (1 - abs(dot(way, normal))) ** 4
    fresnel = constants.FRESNEL_FLOOR + (1 - constants.FRESNEL_FLOOR) * grazing
    sky_share, highlight = min(max(0.3 + 2 * mirrored[2], 0.15), 1.0), _highlight(light, mirrored)
    for c in range(3):
        above, below, fog = light["above"][c], light["below"][c], light["horizon"][c]
        sky_image = sky_share * _open_sky(light, mirrored[2], c)
        ambient = (1 + normal[2]) / 2 * above + (1 - normal[2]) / 2 * below
        blur = _MIRROR_SLOPE * tilt * (light["sun"][c] + fog + light["zenith"][c])
        for bound in range(2):
            sign, sun = 2.0 * bound - 1, lit.sunlit[bound] * light["sun"][c]
            material, off = materials[bound], sign * (ROUNDING + tilt)
            slope = max(facing + off, 0.0)
            arriving = slope * sun + lit.openness[bound] * ambient
            arriving += lit.lamps[bound] * light["lamp"][c] + off * (above + below)
            of_sky = lit.openness[bound] * sky_image
            of_sun = highlight * min(8 * slope, 1.0) * sun + sign * blur
            leaving = material.diffuse[c] * arriving + material.emitted[c]
            leaving += material.gloss * (fresnel * of_sky + of_sun)
            leaving += material.metal[c] * (of_sky + of_sun)
            passed_fog = materials[1 - bound].transmittance[c] * (1 - clear) * fog
            seen = _through_fog(leaving, fog, clear, sign) - passed_fog
            layer[0, bound, c] += weight * seen
            layer[1, bound, c] += weight * material.transmittance[c]
