"""KITTI's object benchmark: labels with 3D boxes, calibration, point clouds and depth.

A KITTI box can turn only about its frame's y axis. The labels' frame is the camera's own, as in
KITTI, so a box has its object's centre but leans with the camera. With `level_boxes` it is that
frame levelled, and the projection matrices carry the pitch and roll. The point cloud's is level.
"""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.sensors import right_camera, sweeps_of
from framegate.factory.exports.writers.kitti_files import calibration_text, in_256ths, projection
from framegate.factory.exports.writers.samples import Label, Sample, made, png_of, save_map
from framegate.gate.errors import InputError
from framegate.renderer.frame import Array, Camera, Frame

_TYPES = {"person": "Pedestrian", "rider": "Cyclist", "car": "Car", "truck": "Truck"}
_TYPES |= dict.fromkeys(("bus", "motorcycle", "bicycle"), "Misc")  # any other class has its name
_OCCLUDED_BELOW = (0.9, 0.5)  # the visible fractions under which the level is 1, and 2
_DONT_CARE = "DontCare -1 -1 -10 {} -1 -1 -1 -1000 -1000 -1000 -10\n"
_MOST_TILT_DEG = 20
# Points taken from depth are about as dense, and reach as far, as those of KITTI's lidar.
_ROW_STEP_DEG, _COLUMN_STEP_DEG, _REACH_M = 0.4, 0.18, 120


def notes(plan: Plan) -> Iterator[str]:
    if plan.named("lidar"):
        yield f"velodyne/ holds the points of: {', '.join(plan.named('lidar'))}."
    elif "depth_mm" in plan.provides:
        yield "There is no lidar, so velodyne/ is sampled from the depth maps, with intensity 0."
    else:
        yield "There is neither a lidar nor depth, so there is no velodyne/."
    if "objects.rides" not in plan.provides:
        yield "Without the column `rides`, widths include mirrors and a Cyclist has no bicycle."


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    root, lists = folder / ("testing" if split == "test" else "training"), folder / "ImageSets"
    for name in ("train", "val", "test"):  # the toolkits open all three
        (made(lists) / f"{name}.txt").touch()
    with (lists / f"{plan.short_name(split)}.txt").open("w") as listing:
        for sample in samples:
            listing.write(f"{sample.name}\n")
            _write_frame(root, sample, plan.options.level_boxes)


def _write_frame(root: Path, sample: Sample, level_boxes: bool) -> None:
    def path(kind: str, suffix: str) -> Path:
        return made(root / kind) / f"{sample.name}.{suffix}"

    frame = sample.frame
    assert frame.camera is not None
    world_from_labels = _world_from_labels(sample, frame.camera, level_boxes)
    world_from_lidar, right = _world_from_lidar(frame, frame.camera), right_camera(frame)
    path("image_2", "png").write_bytes(sample.png())
    if right and frame.rig:
        path("image_3", "png").write_bytes(png_of(frame.rig[right]))
    matrices = calibration_of(frame, right, world_from_labels, world_from_lidar)
    path("calib", "txt").write_text(calibration_text(matrices))
    path("label_2", "txt").write_text(label_text(sample, np.linalg.inv(world_from_labels)))
    if frame.depth_mm is not None:
        save_map(path("depth_2", "png"), in_256ths(frame.depth_mm / 1000))
    if sweeps_of(frame) or frame.depth_mm is not None:
        path("velodyne", "bin").write_bytes(cloud_of(frame, world_from_lidar).tobytes())


def _level_axes(camera: Camera) -> tuple[Array, Array, Array]:
    """Ahead, left and up in the world, where ahead is level and the way the camera faces."""
    _, down, forward = camera.world_from_camera[:3, :3].T
    ahead = forward if math.hypot(*forward[:2]) > 1e-6 else -down  # a camera that looks down
    x, y = ahead[:2] / math.hypot(*ahead[:2])
    return np.array([x, y, 0]), np.array([-y, x, 0]), np.array([0, 0, 1.0])


def _world_from_labels(sample: Sample, camera: Camera, level_boxes: bool) -> Array:
    pose = camera.world_from_camera.copy()
    if level_boxes:
        ahead, left, up = _level_axes(camera)
        pose[:3, :3] = np.column_stack([-left, -up, ahead])
    elif (tilt_deg := math.degrees(math.acos(np.clip(-pose[2, 1], -1, 1)))) > _MOST_TILT_DEG:
        raise InputError(
            f"frame {sample.number}: its camera is tilted by {tilt_deg:.0f} degrees, and KITTI's "
            f"boxes would lean with it; the limit is {_MOST_TILT_DEG}. Pass --level-boxes, which "
            "keeps them upright and puts the tilt in P2"
        )
    return pose


def _world_from_lidar(frame: Frame, camera: Camera) -> Array:
    """At the first lidar, or else at the camera. The toolkits take its z to be up."""
    poses = [sweep.world_from_sensor for sweep in sweeps_of(frame).values()]
    pose = [*poses, camera.world_from_camera][0].copy()
    pose[:3, :3] = np.column_stack(_level_axes(camera))
    return pose


def calibration_of(
    frame: Frame, right: str | None, world_from_labels: Array, world_from_lidar: Array
) -> dict[str, Array]:
    assert frame.camera is not None
    pose = frame.camera.world_from_camera
    is_own = np.array_equal(pose, world_from_labels)  # then the zeros in P2 are exact
    camera_from_labels = np.eye(4) if is_own else np.linalg.solve(pose, world_from_labels)
    own, other = (
        projection(frame, right_m) @ camera_from_labels
        for right_m in (0, frame.baseline_m(right) if right else 0)
    )
    return {
        "P0": own,
        "P1": other,
        "P2": own,
        "P3": other,
        "R0_rect": camera_from_labels[:3, :3].T,
        "Tr_velo_to_cam": np.linalg.solve(pose, world_from_lidar)[:3],
        "Tr_imu_to_velo": np.eye(3, 4),
    }


def cloud_of(frame: Frame, world_from_lidar: Array) -> Array:
    """(N, 4) float32: ahead, left, up and intensity."""
    assert frame.camera is not None
    parts = [
        (sweep.world_from_sensor, sweep.points_m, sweep.points["intensity"])
        for sweep in sweeps_of(frame).values()
    ]
    if not parts:
        points = _depth_points(frame, frame.camera)
        parts = [(frame.camera.world_from_camera, points, np.zeros(len(points)))]
    clouds = []
    for pose, points, intensity in parts:
        moved = np.linalg.solve(world_from_lidar, pose)
        clouds.append(np.column_stack([points @ moved[:3, :3].T + moved[:3, 3], intensity]))
    return np.concatenate(clouds).astype("<f4")


def _depth_points(frame: Frame, camera: Camera) -> Array:
    steps_px = np.radians([_COLUMN_STEP_DEG, _ROW_STEP_DEG]) * camera.lens.focal_px
    across, down = np.rint(steps_px).clip(1).astype(int)
    points = frame.points_m()[::down, ::across]
    return np.asarray(points[points[..., 2] <= _REACH_M])


def location_of(label: Label, labels_from_world: Array) -> list[float]:
    """The middle of the box's underside: right, down and forward of the camera."""
    x, y, z, _ = (labels_from_world @ [*label.row["centre_m"], 1]).tolist()
    return [x, y + float(label.row["size_m"][2]) / 2, z]


def label_text(sample: Sample, labels_from_world: Array) -> str:
    """Regions to ignore come last, where loaders expect them."""
    lines = []
    for label in sorted(sample.labels, key=lambda label: label.ignored):
        # Pixel centres are whole numbers here, and no box passes the outermost ones.
        edges = np.clip(np.array(label.box) - 0.5, 0, [sample.width - 1, sample.height - 1] * 2)
        box, row = " ".join(f"{edge:.2f}" for edge in edges), label.row
        if label.ignored:
            lines.append(_DONT_CARE.format(box))
            continue
        x, y, z = location_of(label, labels_from_world)
        heading = math.radians(row["heading_deg"])
        right, _, forward = labels_from_world[:3, :2] @ [math.cos(heading), math.sin(heading)]
        rotation_y = math.atan2(-forward, right)
        alpha = math.remainder(rotation_y - math.atan2(x, z), math.tau)
        occlusion = sum(row["visible_fraction"] < np.float32(limit) for limit in _OCCLUDED_BELOW)
        solid = " ".join(f"{value:.4f}" for value in (*row["size_m"][::-1], x, y, z, rotation_y))
        kind = _TYPES.get(label.name, label.name)
        lines.append(f"{kind} {row['truncation']:.2f} {occlusion} {alpha:.4f} {box} {solid}\n")
    return "".join(lines) or _DONT_CARE.format("0.00 0.00 0.00 0.00")  # OpenPCDet needs a row
