"""A frame's camera, turned into this project's conventions."""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import rq
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from framegate.factory.foreign.readers.errors import ContentError, FileError
from framegate.factory.foreign.sections import CameraLayout, Pose
from framegate.gate.checks.rays import ray_table
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array, Camera

_LEVEL = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
# The columns are our right, down and forward, in each convention's own camera frame.
THEIR_CAMERA_FROM_OURS: dict[str, Array] = {
    "opencv": np.eye(3),
    "opengl": np.diag([1, -1, -1]),
    "unity": np.diag([1, -1, 1]),
    "unreal": np.array([[0, 0, 1], [1, 0, 0], [0, -1, 0]]),
    "ned": np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]]),
    "flu": _LEVEL,
}
_OUR_WORLD_FROM_THEIRS: dict[str, Array] = {
    "z": np.eye(3),
    "y": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "ned": np.diag([1, -1, -1]),
    "unity": np.array([[1, 0, 0], [0, 0, 1], [0, 1, 0]]),  # these two are left-handed
    "unreal": np.diag([1, -1, 1]),
}
_MOST_FITTED_PIXELS = 1000
_ROUNDED = 2e-3  # how far from exact a rotation may be, if it was written to three decimals


def _finite(numbers: Array, counts: tuple[int, ...], what: str) -> Array:
    if numbers.size not in counts:
        raise FileError(f"has {numbers.size} numbers where {what} should be")
    if not np.isfinite(numbers).all():
        raise ContentError(f"has {what} that is not finite")
    return numbers


def padded(stored: Array) -> Array:
    """A 3x3, 3x4 or 4x4 matrix as 4x4."""
    rows = _finite(stored, (9, 12, 16), "a matrix").reshape(-1, 3 if stored.size == 9 else 4)
    matrix = np.eye(4)
    matrix[: len(rows), : rows.shape[1]] = rows
    return matrix


def _split_projection(stored: Array) -> tuple[Lens, Array]:
    """The lens, and the motion into the camera's frame that a 3x4 matrix includes."""
    if _finite(stored, (4, 9, 12, 16), "intrinsics").size == 4:
        stored = Lens.of(*stored).matrix().ravel()
    matrix = padded(stored)[:3]
    lens, motion = matrix[:, :3], np.eye(3, 4)
    if stored.size > 9:
        lens = rq(lens)[0]
        lens = lens * np.sign(lens.diagonal())
        motion, lens = np.linalg.solve(lens, matrix), lens / lens[2, 2]
    pinhole = Lens.of(*Lens(lens).focal_px, *Lens(lens).principal_px)
    if min(pinhole.focal_px) <= 0 or np.abs(lens - pinhole.matrix()).max() > 1e-3:
        raise ContentError(f"has {lens.tolist()}, not [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]")
    return pinhole, padded(motion)


def _stored_lens(layout: CameraLayout, stored: Array, size: Array) -> tuple[Lens, Array]:
    assert layout.intrinsics
    if layout.intrinsics.form == "pixels":
        pinhole, motion = _split_projection(stored)
        return pinhole.shifted(*[-0.5 * (layout.origin == "corner")] * 2), motion
    matrix = padded(stored)
    if layout.intrinsics.form == "normalised":
        focal, principal = abs(matrix.diagonal()[:2]), abs(matrix[:2, 2])
    else:  # it may be stored by rows or by columns
        skew = (matrix[:2, 2] + matrix[2, :2]) * [-1, 1]
        focal, principal = abs(matrix.diagonal()[:2]) / 2, (1 + skew) / 2
    return _split_projection(np.r_[focal * size, principal * size - 0.5])


def _declared_lens(layout: CameraLayout, unit: Lens, size: Array) -> Lens:
    fx = layout.fx_px
    if not fx:
        axis = 0 if layout.fov_deg else 1
        half = math.radians(layout.fov_deg or layout.fov_y_deg or 0) / 2
        edge = np.insert([0, math.cos(half)], axis, math.sin(half))
        reach = half if unit.model.name == "equirectangular" else unit.project(edge)[axis]
        if not (fx := size[axis] / 2 / reach) > 0:
            raise FileError("has a field of view that is wider than camera.lens reaches")
    corner, given = 0.5 * (layout.origin == "corner"), (layout.cx_px, layout.cy_px)
    cx, cy = (
        (side - 1) / 2 if c is None else c - corner for c, side in zip(given, size, strict=True)
    )
    return Lens.of(fx, layout.fy_px or fx, cx, cy)


def lens_of(layout: CameraLayout, stored: Array | None, size: Array) -> tuple[Lens, Array]:
    """With pixel (0, 0)'s own sample at (0, 0), wherever in the pixel that was taken. Also the
    motion from the frame that its matrix projects from."""
    unit = Lens.of(1, 1, 0, 0, layout.lens.lens_model, *np.array(layout.lens.coefficients))
    if stored is None:
        lens, motion = _declared_lens(layout, unit, size), np.eye(4)
    else:
        lens, motion = _stored_lens(layout, stored, size)
    if layout.samples_at != "centre":
        lens = lens.shifted(
            *(0.5 if side in layout.samples_at else -0.5 for side in ("left", "top"))
        )
    return replace(unit, intrinsics=lens.intrinsics), motion


def _turn(stored: Array, layout: Pose) -> Array:
    """A quaternion of another length than 1 gives no rotation, for `camera` to refuse."""
    if layout.rotation:
        turn = _finite(stored, (9,), "a rotation").reshape(3, 3)
        return turn.T if layout.column_major else turn
    quaternion = np.roll(_finite(stored, (4,), "a quaternion"), -(layout.order == "wxyz"))
    length = np.linalg.norm(quaternion)
    return np.asarray(
        Rotation.from_quat(quaternion).as_matrix() * length if length else np.eye(3) * 0
    )


def _as_stored(parts: list[Array], layout: Pose) -> Array:
    """From a position and a rotation, or from one run of numbers that a time may begin."""
    if len(parts) == 1:
        numbers = _finite(parts[0], (7, 8, 12, 13, 16, 17), "a pose")
        numbers = numbers[numbers.size in (8, 13, 17) :]
        if numbers.size > 7:
            return padded(numbers.reshape(4, -1).T if layout.column_major else numbers)
        parts = [numbers[:3], numbers[3:]]
    return padded(np.column_stack([_turn(parts[1], layout), _finite(parts[0], (3,), "a position")]))


def our_world_from_theirs(layout: Pose) -> Array:
    return _OUR_WORLD_FROM_THEIRS.get(layout.axes, _OUR_WORLD_FROM_THEIRS[layout.up])


def pose_of(parts: list[Array], layout: Pose, ground_z_m: float) -> Array:
    """`world_from_camera`, in a right-handed world whose z is up from the ground."""
    pose = _as_stored(parts, layout)
    left, stretches, right = np.linalg.svd(pose[:3, :3])
    if abs(stretches - 1).max() < _ROUNDED:
        pose[:3, :3] = left @ right
    if layout.maps == "camera_from_world":
        pose = np.linalg.inv(pose)
    to_our_world = our_world_from_theirs(layout)
    pose[:3, :3] = to_our_world @ pose[:3, :3] @ THEIR_CAMERA_FROM_OURS[layout.axes]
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
    has_ray = np.isfinite(ray_table(camera.lens, *depth_mm.shape)[..., 0])
    pixels = np.argwhere(on_ground & has_ray & (depth_mm > 0))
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
