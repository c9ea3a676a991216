"""The clause that works out the flow of all that stands still, from depth and the poses."""

import math
from typing import NamedTuple

import numpy as np

from framegate.gate.checks.rays import StoredRays, bent_rays
from framegate.gate.clause import DISTANCES, Evidence, FrameClause, Reading, Tolerance
from framegate.gate.clips.neighbours import neighbours_of
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.tables import mover_of, tables_of
from framegate.gate.witness.lens import centre_ray, lenses_of
from framegate.gate.witness.motion import in_world, motion_of, own_motion, row_time, seen_at
from framegate.gate.witness.vectors import Vector, minus, moved, origin_of, times_transposed, vector
from framegate.renderer.classes import EGO_VEHICLE
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec.constants import FLOW_MOST_PX, FLOW_PARTS, NEAR_M, SKY_M

FLOW_TOLERANCE = Tolerance(1 / FLOW_PARTS, "px", f"flow is rounded to 1/{FLOW_PARTS} px")
WITH_FLOW = frozenset({"record", "camera", DISTANCES, "instance", "semantic", "flow"})

_ZERO = (0.0, 0.0, 0.0)
_STABLE_M = 0.0011  # a fast rolling shutter can make far more than this of depth's rounding


class Followed(NamedTuple):
    """For one of the two flows."""

    errors_px: Array  # by pixel, like the next
    distances_m: Array  # of its point at the other step; NaN where that is not known


class _Cameras(NamedTuple):
    """By frame, at its own step and then at the other."""

    lenses: Array
    rays: StoredRays
    shutters: tuple[Array, Array]
    velocities: tuple[Array, Array]


@inline
def has_flow(x: float, y: float, distance_m: float) -> bool:
    return distance_m >= NEAR_M and abs(x) + abs(y) < FLOW_MOST_PX


@inline
def _landing(cameras: _Cameras, frame: int, eye: Vector, way: Vector, distance_m: float) -> Vector:
    """`eye` is measured from where the camera is at the other step. The sky's distance is 0."""
    then, velocity = cameras.shutters[1][frame], minus(_ZERO, vector(cameras.velocities[1][frame]))
    offset = moved(eye, distance_m, way) if distance_m else moved(_ZERO, SKY_M, way)
    point = times_transposed(then["pose"], offset)
    return seen_at(cameras.lenses[frame], then, point, velocity if distance_m else _ZERO)


@inline
def _beyond(value: float, a: float, b: float, c: float) -> float:
    return max(min(a, b, c) - value, value - max(a, b, c), 0.0)


@kernel
def _follow(
    cameras: _Cameras,
    maps: tuple[Array, Array, Array, Array],
    moving: tuple[Array, Array],
    out: Followed,
) -> None:
    distance_mm, instance, semantic, flow = maps
    for frame, row in np.ndindex(len(distance_mm), distance_mm.shape[1]):
        now, then = cameras.shutters[0][int(frame)], cameras.shutters[1][int(frame)]
        time_s = row_time(now, float(row))
        eye = minus(origin_of(now["pose"]), origin_of(then["pose"]))
        eye = moved(eye, time_s, vector(cameras.velocities[0][frame]))
        for column in range(distance_mm.shape[2]):
            at, number = (frame, row, column), instance[frame, row, column]
            x, y, distance_m = flow[at][0], flow[at][1], distance_mm[at] / 1000
            out.errors_px[at], out.distances_m[at] = 0.0, np.nan
            if semantic[at] == EGO_VEHICLE:
                out.errors_px[at] = abs(x) + abs(y)
                continue
            if moving[0][frame, number] if number else moving[1][frame, semantic[at]]:
                continue
            way = in_world(
                now, time_s, centre_ray(cameras.lenses, cameras.rays, frame, column, row)
            )
            u, v, out.distances_m[at] = _landing(cameras, frame, eye, way, distance_m)
            error = max(abs(column + x - u), abs(row + y - v))
            if not (
                error <= 0.75 / FLOW_PARTS and has_flow(u - column, v - row, out.distances_m[at])
            ):
                rounding_m = 0.0005 if distance_m else 0.0
                a = _landing(cameras, frame, eye, way, distance_m - rounding_m)
                b = _landing(cameras, frame, eye, way, distance_m + rounding_m)
                if abs(a[2] - b[2]) > _STABLE_M:
                    out.distances_m[at] = np.nan
                ends = int(has_flow(a[0] - column, a[1] - row, a[2]))
                ends += has_flow(b[0] - column, b[1] - row, b[2])
                if math.isnan(x) and math.isnan(y):
                    error = np.inf if ends == 2 else 0.0
                elif ends == 2 and not math.isnan(x + y):
                    error = max(_beyond(column + x, a[0], u, b[0]), _beyond(row + y, a[1], v, b[1]))
                else:
                    error = 0.0 if ends == 1 else np.inf
            out.errors_px[at] = error


def _moving(evidence: Evidence) -> tuple[Array, Array]:
    """By frame: which ids can move, and which classes of things that have none."""
    instances, frames = evidence.shared(tables_of)["instances"], len(evidence.stack)
    mover = mover_of(evidence, instances) >= 0
    frame, rows = instances.owners()[mover], instances.rows[mover]
    ids, classes = np.zeros((frames, 2**16), bool), np.zeros((frames, 256), bool)
    ids[frame, rows["instance"].astype(np.uint16)] = True
    stuff = rows["instance"] == 0
    classes[frame[stuff], meshes_of(evidence.library).rows["label"][rows["mesh"][stuff]]] = True
    return ids, classes


def followed_of(evidence: Evidence) -> dict[str, Followed]:
    maps, moving, found = evidence.stack.maps, _moving(evidence), {}
    for suffix, then in evidence.shared(neighbours_of).items():
        now, later = (each.shared(motion_of).shutters for each in (evidence, then))
        own, next_own = (own_motion(e, e.world_from_camera)[0] for e in (evidence, then))
        cameras = _Cameras(
            evidence.shared(lenses_of), evidence.shared(bent_rays), (now, later), (own, next_own)
        )
        found[suffix] = out = Followed(*np.empty((2, *maps["semantic"].shape), np.float32))
        stored = evidence.distances_mm, maps["instance"], maps["semantic"], maps[f"flow{suffix}"]
        _follow(cameras, stored, moving, out)
    return found


def _flow(evidence: Evidence) -> Reading:
    followed, frames = evidence.shared(followed_of), np.arange(len(evidence.stack))
    errors = [each.errors_px.reshape(len(frames), -1) for each in followed.values()]
    places = np.array([each.argmax(axis=1) for each in errors])
    worst = np.array([each[frames, at] for each, at in zip(errors, places, strict=True)], float)
    which = worst.argmax(axis=0)
    row, column = np.divmod(places[which, frames], evidence.program.camera.width)

    def explain(at: int) -> str:
        name = f"flow{list(followed)[which[at]]}"
        x, y = evidence.stack.maps[name][at, row[at], column[at]]
        return (
            f"{name} at ({column[at]}, {row[at]}) is ({x:.2f}, {y:.2f}), which is "
            f"{worst[which[at], at]:.3g} px from where depth and the poses take that point"
        )

    return Reading(worst[which, frames], explain, np.column_stack([column, row]))


FLOW = FrameClause(
    "flow",
    "At every pixel of what stands still, both flows are what its depth and the poses give.",
    WITH_FLOW,
    FLOW_TOLERANCE._replace(origin=f"{FLOW_TOLERANCE.origin}, and depth to 1 mm"),
    _flow,
)
