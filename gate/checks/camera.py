"""The stored camera is a camera, and the one that was declared."""

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.witness.lens import declared_lens
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array


def _largest(errors: Array) -> Array:
    return np.asarray(np.abs(errors).reshape(len(errors), -1).max(axis=1))


def _describe(lens: Lens) -> str:
    (fx, fy), (cx, cy) = lens.focal_px, lens.principal_px
    return f"fx {fx:.6g}, fy {fy:.6g}, cx {cx:.6g}, cy {cy:.6g}"


def _measure(evidence: Evidence) -> Reading:
    lenses, poses = evidence.lenses.intrinsics, evidence.world_from_camera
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
        wanted, size = Lens.of(*declared_lens(program.camera)[:4]), program.camera
        gaps = _largest((lenses - wanted.intrinsics) / np.maximum(np.abs(wanted.intrinsics), 1))
        stored = _describe(Lens(lenses[np.argmax(gaps)]))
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
