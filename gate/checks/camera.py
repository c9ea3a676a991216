"""The stored camera is a camera, and the one that was declared."""

import math

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.renderer.frame import Array
from framegate.renderer.spec.program import CameraSection

_DEFAULT_FOV_DEG = 60


def declared_intrinsics(lens: CameraSection) -> Array:
    fx = lens.fx_px or lens.width / 2 / math.tan(math.radians(lens.fov_deg or _DEFAULT_FOV_DEG) / 2)
    cx = (lens.width - 1) / 2 if lens.cx_px is None else lens.cx_px
    cy = (lens.height - 1) / 2 if lens.cy_px is None else lens.cy_px
    return np.array([[fx, 0, cx], [0, lens.fy_px or fx, cy], [0, 0, 1]])


def _largest(errors: Array) -> Array:
    return np.asarray(np.abs(errors).reshape(len(errors), -1).max(axis=1))


def _describe(intrinsics: Array) -> str:
    (fx, _, cx), (_, fy, cy) = intrinsics[:2]
    return f"fx {fx:.6g}, fy {fy:.6g}, cx {cx:.6g}, cy {cy:.6g}"


def _measure(evidence: Evidence) -> Reading:
    lenses, poses = evidence.intrinsics, evidence.world_from_camera
    turns = poses[:, :3, :3]
    pinholes = np.abs(lenses) * [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
    pinholes[:, :2, 2], pinholes[:, 2, 2] = lenses[:, :2, 2], 1
    with np.errstate(all="ignore"):
        handedness = (np.cross(turns[:, 0], turns[:, 1]) * turns[:, 2]).sum(axis=1)
        errors = {
            "the pose is mirrored: one of its axes is negated": np.maximum(-handedness, 0),
            "the pose is not rigid": _largest(turns @ turns.transpose(0, 2, 1) - np.eye(3)),
            "the pose's last row is not 0 0 0 1": _largest(poses[:, 3] - [0, 0, 0, 1]),
            "the position is not finite": _largest(poses[:, :3, 3] * 0),
            "the intrinsics are not a pinhole's": _largest(lenses - pinholes)
            + (lenses[:, 0, 0] * lenses[:, 1, 1] == 0),
        }
    if program := evidence.declared.program:
        wanted, size = declared_intrinsics(program.camera), program.camera
        gaps = _largest((lenses - wanted) / np.maximum(np.abs(wanted), 1))
        stored = _describe(lenses[np.argmax(gaps)])
        errors[f"the intrinsics are {stored}, not the declared {_describe(wanted)}"] = gaps
        for name, maps in evidence.stack.maps.items():
            if maps.shape[1:3] != (size.height, size.width):
                found = f"{name} is {maps.shape[2]}x{maps.shape[1]}"
                errors[f"{found}, not the declared {size.width}x{size.height}"] = np.ones(len(maps))
    table = np.array(list(errors.values()))

    def explain(position: int) -> str:
        return list(errors)[int(np.argmin(table[:, position] <= CAMERA.tolerance.value))]

    return Reading(table.max(axis=0), explain)


CAMERA = FrameClause(
    "camera",
    "The pose is a rotation and a shift, and the size and intrinsics are the declared ones.",
    frozenset({"camera"}),
    Tolerance(1e-5, "relative", "a pose kept in single precision or to six decimals"),
    _measure,
)
