"""The sky's radiance: a gradient with the sun and clouds, or the user's picture."""

import numpy as np

from framegate.renderer.data.packed import CLOUDS, PackedLibrary
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.shading.filtering import apply_texture
from framegate.renderer.shading.points import F, Triple, clamp, dot3, of_point, triple
from framegate.renderer.shading.reflection import clearness, direction, highlight, towards_zenith
from framegate.renderer.spec.constants import (
    CLOUD_BEND,
    CLOUD_EDGE,
    CLOUD_SCALE,
    SKY_HAZE_M,
    SKY_PICTURE_RADIUS,
    SKY_PICTURE_RANGE,
    SUN_AUREOLE,
    SUN_DISC,
)


@inline
def _clearness_towards(ray: Triple, fog_per_m: np.float32) -> np.float32:
    return clearness(fog_per_m * F(SKY_HAZE_M) / (abs(ray[2]) + F(0.02)))


@inline
def _sun(ray: Triple, to_sun: Triple) -> np.float32:
    """Its disc, and the aureole round that."""
    off = ray[0] - to_sun[0], ray[1] - to_sun[1], ray[2] - to_sun[2]
    disc = F(SUN_DISC[0]) * clamp(F(2) - dot3(off, off) * F(2 / SUN_DISC[1] ** 2), 0, 1)
    return disc + F(SUN_AUREOLE[0]) / (F(1) + dot3(off, off) * F(1 / SUN_AUREOLE[1] ** 2))


@step
def _cloudy_sky(packed: PackedLibrary, lighting: np.void, points: np.void, count: int) -> None:
    clouds, side = packed.texels[packed.first_texel[CLOUDS] :], F(packed.texture_side[CLOUDS])
    shift = lighting["cloud_shift"] - np.floor(lighting["cloud_shift"])
    drift = F(lighting["cloud_shift"] / 100.0)
    for i in range(count):
        ray, _ = direction(of_point(points["position"], i))
        spread = F(CLOUD_SCALE) / (abs(ray[2]) + F(CLOUD_BEND))
        u, v = ray[0] * spread + shift, ray[1] * spread + drift
        points["u"][i], points["v"][i] = u - np.floor(u), v - np.floor(v)
        points["u_span"][i] = points["v_span"][i] = 0.0
    # The colour becomes a cloud's shade, and alpha its density.
    apply_texture(clouds, side, (F(1), F(1), F(1)), points, np.uint64(0), np.uint64(count))

    to_sun, sun = triple(lighting["to_sun"]), triple(lighting["sun"])
    horizon, zenith = triple(lighting["horizon"]), triple(lighting["zenith"])
    fog = lighting["fog_per_m"]
    threshold, brightness = F(1) - lighting["clouds"], F(2) * lighting["sky"]
    for i in range(count):
        ray, _ = direction(of_point(points["position"], i))
        height, glare = towards_zenith(ray[2]), highlight(dot3(ray, to_sun)) + _sun(ray, to_sun)
        cover = clamp((points["alpha"][i] - threshold) * F(CLOUD_EDGE), 0, 1)
        clear = _clearness_towards(ray, fog)
        for c in range(3):
            blue = horizon[c] + (zenith[c] - horizon[c]) * height + sun[c] * glare
            cloud = points["colour"][c, i] * (brightness + F(0.4) * sun[c])
            seen = blue + (cloud - blue) * cover
            points["radiance"][c, i] = horizon[c] + (seen - horizon[c]) * clear


@step
def _pictured_sky(packed: PackedLibrary, lighting: np.void, points: np.void, count: int) -> None:
    """The texture is a stereographic projection about the zenith, with the sun to its right."""
    texture, left = lighting["sky_texture"], triple(lighting["across_sun"])
    for i in range(count):
        ray, _ = direction(of_point(points["position"], i))
        spread = F(SKY_PICTURE_RADIUS) / (F(1) + abs(ray[2]))
        points["u"][i] = F(0.5) + spread * (ray[0] * left[1] - ray[1] * left[0])
        points["v"][i] = F(0.5) + spread * dot3(ray, left)
        points["u_span"][i] = points["v_span"][i] = 0.0
    texels, side = packed.texels[packed.first_texel[texture] :], F(packed.texture_side[texture])
    top = lighting["sky"] * F(SKY_PICTURE_RANGE)
    apply_texture(texels, side, (top, top, top), points, np.uint64(0), np.uint64(count))
    horizon, fog = triple(lighting["horizon"]), lighting["fog_per_m"]
    for i in range(count):
        clear = _clearness_towards(direction(of_point(points["position"], i))[0], fog)
        for c in range(3):
            seen = points["colour"][c, i] * points["alpha"][i] * points["alpha"][i]
            points["radiance"][c, i] = horizon[c] + (seen - horizon[c]) * clear


@step
def shade_sky(packed: PackedLibrary, lighting: np.void, points: np.void, count: int) -> None:
    """Give the sky's radiance to located points."""
    if lighting["sky_texture"] < 0:
        _cloudy_sky(packed, lighting, points, count)
    else:
        _pictured_sky(packed, lighting, points, count)
