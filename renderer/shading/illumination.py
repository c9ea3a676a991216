"""The light that arrives at each point: from the sun past shadows, from the sky, and from lamps."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.numeric.lanes import LANES
from framegate.renderer.raster.targets import STRIDE
from framegate.renderer.shading.canyon import find_hidden_sky
from framegate.renderer.shading.lamps import add_lamplight
from framegate.renderer.shading.look import Look
from framegate.renderer.shading.points import F, Row, clamp, dot3, of_point, triple, whole_vectors
from framegate.renderer.shading.shadows import CASCADES, HEIGHT_BIAS_M, Shadows
from framegate.renderer.spec.constants import (
    SHADOW_BORDER_TEXELS,
    SHADOW_CASCADE_RATIO,
    SHADOW_LIFT_TEXELS,
)


@inline
def _row(values: Array) -> Row:
    return values[0], values[1], values[2], values[3]


@step
def _aim(shadows: Shadows, texel_m: float, points: np.void, count: int) -> None:
    """Point each at the two texels left of it, in the finest map that covers it.

    One that no map covers, or that faces away from the sun, counts as infinitely high.
    The coarse map has the fine one's axes, so a place in it is the fine place scaled and moved.
    """
    side, (fine, coarse) = shadows.side, (shadows.frames[0], shadows.frames[1])
    right, down, up = _row(fine[0]), _row(fine[1]), _row(fine[2])
    shrink, origin = F(1 / SHADOW_CASCADE_RATIO), (coarse[0, 3], coarse[1, 3])
    centre, reach = F((side - 1) / 2), F((side - 1) / 2 - SHADOW_BORDER_TEXELS)
    lift, stride = F(SHADOW_LIFT_TEXELS * texel_m), side + STRIDE
    rows = F(len(shadows.heights) // (CASCADES * stride))
    for i in range(count):
        position, normal = of_point(points["position"], i), of_point(points["normal"], i)
        across, along = dot3(right, position), dot3(down, position)
        x, y = across + right[3], along + down[3]
        near = max(abs(x - centre), abs(y - centre)) < reach
        x, y = (x, y) if near else (across * shrink + origin[0], along * shrink + origin[1])
        covered = (max(abs(x - centre), abs(y - centre)) < reach) & (dot3(up, normal) > 0)
        x, y = x + lift * dot3(right, normal), y + lift * dot3(down, normal)
        raised = lift if near else lift * F(SHADOW_CASCADE_RATIO)
        height = dot3(up, position) + up[3] + raised * dot3(up, normal)
        points["shadow_height"][i] = height + (F(0) if covered else F(np.inf))
        points["shadow_u"][i], points["shadow_v"][i] = x - np.floor(x), y - np.floor(y)
        column = np.int32(clamp(np.floor(x), 0, F(side - 2)) * F(covered))
        row = np.int32((clamp(np.floor(y), 0, F(side - 2)) + (F(0) if near else rows)) * F(covered))
        for below in range(2):
            lane = row + below & LANES - 1
            points["texels"][below, i] = (row + below - lane) * stride + column * LANES + lane


@step
def _find_sunlit(lighting: np.void, shadows: Shadows, points: np.void, count: int) -> None:
    """The share of the sun that reaches each point: a bilinear blend of four depth tests."""
    if not lighting["shadow_texel_m"]:
        for i in range(count):
            points["sunlit"][i] = 1.0
        return
    _aim(shadows, lighting["shadow_texel_m"], points, count)
    for i in range(count):
        for below in range(2):
            texel = np.uint64(np.uint32(points["texels"][below, i]))
            points["occluders"][2 * below, i] = shadows.heights[texel]
            points["occluders"][2 * below + 1, i] = shadows.heights[texel + np.uint64(LANES)]
    for i in range(count):
        height, u = points["shadow_height"][i] + HEIGHT_BIAS_M, points["shadow_u"][i]
        a, b = F(points["occluders"][0, i] <= height), F(points["occluders"][1, i] <= height)
        c, d = F(points["occluders"][2, i] <= height), F(points["occluders"][3, i] <= height)
        upper, lower = a + (b - a) * u, c + (d - c) * u
        points["sunlit"][i] = upper + (lower - upper) * points["shadow_v"][i]


@inline
def _ordered(bits: np.int32) -> np.int32:
    """Turns a float's bits into an integer that sorts as it does, and back."""
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@step
def _extent(points: np.void, axis: int, count: int) -> tuple[np.float32, np.float32]:
    """Least and greatest position. They are found as integers, whose min and max vectorise."""
    low, high = np.int32(2**31 - 1), np.int32(-(2**31))
    for i in range(count):
        value = _ordered(F(points["position"][axis, i]).view(np.int32))
        low, high = min(low, value), max(high, value)
    return np.int32(_ordered(low)).view(F), np.int32(_ordered(high)).view(F)


@inline
def _darken(contact: np.void, strength: np.float32, points: np.void, count: int) -> None:
    (x0, y0, z0), axes, again = triple(contact["middle"]), contact["axes"], contact["again"]
    along, across, up = triple(axes[0]), triple(axes[1]), triple(axes[2])
    for i in range(count):
        x, y, z = of_point(points["position"], i)
        offset = (x - x0, y - y0, z - z0)
        a, b = dot3(along, offset), dot3(across, offset)
        within, low = clamp(F(1) - a * a - b * b, 0, 1), clamp(F(1) - abs(dot3(up, offset)), 0, 1)
        shade = strength * within * low
        points["openness"][i] *= (F(1) - shade) * (F(1) - again * shade)


@inline
def _shift(points: np.void, count: int, up_m: np.float32) -> None:
    for i in range(count if up_m else 0):
        points["position"][2, i] += up_m


@step
def illuminate(look: Look, shadows: Shadows, points: np.void, count: int) -> None:
    """Fill `sunlit` and `light`, and lessen `openness` (to the sky)."""
    lighting = look.lighting[0]
    _shift(points, whole_vectors(count), -lighting["eye_below_m"])
    xs, ys, zs = _extent(points, 0, count), _extent(points, 1, count), _extent(points, 2, count)

    count = whole_vectors(count)
    _find_sunlit(lighting, shadows, points, count)
    find_hidden_sky(lighting, look.canyon, points, count)
    for contact in look.contacts[: lighting["contacts"]]:
        (x, y, z), (dx, dy, dz) = triple(contact["middle"]), triple(contact["reach"])
        near_x, near_y = (xs[0] - dx < x) & (x < xs[1] + dx), (ys[0] - dy < y) & (y < ys[1] + dy)
        if near_x & near_y & (zs[0] - dz < z) & (z < zs[1] + dz):
            _darken(contact, lighting["contact"], points, count)

    to_sun, sun = triple(lighting["to_sun"]), triple(lighting["sun"])
    above = triple(lighting["above"])
    below = triple(lighting["below"])
    walls = triple(lighting["walls"])
    for i in range(count):
        normal = of_point(points["normal"], i)
        facing, upward = max(dot3(normal, to_sun), F(0)), F(0.5) + F(0.5) * normal[2]
        for c in range(3):
            ambient = below[c] + (above[c] - below[c]) * upward
            ambient += (walls[c] - ambient) * points["hidden"][i]
            sunlight = sun[c] * facing * points["sunlit"][i]
            points["light"][c, i] = sunlight + ambient * points["openness"][i]

    add_lamplight(look, shadows, (xs, ys), points, count)
    _shift(points, count, lighting["eye_below_m"])
