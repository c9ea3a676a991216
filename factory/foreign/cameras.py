"""A frame's camera, turned into this project's conventions."""

import math

import numpy as np
from scipy.linalg import rq
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from framegate.factory.foreign.layout import CameraLayout, Pose
from framegate.factory.foreign.reading import FileError
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array, Camera

_LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
# The columns are our right, down and forward, in each convention's own camera frame.
_THEIR_CAMERA_FROM_OURS = {
    "opencv": np.eye(3),
    "opengl": np.diag([1, -1, -1]),
    "unity": np.diag([1, -1, 1]),
    "unreal": np.array([[0, 0, 1], [1, 0, 0], [0, -1, 0]]),
}
_OUR_WORLD_FROM_THEIRS = {
    "z": np.eye(3),
    "y": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "unity": np.array([[1, 0, 0], [0, 0, 1], [0, 1, 0]]),  # these two are left-handed
    "unreal": np.diag([1, -1, 1]),
}
_MOST_FITTED_PIXELS = 1000


def _finite(numbers: Array, counts: tuple[int, ...], what: str) -> Array:
    if numbers.size not in counts:
        raise FileError(f"has {numbers.size} numbers where {what} should be")
    if not np.isfinite(numbers).all():
        raise FileError(f"has {what} that is not finite")
    return numbers


def split_projection(stored: Array) -> tuple[Lens, Array]:
    """The lens, and the 3x4 motion into the camera's frame that a projection matrix includes."""
    matrix = _finite(stored, (9, 12), "a 3x3 or 3x4 matrix").reshape(3, -1)
    lens, motion = matrix, np.eye(3, 4)
    if stored.size == 12:
        lens = rq(matrix[:, :3])[0]
        lens = lens * np.sign(lens.diagonal())
        motion, lens = np.linalg.solve(lens, matrix), lens / lens[2, 2]
    pinhole = Lens.of(*Lens(lens).focal_px, *Lens(lens).principal_px)
    if min(pinhole.focal_px) <= 0 or np.abs(lens - pinhole.matrix()).max() > 1e-3:
        raise FileError(f"has {lens.tolist()}, not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    return pinhole, motion


def lens_of(layout: CameraLayout, stored: Array | None, width: int, height: int) -> Lens:
    """With pixel (0, 0)'s own sample at (0, 0), wherever in the pixel that was taken."""
    corner = 0.5 * (layout.origin == "corner")
    if stored is not None:
        lens = split_projection(stored)[0].shifted(-corner, -corner)
    else:
        side, fov_deg = (width, layout.fov_deg) if layout.fov_deg else (height, layout.fov_y_deg)
        fx = layout.fx_px or side / 2 / math.tan(math.radians(fov_deg or 0) / 2)
        cx = (width - 1) / 2 if layout.cx_px is None else layout.cx_px - corner
        cy = (height - 1) / 2 if layout.cy_px is None else layout.cy_px - corner
        lens = Lens.of(fx, layout.fy_px or fx, cx, cy)
    if layout.samples_at != "centre":
        lens = lens.shifted(
            *(0.5 if side in layout.samples_at else -0.5 for side in ("left", "top"))
        )
    return lens


def matrix_of(position: Array, quaternion: Array, order: str) -> Array:
    quaternion = np.roll(_finite(quaternion, (4,), "a quaternion"), -(order == "wxyz"))
    if abs(np.linalg.norm(quaternion) - 1) > 1e-3:
        raise FileError(f"has a quaternion of length {np.linalg.norm(quaternion):.4g}")
    turn = Rotation.from_quat(quaternion).as_matrix()
    return np.column_stack([turn, _finite(position, (3,), "a position")])


def pose_of(stored: Array, layout: Pose, ground_z_m: float) -> Array:
    """`world_from_camera`, in a right-handed world whose z is up from the ground."""
    pose: Array = np.eye(4)
    pose.flat[: stored.size] = _finite(stored, (12, 16), "a 3x4 or 4x4 matrix").ravel()
    if layout.maps == "camera_from_world":
        pose = np.linalg.inv(pose)
    to_our_world = _OUR_WORLD_FROM_THEIRS.get(layout.axes, _OUR_WORLD_FROM_THEIRS[layout.up])
    pose[:3, :3] = to_our_world @ pose[:3, :3] @ _THEIR_CAMERA_FROM_OURS[layout.axes]
    pose[:3, 3] = to_our_world @ pose[:3, 3] * layout.unit_m - [0, 0, ground_z_m]
    return pose


def mounted(height_m: float, pitch_deg: float, roll_deg: float) -> Array:
    pose = np.eye(4)
    pose[:3, :3] = (
        Rotation.from_euler("YX", [pitch_deg, roll_deg], degrees=True).as_matrix() @ _LEVEL
    )
    pose[2, 3] = height_m
    return pose


def tilted_to_fit(camera: Camera, depth_mm: Array, on_ground: Array, height_m: float) -> Array:
    """The pose of an upright camera at this height, tilted as the ground in view is.

    The plane's distance is fitted too and then dropped, so that a tilt cannot hide a wrong height.
    """
    pixels = np.argwhere(on_ground & (depth_mm > 0))
    if not len(pixels):
        return mounted(height_m, 0, 0)
    rows, columns = pixels[:: len(pixels) // _MOST_FITTED_PIXELS + 1].T
    rays, nearness = camera.rays(columns, rows), 1000 / depth_mm[rows, columns]

    def misfits(plane: Array) -> Array:
        # The last term settles a patch too small to show its own tilt.
        leaning = 0.01 * (np.linalg.norm(plane) - 1 / height_m)
        return np.append(rays @ plane - nearness, leaning)

    start = np.linalg.lstsq(rays, nearness)[0]
    plane = least_squares(misfits, start, loss="soft_l1", f_scale=1e-3 / height_m).x
    right, down, forward = plane / np.linalg.norm(plane)
    roll = math.atan2(right, abs(down) if abs(forward) < 0.9 else down)
    return mounted(height_m, math.degrees(math.asin(forward)), math.degrees(roll))
