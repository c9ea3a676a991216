"""Sky and ground are where the camera says they are."""

from dataclasses import replace

import numpy as np

from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.diagnosis import conventions_that_fit
from framegate.gate.checks.heights import heights_of
from framegate.gate.checks.scan import pixel, scan_of
from framegate.gate.checks.views import SNAP_PX, poses_over_ground
from framegate.gate.clause import DISTANCES, NOTHING, Evidence, FrameClause, Reading, Tolerance
from framegate.renderer.frame import Array, Camera


def _or_nan(values: Array, evidence: Evidence) -> Array:
    """Nothing can be said through a camera that is not finite, and that is no pass."""
    lenses, poses = evidence.lenses.intrinsics, evidence.world_from_camera
    cameras = lenses.sum(axis=(1, 2)) + poses.sum(axis=(1, 2))
    return np.where(np.isfinite(cameras), values, np.nan)


def _class_at(evidence: Evidence, position: int, column: int, row: int) -> str:
    label = evidence.stack.maps["semantic"][position, row, column]
    return evidence.declared.assumptions.name(label)


def _over_ground(evidence: Evidence, position: int) -> Camera:
    return Camera.of(evidence.camera(position).lens, evidence.shared(poses_over_ground)[position])


def _diagnosis(evidence: Evidence, position: int, worst: tuple[int, int]) -> str:
    frame = replace(evidence.stack.frame(position), camera=_over_ground(evidence, position))
    return ", or ".join(conventions_that_fit(frame, evidence.declared, worst))


def _horizon(evidence: Evidence) -> Reading:
    found = scan_of(evidence, "semantic").horizon

    def explain(position: int) -> str:
        value, column, row = found[position].item()
        name = _class_at(evidence, position, column, row)
        return f"{name} at ({column}, {row}) is {value:.3g} px on the wrong side of the horizon"

    return Reading(_or_nan(found["value"], evidence), explain, pixel(found))


def _ground(evidence: Evidence) -> Reading:
    found = scan_of(evidence, "semantic", evidence.declared.lens_model.distance_map).ground

    def explain(position: int) -> str:
        _, column, row = found[position].item()
        camera = _over_ground(evidence, position)
        depth_m = evidence.distances_mm[position, row, column] / 1000
        z_m = camera.world_from_camera[2] @ [*camera.rays(column, row) * depth_m, 1]
        if len(heights_mm := evidence.shared(heights_of)):
            z_m -= heights_mm[position, row, column] / 1000
        symptom = (
            f"{_class_at(evidence, position, column, row)} at ({column}, {row}), {depth_m:.3f} m "
            f"away, is {abs(z_m) * 1000:.4g} mm {'above' if z_m > 0 else 'below'} the ground plane"
        )
        return with_cause(symptom, _diagnosis(evidence, position, (column, row)))

    return Reading(_or_nan(found["value"], evidence), explain, pixel(found))


def _empty(evidence: Evidence) -> Reading:
    found = scan_of(evidence, "semantic", evidence.declared.lens_model.distance_map).empty

    def explain(position: int) -> str:
        count, column, row = found[position].item()
        depth_mm = evidence.distances_mm[position, row, column]
        has = f"a depth of {depth_mm / 1000:g} m" if depth_mm else "no depth"
        name = _class_at(evidence, position, column, row)
        return f"{name} at ({column}, {row}) has {has}; the maps disagree on {count:.0f} pixels"

    measured, assumptions = found["value"], evidence.declared.assumptions
    if assumptions.far_m:  # any surface may then lack a depth
        has_sky = np.isin(evidence.stack.maps["semantic"], [*assumptions.sky]).any(axis=(1, 2))
        measured = np.where(has_sky, measured, NOTHING)
    return Reading(measured, explain, pixel(found))


HORIZON = FrameClause(
    "horizon",
    "No ground is above the horizon that the camera implies, and no sky is where ground must be.",
    frozenset({"semantic", "camera", "ground"}),
    Tolerance(SNAP_PX, "px", "the coarsest grid that a rasteriser may snap vertices to"),
    _horizon,
)
GROUND = FrameClause(
    "ground",
    "Road depth is where each ray meets the declared ground, pavements are no higher than a kerb, "
    "and nothing is under an unbroken ground.",
    frozenset({DISTANCES, "semantic", "camera", "ground"}),
    Tolerance(
        1,
        "x the allowed error",
        "half a depth step, single-precision arithmetic, and the facets of a cambered road",
    ),
    _ground,
)
EMPTY = FrameClause(
    "empty",
    "Sky has no depth, and every surface has one.",
    frozenset({DISTANCES, "semantic", "sky"}),
    Tolerance(0, "pixels", "exact"),
    _empty,
)
