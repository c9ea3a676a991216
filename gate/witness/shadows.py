"""What stands between a point and its light. Each function gives the least and the most."""

from typing import NamedTuple

import numpy as np

from framegate.gate.witness.geometry import Geometry
from framegate.gate.witness.rays import FOR_SHADOW, RAY, aim, cast
from framegate.gate.witness.textures import ROUNDING
from framegate.gate.witness.vectors import (
    Vector,
    dot,
    mapped,
    minus,
    moved,
    times,
    times_transposed,
    vector,
)
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.spec import constants

_SUN_DISTANCE_M = 8000.0  # beyond all the ground
_REMEMBERED = 32  # lattice points a side
_CANYON, FIRST_LAMP = 2, 3  # the lattices that come after the sun's two

# How far the sun's ray through one point of a shadow lattice gets.
_POINT = np.dtype([("point", "i8"), ("least", "f8"), ("most", "f8")])


class Spot(NamedTuple):
    position: Vector
    normal: Vector
    slip_m: float  # how far rounding may have moved it


class Lattice(NamedTuple):
    points: Array  # some that were traced
    rays: Array  # room for one


def blank_lattice() -> Lattice:
    return Lattice(
        np.full((FIRST_LAMP + constants.LAMP_SHADOWS, _REMEMBERED, _REMEMBERED), -1, _POINT),
        np.zeros(1, RAY),
    )


@inline
def unit_interval(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def remembered(lattice: Lattice, which: int, frame: int, column: int, row: int) -> np.void:
    """A point's row. Its `least` is NaN if it has yet to be filled in."""
    known: np.void = lattice.points[which, row % _REMEMBERED, column % _REMEMBERED]
    point = (frame * 4096 + row) * 4096 + column
    if known["point"] != point:
        known["point"], known["least"] = point, np.nan
    return known


@step
def sunlit(
    geometry: Geometry, frame: int, light: np.void, spot: Spot, lattice: Lattice
) -> tuple[float, float]:
    """The share of the sun that reaches a spot, by rays through four lattice points round it."""
    axes, texels, pose = light["sun_axes"], light["shadow_texels"], light["pose"]
    centre = (texels - 1) / 2
    for cascade in range(2):
        texel_m = light["shadow_blur_m"] * (constants.SHADOW_CASCADE_RATIO if cascade else 1.0)
        lead_m = light["shadow_lead"] * texels * texel_m
        middle = moved((pose[0, 3], pose[1, 3], 0.0), lead_m, (pose[0, 2], pose[1, 2], 0.0))
        seen = times(axes, minus(spot.position, middle))
        slip = spot.slip_m / texel_m + ROUNDING * texels
        beyond = max(abs(seen[0]), abs(seen[1])) / texel_m - centre + constants.SHADOW_BORDER_TEXELS
        if abs(beyond) <= slip:
            return 0.0, 1.0
        if not beyond < 0:
            continue

        lift_m = constants.SHADOW_LIFT_TEXELS * texel_m
        x, y, depth_m = moved(seen, lift_m, times(axes, spot.normal))
        x, y, depth_m = x / texel_m + centre, y / texel_m + centre, depth_m + _SUN_DISTANCE_M
        dx, dy, doubt_m = x - np.floor(x), y - np.floor(y), spot.slip_m + ROUNDING * texel_m
        low = high = 0.0
        for corner in range(4):
            column, row = int64(np.floor(x)) + corner % 2, int64(np.floor(y)) + corner // 2
            known = remembered(lattice, int64(cascade), frame, column, row)
            if np.isnan(known["least"]):
                place = ((column - centre) * texel_m, (row - centre) * texel_m, -_SUN_DISTANCE_M)
                origin, ray = moved(middle, 1.0, times_transposed(axes, place)), lattice.rays[0]
                aim(ray, vector(axes[2]), 0.0)
                cast(geometry, frame, origin, 0.0, int64(FOR_SHADOW), lattice.rays)
                known["most"] = ray["nearest"]
                known["least"] = min(ray["nearest"], ray["rival"])
            weight = (dx if corner % 2 else 1 - dx) * (dy if corner // 2 else 1 - dy)
            low += weight * (depth_m + doubt_m <= known["least"])
            high += weight * (depth_m - doubt_m <= known["most"])
        even = (high == 0 or low > 1 - 1e-12) and min(dx, 1 - dx, dy, 1 - dy) > slip
        return (low, high) if even else (max(low - 2 * slip, 0.0), high + 2 * slip)
    return 1.0, 1.0


@inline
def openness(contacts: Array, light: np.void, spot: Spot) -> tuple[float, float]:
    """The share of the sky's light that things standing near leave."""
    share, error = 1.0, 0.0
    each = spot.slip_m * (4 / constants.CONTACT_MARGIN_M + 2 / constants.CONTACT_HEIGHT_M)
    for contact in contacts:
        if abs(dot(vector(contact[0]), spot.position) + contact[0, 3]) > 1 + each:
            continue  # as most are, on this one axis
        a, b, height = mapped(contact, spot.position)
        across, up = 1 - a * a - b * b, 1 - abs(height)
        if min(across, up) > -each:
            first, second = vector(contact[0]), vector(contact[1])
            narrowest_m = 1 / np.sqrt(max(dot(first, first), dot(second, second)))
            again = light["occlusion"] * unit_interval(narrowest_m / constants.CONTACT_WIDE_M - 1)
            shade = light["contact"] * unit_interval(across) * unit_interval(up)
            share *= (1 - shade) * (1 - again * shade)
            error += (1 + again) * each
    return max(share - error, 0.0), share + error


@inline
def hidden_sky(
    blockers: Array, frame: int, light: np.void, spot: Spot, lattice: Lattice
) -> tuple[float, float]:
    """The share of the sky that large things hide, from the four points of a lattice round it."""
    pitch, last = constants.CANYON_PITCH_M, constants.CANYON_POINTS - 2
    x, y, z = moved(spot.position, constants.CANYON_LIFT_M, (spot.normal[0], spot.normal[1], 0.0))
    left = np.floor(light["pose"][0, 3] / pitch + 0.25) - constants.CANYON_POINTS // 2
    top = np.floor(light["pose"][1, 3] / pitch + 0.25) - constants.CANYON_POINTS // 2
    u, v = min(max(x / pitch - left, 0.0), last), min(max(y / pitch - top, 0.0), last)
    share, steepest = 0.0, 0.0
    for corner in range(4 if light["occlusion"] else 0):
        column, row = int64(u) + corner % 2, int64(v) + corner // 2
        known = remembered(lattice, int64(_CANYON), frame, column, row)
        if np.isnan(
            known["least"]
        ):  # its two figures are the share at a height of 0, and its fall for each metre
            known["least"] = known["most"] = 0.0
            for blocker in blockers:
                x, y, middle = vector(blocker["middle"])
                length, width, rise = vector(blocker["half"])
                x, y = abs((left + column) * pitch - x), abs((top + row) * pitch - y)
                gap, size = np.hypot(max(x - length, 0.0), max(y - width, 0.0)), length + width
                hides = blocker["weight"] * max(1 - gap / constants.CANYON_REACH_M, 0.0) ** 2
                hides *= size / (2 * size + 3 * gap) / (1 + (gap / (2 * rise)) ** 2)
                known["least"] += hides * (middle + rise) / (2 * rise)
                known["most"] += hides / (2 * rise)
        weight = (u % 1 if corner % 2 else 1 - u % 1) * (v % 1 if corner // 2 else 1 - v % 1)
        own = light["occlusion"] * (known["least"] - z * known["most"])
        share, steepest = share + weight * own, max(steepest, abs(own) + known["most"])
    error = (
        (steepest + 1)
        * (4 * spot.slip_m + ROUNDING * constants.CANYON_POINTS)
        * (light["occlusion"] > 0)
    )
    return min(max(share - error, 0.0), constants.CANYON_MOST), min(
        max(share + error, 0.0), constants.CANYON_MOST
    )
