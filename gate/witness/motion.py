"""Time within a frame, from its draws: when each row is exposed, and what has moved by then."""

import math
from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.numeric.transforms import vectors
from framegate.gate.record.tables import mover_of, tables_of
from framegate.gate.witness.lens import distance_of, lenses_of, pixel_of
from framegate.gate.witness.vectors import Vector, keep, moved, times, times_transposed, vector
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec.constants import SHUTTER_ROUNDS

SHUTTER = np.dtype(
    [
        ("pose", "f8", (4, 4)),
        ("turn", "f8"),  # radians a second
        ("row_s", "f8"),  # from one row's instant to the next's; 0 if nothing moves
        ("middle_row", "f8"),
        ("exposure_s", "f8"),  # also 0 if nothing moves
    ]
)


class Motion(NamedTuple):
    shutters: Array  # by frame
    velocities: Array  # by instance: against the camera's, along the world's axes


def velocities_of(evidence: Evidence) -> Array:
    """By instance, in the world: as a clip records them, or else as they were drawn."""
    tables = evidence.shared(tables_of)
    instances, things = tables["instances"], tables["things"]
    if evidence.program.clip:
        recorded = np.vstack([tables["movers"].rows["velocity_mps"], np.zeros(3)])
        return np.asarray(recorded[mover_of(evidence, instances)])
    owner, ahead = instances.rows["owner"], instances.rows["world_from_mesh"][..., 0]
    thing = np.where(owner > 0, things.starts[instances.owners()] + owner, 0)
    speed = np.append(0.0, things.rows["speed_mps"])[thing]
    return np.asarray(ahead * (speed / np.linalg.norm(ahead, axis=1))[:, None])


def own_motion(evidence: Evidence, poses: Array) -> tuple[Array, Array]:
    """By frame: the velocity of a sensor with this pose, and its turning in radians a second."""
    tables = evidence.shared(tables_of)
    if "ego" not in tables:
        drawn = tables["camera"].rows
        return vectors(drawn["speed_mps"], 0, 0), np.radians(drawn["turn_deg_per_s"], dtype=float)
    ego = tables["ego"].rows
    turn = np.radians(ego["turn_deg_per_s"])
    arm = poses[:, :3, 3] - ego["world_from_vehicle"][:, :3, 3]
    return ego["velocity_mps"] + np.cross(vectors(0, 0, turn), arm), turn


def motion_of(evidence: Evidence) -> Motion:
    tables, height = evidence.shared(tables_of), evidence.program.camera.height
    camera, frame = tables["camera"].rows, tables["instances"].owners()
    own, turn = own_motion(evidence, evidence.world_from_camera)
    velocities = evidence.shared(velocities_of) - own[frame]
    moves = np.bincount(frame, velocities.any(axis=1), len(camera)) + abs(turn) > 0

    shutters = np.empty(len(camera), SHUTTER)
    shutters["pose"], shutters["middle_row"] = evidence.world_from_camera, (height - 1) / 2
    shutters["turn"] = turn
    shutters["row_s"] = moves / 1000 * camera["readout_ms"] / max(height - 1, 1) * (height > 1)
    shutters["exposure_s"] = moves / 1000 * tables["sensor"].rows["exposure_ms"]
    return Motion(shutters, velocities)


@inline
def row_time(shutter: np.void, row: float) -> float:
    middle = shutter["middle_row"]
    return np.float64(shutter["row_s"] * (min(max(row, 0.0), 2 * middle) - middle))


@inline
def _about_z(way: Vector, angle: float) -> Vector:
    if not angle:
        return way
    sin, cos = math.sin(angle), math.cos(angle)
    return cos * way[0] - sin * way[1], sin * way[0] + cos * way[1], way[2]


@inline
def in_world(shutter: np.void, time_s: float, way: Vector) -> Vector:
    """A direction in the camera's frame, as the camera is turned at that time."""
    return _about_z(times(shutter["pose"], way), shutter["turn"] * time_s)


@inline
def seen_at(lens: np.void, shutter: np.void, point: Vector, velocity: Vector) -> Vector:
    """The column, row and distance of a point in the camera's frame, at its own row's instant."""
    (column, row), then = pixel_of(lens, point), point
    for _ in range(SHUTTER_ROUNDS if shutter["row_s"] else 0):
        if math.isnan(row):
            break
        time_s = row_time(shutter, row)
        offset = moved(times(shutter["pose"], point), time_s, velocity)
        then = times_transposed(shutter["pose"], _about_z(offset, -shutter["turn"] * time_s))
        column, row = pixel_of(lens, then)
    return column, row, distance_of(lens, then)


@kernel
def _project(
    lenses: Array, shutters: Array, frames: Array, velocities: Array, points: Array
) -> None:
    for i, j in np.ndindex(points.shape[:2]):
        lens, shutter = lenses[int(frames[i])], shutters[int(frames[i])]
        keep(points[i, j], seen_at(lens, shutter, vector(points[i, j]), vector(velocities[i])))


def projected(evidence: Evidence, frames: Array, velocities: Array, points: Array) -> Array:
    """`seen_at` for (n, m, 3) points, in n groups that each have a frame and a velocity."""
    seen, shutters = np.array(points, float, order="C"), evidence.shared(motion_of).shutters
    _project(evidence.shared(lenses_of), shutters, frames.copy(), velocities.copy(), seen)
    return seen
