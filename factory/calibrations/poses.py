"""Where a file puts a sensor, and that as the keys which place one in a rig."""

from typing import Any, NamedTuple

import numpy as np

from framegate.factory.calibrations.values import numbers
from framegate.renderer.frame import Array

PLACING_KEYS = ("ahead_m", "left_m", "up_m", "yaw_deg", "pitch_deg", "roll_deg")

# From a camera's axes (right, down, ahead) to a mount's and a lidar's (ahead, left, up).
_BODY_FROM_CAMERA = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], float)
_ORTHONORMAL = 2e-3  # a rotation that is written with three decimals passes
_RECTIFIED_M = 0.01
_DECIMALS = 6  # so that the last bit of a CPU's own functions decides nothing


class NotPlacedError(Exception):
    """A file has a camera, and not its pose."""


class Pose(NamedTuple):
    """Two poses can be compared if they have the same `reference`."""

    reference_from_sensor: Array  # (4, 4)
    reference: str | None = None  # the name of a frame that files share; else the file's own
    in_metres: bool = True  # or in a unit that the file does not state
    is_rectified: bool = False


def rigid(rotation: Any, translation: Any) -> Array:
    """A 4x4 matrix, whose rotation is the one nearest to what was written."""
    turn, shift = numbers(rotation), numbers(translation)
    if (len(turn), len(shift)) != (9, 3):
        raise ValueError(f"its pose has {len(turn)} and {len(shift)} numbers, not 9 and 3")
    left, scales, right = np.linalg.svd(turn.reshape(3, 3))
    if np.abs(scales - 1).max() > _ORTHONORMAL or np.linalg.det(left @ right) < 0:
        raise ValueError("its pose has a matrix that is no rotation")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = left @ right, shift
    return matrix


def of_matrix(value: Any) -> Array:
    """From a 3x4 or 4x4 one."""
    flat = numbers(value)
    if len(flat) not in (12, 16) or flat[12:].tolist() not in ([], [0, 0, 0, 1]):
        raise ValueError("its pose is no 3x4 matrix, nor a 4x4 one that ends in 0, 0, 0, 1")
    rows = flat.reshape(-1, 4)
    return rigid(rows[:3, :3], rows[:3, 3])


def of_quaternion(wxyz: Any, translation: Any) -> Array:
    w, x, y, z = numbers(wxyz)
    axis, cross = np.array([x, y, z]), np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    rotation = (w * w - axis @ axis) * np.eye(3) + 2 * np.outer(axis, axis) + 2 * w * cross
    return rigid(rotation, translation)


def offset_of(projection: Any) -> Array:
    """The t of a rectified camera's P = K [I | t]."""
    matrix = numbers(projection).reshape(3, 4)
    return np.asarray(np.linalg.solve(matrix[:, :3], matrix[:, 3]))


def placing_of(own: Pose, main: Pose, unit_m: float, *, is_camera: bool) -> dict[str, float]:
    """By `PLACING_KEYS`, on the main camera's axes."""
    between = np.linalg.solve(main.reference_from_sensor, own.reference_from_sensor)
    ahead, left, up = _BODY_FROM_CAMERA @ between[:3, 3] * unit_m
    if own.is_rectified and main.is_rectified and max(abs(ahead), abs(up)) < _RECTIFIED_M:
        ahead = up = 0  # KITTI's matrices keep a few millimetres, which its disparities ignore
    turn = _BODY_FROM_CAMERA @ between[:3, :3] @ (_BODY_FROM_CAMERA.T if is_camera else np.eye(3))
    yaw = np.arctan2(*turn[1::-1, 0].round(12) + 0.0)  # 0 for one that looks straight down
    pitch = np.arctan2(-turn[2, 0], np.hypot(*turn[:2, 0]))
    _, cos, minus_sin = np.cos(yaw) * turn[1] - np.sin(yaw) * turn[0]
    values = np.array([ahead, left, up, *np.degrees([yaw, pitch, np.arctan2(-minus_sin, cos)])])
    return dict(zip(PLACING_KEYS, (values.round(_DECIMALS) + 0.0).tolist(), strict=True))
