"""OpenCV's FileStorage, and ROS's camera_info, which has the same matrices.

OpenCV prescribes no names, so these are the ones that its samples and their many copies use.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from framegate.factory.calibrations.cameras import (
    RECTIFIED,
    Calibrated,
    Cameras,
    Poses,
    Sensors,
    intrinsics_of,
    unknown_model,
    unnamed_models,
)
from framegate.factory.calibrations.poses import NotPlacedError, Pose, offset_of, rigid
from framegate.factory.calibrations.values import numbers

_Keys = dict[str, Any]  # in lower case, and without punctuation

_SIDE = r"(left|right|\d*|l|r)"
_MATRIX = "cameramatrix|cameramat|cammatrix|intrinsicmatrix|intrinsics|intrinsic|mtx|cm|k|m"
_DISTORTION = r"dist(?:ortion)?(?:coefficients?|coeffs?|coefs?)?|d"
_ROTATION, _TRANSLATION = "r|rot|rotation(?:matrix)?", "t|trans|translation(?:vector)?"
_SIZE = "(?:image|img|camera)?(?:size|resolution)|dim"
_MODELS = {
    **dict.fromkeys(("plumb_bob", "rational_polynomial", "radtan"), "opencv"),
    **dict.fromkeys(("equidistant", "fisheye"), "fisheye"),
}


def _plain(key: object) -> str:
    return re.sub("[^a-z0-9]", "", str(key).lower())


def _side_of(key: str, names: str) -> str | None:
    """What a key has before or after one of these names, to say which camera it is for."""
    found = re.fullmatch(f"(left|right)?(?:{names}){_SIDE}", key)
    return found and (found[1] or "") + found[2]


def _find(keys: _Keys, names: str, side: str) -> Any:
    """That camera's own value, or else the one that all share."""
    sides = {_side_of(key, names): value for key, value in keys.items()}
    return sides.get(side, sides.get(""))


def _size(keys: _Keys, side: str) -> list[float] | None:
    both = [_find(keys, f"(?:image|img)?{name}", side) for name in ("width", "height")]
    given = _find(keys, _SIZE, side) if None in both else both
    return None if given is None else numbers(given).tolist()


def _camera(keys: _Keys, key: str, side: str) -> Calibrated:
    intrinsics, size = intrinsics_of(keys[key]), _size(keys, side)
    if (given := _find(keys, _DISTORTION, side)) is None:
        raise ValueError("it has a camera matrix, and no distortion_coefficients beside it")
    coefficients = numbers(given)
    if (xi := _find(keys, "xi", side)) is not None:  # from the omnidir module
        return Calibrated(intrinsics, ("mei",), [*numbers(xi), *coefficients], size)
    models = unnamed_models(coefficients)
    if (flag := keys.get("fisheyemodel")) is not None:
        models = ("fisheye" if numbers(flag).any() else "opencv",)
    if name := _find(keys, "dist(?:ortion)?model", side):
        if name not in _MODELS:
            raise unknown_model(name, _MODELS)
        models = (_MODELS[name],)
    if models == ("fisheye",) and not coefficients[4:].any():  # ROS pads them to five
        coefficients = coefficients[:4]
    return Calibrated(intrinsics, models, coefficients.tolist(), size)


def _keys_of(document: dict[str, Any]) -> _Keys:
    return {_plain(key): value for key, value in document.items()}


def _in_ros_pair(rotation: Any, projection: Any, *, is_rectified: bool) -> Pose:
    """R turns a camera to its rectified self, and P has that one's place, in metres."""
    own = rigid(np.eye(3) if is_rectified else rotation, -offset_of(projection))
    return Pose(own, "ROS's rectified left camera", is_rectified=is_rectified)


def _in_pair(keys: _Keys, beside: Callable[[], dict[str, Any]], *, is_second: bool) -> Pose:
    """`stereoCalibrate`'s R and T lead from the first camera to the second, in the board's unit."""
    keys = _keys_of(beside()) | keys
    rotation, translation = (_find(keys, names, "") for names in (_ROTATION, _TRANSLATION))
    if rotation is None or translation is None:
        raise NotPlacedError
    own = rigid(rotation, translation) if is_second else np.eye(4)
    return Pose(np.linalg.inv(own), in_metres=False)


def sensors_in(document: dict[str, Any], beside: Callable[[], dict[str, Any]] = dict) -> Sensors:
    """`beside` reads the file that may have the extrinsics instead."""
    keys, cameras, poses, sides = _keys_of(document), Cameras(), Poses(), dict[str, str]()
    for key, value in document.items():
        side = _side_of(_plain(key), _MATRIX)
        if side is not None and isinstance(value, dict | list):
            name = key if side else str(keys.get("cameraname", key))
            cameras[name], sides[name] = partial(_camera, keys, _plain(key), side), side
    if len(cameras) == 2:
        second = max(sides, key=sides.__getitem__)  # 2 after 1, and right after left
        poses = {name: partial(_in_pair, keys, beside, is_second=name == second) for name in sides}
    if len(cameras) == 1 and (projection := keys.get("projectionmatrix", keys.get("p"))):
        rotation = _find(keys, "rectification(?:matrix)?|r", "")
        cameras[RECTIFIED] = lambda: Calibrated(
            intrinsics_of(projection), ("pinhole",), (), _size(keys, "")
        )
        poses = {
            name: partial(_in_ros_pair, rotation, projection, is_rectified=name == RECTIFIED)
            for name in cameras
            if rotation or name == RECTIFIED
        }
    return Sensors(cameras, poses)


def sensors_in_ini(text: str) -> Sensors:
    """ROS's older form. Each camera's section follows an [image] section."""
    sections = re.split(r"^[ \t]*\[(.+)\][ \t]*$", re.sub("[#;].*", "", text), flags=re.MULTILINE)
    found, size = list[Sensors](), dict[str, Any]()
    for name, body in zip(sections[1::2], sections[2::2], strict=True):
        parts = re.split("(width|height|camera matrix|distortion|rectification|projection)", body)
        entries = {
            key: values.split() for key, values in zip(parts[1::2], parts[2::2], strict=True)
        }
        if name == "image":
            size = entries
        elif "camera matrix" in entries:
            more = {"camera_name": name, "projection_matrix": entries.get("projection")}
            found.append(sensors_in(size | entries | more))
    if len(found) == 1:
        return found[0]
    return Sensors(
        {name: read for each in found for name, read in each.cameras.items() if name != RECTIFIED},
        {name: read for each in found for name, read in each.poses.items()},
    )
