"""The picture that wet ground reflects, of which only the pixels that are asked for are traced."""

from typing import NamedTuple

import numpy as np

from framegate.gate.layout.proposed import BODY_FROM_CAMERA
from framegate.gate.numeric.transforms import about
from framegate.gate.witness.textures import ROUNDING
from framegate.gate.witness.vectors import Vector, times_transposed
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64
from framegate.renderer.spec.constants import MIRROR_FOCAL_PX, MIRROR_LEAST_AHEAD, MIRROR_SIZE

UNASKED, WANTED, SURE, UNSURE = range(4)


class Mirror(NamedTuple):
    shutters: Array  # by frame: of a level camera, as far below the ground as the real one is above
    states: Array  # by frame, row and column; empty if no frame is wet
    bounds: Array  # and then by low and high, and channel


def mirror_of(shutters: Array, lights: Array) -> Mirror:
    below, poses = np.zeros_like(shutters), shutters["pose"]
    heading = np.arctan2(poses[:, 1, 2], poses[:, 0, 2] + MIRROR_LEAST_AHEAD)
    below["pose"] = poses
    below["pose"][:, :3, :3] = about(2, np.degrees(heading)) @ BODY_FROM_CAMERA
    below["pose"][:, 2, 3] = 2 * lights["ground_m"] - poses[:, 2, 3]
    shape = (len(lights) if lights["wetness"].any() else 0, *MIRROR_SIZE[::-1])
    return Mirror(below, np.full(shape, UNASKED, np.uint8), np.zeros((*shape, 2, 3)))


@inline
def add_reflection(mirror: Mirror, frame: int, way: Vector, known: np.void) -> bool:
    """From the four pixels round a ray's mirror image. Returns whether they are sure."""
    (width, height), (fx, fy), sure = MIRROR_SIZE, MIRROR_FOCAL_PX, True
    x, y, z = times_transposed(mirror.shutters[frame]["pose"], (way[0], way[1], -way[2]))
    u = min(max((width - 1) / 2 + fx * x / max(z, MIRROR_LEAST_AHEAD), 0.0), width - 1)
    v = min(max(height - 0.5 + fy * y / max(z, MIRROR_LEAST_AHEAD), 0.0), height - 1)
    left, top = min(int64(u), width - 2), min(int64(v), height - 2)
    for corner in range(4):
        column, row = left + corner % 2, top + corner // 2
        state = mirror.states[frame, row, column] = max(mirror.states[frame, row, column], WANTED)
        weight, sure = (1 - abs(u - column)) * (1 - abs(v - row)), sure and state == SURE
        for bound, c in np.ndindex(2, 3):
            share = known["reflectance"][bound] * max(weight + (2 * bound - 1) * ROUNDING, 0.0)
            known["bounds"][bound, c] += share * mirror.bounds[frame, row, column, bound, c]
    return sure
