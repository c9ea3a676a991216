"""Cityscapes' calibration and disparity, for a pinhole."""

import math

import numpy as np

from framegate.factory.exports.plan import Exported
from framegate.factory.exports.writers.disparity import disparity_of
from framegate.renderer.frame import Array, Frame

BASELINE_M = 0.22  # of Cityscapes' own pair, for a camera that has none

# A camera's axes as Cityscapes counts them, in the camera's own frame: ahead, left and up.
_AXES = np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])


def _turned(yaw: float) -> Array:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def calibration_of(exported: Exported, baseline_m: float) -> dict[str, dict[str, float]]:
    """The camera is rolled, then pitched down, then turned left, in the vehicle's frame.

    Where no vehicle is recorded, it stands level under the camera and faces the same way.
    """
    camera = exported.frame.camera
    assert camera is not None
    pose, vehicle = camera.world_from_camera, np.eye(4)
    if "ego" in exported.record:
        vehicle[:3] = exported.record["ego"]["world_from_vehicle"][0][:3]
    else:
        vehicle[:3, :3], vehicle[:2, 3] = _turned(math.atan2(pose[1, 2], pose[0, 2])), pose[:2, 3]
        if "camera" in exported.record:
            vehicle[2, 3] = pose[2, 3] - exported.record["camera"]["height_m"][0]
    mounted = np.linalg.solve(vehicle, pose)
    axes, (x, y, z) = mounted[:3, :3] @ _AXES, mounted[:3, 3]
    yaw = math.atan2(axes[1, 0], axes[0, 0])
    axes = _turned(-yaw) @ axes
    pitch, roll = math.atan2(-axes[2, 0], axes[0, 0]), math.atan2(-axes[1, 2], axes[1, 1])
    (fx, _, u0), (_, fy, v0), _ = camera.lens.matrix()
    parts = {
        "extrinsic": {"baseline": baseline_m, "pitch": pitch, "roll": roll, "yaw": yaw}
        | {"x": x, "y": y, "z": z},
        "intrinsic": {"fx": fx, "fy": fy, "u0": u0, "v0": v0},
    }
    return {
        part: {name: round(float(value), 9) + 0.0 for name, value in values.items()}
        for part, values in parts.items()
    }


def coded_disparity(frame: Frame, baseline_m: float) -> Array:
    """1 more than its 256ths of a pixel; 0 where there is none, or it does not fit 16 bits."""
    steps = np.rint(disparity_of(frame, baseline_m) * 256) + 1
    return np.where(steps < 2**16, steps, 0).astype(np.uint16)
