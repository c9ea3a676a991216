"""Reads a KITTI object folder."""

import cmath
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.linalg import rq

from framegate.factory.exports.readers.found import Found, Thing, pixels_of, require
from framegate.renderer.frame import Array

_CLASSES = {"Pedestrian": ["person"], "Cyclist": ["rider"], "Car": ["car"], "Truck": ["truck"]}
_CLASSES["Misc"] = ["bus", "motorcycle", "bicycle"]
_VISIBLE_FRACTIONS = {0: (0.9, 1.0), 1: (0.5, 0.9), 2: (0.0, 0.5)}
_LINES = ["P0", "P1", "P2", "P3", "R0_rect", "Tr_velo_to_cam", "Tr_imu_to_velo"]
_LAST_DIGIT = 1e-4


def read(folder: Path, split: str) -> Iterator[Found]:
    listing, data = folder / "ImageSets" / f"{split}.txt", folder / "training"
    if split == "validation" and not listing.exists():
        listing = listing.with_stem("val")
    with listing.open() as names:
        for name in map(str.strip, names):
            rows = (data / "label_2" / f"{name}.txt").read_text().splitlines()
            image = pixels_of(data / "image_2" / f"{name}.png")
            found = Found(int(name), {"image": image}, [_thing(row.split()) for row in rows])
            lens, found.camera_from_labels = _calibration(data / "calib" / f"{name}.txt")
            found.camera["intrinsics"] = lens
            if (data / "depth").exists():
                found.depth_step_mm = step = 1000 / 256
                found.depth_reach_mm = 65535.5 * step
                found.maps["depth_mm"] = pixels_of(data / "depth" / f"{name}.png") * step
            yield found


def _calibration(path: Path) -> tuple[Array, Array]:
    """P2, taken apart into a lens and a rotation."""
    lines = [line.split(":") for line in path.read_text().splitlines()]
    require([name for name, _ in lines] == _LINES, f"{path.name} is not in KITTI's order")
    given = {name: np.array(values.split(), float).reshape(3, -1) for name, values in lines}
    require(not given["P2"][:, 3].any(), "P2 puts the camera away from the labels' origin")
    # A lidar's forward, left and up are the labels' z, -x and -y.
    axes = given["R0_rect"] @ given["Tr_velo_to_cam"]
    upright = np.abs(axes[[2, 0, 1]] - np.eye(3, 4) * [[1], [-1], [-1]]).max() < 1e-9
    require(upright, "R0_rect and Tr_velo_to_cam do not lead to the labels' frame")
    lens, rotation = rq(given["P2"][:, :3])
    signs = np.sign(np.diag(lens))
    return lens * signs, rotation * signs[:, None]


def _thing(fields: list[str]) -> Thing:
    truncation, occlusion, alpha, left, top, right, bottom, *solid = map(float, fields[1:])
    height, width, length, x, y, z, rotation_y = solid
    box = [math.ceil(left), math.ceil(top), math.floor(right) + 1, math.floor(bottom) + 1]
    if fields[0] == "DontCare":
        return Thing(None, box, ignored=True)
    # Turned by rotation_y - alpha, the z axis points at the object.
    reach = math.hypot(x, z)
    missed = abs(cmath.rect(reach, rotation_y - alpha) - complex(z, x))
    require(missed <= _LAST_DIGIT * (reach + 2), f"alpha {alpha} does not fit its location")
    least, most = _VISIBLE_FRACTIONS[int(occlusion)]
    columns = {
        "truncation": truncation,
        "visible_fraction": (least + most) / 2,
        "size_m": [length, width, height],
        "centre_m": [x, y - height / 2, z],
        "heading": [math.cos(rotation_y), 0, -math.sin(rotation_y)],
    }
    within = dict.fromkeys(columns, 2 * _LAST_DIGIT)
    within |= {"truncation": 0.005, "visible_fraction": (most - least) / 2}
    return Thing([fields[0], *_CLASSES.get(fields[0], ())], box, columns=columns, within=within)
