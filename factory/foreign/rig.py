"""The sensors beside the main camera, each placed in its world."""

import numpy as np

from framegate.factory.foreign import cameras
from framegate.factory.foreign.index import Entry
from framegate.factory.foreign.layout import RigSensor
from framegate.factory.foreign.patterns import fill
from framegate.factory.foreign.readers.errors import blaming
from framegate.factory.foreign.readers.points import read_points
from framegate.factory.foreign.views import View
from framegate.renderer.frame import POINT, Array, Frame, Sweep, blank_rows


def read_camera(
    view: View, entry: Entry, main_pose: Array, world_from_matrix: Array, ground_z_m: float
) -> Frame:
    """`world_from_matrix` is the frame that the main camera's matrix projects from."""
    frame, sensor = view.read(entry, view.size), view.layout
    assert frame.camera and sensor.camera and isinstance(sensor, RigSensor)
    if sensor.baseline_m:
        pose = main_pose.copy()
        pose[:3, 3] += sensor.baseline_m * pose[:3, 0]
    elif sensor.camera.pose:
        pose = view.pose(entry, "camera.pose", sensor.camera.pose, ground_z_m)
    else:
        pose = world_from_matrix @ np.linalg.inv(view.lens(entry, view.size)[1])
    frame.camera.world_from_camera = pose
    return frame


def read_lidar(view: View, entry: Entry, world_from_matrix: Array, ground_z_m: float) -> Sweep:
    sensor = view.layout
    assert isinstance(sensor, RigSensor) and sensor.points
    with blaming(file := entry.files[f"{view.prefix}points"]):
        key = sensor.points.key and fill(sensor.points.key, entry.fields)
        points_m = read_points(view.root / file, key, sensor.points.columns) * sensor.points.unit_m
    if sensor.pose:
        to_flu = cameras.THEIR_CAMERA_FROM_OURS["flu"]
        pose = view.pose(entry, "pose", sensor.pose, ground_z_m) @ cameras.padded(to_flu.T)
        points_m = points_m @ (cameras.THEIR_CAMERA_FROM_OURS[sensor.pose.axes] @ to_flu.T)
    else:
        pose = world_from_matrix @ _camera_from_lidar(view, sensor, entry)
    points_m = points_m[np.isfinite(points_m.sum(axis=1))]
    points = blank_rows(len(points_m), POINT)
    points["position_m"] = points_m
    return Sweep(points, pose)


def _camera_from_lidar(view: View, sensor: RigSensor, entry: Entry) -> Array:
    assert sensor.camera_from_lidar
    if sensor.camera_from_lidar.matrix:
        return cameras.padded(np.array(sensor.camera_from_lidar.matrix))
    product = np.eye(4)
    with blaming(entry.files[f"{view.prefix}camera_from_lidar"]):
        for key in sensor.camera_from_lidar.key or [""]:
            product = product @ cameras.padded(view.numbers(entry, "camera_from_lidar", key))
    return product
