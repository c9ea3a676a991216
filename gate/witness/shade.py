"""What stands between a point and its light: shadows from the sun, and things close by."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.case import Solids
from framegate.gate.witness.rays import BUNDLE, Eye, cast
from framegate.gate.witness.surface import ROUNDING
from framegate.gate.witness.triples import Triple, along, axes_of, inner, minus, onto, plus, triple
from framegate.renderer import laws
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, int64

_SUN_DISTANCE_M = 2000.0
_REMEMBERED = 256
_HEIGHT = np.dtype([("texel", "i8"), ("least", "f8"), ("most", "f8")])


class Spot(NamedTuple):
    position: Triple
    normal: Triple
    slip_m: float  # how far rounding may have moved it


class SunRays(NamedTuple):
    heights: Array  # of what is nearest the sun on some rays, remembered for one frame
    bundle: Array


def blank_sun_rays() -> SunRays:
    return SunRays(np.zeros(_REMEMBERED, _HEIGHT), np.zeros(1, BUNDLE))


@inline
def forget(sun_rays: SunRays) -> None:
    for known in sun_rays.heights:
        known["texel"] = -1


@inline
def unit_interval(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def sunlit(
    solids: Solids, setting: np.void, bodies: Array, spot: Spot, sun_rays: SunRays
) -> tuple[float, float]:
    """The least and the most of the sun that can reach a spot, by rays down the shadow lattice."""
    axes, texels = axes_of(setting["sun_axes"]), setting["shadow_texels"]
    centre, under_camera = (texels - 1) / 2, (setting["eye"][0], setting["eye"][1], 0.0)
    for cascade in range(2):
        texel_m = setting["shadow_blur_m"] * (laws.SHADOW_CASCADE_RATIO if cascade else 1.0)
        middle = plus(under_camera, laws.SHADOW_LEAD * texels * texel_m, triple(setting["heading"]))
        offset, slip = minus(spot.position, middle), spot.slip_m / texel_m + ROUNDING * texels
        x, y, _ = onto(axes, offset)
        beyond = max(abs(x), abs(y)) / texel_m - (centre - laws.SHADOW_BORDER_TEXELS)
        if abs(beyond) <= slip:
            return 0.0, 1.0
        if not beyond < 0:
            continue

        x, y, below = onto(axes, plus(offset, laws.SHADOW_LIFT_TEXELS * texel_m, spot.normal))
        x, y = x / texel_m + centre, y / texel_m + centre
        dx, dy, least, most = x - np.floor(x), y - np.floor(y), 0.0, 0.0
        for corner in range(4):
            column, row = int(np.floor(x)) + corner % 2, int(np.floor(y)) + corner // 2
            texel = (cascade * 4096 + row) * 4096 + column
            known = sun_rays.heights[(17 * row + column + 128 * cascade) % _REMEMBERED]
            if known["texel"] != texel:
                start = ((column - centre) * texel_m, (row - centre) * texel_m, -_SUN_DISTANCE_M)
                sun = Eye(plus(middle, 1.0, along(axes, start)), axes, 1)
                bundle = sun_rays.bundle[0]
                cast(solids, bodies, sun, bundle, int64(1))
                known["texel"], known["least"] = texel, _SUN_DISTANCE_M - bundle["nearest"][0]
                known["most"] = max(known["least"], _SUN_DISTANCE_M - bundle["grazed"][0])
            weight = (dx if corner % 2 else 1 - dx) * (dy if corner // 2 else 1 - dy)
            doubt_m = spot.slip_m + ROUNDING * texel_m
            least += weight * (known["most"] <= -below - doubt_m)
            most += weight * (known["least"] <= -below + doubt_m)
        even = (most == 0 or least > 1 - 1e-12) and min(dx, 1 - dx, dy, 1 - dy) > slip
        return (least, most) if even else (max(least - 2 * slip, 0.0), most + 2 * slip)
    return 1.0, 1.0


@inline
def openness(setting: np.void, bodies: Array, spot: Spot) -> tuple[float, float]:
    """The least and the most of the sky's light that things standing near can leave."""
    share, error = 1.0, 0.0
    each = spot.slip_m * (4 / laws.CONTACT_MARGIN_M + 2 / laws.CONTACT_HEIGHT_M)
    for body in bodies:
        x, y, z = minus(spot.position, triple(body["to_world"][:, 3]))
        if body["has_blot"] and z < laws.CONTACT_HEIGHT_M + spot.slip_m:
            m = body["blot"]
            inside = 1 - (m[0, 0] * x + m[0, 1] * y) ** 2 - (m[1, 0] * x + m[1, 1] * y) ** 2
            if inside > -each:
                low = unit_interval(1 - z / laws.CONTACT_HEIGHT_M)
                share *= 1 - setting["contact"] * unit_interval(inside) * low
                error += each
    return max(share - error, 0.0), share + error


@inline
def lamplight(bodies: Array, spot: Spot) -> tuple[float, float]:
    """The least and the most that all lamps of unit power can give."""
    total, error = 0.0, 0.0
    for body in bodies:
        if body["has_lamp"]:
            way = minus(triple(body["lamp"]), spot.position)
            fade = max(1 - inner(way, way) / laws.LAMP_REACH_M**2, 0.0)
            falloff = fade * (inner(way, way) + 1) ** -1.5
            total += max(inner(way, spot.normal), 0.0) * fade * falloff
            error += 10 * (spot.slip_m + ROUNDING * laws.LAMP_REACH_M) * falloff
    return max(total - error, 0.0), total + error
