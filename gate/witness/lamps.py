"""The least and the most light that street lamps and headlamps give a point."""

import numpy as np

from framegate.gate.witness.geometry import Geometry
from framegate.gate.witness.lighting import Lighting
from framegate.gate.witness.rays import FOR_SHADOW, TIE, aim, cast
from framegate.gate.witness.shadows import FIRST_LAMP, Lattice, Spot, remembered, unit_interval
from framegate.gate.witness.textures import ROUNDING
from framegate.gate.witness.vectors import Vector, dot, minus, moved, vector
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64
from framegate.renderer.spec import constants

_CENTRE = (constants.LAMP_SHADOW_TEXELS - 1) / 2
_FOCAL = _CENTRE / constants.LAMP_SHADOW_SPREAD
_BEAM_SLOPE = 40.0  # of a headlamp's light, for each radian, over its peak at that distance


@inline
def _unshadowed(
    geometry: Geometry, frame: int, lamp: Vector, which: int, spot: Spot, lattice: Lattice
) -> tuple[float, float]:
    """By rays from the lamp, through the four points of its lattice that are round the spot."""
    x, y, z = minus(moved(spot.position, constants.LAMP_SHADOW_LIFT_M, spot.normal), lamp)
    doubt_m = spot.slip_m + ROUNDING * constants.LAMP_REACH_M + TIE * abs(z)
    if -z < constants.LAMP_SHADOW_NEAR_M + doubt_m:
        return 1.0 * (-z < constants.LAMP_SHADOW_NEAR_M - doubt_m), 1.0
    u = _FOCAL * x / -z
    v = _FOCAL * y / z
    slip = (_FOCAL + _CENTRE) * doubt_m / -z + ROUNDING * _CENTRE
    if max(abs(u), abs(v)) > _CENTRE - 1 - slip:
        return 1.0 * (max(abs(u), abs(v)) > _CENTRE - 1 + slip), 1.0
    u, v, low, high = u + _CENTRE, v + _CENTRE, 0.0, 0.0
    for corner in range(4):
        column, row = int64(u) + corner % 2, int64(v) + corner // 2
        known = remembered(lattice, int64(FIRST_LAMP + which), frame, column, row)
        if np.isnan(known["least"]):
            ray = lattice.rays[0]
            aim(ray, ((column - _CENTRE) / _FOCAL, (_CENTRE - row) / _FOCAL, -1.0), 0.0)
            cast(geometry, frame, lamp, constants.NEAR_M, int64(FOR_SHADOW), lattice.rays)
            known["least"], known["most"] = min(ray["nearest"], ray["rival"]), ray["nearest"]
        weight = (u % 1 if corner % 2 else 1 - u % 1) * (v % 1 if corner // 2 else 1 - v % 1)
        low += weight * (doubt_m - z <= known["least"])
        high += weight * (-z - doubt_m <= known["most"])
    return max(low - 2 * slip, 0.0), min(high + 2 * slip, 1.0)


@inline
def lamplight(
    geometry: Geometry, lighting: Lighting, frame: int, spot: Spot, lattice: Lattice
) -> tuple[float, float]:
    """From all lamps, at unit power."""
    low, high, starts = 0.0, 0.0, lighting.lamps.starts
    for at in range(starts[frame], starts[frame + 1]):
        lamp, which = vector(lighting.lamps.rows[at]), int64(lighting.lamp_maps[at])
        way = minus(lamp, spot.position)
        fade = max(1 - dot(way, way) / constants.LAMP_REACH_M**2, 0.0)
        falloff = fade / np.sqrt(dot(way, way) + 1) ** 3
        light, share = max(dot(way, spot.normal), 0.0) * fade * falloff, (1.0, 1.0)
        if light and which >= 0:
            share = _unshadowed(geometry, frame, lamp, which, spot, lattice)
        error = 10 * (spot.slip_m + ROUNDING * constants.LAMP_REACH_M) * falloff
        low, high = low + max(light - error, 0.0) * share[0], high + (light + error) * share[1]
    return low, high


@inline
def beams(headlamps: Array, spot: Spot, tilt: float) -> tuple[float, float]:
    """From all headlamps, but for their colour."""
    light, error = 0.0, 0.0
    for headlamp in headlamps:
        offset, ahead = minus(spot.position, vector(headlamp["at"])), vector(headlamp["way"])
        squared, slip_m = dot(offset, offset), spot.slip_m + ROUNDING * constants.HEADLAMP_REACH_M
        way = moved((0.0, 0.0, 0.0), 1 / np.sqrt(squared + 1), offset)
        cone, up = unit_interval(5 * dot(way, ahead) - 4), way[2] - dot(way, ahead) * ahead[2]
        dipped = min(max(1 - constants.HEADLAMP_DIP * up, constants.HEADLAMP_SPILL), 1.0)
        peak = headlamp["power"] / (squared + constants.HEADLAMP_SOFTNESS_M**2)
        fade = unit_interval(1 - squared / constants.HEADLAMP_REACH_M**2)
        light += peak * cone**2 * dipped * fade * unit_interval(-6 * dot(way, spot.normal))
        turned = _BEAM_SLOPE * (slip_m / np.sqrt(squared + 1) + tilt)
        error += peak * turned * (5 * dot(way, ahead) - 4 > -turned)
    return max(light - error, 0.0), light + error
