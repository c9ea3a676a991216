"""The light that leaves each point for the camera, and the fog on its way."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.shading.points import F, Triple, clamp, dot3, of_point, triple
from framegate.renderer.spec.constants import FRESNEL_FLOOR, HIGHLIGHT, SKY_KNEE


class Mirror(NamedTuple):
    """What a mirror at one point would show."""

    sky: np.float32  # as a share of the sky's colour at `height`
    height: np.float32  # from the horizon's colour to the zenith's
    sun: np.float32
    fresnel: np.float32  # the share of the sky that gloss reflects
    clear: np.float32  # the share that the fog lets through


@inline
def towards_zenith(up: np.float32) -> np.float32:
    up = max(up, F(0))
    return up * F(1 + SKY_KNEE) / (up + F(SKY_KNEE))


@inline
def highlight(alignment: np.float32) -> np.float32:
    """The 32nd power. The floor keeps it clear of denormal numbers, which are slow."""
    power = max(alignment, F(0.25))
    for _ in range(5):
        power *= power
    return F(HIGHLIGHT) * power


@inline
def clearness(optical_depth: np.float32) -> np.float32:
    """The share of light that fog lets through: (1 + x / 4)^-4, which is close to exp(-x)."""
    root = F(1) / (F(1) + F(0.25) * optical_depth)
    return root * root * (root * root)


@inline
def direction(position: Triple) -> tuple[Triple, np.float32]:
    distance = np.sqrt(dot3(position, position))
    unit = F(1) / distance
    return (position[0] * unit, position[1] * unit, position[2] * unit), distance


@inline
def _zigzag(t: np.float32) -> np.float32:
    return F(abs(F(2) * (t - np.floor(t)) - F(1)))


@inline
def _skyline(x: np.float32, y: np.float32) -> np.float32:
    """The made-up roofs that gloss reflects: how high they are in a direction."""
    return abs(y) * (F(0.3) + F(0.4) * _zigzag(F(2) * x + y)) + F(0.1) * _zigzag(F(1.5) * (x - y))


@inline
def mirror_at(
    to_sun: Triple, fog_per_m: np.float32, occlusion: np.float32, points: np.void, i: int
) -> Mirror:
    ray, distance = direction(of_point(points["position"], i))
    normal = of_point(points["normal"], i)
    facing = dot3(ray, normal)
    twice, grazing = F(2) * facing, F(1) - abs(facing)
    mirrored = ray[0] - twice * normal[0], ray[1] - twice * normal[1], ray[2] - twice * normal[2]
    sunlit = points["sunlit"][i] * clamp(F(8) * dot3(normal, to_sun), 0, 1)
    above = mirrored[2] - occlusion * _skyline(mirrored[0], mirrored[1])
    return Mirror(
        points["openness"][i] * clamp(F(0.3) + (F(2) + F(8) * occlusion) * above, 0.15, 1),
        towards_zenith(mirrored[2]),
        sunlit * highlight(dot3(mirrored, to_sun)),
        F(FRESNEL_FLOOR) + F(1 - FRESNEL_FLOOR) * grazing * grazing * (grazing * grazing),
        clearness(fog_per_m * distance),
    )


@step
def reflect(lighting: np.void, points: np.void, count: int) -> None:
    to_sun, sun = triple(lighting["to_sun"]), triple(lighting["sun"])
    horizon, zenith = triple(lighting["horizon"]), triple(lighting["zenith"])
    fog, occlusion = lighting["fog_per_m"], lighting["occlusion"]
    for i in range(count):
        mirror = mirror_at(to_sun, fog, occlusion, points, i)
        gloss = points["gloss"][i] * points["alpha"][i]
        from_sky, from_sun = gloss * mirror.fresnel * mirror.sky, gloss * mirror.sun
        emitted = points["emission"][i] * points["alpha"][i]
        for c in range(3):
            sky = horizon[c] + (zenith[c] - horizon[c]) * mirror.height
            leaving = points["colour"][c, i] * (points["light"][c, i] + emitted)
            leaving += from_sky * sky + from_sun * sun[c]
            points["radiance"][c, i] = horizon[c] + (leaving - horizon[c]) * mirror.clear
