"""Bounds the radiance along one ray, from the formulas of docs/picture.md.

The renderer works in float32. Each input that this can move is taken at both ends of its error,
and radiance rises with every one of them, so the two results bound what it can have computed.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.shadows import Spot, unit_interval
from framegate.gate.witness.textures import ROUNDING, Texel, Textures, filtered
from framegate.gate.witness.vectors import Vector, cross, dot, moved, unit, vector
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.spec import constants

_RADIANCE_ROUNDING = 40 * ROUNDING  # a direction's, through a 32nd power, and that of the rest

# For each radian that its normal tilts, a mirror changes by under this many times all the light.
_MIRROR_SLOPE = 40.0
_SKYLINE_SLOPE = 100.0  # and by so many more, at an `occlusion` of 1

Bounds = tuple[float, float]  # the least and the most


class Material(NamedTuple):
    """At one point, and at one end of its error. Radiance rises with each field."""

    diffuse: Vector
    metal: Vector
    gloss: float
    emitted: Vector
    transmittance: Vector
    water: float  # that stands on it


class Illumination(NamedTuple):
    sunlit: Bounds
    openness: Bounds
    hidden: Bounds  # the share of the sky that walls take the place of
    lamps: Bounds
    beams: Bounds


@inline
def _open_sky(light: np.void, up: float, c: int) -> float:
    share = (1 + constants.SKY_KNEE) * max(up, 0.0) / (max(up, 0.0) + constants.SKY_KNEE)
    return float((1 - share) * light["horizon"][c] + share * light["zenith"][c])


@inline
def _highlight(light: np.void, way: Vector) -> float:
    return constants.HIGHLIGHT * max(-dot(way, vector(light["sun_axes"][2])), 0.25) ** 32


@inline
def _sun(light: np.void, way: Vector, sign: float) -> float:
    """Its disc and aureole, from as much nearer or further as rounding allows."""
    off = moved(way, 1.0, vector(light["sun_axes"][2]))
    angle = max(np.sqrt(dot(off, off)) - sign * ROUNDING, 0.0)
    (disc, radius), (aureole, spread) = constants.SUN_DISC, constants.SUN_AUREOLE
    return disc * unit_interval(2 - 2 * (angle / radius) ** 2) + aureole / (
        1 + (angle / spread) ** 2
    )


@inline
def _sky_share(light: np.void, way: Vector) -> float:
    """Of the sky that gloss shows this way, over the made-up roofs."""
    x, y, z = way
    roofs = abs(y) * (0.3 + 0.8 * abs((2 * x + y) % 1 - 0.5)) + abs(1.5 * (x - y) % 1 - 0.5) / 5
    return min(
        max(0.3 + (2 + 8 * light["occlusion"]) * (z - light["occlusion"] * roofs), 0.15), 1.0
    )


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
        for bound in range(2):
            sign = 2.0 * bound - 1
            blue = (
                _open_sky(light, way[2], c) + (highlight + _sun(light, way, sign)) * light["sun"][c]
            )
            seen = (1 - cover) * blue + cover * white * cloud[c] ** 2
            slack = (constants.CLOUD_EDGE + 2) * error * (excess > -error) * max(blue, white)
            leaving = seen + sign * slack
            radiance[bound, c] += weight * _through_fog(leaving, light["horizon"][c], clear, sign)


@step
def add_surface(
    light: np.void,
    materials: tuple[Material, Material],
    lit: Illumination,
    normal: Vector,
    tilt: float,
    point: tuple[Vector, Spot],
    weight: float,
    layer: Array,
) -> None:
    """`layer` is (radiance, transmittance and reflectance, 2, RGB). The normal may be off by `tilt`
    radians. `point` begins with its offset from the eye."""
    offset, spot = point
    level = 1 - abs(spot.position[2] - light["ground_m"]) / constants.WET_HEIGHT_M
    way, clear = unit(offset), _clearness(light, np.sqrt(dot(offset, offset)))
    facing = -dot(normal, vector(light["sun_axes"][2]))
    mirrored = moved(way, -2 * dot(way, normal), normal)
    grazing = (1 - abs(dot(way, normal))) ** 4
    fresnel = constants.FRESNEL_FLOOR + (1 - constants.FRESNEL_FLOOR) * grazing
    sky_share, highlight = _sky_share(light, mirrored), _highlight(light, mirrored)
    wavering = _SKYLINE_SLOPE * light["occlusion"] * (tilt + ROUNDING)
    of_water = (constants.WATER_FLOOR + (1 - constants.WATER_FLOOR) * grazing) * clear
    for c in range(3):
        above, below, fog = light["above"][c], light["below"][c], light["horizon"][c]
        sky_image = sky_share * _open_sky(light, mirrored[2], c)
        ambient = (1 + normal[2]) / 2 * above + (1 - normal[2]) / 2 * below
        blur = _MIRROR_SLOPE * tilt * (light["sun"][c] + fog + light["zenith"][c])
        for bound in range(2):
            sign, sun = 2.0 * bound - 1, lit.sunlit[bound] * light["sun"][c]
            material, off = materials[bound], sign * (ROUNDING + tilt)
            slope = max(facing + off, 0.0)
            walled = light["walls"][c] - ambient
            walled *= lit.hidden[bound if walled > 0 else 1 - bound]
            arriving = slope * sun + lit.openness[bound] * (ambient + walled)
            arriving += lit.beams[bound] * constants.HEADLAMP_COLOUR[c]
            arriving += lit.lamps[bound] * light["lamp"][c] + off * (above + below)
            of_sky = lit.openness[bound] * sky_image * (1 + sign * wavering / sky_share)
            of_sun = highlight * min(8 * slope, 1.0) * sun + sign * blur
            leaving = material.diffuse[c] * arriving + material.emitted[c]
            leaving += material.gloss * (fresnel * of_sky + of_sun)
            leaving += material.metal[c] * (of_sky + of_sun)
            passed_fog = materials[1 - bound].transmittance[c] * (1 - clear) * fog
            seen = _through_fog(leaving, fog, clear, sign) - passed_fog
            layer[0, bound, c] += weight * seen
            layer[1, bound, c] += weight * material.transmittance[c]
            reflectance = material.water * of_water * unit_interval(level + sign * spot.slip_m)
            layer[2, bound, c] += weight * reflectance * (1 + sign * _RADIANCE_ROUNDING)
