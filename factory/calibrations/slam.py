"""The files of Kalibr, Basalt and CamOdoCal (which VINS and KITTI-360 use), and COLMAP's."""

import re
import struct
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.calibrations.cameras import (
    Calibrated,
    Cameras,
    Poses,
    Sensors,
    unknown_model,
)
from framegate.factory.calibrations.poses import Pose, of_matrix, of_quaternion
from framegate.factory.calibrations.values import numbers

# By its camera model and its distortion model. The intrinsics start with any other coefficients.
_KALIBR = {
    "pinhole-none": "pinhole",
    "pinhole-radtan": "opencv",
    "pinhole-radial-tangential": "opencv",  # as EuRoC's sensor.yaml has it
    "pinhole-equidistant": "fisheye",
    "omni-none": "mei",
    "omni-radtan": "mei",
    "ds-none": "double_sphere",
    "eucm-none": "eucm",
}
# These three give the model, and then its keys: four intrinsics, and the coefficients.
_BASALT = {
    "pinhole": "pinhole fx fy cx cy",
    "pinhole-radtan8": "opencv fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6",
    "kb4": "fisheye fx fy cx cy k1 k2 k3 k4",
    "ds": "double_sphere fx fy cx cy xi alpha",
    "eucm": "eucm fx fy cx cy alpha beta",
    "ucm": "eucm fx fy cx cy alpha 1",
}
_CAMODOCAL = {
    "PINHOLE": "opencv fx fy cx cy k1 k2 p1 p2",
    "KANNALA_BRANDT": "fisheye mu mv u0 v0 k2 k3 k4 k5",
    "MEI": "mei gamma1 gamma2 u0 v0 xi k1 k2 p1 p2",
}
_COLMAP = {
    "SIMPLE_PINHOLE": "pinhole f f cx cy",
    "PINHOLE": "pinhole fx fy cx cy",
    "SIMPLE_RADIAL": "opencv f f cx cy k1 0 0 0",
    "RADIAL": "opencv f f cx cy k1 k2 0 0",
    "OPENCV": "opencv fx fy cx cy k1 k2 p1 p2",
    "OPENCV_FISHEYE": "fisheye fx fy cx cy k1 k2 k3 k4",
    "FULL_OPENCV": "opencv fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6",
    "SIMPLE_RADIAL_FISHEYE": "fisheye f f cx cy k1 0 0 0",
    "RADIAL_FISHEYE": "fisheye f f cx cy k1 k2 0 0",
}
# In the order of their numbers in cameras.bin, with how many parameters each has.
_COLMAP_NUMBERED = {
    "SIMPLE_PINHOLE": 3,
    "PINHOLE": 4,
    "SIMPLE_RADIAL": 4,
    "RADIAL": 5,
    "OPENCV": 8,
    "OPENCV_FISHEYE": 8,
    "FULL_OPENCV": 12,
    "FOV": 5,
    "SIMPLE_RADIAL_FISHEYE": 4,
    "RADIAL_FISHEYE": 5,
    "THIN_PRISM_FISHEYE": 12,
    "RAD_TAN_THIN_PRISM_FISHEYE": 16,
}
COLMAP_LINE = re.compile(r"^[ \t]*(\d+)[ \t]+([A-Z_]+)[ \t]+(\d+[ \t].*)", re.MULTILINE)


def _by_keys(table: dict[str, str], name: str, values: dict[str, Any], size: Any) -> Calibrated:
    if name not in table:
        raise unknown_model(name, table)
    model, *keys = table[name].split()
    found = numbers([key if key.isdigit() else values[key] for key in keys]).tolist()
    return Calibrated(found[:4], (model,), found[4:], size and numbers(size).tolist())


def _kalibr(camera: dict[str, Any]) -> Calibrated:
    name = f"{camera['camera_model']}-{camera.get('distortion_model', 'none')}"
    if name not in _KALIBR:
        raise unknown_model(name, _KALIBR)
    values, size = numbers(camera["intrinsics"]).tolist(), camera.get("resolution")
    key = "distortion_coefficients" if "distortion_coefficients" in camera else "distortion_coeffs"
    distortion = [] if name.endswith("none") else numbers(camera[key]).tolist()
    return Calibrated(
        values[-4:], (_KALIBR[name],), values[:-4] + distortion, size and numbers(size).tolist()
    )


def _on_imu(camera: dict[str, Any]) -> Pose:
    if "T_BS" in camera:  # EuRoC has a file for each camera
        return Pose(of_matrix(camera["T_BS"]), "EuRoC's body")
    if "T_imu_cam" in camera:
        return Pose(of_matrix(camera["T_imu_cam"]))
    return Pose(np.linalg.inv(of_matrix(camera["T_cam_imu"])))


def _in_chain(cameras: dict[str, Any], name: str) -> Pose:
    """Each camera but cam0 has the way to it from the one before."""
    own = np.eye(4)
    for number in range(1, int(name.removeprefix("cam")) + 1):
        own = of_matrix(cameras[f"cam{number}"]["T_cn_cnm1"]) @ own
    return Pose(np.linalg.inv(own))


def kalibr(document: dict[str, Any]) -> Sensors:
    chain = {str(n): v for n, v in document.items() if isinstance(v, dict) and "camera_model" in v}
    poses = Poses()
    if all(keys.keys() & {"T_BS", "T_imu_cam", "T_cam_imu"} for keys in chain.values()):
        poses = {name: partial(_on_imu, keys) for name, keys in chain.items()}
    elif any("T_cn_cnm1" in keys for keys in chain.values()):
        poses = {name: partial(_in_chain, chain, name) for name in chain}
    return Sensors({name: partial(_kalibr, keys) for name, keys in chain.items()}, poses)


def _basalt_pose(keys: dict[str, Any]) -> Pose:
    return Pose(of_quaternion([keys[f"q{k}"] for k in "wxyz"], [keys[f"p{k}"] for k in "xyz"]))


def basalt(rig: dict[str, Any]) -> Sensors:
    sizes, placed = dict(enumerate(rig.get("resolution", ()))), rig.get("T_imu_cam", ())
    cameras: Cameras = {
        f"cam{n}": partial(_by_keys, _BASALT, each["camera_type"], each["intrinsics"], sizes.get(n))
        for n, each in enumerate(rig["intrinsics"])
    }
    return Sensors(cameras, {f"cam{n}": partial(_basalt_pose, p) for n, p in enumerate(placed)})


def camodocal(document: dict[str, Any]) -> Cameras:
    groups = (
        document.get(f"{kind}_parameters", {}) for kind in ("mirror", "distortion", "projection")
    )
    values = {key: value for group in groups for key, value in group.items()}
    size = [document["image_width"], document["image_height"]]
    read = partial(_by_keys, _CAMODOCAL, str(document["model_type"]).upper(), values, size)
    return {str(document.get("camera_name", "camera")): read}


def _colmap(name: str, values: Sequence[float | str]) -> Calibrated:
    keys = dict.fromkeys(key for key in _COLMAP.get(name, "").split()[1:] if not key.isdigit())
    if keys and len(values) != 2 + len(keys):
        raise ValueError(f"a {name} camera has {len(keys)} parameters, not {len(values) - 2}")
    camera = _by_keys(_COLMAP, name, dict(zip(keys, values[2:], strict=False)), values[:2])
    fx, fy, cx, cy = camera.intrinsics
    return camera._replace(intrinsics=[fx, fy, cx - 0.5, cy - 0.5])  # its first centre is at 0.5


def colmap(text: str) -> Cameras:
    return {n: partial(_colmap, name, rest.split()) for n, name, rest in COLMAP_LINE.findall(text)}


def _colmap_pose(rig: str, values: list[str]) -> Pose:
    return Pose(np.linalg.inv(of_quaternion(values[:4], values[4:])), rig, in_metres=False)


def colmap_rigs(path: Path) -> Poses:
    """From the rigs.txt beside its cameras. A line's first sensor is the rig's origin."""
    beside, poses = path.with_name("rigs.txt"), Poses()
    text = beside.read_text("utf-8-sig") if beside.is_file() else ""
    for number, origin, rest in re.findall(r"^(\d+) \d+ (\w+ \d+)(.*)", text, re.MULTILINE):
        sensors = f"{origin} 1 1 0 0 0 0 0 0{rest}"
        for name, values in re.findall(r"CAMERA (\d+) 1((?: \S+){7})", sensors):
            poses[name] = partial(
                _colmap_pose, f"rig {number} of {beside.resolve()}", values.split()
            )
    return poses


def _records(content: bytes) -> Iterator[tuple[int, str, list[float]]]:
    at = 8
    for _ in range(*struct.unpack_from("<Q", content)):
        number, model, width, height = struct.unpack_from("<IIQQ", content, at)
        name, count = list(_COLMAP_NUMBERED.items())[model]
        yield number, name, [width, height, *struct.unpack_from(f"<{count}d", content, at + 24)]
        at += 24 + 8 * count


def colmap_binary(content: bytes) -> Cameras:
    return {str(n): partial(_colmap, name, values) for n, name, values in _records(content)}
