"""Tells a calibration file's format from its content, and finds one sensor in it."""

import json
import re
import struct
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from framegate.factory.calibrations import datasets, kitti, opencv, slam
from framegate.factory.calibrations.cameras import RECTIFIED, Calibrated, Sensors
from framegate.factory.calibrations.poses import NotPlacedError, Pose
from framegate.factory.config.yamlfile import parse_yaml
from framegate.gate.errors import InputError

MAX_BYTES = 16 * 2**20
MAX_YAML_BYTES = 2**20

_FORMATS = "OpenCV, ROS, Kalibr, Basalt, CamOdoCal, COLMAP, KITTI, nuScenes or WoodScape"
_MOST_NAMES = 12


class CalibrationError(Exception):
    """What is wrong, and the key of `calibration` that it concerns."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


def _element(element: ElementTree.Element) -> Any:
    return {child.tag: _element(child) for child in element} or (element.text or "").strip(' \n\t"')


def _yaml(text: str, name: str) -> Any:
    """OpenCV's has a first line and tags that no other parser takes."""
    if len(text) > MAX_YAML_BYTES:
        raise ValueError(f"it is over the limit of {MAX_YAML_BYTES // 2**20} MB for YAML")
    plain = re.sub(r"^%YAML.*|^---[ \t]*$|!!opencv-[\w-]+", "", text, flags=re.MULTILINE)
    return parse_yaml(plain.replace(":[", ": [").encode(), name).data


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 2**20} MB")
    return content


def _text(path: Path) -> str:
    return "\n".join(_content(path).decode("utf-8-sig").splitlines())


def _document(text: str, name: str) -> Any:
    if text.lstrip().startswith("<"):
        return _element(ElementTree.fromstring(text.lstrip()))
    return json.loads(text) if text.lstrip().startswith(("{", "[")) else _yaml(text, name)


def _extrinsics_beside(path: Path) -> Any:
    """OpenCV's stereo sample writes intrinsics.yml and extrinsics.yml."""
    beside = path.with_name(path.name.replace("intrinsic", "extrinsic"))
    return _document(_text(beside), beside.name) if beside != path and beside.is_file() else {}


def _in_document(document: Any, path: Path) -> Sensors:
    match document:
        case [dict(), *_]:
            return datasets.nuscenes(document, path)
        case {"value0": dict(rig)}:
            return slam.basalt(rig)
        case {"intrinsic": {"cx_offset": _}}:
            return datasets.woodscape(document)
        case {"model_type": _, "projection_parameters": _}:
            return Sensors(slam.camodocal(document))
        case {"camera_model": _, "intrinsics": _}:
            return slam.kalibr({"camera": document})
        case dict() if (chain := slam.kalibr(document)).cameras:
            return chain
        case dict():
            return opencv.sensors_in(document, partial(_extrinsics_beside, path))
    return Sensors({})


def _sensors(path: Path) -> Sensors:
    if path.suffix == ".bin":
        return Sensors(slam.colmap_binary(_content(path)), slam.colmap_rigs(path))
    text = _text(path)
    if re.search(r"^[ \t]*\[image\]", text, re.MULTILINE):
        return opencv.sensors_in_ini(text)
    if not text.lstrip().startswith(("<", "{", "[")):
        if kitti.CAMERA.search(text) or kitti.RAW_LIDAR.search(text):
            return kitti.sensors_in(text)
        if slam.COLMAP_LINE.search(text):
            return Sensors(slam.colmap(text), slam.colmap_rigs(path))
    return _in_document(_document(text, path.name), path)


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CalibrationError(
            "file", f"{error.filename} cannot be read: {error.strerror}"
        ) from None
    except UnicodeError:
        raise CalibrationError("file", f"{what}: it is not UTF-8 text") from None
    except KeyError as error:
        raise CalibrationError("file", f"{what}: it has no {error}") from None
    except InputError as error:
        raise CalibrationError("file", str(error)) from None
    except (ValueError, ElementTree.ParseError) as error:
        raise CalibrationError("file", f"{what}: {error}") from None
    except (
        TypeError,
        AttributeError,
        IndexError,
        ArithmeticError,
        RecursionError,
        struct.error,
    ) as error:
        raise CalibrationError(
            "file", f"{what}: it is not as its format has it ({error})"
        ) from None


def _chosen(names: Collection[str], name: str | int | None, file: str, kind: str) -> str:
    """A number also stands for the one name that ends in it."""
    if name is None:
        fitting = [known for known in names if known != RECTIFIED]
    elif str(name) in names:
        fitting = [str(name)]
    else:
        fitting = [
            k
            for k in names
            if re.fullmatch(rf"\D*0*{re.escape(str(name))}", k) and str(name).isdigit()
        ]
    if len(fitting) == 1:
        return fitting[0]
    more = f" and {len(names) - _MOST_NAMES} more" * (len(names) > _MOST_NAMES)
    listed = ", ".join(list(names)[:_MOST_NAMES]) + more
    asked = f"has several {kind}s" if name is None or fitting else f"has no {kind} {name!r}"
    raise CalibrationError("name", f"{file} {asked}; give as `name` one of {listed}")


def _find(path: Path, name: str | int | None, kind: str) -> tuple[Sensors, str, str]:
    """The file's sensors, the name that it has for this one, and what a message calls that."""
    with _blaming(path.name):
        sensors = _sensors(path)
        if not (names := sensors.lidars if kind == "lidar" else sensors.cameras):
            formats = "KITTI or nuScenes" if kind == "lidar" else _FORMATS
            raise ValueError(f"it holds no {kind} as {formats} would write one")
    chosen = _chosen(names, name, path.name, kind)
    return sensors, chosen, f"{path.name}, {kind} {chosen}" if len(names) > 1 else path.name


def read_pose(path: Path, name: str | int | None, kind: str) -> Pose | None:
    """Of a "camera" or a "lidar", if the file places it."""
    sensors, chosen, called = _find(path, name, kind)
    if read := (sensors.lidars if kind == "lidar" else sensors.poses).get(chosen):
        with _blaming(called), suppress(NotPlacedError):
            pose = read()
            return pose._replace(reference=pose.reference or str(path.resolve()))
    return None


def read_camera(path: Path, name: str | int | None) -> Calibrated:
    sensors, chosen, called = _find(path, name, "camera")
    with _blaming(called):
        camera = sensors.cameras[chosen]()
        if len(camera.intrinsics) != 4:
            raise ValueError(f"it has {len(camera.intrinsics)} intrinsics, not 4")
        if camera.size and not (
            len(camera.size) == 2 and all(s >= 1 and s % 1 == 0 for s in camera.size)
        ):
            raise ValueError(f"its size is {camera.size}, not a width and a height")
    return camera
