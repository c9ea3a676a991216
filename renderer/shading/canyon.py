"""The share of the sky that buildings and other large things hide from the street between them."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.vectors import Affine, box_round, vector
from framegate.renderer.shading.points import F, blended, clamp, of_point
from framegate.renderer.spec.constants import (
    CANYON_LIFT_M,
    CANYON_MOST,
    CANYON_PITCH_M,
    CANYON_POINTS,
    CANYON_REACH_M,
)


@inline
def _within_reach(middle: float, half: float) -> tuple[int, int]:
    first, last = middle - half - CANYON_REACH_M, middle + half + CANYON_REACH_M
    return max(int(first / CANYON_PITCH_M), 0), min(int(last / CANYON_PITCH_M) + 1, CANYON_POINTS)


@step
def add_blocker(to_eye: Affine, mesh: np.void, lighting: np.void, canyon: Array) -> None:
    """At each lattice point: the share that is hidden at the eye's height, and its fall a metre."""
    low, (x, y, _) = vector(mesh["room_low"][0]), vector(mesh["room_high"][0])
    (x, y, z), (length, width, rise) = box_round(to_eye, low, (x, y, np.float64(mesh["high"][2])))
    weight = min(max(min(length, width) - 1, 0.0), 1.0) * min(max(rise - 1, 0.0), 1.0)
    weight *= lighting["occlusion"] * (length + width) / 2
    if not weight:
        return
    x, y, height = x - lighting["canyon_from"][0], y - lighting["canyon_from"][1], 2 * rise
    for row in range(*_within_reach(y, width)):
        dy = max(abs(row * CANYON_PITCH_M - y) - width, 0.0)
        for column in range(*_within_reach(x, length)):
            dx = max(abs(column * CANYON_PITCH_M - x) - length, 0.0)
            gap = np.sqrt(dx * dx + dy * dy)
            fade = max(1 - gap / CANYON_REACH_M, 0.0)
            fall = weight * height * fade * fade
            fall /= (length + width + 1.5 * gap) * (height * height + gap * gap)
            canyon[row, column, 0] += fall * (z + rise)
            canyon[row, column, 1] += fall


@step
def find_hidden_sky(lighting: np.void, canyon: Array, points: np.void, count: int) -> None:
    """Fill `hidden`. Beyond the lattice, its edge goes on."""
    if not lighting["occlusion"]:
        for i in range(count):
            points["hidden"][i] = 0.0
        return
    x0, y0, last = F(lighting["canyon_from"][0]), F(lighting["canyon_from"][1]), CANYON_POINTS - 2
    for i in range(count):
        (x, y, _), normal = of_point(points["position"], i), of_point(points["normal"], i)
        u = clamp((x - x0 + F(CANYON_LIFT_M) * normal[0]) * F(1 / CANYON_PITCH_M), 0, last)
        v = clamp((y - y0 + F(CANYON_LIFT_M) * normal[1]) * F(1 / CANYON_PITCH_M), 0, last)
        points["shadow_u"][i], points["shadow_v"][i] = u - np.floor(u), v - np.floor(v)
        points["texels"][0, i], points["texels"][1, i] = np.int32(u), np.int32(v)
    for i in range(count):
        column = np.uint32(points["texels"][0, i])
        row = np.uint32(points["texels"][1, i])
        z = points["position"][2, i]
        for corner in range(4):
            at = canyon[row + np.uint32(corner // 2), column + np.uint32(corner % 2)]
            points["occluders"][corner, i] = at[0] - at[1] * z
    for i in range(count):
        points["hidden"][i] = clamp(blended(points, i), 0, CANYON_MOST)
