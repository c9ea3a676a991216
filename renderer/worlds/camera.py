"""From the camera's declaration and draws to its matrices."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import step
from framegate.renderer.spec.program import CameraSection


def intrinsics_of(camera: CameraSection) -> Array:
    sin, cos = sin_cos((camera.fov_deg or 60.0) / 2)
    fx = camera.fx_px or camera.width / 2 * cos / sin
    cx = (camera.width - 1) / 2 if camera.cx_px is None else camera.cx_px
    cy = (camera.height - 1) / 2 if camera.cy_px is None else camera.cy_px
    return np.array([[fx, 0, cx], [0, camera.fy_px or fx, cy], [0, 0, 1]], float)


@step
def mount(drawn: np.void, road_width_m: float, world_from_camera: Array) -> None:
    """Yaw about the world's z, then pitch, then roll about the line of sight."""
    sin_yaw, cos_yaw = sin_cos(np.float64(drawn["yaw_deg"]))
    sin_pitch, cos_pitch = sin_cos(np.float64(drawn["pitch_deg"]))
    sin_roll, cos_roll = sin_cos(np.float64(drawn["roll_deg"]))
    forward = (cos_yaw * cos_pitch, sin_yaw * cos_pitch, -sin_pitch)
    right = (sin_yaw, -cos_yaw, 0.0)
    down = (-cos_yaw * sin_pitch, -sin_yaw * sin_pitch, -cos_pitch)
    position = (0.0, drawn["across"] * road_width_m / 2, np.float64(drawn["height_m"]))
    for axis in range(3):
        world_from_camera[axis, 0] = right[axis] * cos_roll + down[axis] * sin_roll
        world_from_camera[axis, 1] = down[axis] * cos_roll - right[axis] * sin_roll
        world_from_camera[axis, 2] = forward[axis]
        world_from_camera[axis, 3] = position[axis]
    world_from_camera[3, 3] = 1.0
