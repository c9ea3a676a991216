"""What stands between a point and its light: shadows from the sun, and things close by."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.rays import cast
from framegate.gate.witness.sight import REMEMBERED, Eye, Sight, look
from framegate.gate.witness.surface import ROUNDING
from framegate.gate.witness.triples import Triple, axes_of, inner, minus, onto, plus, triple
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64
from framegate.renderer.numeric.lanes import LANES, lanes_of, least, store, total, where_above
from framegate.renderer.spec import constants

_SUN_DISTANCE_M = 2000.0
# How far the sun's rays get through the four corners of a square of the shadow lattice.
_SQUARE = np.dtype([("number", "i8"), ("least", "f8", LANES), ("most", "f8", LANES)])


class Spot(NamedTuple):
    position: Triple
    normal: Triple
    slip_m: float  # how far rounding may have moved it


class SunRays(NamedTuple):
    sight: Sight
    squares: Array  # some that were traced in this frame
    bundle: Array


def blank_squares() -> Array:
    return np.zeros(REMEMBERED, _SQUARE)


@inline
def _sun_of(setting: np.void) -> Eye:
    """It looks at the ground under the camera."""
    axes, under_camera = axes_of(setting["sun_axes"]), (setting["eye"][0], setting["eye"][1], 0.0)
    return Eye(plus(under_camera, -_SUN_DISTANCE_M, axes[2]), axes, 1)


@inline
def look_from_sun(solids: Solids, setting: np.void, bodies: Array, sun_rays: SunRays) -> None:
    side_m = setting["shadow_texels"] * setting["shadow_blur_m"] * constants.SHADOW_CASCADE_RATIO
    reach = (0.5 + constants.SHADOW_LEAD) * side_m
    look(solids, bodies, _sun_of(setting), (-reach, reach, -reach, reach), sun_rays.sight)
    for square in sun_rays.squares:
        square["number"] = -1


@inline
def unit_interval(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def sunlit(
    solids: Solids, setting: np.void, bodies: Array, spot: Spot, sun_rays: SunRays
) -> tuple[float, float]:
    """The least and the most of the sun that can reach a spot, by rays down the shadow lattice."""
    sun, texels = _sun_of(setting), setting["shadow_texels"]
    centre, seen = (texels - 1) / 2, onto(sun.axes, minus(spot.position, sun.position))
    for cascade in range(2):
        texel_m = setting["shadow_blur_m"] * (constants.SHADOW_CASCADE_RATIO if cascade else 1.0)
        per_m, ahead = 1 / texel_m, onto(sun.axes, triple(setting["heading"]))
        middle = (
            constants.SHADOW_LEAD * texels * ahead[0],
            constants.SHADOW_LEAD * texels * ahead[1],
        )
        x, y = seen[0] * per_m - middle[0], seen[1] * per_m - middle[1]
        slip = spot.slip_m * per_m + ROUNDING * texels
        beyond = max(abs(x), abs(y)) - (centre - constants.SHADOW_BORDER_TEXELS)
        if abs(beyond) <= slip:
            return 0.0, 1.0
        if not beyond < 0:
            continue

        lifted = plus(
            (x, y, seen[2] * per_m), constants.SHADOW_LIFT_TEXELS, onto(sun.axes, spot.normal)
        )
        column, row = np.floor(lifted[0] + centre), np.floor(lifted[1] + centre)
        dx, dy = lifted[0] + centre - column, lifted[1] + centre - row
        right, lower = lanes_of((0.0, 1.0, 0.0, 1.0)), lanes_of((0.0, 0.0, 1.0, 1.0))
        number = int64((cascade * 4096 + row) * 4096 + column)
        square = sun_rays.squares[int64(17 * row + column + 128 * cascade) & REMEMBERED - 1]
        if square["number"] != number:
            square["number"], rays = number, sun_rays.bundle[0]
            store(rays["x"], (right + (column - centre + middle[0])) * texel_m)
            store(rays["y"], (lower + (row - centre + middle[1])) * texel_m)
            cast(solids, bodies, sun, sun_rays.sight, sun_rays.bundle[:1])
            store(square["least"], least((rays["nearest"], rays["grazed"])))
            store(square["most"], lanes_of((rays["nearest"],)))
        weights = where_above((right, 0.0, dx, 1 - dx)) * where_above((lower, 0.0, dy, 1 - dy))
        depth_m, doubt_m = lifted[2] * texel_m, spot.slip_m + ROUNDING * texel_m
        low = total((where_above((depth_m + doubt_m, square["least"], 0.0, weights)),))
        high = total((where_above((depth_m - doubt_m, square["most"], 0.0, weights)),))
        even = (high == 0 or low > 1 - 1e-12) and min(dx, 1 - dx, dy, 1 - dy) > slip
        return (low, high) if even else (max(low - 2 * slip, 0.0), high + 2 * slip)
    return 1.0, 1.0


@inline
def openness(setting: np.void, bodies: Array, spot: Spot) -> tuple[float, float]:
    """The least and the most of the sky's light that things standing near can leave."""
    share, error = 1.0, 0.0
    each = spot.slip_m * (4 / constants.CONTACT_MARGIN_M + 2 / constants.CONTACT_HEIGHT_M)
    for body in bodies:
        x, y, z = minus(spot.position, triple(body["to_world"][:, 3]))
        if body["has_blot"] and z < constants.CONTACT_HEIGHT_M + spot.slip_m:
            m = body["blot"]
            inside = 1 - (m[0, 0] * x + m[0, 1] * y) ** 2 - (m[1, 0] * x + m[1, 1] * y) ** 2
            if inside > -each:
                low = unit_interval(1 - z / constants.CONTACT_HEIGHT_M)
                share *= 1 - setting["contact"] * unit_interval(inside) * low
                error += each
    return max(share - error, 0.0), share + error


@inline
def lamplight(bodies: Array, spot: Spot) -> tuple[float, float]:
    """The least and the most that all lamps of unit power can give."""
    light, error = 0.0, 0.0
    for body in bodies:
        if body["has_lamp"]:
            way = minus(triple(body["lamp"]), spot.position)
            fade = max(1 - inner(way, way) / constants.LAMP_REACH_M**2, 0.0)
            falloff = fade / np.sqrt(inner(way, way) + 1) ** 3
            light += max(inner(way, spot.normal), 0.0) * fade * falloff
            error += 10 * (spot.slip_m + ROUNDING * constants.LAMP_REACH_M) * falloff
    return max(light - error, 0.0), light + error
