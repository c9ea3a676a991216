"""The clauses on each object's 3D box, range and keypoints."""

from typing import NamedTuple

import numpy as np

from framegate.gate.checks.rays import StoredRays, bent_rays, is_lit
from framegate.gate.clause import (
    DISTANCES,
    NOTHING,
    Evidence,
    FrameClause,
    Reading,
    Tolerance,
    worst_by_frame,
)
from framegate.gate.numeric.transforms import about, bounds
from framegate.gate.record.posing import posed_of
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.geometry import camera_from_meshes
from framegate.gate.witness.lens import centre_ray, lenses_of
from framegate.gate.witness.motion import (
    Motion,
    in_world,
    motion_of,
    projected,
    row_time,
    velocities_of,
)
from framegate.gate.witness.vectors import moved, origin_of, times, vector
from framegate.renderer.classes import EGO_VEHICLE
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.spec.constants import KEYPOINT_DEPTH_M, NEAR_M

LISTED = frozenset({"record", "camera", "objects"})

_CORNERS = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])
_ROUNDING_M = 2e-4  # float32, on coordinates of up to a kilometre


class Matches(NamedTuple):
    """For each row of `objects`."""

    frame: Array
    row: Array  # among the stack's instances; any row if it is not `known`
    known: Array


def matches_of(evidence: Evidence) -> Matches:
    instances, frame = evidence.shared(tables_of)["instances"], evidence.objects.owners()
    keys = instances.owners() * 2**32 + instances.rows["instance"]
    order, wanted = np.argsort(keys), frame * 2**32 + evidence.objects.rows["instance"]
    row = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return Matches(frame, row, (keys[row] == wanted) & (evidence.objects.rows["instance"] > 0))


def worst_object(evidence: Evidence, errors: dict[str, Array]) -> Reading:
    """The reading from some named errors, each with a value for every row of `objects`."""
    objects, table = evidence.objects.rows, np.array(list(errors.values()), float)
    frame = evidence.objects.owners()
    worst, rows = worst_by_frame(table.max(axis=0), frame, len(evidence.stack), NOTHING)
    where = np.full((len(rows), 2), -1)
    boxes = objects["box"][rows[rows >= 0]]
    where[rows >= 0] = (boxes[:, :2] + boxes[:, 2:]) // 2

    def explain(position: int) -> str:
        row = rows[position]
        return f"object {objects['instance'][row]}: {list(errors)[table[:, row].argmax()]}"

    return Reading(worst, explain, where)


def _box_3d(evidence: Evidence) -> Reading:
    objects, (_, row, known) = evidence.objects.rows, evidence.shared(matches_of)
    instances, posed = evidence.shared(tables_of)["instances"].rows, posed_of(evidence)
    meshes, to_world = posed.meshes.rows[posed.mesh[row]], instances["world_from_mesh"][row]
    low, high, label = meshes["low"], meshes["high"], meshes["label"]
    scale = np.linalg.norm(to_world[..., :3], axis=1)
    facing_x = about(2, -objects["heading_deg"]) @ to_world
    ahead = facing_x[..., 0] / scale[:, :1]

    def off(name: str, due: Array) -> Array:
        return np.asarray(abs(objects[name] - due).max(axis=tuple(range(1, due.ndim)), initial=0))

    turned = np.maximum(abs(ahead[:, 1]), -ahead[:, 0])
    turned += np.maximum(abs(objects["heading_deg"]) - 180, 0)
    differences = {
        "centre": off("centre_m", bounds(to_world, low, high)[0]),
        "rotation": off("rotation", to_world[..., :3] / scale[:, None]),
        "extent": off("extent_m", (high - low) * scale),
        "heading": turned,
        "size": off("size_m", 2 * bounds(facing_x, low, high)[1]),
        "base width": off("base_width_m", meshes["base_width_m"] * scale[:, 1]),
        "velocity": off("velocity_mps", evidence.shared(velocities_of)[row]),
    }
    unknown = ~known | (label != objects["label"])
    errors = {"the record has no such object, or it is of another class": unknown}
    errors["its state is not the one that its model shows"] = objects["state"] != meshes["state"]
    rides = (
        meshes["has_next_part"] * meshes["has_keypoints"] * np.roll(instances["instance"], -1)[row]
    )
    errors["it rides something else than its own bicycle"] = objects["rides"] != rides
    errors |= {f"its {name} is not the recorded instance's": by for name, by in differences.items()}
    return worst_object(evidence, errors)


@kernel
def _furthest_outside(
    lenses: Array,
    stored: StoredRays,
    motion: Motion,
    depth_mm: Array,
    instance: Array,
    places: Array,
    maps: Array,
    halves: Array,
    worst: Array,
) -> None:
    """How far each object's pixels lie outside its 3D box, beyond the rounding of their depth.

    `places` holds frame, id and 2D box; `maps` take an offset from the eye into the 3D box's frame.
    `motion` has a velocity for each object.
    """
    for i in range(len(places)):
        (frame, number, left, top, right, bottom), half = places[i], vector(halves[i])
        shutter, velocity, outside = motion.shutters[frame], vector(motion.velocities[i]), 0.0
        for row in range(top, bottom):
            time_s = row_time(shutter, float(row))
            offset = moved(origin_of(maps[i]), -time_s, times(maps[i], velocity))
            axes = (
                times(maps[i], in_world(shutter, time_s, (1.0, 0.0, 0.0))),
                times(maps[i], in_world(shutter, time_s, (0.0, 1.0, 0.0))),
                times(maps[i], in_world(shutter, time_s, (0.0, 0.0, 1.0))),
            )
            for column in range(left, right):
                if instance[frame, row, np.uint64(column)] == number:
                    x, y, z = centre_ray(lenses, stored, frame, column, row)
                    way = moved(moved(moved((0.0, 0.0, 0.0), x, axes[0]), y, axes[1]), z, axes[2])
                    point = moved(offset, depth_mm[frame, row, np.uint64(column)] * 0.001, way)
                    for axis in range(3):
                        beyond = abs(point[axis]) - half[axis] - abs(way[axis]) * 0.0005
                        outside = max(outside, beyond)
        worst[i] = outside


def _range(evidence: Evidence) -> Reading:
    objects, frame, maps = evidence.objects.rows, evidence.objects.owners(), evidence.stack.maps
    pose = np.tile(np.eye(3, 4), (len(frame), 1, 1))
    pose[..., 3] = evidence.world_from_camera[frame, :3, 3] - objects["centre_m"]
    height, width = maps["instance"].shape[1:]
    boxes = np.clip(objects["box"], 0, (width, height) * 2)
    places = np.column_stack([frame, objects["instance"], boxes])
    to_box, outside = objects["rotation"].swapaxes(1, 2) @ pose, np.zeros(len(objects))
    shutters, velocities = evidence.shared(motion_of)
    _furthest_outside(
        evidence.shared(lenses_of),
        evidence.shared(bent_rays),
        Motion(shutters, velocities[evidence.shared(matches_of).row]),
        evidence.distances_mm,
        maps["instance"],
        places,
        to_box,
        objects["extent_m"] / np.float64(2),
        outside,
    )
    range_m = np.linalg.norm(pose[..., 3], axis=1)
    errors = {
        "range_m is not the distance to its centre": abs(range_m - objects["range_m"]),
        "its depth puts some of its pixels outside its 3D box": outside,
    }
    return worst_object(evidence, errors)


def _keypoints(evidence: Evidence) -> Reading:
    stored = evidence.objects.rows["keypoints"].astype(float)
    (frame, row, _), posed = evidence.shared(matches_of), posed_of(evidence)
    depth_mm, meshes, mesh = evidence.distances_mm, posed.meshes.rows, posed.mesh[row]
    to_camera = evidence.shared(camera_from_meshes)[row]
    seen = meshes["keypoints"][mesh] @ to_camera[..., :3].swapaxes(1, 2) + to_camera[:, None, :, 3]
    seen = projected(evidence, frame, evidence.shared(motion_of).velocities[row], seen)
    seen = np.nan_to_num(seen, nan=-1, posinf=-1, neginf=-1)
    pixel, depth, size = seen[..., :2], seen[..., 2], np.array(depth_mm.shape[:0:-1])
    to_border = np.minimum(pixel + 0.5, size - 0.5 - pixel).min(axis=2)
    room = np.minimum(to_border, 1e3 * (depth - NEAR_M))
    room[meshes["has_keypoints"][mesh] == 0] = -1

    flag = stored[..., 2]
    nearest = np.clip(np.nan_to_num(stored[..., :2] + 0.5), 0, size - 1).astype(int)
    at = frame[:, None], nearest[..., 1], nearest[..., 0]
    in_front = depth_mm[at] / 1000
    flesh = np.outer(np.linalg.norm(to_camera[..., 0], axis=1), KEYPOINT_DEPTH_M)
    buried = np.where(in_front > 0, depth - flesh - in_front, -1)
    buried[evidence.stack.maps["semantic"][at] == EGO_VEHICLE] = 1
    # Rounding may take it to a pixel on either side of the image circle's rim.
    nearby = np.rint(pixel[:, :, None] + 1e-3 * _CORNERS).clip(0, size - 1).astype(int)
    lit = is_lit(evidence, frame, nearby)
    inside = (room > -1e-3) & lit.any(axis=2)
    allowed = (
        (room < 1e-3) | ~lit.all(axis=2),
        inside & (buried > -1e-6),
        inside & (buried < 1e-6),
    )
    wrong_flag = ~np.select([flag == 0, flag == 1, flag == 2], allowed, False)
    moved = abs(stored[..., :2] - pixel * (flag[..., None] > 0)).max(axis=2)
    errors = {}
    for number, joint in enumerate(evidence.declared.classes.keypoints):
        errors[f"its {joint} is not where the pose puts it"] = moved[:, number]
        errors[f"its {joint} has the wrong visibility flag"] = wrong_flag[:, number]
    return worst_object(evidence, errors)


BOX_3D = FrameClause(
    "box-3d",
    "Each object's class, state, velocity and 3D boxes are those of its recorded instance.",
    LISTED,
    Tolerance(_ROUNDING_M, "m", "float32 rounding at up to 1 km"),
    _box_3d,
)
RANGE = FrameClause(
    "range",
    "An object's range is the distance to its 3D box, which holds all its pixels.",
    LISTED | {DISTANCES, "instance"},
    Tolerance(2 * _ROUNDING_M, "m", "float32 rounding at up to 1 km, beyond half a depth step"),
    _range,
)
KEYPOINTS = FrameClause(
    "keypoints",
    "Keypoints are the recorded pose's joints, projected, and flagged by the depth before them.",
    LISTED | {DISTANCES, "semantic"},
    Tolerance(1e-3, "px", "float32 rounding at up to 8192 px"),
    _keypoints,
)
