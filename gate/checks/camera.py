"""The stored camera is a camera, and the one that was declared."""

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.witness.lens import declared_lens, lenses_of
from framegate.renderer.frame import Array

_INTRINSICS = ("fx", "fy", "cx", "cy")


def _largest(errors: Array) -> Array:
    return np.asarray(np.abs(errors).reshape(len(errors), -1).max(axis=1))


def _describe(names: list[str], values: Array) -> str:
    return ", ".join(f"{name} {value:.6g}" for name, value in zip(names, values, strict=True))


def _numbers(evidence: Evidence) -> Array:
    """Each frame's intrinsics and coefficients, as stored."""
    lenses, coefficients = evidence.lenses, evidence.stack.coefficients
    more = () if coefficients is None else coefficients.T
    return np.column_stack([*lenses.focal_px, *lenses.principal_px, *more])


def _declared(evidence: Evidence) -> tuple[Array, Array]:
    """The least and the most that those may be. Without a record, a drawn one may be any."""
    camera, recorded = evidence.program.camera, "record" in evidence.declared.provides
    if recorded:
        lenses = evidence.shared(lenses_of)
    else:
        lenses = np.concatenate([declared_lens(camera, values) for values in camera.extremes()])
    coefficients = lenses["k"][:, : len(camera.lens.coefficients)]
    numbers = np.column_stack([*(lenses[name] for name in _INTRINSICS), coefficients])
    return (numbers, numbers) if recorded else (numbers.min(axis=0), numbers.max(axis=0))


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
        size, stored = program.camera, _numbers(evidence)
        least, most = _declared(evidence)
        wanted = stored.clip(least, most)
        gaps = abs(stored - wanted) / np.maximum(abs(wanted), 1)
        for part, what in ((np.s_[:4], "intrinsics"), (np.s_[4:], "coefficients")):
            names = [*_INTRINSICS, *evidence.stack.lens_model.coefficient_names][part]
            gap = gaps[:, part].max(axis=1, initial=0)
            has, due = (
                _describe(names, values[np.argmax(gap), part]) for values in (stored, wanted)
            )
            errors[f"the {what} are {has}, not the declared {due}"] = gap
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
    "The pose is a rotation and a shift, and the size and the lens are the declared ones.",
    frozenset({"camera"}),
    Tolerance(1e-5, "relative", "a pose kept in single precision or to six decimals"),
    _measure,
)
