"""Tells a calibration file's format from its content, and finds one camera in it."""

import json
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from framegate.factory.calibrations import datasets, opencv, slam
from framegate.factory.calibrations.cameras import RECTIFIED, Calibrated, Cameras
from framegate.factory.config.yamlfile import parse_yaml
from framegate.gate.errors import InputError

MAX_BYTES = 16 * 2**20
MAX_YAML_BYTES = 2**20

_FORMATS = "OpenCV, ROS, Kalibr, Basalt, CamOdoCal, COLMAP, KITTI, nuScenes or WoodScape"
_MOST_NAMES = 12


class CalibrationError(Exception):
    """What is wrong, and the key of `camera.calibration` that it concerns."""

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


def _in_document(document: Any, path: Path) -> Cameras:
    match document:
        case [dict(), *_]:
            return datasets.nuscenes(document, path)
        case {"value0": dict(rig)}:
            return slam.basalt(rig)
        case {"intrinsic": {"cx_offset": _}}:
            return datasets.woodscape(document)
        case {"model_type": _, "projection_parameters": _}:
            return slam.camodocal(document)
        case {"camera_model": _, "intrinsics": _}:
            return slam.kalibr({"camera": document})
        case dict():
            return slam.kalibr(document) or opencv.cameras_in(document)
    return {}


def _cameras(path: Path) -> Cameras:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {MAX_BYTES // 2**20} MB")
    if path.suffix == ".bin":
        return slam.colmap_binary(content)
    text = "\n".join(content.decode("utf-8-sig").splitlines())
    if text.lstrip().startswith("<"):
        return _in_document(_element(ElementTree.fromstring(text.lstrip())), path)
    if re.search(r"^[ \t]*\[image\]", text, re.MULTILINE):
        return opencv.cameras_in_ini(text)
    if text.lstrip().startswith(("{", "[")):
        return _in_document(json.loads(text), path)
    if datasets.KITTI_CAMERA.search(text):
        return datasets.kitti(text)
    if slam.COLMAP_LINE.search(text):
        return slam.colmap(text)
    return _in_document(_yaml(text, path.name), path)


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


def _chosen(cameras: Cameras, name: str | int | None, file: str) -> str:
    """A number also stands for the one name that ends in it."""
    if name is None:
        fitting = [known for known in cameras if known != RECTIFIED]
    elif str(name) in cameras:
        fitting = [str(name)]
    else:
        fitting = [
            k
            for k in cameras
            if re.fullmatch(rf"\D*0*{re.escape(str(name))}", k) and str(name).isdigit()
        ]
    if len(fitting) == 1:
        return fitting[0]
    more = f" and {len(cameras) - _MOST_NAMES} more" * (len(cameras) > _MOST_NAMES)
    listed = ", ".join(list(cameras)[:_MOST_NAMES]) + more
    asked = "has several cameras" if name is None or fitting else f"has no camera {name!r}"
    raise CalibrationError("name", f"{file} {asked}; give as `name` one of {listed}")


def read_camera(path: Path, name: str | int | None) -> Calibrated:
    with _blaming(path.name):
        cameras = _cameras(path)
        if not cameras:
            raise ValueError(f"it holds no camera as {_FORMATS} would write one")
    chosen = _chosen(cameras, name, path.name)
    with _blaming(f"{path.name}, camera {chosen}" if len(cameras) > 1 else path.name):
        camera = cameras[chosen]()
        if len(camera.intrinsics) != 4:
            raise ValueError(f"it has {len(camera.intrinsics)} intrinsics, not 4")
        if camera.size and not (
            len(camera.size) == 2 and all(s >= 1 and s % 1 == 0 for s in camera.size)
        ):
            raise ValueError(f"its size is {camera.size}, not a width and a height")
    return camera
