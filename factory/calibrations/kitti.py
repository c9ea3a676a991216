"""KITTI's calibrations: those of its raw data, and of its object, tracking and odometry sets."""

import re
from functools import partial

import numpy as np

from framegate.factory.calibrations.cameras import Calibrated, Sensors, intrinsics_of
from framegate.factory.calibrations.poses import Pose, of_matrix, offset_of, rigid
from framegate.factory.calibrations.values import numbers
from framegate.renderer.frame import Array

CAMERA = re.compile(r"^(P\d|P_rect_\d\d|K_\d\d):[ \t]+[-+.\d]", re.MULTILINE)
# calib_velo_to_cam.txt has it. Without it, the R and T are calib_imu_to_velo.txt's.
RAW_LIDAR = re.compile("^delta_f:", re.MULTILINE)

_REFERENCE = "KITTI's camera 0, as it was calibrated"
_RECTIFYING = ("R_rect_00", "R0_rect", "R_rect")  # the odometry set is rectified already
_LIDAR = ("Tr_velo_to_cam", "Tr_velo_cam", "Tr")


def _camera(lines: dict[str, str], name: str) -> Calibrated:
    size = lines.get(f"S{name[1:]}")
    camera = Calibrated(
        intrinsics_of(lines[name]), ("pinhole",), (), (size and numbers(size).tolist()) or None
    )
    if name.startswith("P"):
        return camera
    return camera._replace(models=("opencv",), coefficients=numbers(lines[f"D{name[1:]}"]).tolist())


def _first(lines: dict[str, str], keys: tuple[str, ...]) -> str | None:
    return next((lines[key] for key in keys if key in lines), None)


def _pose(lines: dict[str, str], name: str) -> Pose:
    if is_rectified := name.startswith("P"):
        own = rigid(_first(lines, _RECTIFYING) or np.eye(3), offset_of(lines[name]))
    else:
        own = rigid(lines[f"R{name[1:]}"], lines[f"T{name[1:]}"])
    return Pose(np.linalg.inv(own), _REFERENCE, is_rectified=is_rectified)


def _lidar(lines: dict[str, str]) -> Array:
    matrix = _first(lines, _LIDAR)
    return of_matrix(matrix) if matrix else rigid(lines["R"], lines["T"])


def sensors_in(text: str) -> Sensors:
    """`K_02` is a camera as it was calibrated, and `P_rect_02` or `P2` the same one rectified."""
    lines, names = dict(re.findall(r"^(\w+)[: ](.*)", text, re.MULTILINE)), CAMERA.findall(text)
    has_lidar = _first(lines, _LIDAR) or RAW_LIDAR.search(text)
    return Sensors(
        {name: partial(_camera, lines, name) for name in names},
        {name: partial(_pose, lines, name) for name in names},
        {"velodyne": lambda: Pose(_lidar(lines), _REFERENCE)} if has_lidar else {},
    )
