"""The light of street lamps, past their shadows, and of headlamps."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.lanes import LANES
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.points import F, Triple, blended, clamp, dot3, of_point, triple
from framegate.renderer.shading.shadows import Shadows
from framegate.renderer.spec.constants import (
    HEADLAMP_COLOUR,
    HEADLAMP_DIP,
    HEADLAMP_REACH_M,
    HEADLAMP_SOFTNESS_M,
    HEADLAMP_SPILL,
    LAMP_REACH_M,
    LAMP_SHADOW_LIFT_M,
    LAMP_SHADOW_NEAR_M,
    LAMP_SHADOW_SPREAD,
    LAMP_SHADOW_TEXELS,
)

_Extent = tuple[tuple[np.float32, np.float32], tuple[np.float32, np.float32]]  # along x and y
_HEADLAMP_COLOUR = tuple(map(F, HEADLAMP_COLOUR))
_CENTRE = (LAMP_SHADOW_TEXELS - 1) / 2


@inline
def _reaches(lamp: Triple, reach_m: float, extent: _Extent) -> bool:
    (x, y, _), (xs, ys) = lamp, extent
    dx, dy = max(xs[0] - x, x - xs[1], F(0)), max(ys[0] - y, y - ys[1], F(0))
    return bool(dx * dx + dy * dy < reach_m * reach_m)


@step
def _find_unshadowed(lamp: Triple, nearness: Array, points: np.void, count: int) -> None:
    """Fill `share`, from four depth tests. What its map does not cover is lit."""
    for i in range(count):
        (x, y, z), normal = of_point(points["position"], i), of_point(points["normal"], i)
        below = lamp[2] - z - F(LAMP_SHADOW_LIFT_M) * normal[2]
        scale = F(_CENTRE / LAMP_SHADOW_SPREAD) / below
        u = (x - lamp[0] + F(LAMP_SHADOW_LIFT_M) * normal[0]) * scale
        v = (lamp[1] - y - F(LAMP_SHADOW_LIFT_M) * normal[1]) * scale
        covered = (below > F(LAMP_SHADOW_NEAR_M)) & (max(abs(u), abs(v)) < F(_CENTRE - 1))
        u, v = clamp(u + F(_CENTRE), 0, 2 * _CENTRE - 1), clamp(v + F(_CENTRE), 0, 2 * _CENTRE - 1)
        points["shadow_height"][i] = F(1) / below if covered else F(np.inf)
        points["shadow_u"][i], points["shadow_v"][i] = u - np.floor(u), v - np.floor(v)
        points["texels"][0, i], points["texels"][1, i] = np.int32(u), np.int32(v)
    for i in range(count):
        for corner in range(4):
            column, row = points["texels"][0, i] + corner % 2, points["texels"][1, i] + corner // 2
            nearest = nearness[np.uint64(row // LANES), np.uint64(column), np.uint64(row % LANES)]
            points["occluders"][corner, i] = nearest <= points["shadow_height"][i]
    for i in range(count):
        points["share"][i] = blended(points, i)


@inline
def _shine(lamp: Triple, colour: Triple, points: np.void, count: int) -> None:
    for i in range(count):
        x, y, z = of_point(points["position"], i)
        to_lamp = (lamp[0] - x, lamp[1] - y, lamp[2] - z)
        squared = dot3(to_lamp, to_lamp)
        fade = clamp(F(1) - squared * F(1 / LAMP_REACH_M**2), 0, 1)
        facing = max(dot3(to_lamp, of_point(points["normal"], i)), F(0)) * points["share"][i]
        amount = facing * fade * fade / ((squared + F(1)) * np.sqrt(squared + F(1)))
        for c in range(3):
            points["light"][c, i] += amount * colour[c]


@step
def _beam(headlamp: np.void, points: np.void, count: int) -> None:
    (x0, y0, z0), ahead, power = triple(headlamp["at"]), triple(headlamp["way"]), headlamp["power"]
    for i in range(count):
        x, y, z = of_point(points["position"], i)
        offset = (x - x0, y - y0, z - z0)
        squared, forward = dot3(offset, offset), dot3(offset, ahead)
        unit = F(1) / np.sqrt(squared + F(1))
        fade = clamp(F(1) - squared * F(1 / HEADLAMP_REACH_M**2), 0, 1)
        cone = clamp(F(5) * forward * unit - F(4), 0, 1)
        raised = offset[2] - forward * ahead[2]
        dipped = clamp(F(1) - F(HEADLAMP_DIP) * raised * unit, HEADLAMP_SPILL, 1)
        facing = clamp(F(-6) * dot3(offset, of_point(points["normal"], i)) * unit, 0, 1)
        shone = power * cone * cone * dipped * facing * fade
        amount = shone / (squared + F(HEADLAMP_SOFTNESS_M**2))
        for c in range(3):
            points["light"][c, i] += amount * _HEADLAMP_COLOUR[c]


@step
def add_lamplight(
    look: Look, shadows: Shadows, extent: _Extent, points: np.void, count: int
) -> None:
    lighting = look.lighting[0]
    for lamp in look.lamps[: lighting["lamps"]]:
        if _reaches(triple(lamp["at"]), LAMP_REACH_M, extent):
            for i in range(count):
                points["share"][i] = 1.0
            if lamp["map"] >= 0:
                _find_unshadowed(triple(lamp["at"]), shadows.of_lamps[lamp["map"]], points, count)
            _shine(triple(lamp["at"]), triple(lighting["lamp"]), points, count)
    for headlamp in look.headlamps[: lighting["beams"]]:
        if _reaches(triple(headlamp["at"]), HEADLAMP_REACH_M, extent):
            _beam(headlamp, points, count)
