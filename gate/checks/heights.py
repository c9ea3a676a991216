"""Under each pixel, how high a road's climb and camber have raised the ground."""

import math

import numpy as np

from framegate.gate.checks.rays import stored_rays
from framegate.gate.clause import Evidence
from framegate.gate.layout.clause import relief_of
from framegate.gate.layout.relief import RELIEF, climb_m, crown_m
from framegate.gate.numeric.transforms import about
from framegate.gate.witness.motion import motion_of, own_motion
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel

_END_M = 1.0  # a cambered road ends in a step, and so near to that nothing is said


def reliefs_of(evidence: Evidence) -> Array:
    """By frame. Without a record, the ground is a plane."""
    if "record" in evidence.declared.provides and evidence.stack.record:
        return evidence.shared(relief_of)
    return np.zeros(len(evidence.stack), RELIEF)


@kernel
def _fill(relief: np.void, rays: Array, poses: Array, depths_mm: Array, heights_mm: Array) -> None:
    """The loop over columns vectorises: it has no branch, no angle, and a row of rays is flat."""
    left, turn, radius = np.sign(relief["turn"]), abs(relief["turn"]), relief["radius_m"]
    sin, cos = math.sin(turn), math.cos(turn)
    half_sin, half_cos = math.sin(turn / 2), math.cos(turn / 2)
    first_m, bend_at_m = relief["start_m"] + _END_M, relief["bend_at_m"]
    last_m = relief["end_m"] - bend_at_m - radius * turn - _END_M
    for row, pose in enumerate(poses):
        (xx, xy, xz, x0), (yx, yy, yz, y0) = pose[0], pose[1]
        for column in range(depths_mm.shape[1]):
            a, b, c = rays[row, 3 * column], rays[row, 3 * column + 1], rays[row, 3 * column + 2]
            depth = depths_mm[row, column] / 1000
            x, y = x0 + depth * (xx * a + xy * b + xz * c), y0 + depth * (yx * a + yy * b + yz * c)
            ahead, outward = x - bend_at_m, radius - left * y
            is_past, beyond = ahead * half_cos > outward * half_sin, ahead * cos - outward * sin
            offset = radius - math.sqrt(ahead * ahead + outward * outward)
            offset = radius - ahead * sin - outward * cos if is_past & (beyond > 0) else offset
            offset = y if (left == 0) | ((ahead < 0) & ~is_past) else offset
            crown = crown_m(relief, offset)
            height_mm = 1000 * (climb_m(relief, x) + crown)
            at_an_end = (crown > 0) & ((x < first_m) | (beyond > last_m))
            heights_mm[row, column] = np.nan if at_an_end else height_mm


def _row_poses(evidence: Evidence, rows: int) -> Array:
    """(frames, rows, 3, 4): the camera as each row is exposed."""
    shutters, poses = evidence.shared(motion_of).shutters[:, None], evidence.world_from_camera
    if not shutters["row_s"].any():
        return poses[:, None, :3].repeat(rows, axis=1)
    times_s = shutters["row_s"] * (np.arange(rows) - shutters["middle_row"])
    axes = about(2, np.degrees(shutters["turn"] * times_s)) @ poses[:, None, :3, :3]
    eyes = poses[:, None, :3, 3] + own_motion(evidence, poses)[0][:, None] * times_s[..., None]
    return np.concatenate([axes, eyes[..., None]], axis=3)


def heights_of(evidence: Evidence) -> Array:
    """(frames, rows, columns), in millimetres. It is empty if every frame's ground is a plane."""
    reliefs, name = evidence.shared(reliefs_of), evidence.declared.lens_model.distance_map
    shaped = np.flatnonzero((reliefs["grade"] != 0) | (reliefs["camber"] != 0))
    if not (
        len(shaped) and name in evidence.stack.maps and evidence.stack.world_from_camera is not None
    ):
        return np.zeros((0, 0, 0), np.float32)
    (tables, of_frame), depths_mm = evidence.shared(stored_rays), evidence.distances_mm
    heights_mm = np.zeros(depths_mm.shape, np.float32)
    poses = _row_poses(evidence, depths_mm.shape[1])
    for at in shaped:
        rays = tables[of_frame[at]].reshape(depths_mm.shape[1], -1)
        _fill(reliefs[at], rays, poses[at], depths_mm[at], heights_mm[at])
    return heights_mm
