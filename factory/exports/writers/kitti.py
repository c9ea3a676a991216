"""KITTI's object benchmark: labels with 3D boxes, calibration and depth.

A KITTI box can turn only about its frame's y axis, so an upright object has no box in a tilted
camera's own frame. The labels' frame is therefore the camera's, levelled, and the projection
matrices carry the pitch and roll.
"""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.writers.samples import Label, Sample, made, save_map
from framegate.renderer.frame import Array, Camera

_TYPES = {"person": "Pedestrian", "rider": "Cyclist", "car": "Car", "truck": "Truck"}
_TYPES |= dict.fromkeys(("bus", "motorcycle", "bicycle"), "Misc")  # any other class has its name
_OCCLUDED_BELOW = (0.9, 0.5)  # the visible fractions under which the level is 1, and 2
_DOWN = np.array([0.0, 0.0, -1.0])
_LEVEL_FROM_LIDAR = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])  # from forward, left, up


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    images, labels, calib = (made(folder / "training" / n) for n in ("image_2", "label_2", "calib"))
    with (made(folder / "ImageSets") / f"{plan.short_name(split)}.txt").open("w") as listing:
        for sample in samples:
            camera, depth_mm = sample.frame.camera, sample.frame.depth_mm
            assert camera is not None
            listing.write(f"{sample.name}\n")
            (images / f"{sample.name}.png").write_bytes(sample.png())
            (calib / f"{sample.name}.txt").write_text(_calibration(camera))
            (labels / f"{sample.name}.txt").write_text(_rows(sample, camera))
            if depth_mm is not None:
                save_map(made(images.parent / "depth") / f"{sample.name}.png", _depth(depth_mm))


def _level_from_world(camera: Camera) -> Array:
    """The rotation to x right, y straight down, and z level, the way the camera faces."""
    _, down, forward = camera.world_from_camera[:3, :3].T
    ahead = forward if math.hypot(*forward[:2]) > 1e-6 else -down  # a camera that looks down
    ahead = np.array([*ahead[:2], 0]) / math.hypot(*ahead[:2])
    return np.array([[ahead[1], -ahead[0], 0], _DOWN, ahead])


def _calibration(camera: Camera) -> str:
    level_from_camera = _level_from_world(camera) @ camera.world_from_camera[:3, :3]

    def unmoved(matrix: Array) -> Array:
        return np.column_stack([matrix, np.zeros(3)])

    projection = unmoved(camera.lens.matrix() @ level_from_camera.T)
    matrices = dict.fromkeys(("P0", "P1", "P2", "P3"), projection) | {
        "R0_rect": level_from_camera,
        "Tr_velo_to_cam": unmoved(level_from_camera.T @ _LEVEL_FROM_LIDAR),
        "Tr_imu_to_velo": unmoved(np.eye(3)),
    }
    return "".join(
        f"{name}: {' '.join(f'{value:.12e}' for value in matrix.ravel().tolist())}\n"
        for name, matrix in matrices.items()
    )


def location_of(label: Label, eye_m: Array, level_from_world: Array) -> list[float]:
    """The middle of the box's underside: right, down and forward of the camera."""
    foot = label.row["centre_m"] + _DOWN * label.row["size_m"][2] / 2
    return list((level_from_world @ (foot - eye_m)).tolist())


def _rows(sample: Sample, camera: Camera) -> str:
    """Regions to ignore come last, where loaders expect them."""
    level_from_world, lines = _level_from_world(camera), []
    for label in sorted(sample.labels, key=lambda label: label.ignored):
        # Pixel centres are whole numbers here, and no box passes the outermost ones.
        edges = np.clip(np.array(label.box) - 0.5, 0, [sample.width - 1, sample.height - 1] * 2)
        box, row = " ".join(f"{edge:.2f}" for edge in edges), label.row
        if label.ignored:
            lines.append(f"DontCare -1 -1 -10 {box} -1 -1 -1 -1000 -1000 -1000 -10\n")
            continue
        x, y, z = location_of(label, camera.world_from_camera[:3, 3], level_from_world)
        heading = math.radians(row["heading_deg"])
        right, _, forward = level_from_world @ [math.cos(heading), math.sin(heading), 0]
        rotation_y = math.atan2(-forward, right)
        alpha = math.remainder(rotation_y - math.atan2(x, z), math.tau)
        occlusion = sum(row["visible_fraction"] < np.float32(limit) for limit in _OCCLUDED_BELOW)
        solid = " ".join(f"{value:.4f}" for value in (*row["size_m"][::-1], x, y, z, rotation_y))
        kind = _TYPES.get(label.name, label.name)
        lines.append(f"{kind} {row['truncation']:.2f} {occlusion} {alpha:.4f} {box} {solid}\n")
    return "".join(lines)


def _depth(depth_mm: Array) -> Array:
    """256ths of a metre. What is too far for 16 bits is invalid, like the sky."""
    steps = np.rint(depth_mm * 0.256)
    return np.where(steps <= 0xFFFF, steps, 0).astype(np.uint16)
