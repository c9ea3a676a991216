"""The pixels that do not see the scene: those outside the image circle, and the ego vehicle's."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.vectors import Vector, dot, length, scaled, store_vector, vector
from framegate.renderer.spec.camera import Ego
from framegate.renderer.spec.constants import EGO_NEAR_M, EGO_SHAPES

OPEN, UNLIT, EGO = range(3)

# A pixel of the ego vehicle, in the camera's frame. A mask has no depth, and gives 0. It is shaded
# at a depth of 1, as if it faced the picture's top.
_EGO_PIXEL = np.dtype([("place", "i8"), ("depth_m", "f8"), ("ray", "f8", 3), ("normal", "f8", 3)])


class Blocked(NamedTuple):
    kinds: Array  # (rows, columns) of `OPEN`, `UNLIT` or `EGO`; empty if all are open
    ego: Array


ALL_OPEN = Blocked(np.zeros((0, 0), np.uint8), np.zeros(0, _EGO_PIXEL))


@kernel
def _meet_ellipsoid(
    rays: Array, centre: Vector, radii: Vector, lower_deg: float, pixels: Array
) -> int:
    """List the pixels whose rays meet it, and return how many they are."""
    (sin, cos), count = sin_cos(lower_deg), 0
    middle = (centre[0] / radii[0], centre[1] / radii[1], centre[2] / radii[2])
    for place in range(len(rays)):
        x, y, z = vector(rays[place, 0])
        way = x / radii[0], (y * cos - z * sin) / radii[1], (y * sin + z * cos) / radii[2]
        closing, size = dot(way, middle), dot(way, way)
        discriminant = closing * closing - size * (dot(middle, middle) - 1)
        depth = (closing - np.sqrt(max(discriminant, 0.0))) / size
        if discriminant > 0 and depth > EGO_NEAR_M:
            pixel = pixels[count]
            x = (depth * way[0] - middle[0]) / radii[0]
            y = (depth * way[1] - middle[1]) / radii[1]
            z = (depth * way[2] - middle[2]) / radii[2]
            normal = (x, y * cos + z * sin, z * cos - y * sin)
            store_vector(pixel["normal"], scaled(normal, 1 / length(normal)))
            pixel["place"], pixel["depth_m"], count = place, depth, count + 1
    return count


def blocked_in(rays: Array, ego: Ego | None) -> Blocked:
    """`rays` are as in a `RayTable`."""
    kinds, flat = np.isnan(rays[..., 0, 0]) * np.uint8(UNLIT), rays.reshape(-1, 3, 3)
    pixels = ALL_OPEN.ego
    if ego and ego.shape:
        centre, radii = next(shape[1:] for shape in EGO_SHAPES if shape[0] == ego.shape)
        pixels = np.empty(kinds.size, _EGO_PIXEL)
        pixels = pixels[: _meet_ellipsoid(flat, centre, radii, ego.lower_deg, pixels)]
    elif ego:
        places = np.flatnonzero(ego.covered(*kinds.shape) & (kinds == OPEN))
        pixels = np.zeros(len(places), _EGO_PIXEL)
        pixels["place"], pixels["normal"] = places, (0, -1, 0)
    pixels["ray"], kinds.flat[pixels["place"]] = flat[pixels["place"], 0], EGO
    return Blocked(kinds, pixels) if kinds.any() else ALL_OPEN


@kernel
def darken_unlit(kinds: Array, picture: Array) -> None:
    for row, column in np.ndindex(kinds.shape):
        if kinds[row, column] == UNLIT:
            store_vector(picture[row, column], (0.0, 0.0, 0.0))
