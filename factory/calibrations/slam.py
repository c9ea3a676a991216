"""The files of Kalibr, Basalt and CamOdoCal (which VINS and KITTI-360 use), and COLMAP's."""

import re
import struct
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from framegate.factory.calibrations.cameras import Calibrated, Cameras, numbers, unknown_model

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


def kalibr(document: dict[str, Any]) -> Cameras:
    chain = (item for item in document.items() if isinstance(item[1], dict))
    return {str(name): partial(_kalibr, keys) for name, keys in chain if "camera_model" in keys}


def basalt(rig: dict[str, Any]) -> Cameras:
    sizes = dict(enumerate(rig.get("resolution", ())))
    return {
        f"cam{n}": partial(_by_keys, _BASALT, each["camera_type"], each["intrinsics"], sizes.get(n))
        for n, each in enumerate(rig["intrinsics"])
    }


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


def _records(content: bytes) -> Iterator[tuple[int, str, list[float]]]:
    at = 8
    for _ in range(*struct.unpack_from("<Q", content)):
        number, model, width, height = struct.unpack_from("<IIQQ", content, at)
        name, count = list(_COLMAP_NUMBERED.items())[model]
        yield number, name, [width, height, *struct.unpack_from(f"<{count}d", content, at + 24)]
        at += 24 + 8 * count


def colmap_binary(content: bytes) -> Cameras:
    return {str(n): partial(_colmap, name, values) for n, name, values in _records(content)}
