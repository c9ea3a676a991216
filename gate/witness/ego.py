"""The ego vehicle as it is declared, and the clause that finds it in the class map."""

import math
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.rays import stored_rays
from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.numeric.transforms import about
from framegate.gate.witness.vectors import (
    Vector,
    dot,
    moved,
    origin_of,
    times,
    times_transposed,
    unit,
    vector,
)
from framegate.renderer.classes import EGO_VEHICLE
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.constants import EGO_NEAR_M, EGO_SHAPES

_GRAZING = 1e-7  # of the ellipsoid's radius: a ray this near its outline may meet it or not


class Ego(NamedTuple):
    """Either is empty if it is not declared."""

    mask: Array
    to_ball: Array  # (3, 4): from the camera's frame to one in which its shape is the unit ball


class EgoHit(NamedTuple):
    met: bool
    depth: float  # 0 for a mask
    normal: Vector  # in the camera's frame
    sure: bool


def ego_of(camera: CameraSection) -> Ego:
    ego, mask, to_ball = camera.ego, np.zeros((0, 0), bool), np.zeros((0, 4))
    if ego and ego.shape:
        centre, radii = np.array({name: rest for name, *rest in EGO_SHAPES}[ego.shape])
        to_ball = np.column_stack([about(0, ego.lower_deg), -centre]) / radii[:, None]
    elif ego:
        mask = ego.covered(camera.height, camera.width)
    return Ego(mask, to_ball)


@inline
def meet_ego(ego: Ego, column: int, row: int, ray: Vector) -> EgoHit:
    if not len(ego.to_ball):
        return EgoHit(len(ego.mask) > 0 and ego.mask[row, column], 0.0, (0.0, -1.0, 0.0), True)
    eye, way = origin_of(ego.to_ball), times(ego.to_ball, ray)
    to_nearest = -dot(eye, way) / dot(way, way)
    nearest = moved(eye, to_nearest, way)
    inside = 1 - dot(nearest, nearest)
    depth = to_nearest - math.sqrt(max(inside, 0.0) / dot(way, way))
    normal = unit(times_transposed(ego.to_ball, moved(eye, depth, way)))
    is_unsure = abs(inside) < _GRAZING or abs(depth / EGO_NEAR_M - 1) < _GRAZING
    return EgoHit(inside > 0 and depth > EGO_NEAR_M, depth, normal, not is_unsure)


@kernel
def _count_wrong(ego: Ego, rays: Array, semantic: Array, found: Array) -> None:
    """`found` gains how many pixels are wrong, and then has the column and row of one."""
    for row, column in np.ndindex(semantic.shape):
        ray = vector(rays[row, column])
        hit = meet_ego(ego, column, row, ray)
        is_ego = hit.met and not math.isnan(ray[0])
        if hit.sure and is_ego != (semantic[row, column] == EGO_VEHICLE):
            found[0], found[1], found[2] = found[0] + 1, column, row


def _ego(evidence: Evidence) -> Reading:
    ego, rays = ego_of(evidence.program.camera), evidence.shared(stored_rays)
    found = np.tile([0, -1, -1], (len(evidence.stack), 1))
    for semantic, table, own in zip(
        evidence.stack.maps["semantic"], rays.of_frame, found, strict=True
    ):
        _count_wrong(ego, rays.tables[table], semantic, own)

    def explain(position: int) -> str:
        count, column, row = found[position]
        return f"{count} pixels, such as ({column}, {row}), are on the wrong side of its outline"

    return Reading(found[:, 0] * 1.0, explain, found[:, 1:])


EGO = FrameClause(
    "ego",
    "The pixels that are labelled as the ego vehicle are those of its declared shape or mask.",
    frozenset({"semantic", "camera"}),
    Tolerance(0, "pixels", "exact"),
    _ego,
)
