"""Reads a KITTI object folder."""

import cmath
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.linalg import rq

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers.found import Found, Thing, pixels_of, require
from framegate.factory.exports.sensors import right_camera, sweeps_of
from framegate.renderer.frame import Array, Camera, Frame

_CLASSES = {"Pedestrian": ["person"], "Cyclist": ["rider"], "Car": ["car"], "Truck": ["truck"]}
_CLASSES["Misc"] = ["bus", "motorcycle", "bicycle"]
_VISIBLE_FRACTIONS = {0: (0.9, 1.0), 1: (0.5, 0.9), 2: (0.0, 0.5)}
_LINES = ["P0", "P1", "P2", "P3", "R0_rect", "Tr_velo_to_cam", "Tr_imu_to_velo"]
_LAST_DIGIT = 1e-4
_WITHIN_M = 1e-3


def read(folder: Path, split: str) -> Iterator[Found]:
    listing, data = folder / "ImageSets" / f"{split}.txt", folder / "training"
    data = folder / "testing" if split == "test" else data
    if split == "validation" and not listing.exists():
        listing = listing.with_stem("val")
    with listing.open() as names:
        for name in map(str.strip, names):
            rows = (data / "label_2" / f"{name}.txt").read_text().splitlines()
            require(rows, "its label file is empty")
            rows = [row for row in rows if row.split()[4:8] != ["0.00"] * 4]
            image = pixels_of(data / "image_2" / f"{name}.png")
            found = Found(int(name), {"image": image}, [_thing(row.split()) for row in rows])
            found.more = _calibration(data / "calib" / f"{name}.txt")
            found.camera["intrinsics"], found.camera_from_labels = _apart(found.more["P2"])
            if (right := data / "image_3" / f"{name}.png").exists():
                found.more["image_3"] = pixels_of(right)
            if (cloud := data / "velodyne" / f"{name}.bin").exists():
                found.more["velodyne"] = np.fromfile(cloud, "<f4").reshape(-1, 4)
            if (data / "depth_2").exists():
                found.depth_step_mm = step = 1000 / 256
                found.depth_reach_mm = 65535.5 * step
                found.maps["depth_mm"] = pixels_of(data / "depth_2" / f"{name}.png") * step
            yield found


def matrices_in(path: Path) -> dict[str, Array]:
    """Each flat, in the file's order."""
    lines = (line.split(":") for line in path.read_text().splitlines())
    return {name: np.array(values.split(), float) for name, values in lines}


def _calibration(path: Path) -> dict[str, Array]:
    given = {name: values.reshape(3, -1) for name, values in matrices_in(path).items()}
    require(list(given) == _LINES, f"{path.name} is not in KITTI's order")
    require(not given["P2"][:, 3].any(), "P2 puts the camera away from the labels' origin")
    return given


def _apart(projection: Array) -> tuple[Array, Array]:
    """A lens and a rotation."""
    lens, rotation = rq(projection[:, :3])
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
        "heading": rotation_y,
    }
    within = dict.fromkeys(columns, 2 * _LAST_DIGIT)
    within |= {"truncation": 0.005, "visible_fraction": (most - least) / 2}
    return Thing([fields[0], *_CLASSES.get(fields[0], ())], box, columns=columns, within=within)


def differences(found: Found, exported: Exported, plan: Plan) -> Iterator[str]:
    frame, given, turn = exported.frame, found.more, found.camera_from_labels
    assert frame.camera is not None and turn is not None
    world_from_camera = frame.camera.world_from_camera[:3, :3]
    if not plan.options.level_boxes and np.abs(turn - np.eye(3)).max() > 1e-9:
        yield "its P2 is not a plain matrix of intrinsics"
    if plan.options.level_boxes and not np.allclose(world_from_camera @ turn[:, 1], [0, 0, -1]):
        yield "its labels' y axis does not point straight down"
    right = right_camera(frame)
    shift = np.linalg.solve(found.camera["intrinsics"], given["P2"] - given["P3"])
    baseline_m = frame.baseline_m(right) if right else 0
    if not np.allclose(shift, np.outer([baseline_m, 0, 0], [0, 0, 0, 1]), 0, 1e-6):
        yield "its P3 is not the right camera's"
    if right and frame.rig and not np.array_equal(given.get("image_3", 0), frame.rig[right].image):
        yield "its right image is missing or not the release's"
    camera_from_lidar = turn @ given["R0_rect"] @ given["Tr_velo_to_cam"]
    ahead, left, up = camera_from_lidar[:, :3].T
    if (
        not np.allclose(world_from_camera @ up, [0, 0, 1])
        or abs(left[2]) > 1e-6
        or ahead[2] < -1e-6
    ):
        yield "its lidar's frame is not level and facing the camera's way"
    if "velodyne" in given:
        cloud = given["velodyne"]
        points = cloud[:, :3] @ camera_from_lidar[:, :3].T + camera_from_lidar[:, 3]
        is_right = _is_the_lidars if sweeps_of(frame) else _is_from_depth
        if not is_right(np.column_stack([points, cloud[:, 3]]), frame, frame.camera):
            yield "its velodyne points are not the release's"
    elif sweeps_of(frame) or frame.depth_mm is not None:
        yield "its velodyne points are missing"


def _is_the_lidars(cloud: Array, frame: Frame, camera: Camera) -> bool:
    """The cloud is in the camera's frame."""
    due = []
    for sweep in sweeps_of(frame).values():
        moved = np.linalg.inv(camera.world_from_camera) @ sweep.world_from_sensor
        points = np.insert(sweep.points_m, 3, 1, axis=1) @ moved[:3].T
        due.append(np.column_stack([points, sweep.points["intensity"]]))
    return len(cloud) == sum(map(len, due)) and np.allclose(cloud, np.vstack(due), 0, _WITHIN_M)


def _is_from_depth(cloud: Array, frame: Frame, camera: Camera) -> bool:
    """Its points are those within 120 m, of all the pixels in some rows and columns."""
    due = frame.points_m()
    pixels = np.rint(camera.project(cloud[:, :3]))
    if not ((pixels >= 0) & (pixels < due.shape[1::-1])).all():
        return False
    columns, rows = pixels.astype(int).T
    near = due[..., 2] <= 120
    whole = near[np.ix_(np.unique(rows), np.unique(columns))].sum() == len(cloud)
    some = len(cloud) > 0 or near.mean() < 0.5
    return bool(whole and some and np.allclose(cloud[:, :3], due[rows, columns], 0, _WITHIN_M))
