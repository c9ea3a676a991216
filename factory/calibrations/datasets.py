"""The calibrations of two driving datasets: nuScenes and WoodScape."""

import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from framegate.factory.calibrations.cameras import (
    Calibrated,
    Poses,
    Sensors,
    intrinsics_of,
    unknown_model,
)
from framegate.factory.calibrations.poses import Pose, of_quaternion
from framegate.factory.calibrations.values import numbers


def _only(rows: list[dict[str, Any]], *keys: str) -> dict[str, Any]:
    """The rows of one channel are for several cars and days."""
    distinct = {str([row.get(key) for key in keys]): row for row in rows}
    if len(distinct) > 1:
        tokens = ", ".join(str(row["token"]) for row in list(distinct.values())[:8])
        raise ValueError(
            f"it has {len(distinct)} calibrations; as `name` give a token, such as {tokens}"
        )
    return rows[0]


def _nuscenes_pose(rows: list[dict[str, Any]]) -> Pose:
    row = _only(rows, "rotation", "translation")
    return Pose(of_quaternion(row["rotation"], row["translation"]))


def _nuscenes(rows: list[dict[str, Any]]) -> Calibrated:
    row = _only(rows, "camera_intrinsic", "camera_distortion")
    coefficients = numbers(row.get("camera_distortion", [])).tolist()  # nuImages has them
    if any(coefficients[5:]):
        raise ValueError("its sixth coefficient is of no model that framegate draws")
    models = ("opencv" if coefficients else "pinhole",)
    return Calibrated(intrinsics_of(row["camera_intrinsic"]), models, coefficients[:5])


def nuscenes(rows: list[dict[str, Any]], path: Path) -> Sensors:
    """By channel, if the table of sensors lies beside it, and by token."""
    beside, channels = path.with_name(path.name.replace("calibrated_", "")), {}
    if beside != path and beside.is_file():
        channels = {row["token"]: row["channel"] for row in json.loads(beside.read_bytes())}
    if rows and not any("camera_intrinsic" in row for row in rows):
        raise ValueError(
            "its rows have no camera_intrinsic; of nuScenes, name calibrated_sensor.json"
        )
    named = defaultdict(list)
    for row in rows if channels else ():
        named[channels[row["sensor_token"]]].append(row)
    named.update({row["token"]: [row] for row in rows})
    cameras = {name: own for name, own in named.items() if own[0].get("camera_intrinsic")}
    lidars = {
        name: own
        for name, own in named.items()
        if name not in cameras and "RADAR" not in channels.get(own[0].get("sensor_token"), "")
    }
    return Sensors(
        {name: partial(_nuscenes, own) for name, own in cameras.items()},
        {name: partial(_nuscenes_pose, own) for name, own in cameras.items()},
        {name: partial(_nuscenes_pose, own) for name, own in lidars.items()},
    )


def _woodscape(keys: dict[str, Any]) -> Calibrated:
    """Its polynomial gives pixels. The first coefficient becomes the focal length."""
    if keys["model"] != "radial_poly" or float(keys.get("poly_order", 4)) != 4:
        raise unknown_model(keys["model"], ["radial_poly of order 4"])
    names = ("width", "height", "cx_offset", "cy_offset", "aspect_ratio", "k1", "k2", "k3", "k4")
    width, height, dx, dy, aspect, *k = numbers([keys[name] for name in names]).tolist()
    intrinsics = [k[0], k[0] * aspect, (width - 1) / 2 + dx, (height - 1) / 2 + dy]
    return Calibrated(intrinsics, ("woodscape",), [each / k[0] for each in k], [width, height])


def _woodscape_pose(keys: dict[str, Any]) -> Pose:
    wxyz = numbers(keys["quaternion"])[[3, 0, 1, 2]]
    return Pose(of_quaternion(wxyz, keys["translation"]), "WoodScape's vehicle")


def woodscape(document: dict[str, Any]) -> Sensors:
    name, placed = str(document.get("name", "camera")), document.get("extrinsic")
    poses: Poses = {name: partial(_woodscape_pose, placed)} if placed else {}
    return Sensors({name: partial(_woodscape, document["intrinsic"])}, poses)
