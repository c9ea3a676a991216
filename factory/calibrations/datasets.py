"""The calibrations of driving datasets: KITTI, nuScenes and WoodScape."""

import json
import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from framegate.factory.calibrations.cameras import (
    Calibrated,
    Cameras,
    intrinsics_of,
    numbers,
    unknown_model,
)

KITTI_CAMERA = re.compile(r"^(P\d|P_rect_\d\d|K_\d\d):[ \t]+[-+.\d]", re.MULTILINE)


def _kitti(lines: dict[str, str], name: str) -> Calibrated:
    size = lines.get(f"S{name[1:]}")
    camera = Calibrated(
        intrinsics_of(lines[name]), ("pinhole",), (), (size and numbers(size).tolist()) or None
    )
    if name.startswith("P"):
        return camera
    return camera._replace(models=("opencv",), coefficients=numbers(lines[f"D{name[1:]}"]).tolist())


def kitti(text: str) -> Cameras:
    """`K_02` is a camera as it was calibrated, and `P_rect_02` or `P2` the same one rectified."""
    lines = dict(re.findall(r"^(\w+):(.*)", text, re.MULTILINE))
    return {name: partial(_kitti, lines, name) for name in KITTI_CAMERA.findall(text)}


def _nuscenes(rows: list[dict[str, Any]]) -> Calibrated:
    """The rows of one channel are for several cars and days."""
    distinct = {str([row["camera_intrinsic"], row.get("camera_distortion")]): row for row in rows}
    if len(distinct) > 1:
        tokens = ", ".join(str(row["token"]) for row in list(distinct.values())[:8])
        raise ValueError(
            f"it has {len(distinct)} calibrations; as `name` give a token, such as {tokens}"
        )
    coefficients = numbers(rows[0].get("camera_distortion", [])).tolist()  # nuImages has them
    if any(coefficients[5:]):
        raise ValueError("its sixth coefficient is of no model that framegate draws")
    models = ("opencv" if coefficients else "pinhole",)
    return Calibrated(intrinsics_of(rows[0]["camera_intrinsic"]), models, coefficients[:5])


def nuscenes(rows: list[dict[str, Any]], path: Path) -> Cameras:
    """By channel, if the table of sensors lies beside it, and by token."""
    beside, channels = path.with_name(path.name.replace("calibrated_", "")), {}
    if beside != path and beside.is_file():
        channels = {row["token"]: row["channel"] for row in json.loads(beside.read_bytes())}
    if rows and not any("camera_intrinsic" in row for row in rows):
        raise ValueError(
            "its rows have no camera_intrinsic; of nuScenes, name calibrated_sensor.json"
        )
    cameras, named = [row for row in rows if row.get("camera_intrinsic")], defaultdict(list)
    for row in cameras if channels else ():
        named[channels[row["sensor_token"]]].append(row)
    named.update({row["token"]: [row] for row in cameras})
    return {name: partial(_nuscenes, own) for name, own in named.items()}


def _woodscape(keys: dict[str, Any]) -> Calibrated:
    """Its polynomial gives pixels. The first coefficient becomes the focal length."""
    if keys["model"] != "radial_poly" or float(keys.get("poly_order", 4)) != 4:
        raise unknown_model(keys["model"], ["radial_poly of order 4"])
    names = ("width", "height", "cx_offset", "cy_offset", "aspect_ratio", "k1", "k2", "k3", "k4")
    width, height, dx, dy, aspect, *k = numbers([keys[name] for name in names]).tolist()
    intrinsics = [k[0], k[0] * aspect, (width - 1) / 2 + dx, (height - 1) / 2 + dy]
    return Calibrated(intrinsics, ("woodscape",), [each / k[0] for each in k], [width, height])


def woodscape(document: dict[str, Any]) -> Cameras:
    return {str(document.get("name", "camera")): partial(_woodscape, document["intrinsic"])}
