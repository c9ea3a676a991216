"""Turns a panorama into a texture of the sky, and finds the light that it gives."""

import math
from typing import NamedTuple

import numpy as np

from framegate.renderer.data.library import MAX_TEXTURE_SIDE
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import arctan2, sin_cos
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.spec import constants

SUN_REACH_DEG = 6.0  # what is this near the brightest point, above what surrounds it, is the sun

_WIDEST = 4096  # the texture has fewer texels round its horizon
_USUAL_SKY = 0.45
_LEAST_SUN = 0.05  # as a share of the sky; a weaker one casts no shadow that shows
_MOST_SUN = 10.0
_STEPS = np.arange(101) / 100


class Sky(NamedTuple):
    texture: Array
    light: dict[str, float]  # the keys of a light that it decides


def _halved(upper: Array) -> Array:
    pairs = upper[0:-1:2] + upper[1::2]
    return np.asarray((pairs[:, 0:-1:2] + pairs[:, 1::2]) / 4)


def _total(radiance: Array, weights: Array) -> Array:
    """Summed exactly, so that no CPU has its own answer."""
    return np.array([math.fsum((radiance[..., c] * weights).ravel().tolist()) for c in range(3)])


def _blue_over_red(colours: Array) -> Array:
    return np.asarray(colours[..., 2] / (colours[..., 0] + colours[..., 2] + 1e-300))


def _nearest_step(by_step: Array, colour: Array) -> int:
    return int(abs(_blue_over_red(by_step) - _blue_over_red(colour)).argmin())


@kernel
def _project(upper: Array, sun_column: float, radiance: Array) -> None:
    """Fill a stereographic projection about the zenith, with the sun towards its right."""
    side, (rows, columns) = len(radiance), upper.shape[:2]
    for row, column in np.ndindex(side, side):
        x = ((column + 0.5) / side - 0.5) / constants.SKY_PICTURE_RADIUS
        y = ((row + 0.5) / side - 0.5) / constants.SKY_PICTURE_RADIUS
        down = 2 * arctan2(np.sqrt(x * x + y * y), 1.0) / 90 * rows - 0.5
        across = sun_column - arctan2(y, x) / 360 * columns  # a panorama runs clockwise
        down = min(max(down, 0.0), rows - 1.0)
        for below, beside in np.ndindex(2, 2):
            weight = (down % 1 if below else 1 - down % 1) * (
                across % 1 if beside else 1 - across % 1
            )
            at = min(int(down) + below, rows - 1), (int(np.floor(across)) + beside) % columns
            for c in range(3):
                radiance[row, column, c] += weight * upper[at[0], at[1], c]


def _coded(radiance: Array) -> Array:
    """Each texel's root is its colour times its alpha, which share its range evenly."""
    roots = np.sqrt(np.minimum(radiance / constants.SKY_PICTURE_RANGE, 1))
    brightest = roots.max(axis=2, keepdims=True)
    alpha = np.ceil(255 * brightest / np.sqrt(np.sqrt(brightest) + 1e-300)).clip(1, 255)
    return np.dstack([np.floor(255 * 255 * roots / alpha + 0.5), alpha]).astype(np.uint8)


def sky_of(upper: Array) -> Sky:
    """`upper` is the half of an equirectangular panorama that lies above the horizon."""
    while upper.shape[1] > _WIDEST:
        upper = _halved(upper)
    upper, (rows, columns) = upper.astype(float), upper.shape[:2]
    from_zenith_deg = (np.arange(rows)[:, None] + 0.5) * 90 / rows
    (out, up), brightness = sin_cos(from_zenith_deg), upper[..., 0] + upper[..., 1] + upper[..., 2]
    # The middle of the brightest pixels, since a sun may be clipped to a flat disc.
    brightest = np.argwhere(brightness == brightness.max())
    same_row = brightest[brightest[:, 0] == brightest[len(brightest) // 2, 0]]
    row, column = same_row[len(same_row) // 2]
    closeness = (
        up * up[row] + out * out[row] * sin_cos((np.arange(columns) - column) * 360 / columns)[1]
    )
    is_sun = closeness > sin_cos(SUN_REACH_DEG)[1]
    ring = upper[~is_sun & (closeness > sin_cos(2 * SUN_REACH_DEG)[1])]
    round_it = np.sort(ring, axis=0)[len(ring) // 2] if len(ring) else upper[row, column]
    of_sun = np.maximum(upper - round_it, 0) * is_sun[..., None]

    solid_angle_over_pi = out * (np.pi / (rows * columns))
    sun, ambient = (
        _total(of_sun, solid_angle_over_pi),
        _total(upper - of_sun, solid_angle_over_pi * up),
    )
    if not ambient[1] > 0:
        raise ValueError("its sky is black")
    is_sunny = sun[1] > _LEAST_SUN * ambient[1]
    suns = 1 + np.outer(_STEPS, constants.SUN_WARMING)
    warmth = _nearest_step(suns, sun) if is_sunny else 0
    blueing = np.outer(_STEPS, constants.ZENITH_BLUEING)
    horizons = 1 + (suns[warmth] - 1) / 3 + constants.HORIZON_BLUEING * blueing
    aboves = (constants.HORIZON_BRIGHTNESS * horizons + 1 + blueing) / 3
    blueness = _nearest_step(aboves, ambient)
    unit = ambient[1] / aboves[blueness, 1]  # the panorama's radiance for a `sky` of 1
    strength = float(is_sunny * sun[1] / suns[warmth, 1] / unit)
    sky = min(_USUAL_SKY, _MOST_SUN / max(strength, 1))

    side = min(1 << (columns - 1).bit_length(), MAX_TEXTURE_SIDE)
    _project(upper / unit, float(column), radiance := np.zeros((side, side, 3)))
    light = {
        "sun": round(sky * strength, 4),
        "sky": max(round(sky, 4), 0.0001),
        "sun_elevation_deg": round(max(90 - float(from_zenith_deg[row, 0]), 1), 2),
        "sun_warmth": float(_STEPS[warmth]),
        "sky_blueness": float(_STEPS[blueness]),
        "clouds": 0.0,
    }
    return Sky(_coded(radiance), light)
