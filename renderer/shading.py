"""Deferred shading, a tile at a time: the radiance that reaches each pixel."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.illumination import Triple, dot3, illuminate, of_point, triple
from framegate.renderer.jit import inline, kernel, step
from framegate.renderer.laws import (
    CLOUD_BEND,
    CLOUD_EDGE,
    CLOUD_SCALE,
    FRESNEL_FLOOR,
    HIGHLIGHT,
    SKY_HAZE_M,
    SKY_KNEE,
)
from framegate.renderer.library import CLOUDS, Shelf
from framegate.renderer.look import Look
from framegate.renderer.points import (
    POINTS,
    TILE_COLUMNS,
    TILE_ROWS,
    F,
    clamp,
    deposit,
    gather,
    locate,
)
from framegate.renderer.program import CameraSection
from framegate.renderer.shadows import Shadows
from framegate.renderer.surfaces import apply_textures, blank_surfaces, interpolate
from framegate.renderer.view import View


@inline
def _towards_zenith(up: np.float32) -> np.float32:
    up = max(up, F(0))
    return up * F(1 + SKY_KNEE) / (up + F(SKY_KNEE))


@inline
def _highlight(alignment: np.float32) -> np.float32:
    """The 32nd power. The floor keeps it clear of denormal numbers, which are slow."""
    power = max(alignment, F(0.25))
    for _ in range(5):
        power *= power
    return F(HIGHLIGHT) * power


@inline
def _clearness(optical_depth: np.float32) -> np.float32:
    """The share of light that fog lets through: (1 + x / 4)^-4, which is close to exp(-x)."""
    root = F(1) / (F(1) + F(0.25) * optical_depth)
    return root * root * (root * root)


@inline
def _direction(position: Triple) -> tuple[Triple, np.float32]:
    distance = np.sqrt(dot3(position, position))
    unit = F(1) / distance
    return (position[0] * unit, position[1] * unit, position[2] * unit), distance


@step
def _reflect(lighting: np.void, points: np.void, count: int) -> None:
    to_sun, sun = triple(lighting["to_sun"]), triple(lighting["sun"])
    horizon, zenith = triple(lighting["horizon"]), triple(lighting["zenith"])
    fog = lighting["fog_per_m"]
    for i in range(count):
        ray, distance = _direction(of_point(points["position"], i))
        normal = of_point(points["normal"], i)
        facing = dot3(ray, normal)
        twice = F(2) * facing
        mirrored = (
            ray[0] - twice * normal[0],
            ray[1] - twice * normal[1],
            ray[2] - twice * normal[2],
        )
        grazing = F(1) - abs(facing)
        fresnel = F(FRESNEL_FLOOR) + F(1 - FRESNEL_FLOOR) * grazing * grazing * (grazing * grazing)
        gloss = points["gloss"][i] * points["alpha"][i]
        from_sky = (
            gloss * fresnel * points["openness"][i] * clamp(F(0.3) + F(2) * mirrored[2], 0.15, 1)
        )
        sunlit = points["sunlit"][i] * clamp(F(8) * dot3(normal, to_sun), 0, 1)
        from_sun = gloss * sunlit * _highlight(dot3(mirrored, to_sun))
        emitted = points["emission"][i] * points["alpha"][i]
        height, clear = _towards_zenith(mirrored[2]), _clearness(fog * distance)
        for c in range(3):
            leaving = points["colour"][c, i] * (points["light"][c, i] + emitted)
            leaving += (
                from_sky * (horizon[c] + (zenith[c] - horizon[c]) * height) + from_sun * sun[c]
            )
            points["radiance"][c, i] = horizon[c] + (leaving - horizon[c]) * clear


@step
def _shade_sky(shelf: Shelf, lighting: np.void, points: np.void, count: int) -> None:
    """Give the sky's radiance to those of the located points that are on it."""
    first_texel, side = shelf.first_texel[CLOUDS], F(shelf.texture_side[CLOUDS])
    shift = lighting["cloud_shift"] - np.floor(lighting["cloud_shift"])
    drift = F(lighting["cloud_shift"] / 100.0)
    for i in range(count):
        ray, _ = _direction(of_point(points["position"], i))
        spread = F(CLOUD_SCALE) / (abs(ray[2]) + F(CLOUD_BEND))
        u, v = ray[0] * spread + shift, ray[1] * spread + drift
        points["u"][i], points["v"][i] = u - np.floor(u), v - np.floor(v)
    for i in range(count):
        points["u_span"][i] = points["v_span"][i] = 0.0
        points["first_texel"][i], points["side"][i] = first_texel, side
        points["colour"][0, i] = points["colour"][1, i] = points["colour"][2, i] = 1.0
    apply_textures(shelf.texels, points, count)  # colour: a cloud's shade; alpha: its density

    to_sun, sun = triple(lighting["to_sun"]), triple(lighting["sun"])
    horizon, zenith = triple(lighting["horizon"]), triple(lighting["zenith"])
    threshold, brightness = F(1) - lighting["clouds"], F(2) * lighting["sky"]
    haze = lighting["fog_per_m"] * F(SKY_HAZE_M)
    for i in range(count):
        ray, _ = _direction(of_point(points["position"], i))
        height, glare = _towards_zenith(ray[2]), _highlight(dot3(ray, to_sun))
        cover = clamp((points["alpha"][i] - threshold) * F(CLOUD_EDGE), 0, 1)
        clear, on_sky = _clearness(haze / (abs(ray[2]) + F(0.02))), F(points["tag"][i] == 0)
        for c in range(3):
            blue = horizon[c] + (zenith[c] - horizon[c]) * height + sun[c] * glare
            cloud = points["colour"][c, i] * (brightness + F(0.4) * sun[c])
            seen = horizon[c] + (blue + (cloud - blue) * cover - horizon[c]) * clear
            points["radiance"][c, i] = points["radiance"][c, i] * (F(1) - on_sky) + seen * on_sky


@kernel
def _shade(
    view: View,
    shelf: Shelf,
    look: Look,
    shadows: Shadows,
    scratch: tuple[Array, Array],
    radiance: Array,
) -> None:
    points, surfaces, lighting = scratch[0][0], scratch[1], look.lighting[0]
    for surface in surfaces:
        surface["tag"] = 0
    for top in range(0, radiance.shape[1], TILE_ROWS):
        for left in range(0, radiance.shape[2], TILE_COLUMNS):
            count, on_sky = gather(view, left, top, points)
            if on_sky < count:
                interpolate(view, shelf, look, surfaces, points, count)
                apply_textures(shelf.texels, points, count)
                locate(view, points, count)
                illuminate(look, shadows, points, count)
                _reflect(lighting, points, count)
            else:
                for i in range(count):
                    points["depth"][i] = 1.0
                    for c in range(3):
                        points["radiance"][c, i] = 0.0
                locate(view, points, count)
            if on_sky:
                _shade_sky(shelf, lighting, points, count)
            deposit(points, count, left, top, radiance)


class Shader:
    """Keeps its buffer from frame to frame, so the radiance lasts until the next call."""

    def __init__(self, camera: CameraSection, shelf: Shelf) -> None:
        self._shelf = shelf
        self._scratch = (np.zeros(1, POINTS), blank_surfaces())
        self._radiance = np.empty((3, camera.height, camera.width), np.float32)

    def __call__(self, view: View, look: Look, shadows: Shadows) -> Array:
        """(3, H, W) float32 linear RGB."""
        _shade(view, self._shelf, look, shadows, self._scratch, self._radiance)
        return self._radiance
