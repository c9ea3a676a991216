"""A rectified pair's disparity, now and at the next step, and where the other camera sees it."""

import numpy as np

from framegate.renderer.frame import Array, Frame

_NEARER_PX = 1  # a surface with so much more disparity hides a point
_RIGID_PX = 0.1  # how closely a rigid motion must give the stored flow


def disparity_of(frame: Frame, baseline_m: float) -> Array:
    """NaN where there is no depth."""
    assert frame.camera is not None and frame.depth_mm is not None
    depth_m = np.where(frame.depth_mm > 0, frame.depth_mm / 1000, np.nan)
    return np.asarray(frame.camera.lens.focal_px[0] * baseline_m / depth_m)


def shows_on_the_right(disparity: Array, right: Array, flow: Array | None = None) -> Array:
    """Whether each point, moved by any flow, is inside the right image with nothing before it."""
    rows, columns = np.indices(disparity.shape, float)
    if flow is not None:
        columns, rows = columns + flow[..., 0], rows + flow[..., 1]
    rows, columns = np.floor(rows + 0.5), np.floor(columns - disparity + 0.5)
    inside = (columns >= 0) & (columns < right.shape[1]) & (rows >= 0) & (rows < len(right))
    there = right[rows[inside].astype(int), columns[inside].astype(int)]
    inside[inside] = ~(there > disparity[inside] + _NEARER_PX)
    return np.asarray(inside)


def next_disparity(frame: Frame, following: Frame, baseline_m: float) -> Array:
    """Of each pixel's own point at the next step, hidden or not.

    The release holds no depth for it, so it is known only where the point moves rigidly with the
    world or with its object. It is NaN on people, and wherever that does not give the flow.
    """
    assert frame.camera is not None and following.camera is not None and frame.flow is not None
    assert frame.objects is not None and following.objects is not None
    pose, later = frame.camera.world_from_camera, following.objects
    points = frame.points_m() @ pose[:3, :3].T + pose[:3, 3]
    for row in frame.objects[frame.objects["pixels"] > 0]:
        own, then = frame.instance == row["instance"], later[later["instance"] == row["instance"]]
        if row["keypoints"].any():
            points[own] = np.nan
        elif len(then):
            on_itself = (points[own] - row["centre_m"]) @ row["rotation"]
            points[own] = on_itself @ then["rotation"][0].T + then["centre_m"][0]
    pose = following.camera.world_from_camera
    points = (points - pose[:3, 3]) @ pose[:3, :3]
    points[~(points[..., 2] > 0)] = np.nan
    landing = np.moveaxis(np.indices(points.shape[:2])[::-1], 0, 2) + frame.flow
    missed_px = np.abs(following.camera.project(points) - landing).max(axis=2)
    depth_m = np.where(missed_px <= _RIGID_PX, points[..., 2], np.nan)
    return np.asarray(frame.camera.lens.focal_px[0] * baseline_m / depth_m)
