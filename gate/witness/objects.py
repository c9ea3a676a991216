"""The clauses on each object's 3D box, range and keypoints."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import NOTHING, Evidence, FrameClause, Reading, Tolerance
from framegate.gate.witness.case import case_of, turn_about_z
from framegate.gate.witness.tables import tables_of, worst_by_frame
from framegate.renderer.classes import KEYPOINTS as JOINTS
from framegate.renderer.classes import RIDER
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec.constants import KEYPOINT_DEPTH_M, NEAR_M

LISTED = frozenset({"record", "camera", "objects"})

_ROUNDING_M = 2e-4  # float32, on coordinates of up to a kilometre


class Matches(NamedTuple):
    """For each row of `objects`."""

    frame: Array
    body: Array  # its row among the stack's instances; any row if it is not `known`
    known: Array


def matches_of(evidence: Evidence) -> Matches:
    instances, frame = evidence.shared(tables_of)["instances"], evidence.objects.owners()
    keys = instances.owners() * 2**32 + instances.rows["instance"]
    order, wanted = np.argsort(keys), frame * 2**32 + evidence.objects.rows["instance"]
    body = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return Matches(frame, body, (keys[body] == wanted) & (evidence.objects.rows["instance"] > 0))


def worst_object(evidence: Evidence, errors: dict[str, Array]) -> Reading:
    """The reading from some named errors, each with a value for every row of `objects`."""
    objects, table = evidence.objects.rows, np.array(list(errors.values()), float)
    worst, rows = worst_by_frame(
        table.max(axis=0), evidence.objects.owners(), len(evidence.stack), NOTHING
    )
    where = np.full((len(rows), 2), -1)
    boxes = objects["box"][rows[rows >= 0]]
    where[rows >= 0] = (boxes[:, :2] + boxes[:, 2:]) // 2

    def explain(position: int) -> str:
        row = rows[position]
        return f"object {objects['instance'][row]}: {list(errors)[table[:, row].argmax()]}"

    return Reading(worst, explain, where)


def _box_3d(evidence: Evidence) -> Reading:
    objects, (_, body, known) = evidence.objects.rows, evidence.shared(matches_of)
    instances = evidence.shared(tables_of)["instances"].rows[body]
    meshes = evidence.library.packed.meshes
    size = (meshes["high"] - meshes["low"])[instances["mesh"]] * instances["scale"]
    turned = (objects["heading_deg"].astype(float) - instances["heading_deg"] + 180) % 360 - 180
    centre = evidence.shared(case_of).bodies.rows["centre"][body]
    errors = {
        "the record has no such object, or it is of another class": ~known
        | (meshes["label"][instances["mesh"]] != objects["label"]),
        "its centre is not the recorded instance's": abs(objects["centre_m"] - centre).max(axis=1),
        "its size is not the recorded instance's": abs(objects["size_m"] - size).max(axis=1),
        "its heading is not the recorded instance's": np.radians(abs(turned))
        + np.maximum(abs(objects["heading_deg"]) - 180, 0),
    }
    return worst_object(evidence, errors)


@inline
def _outside(line: tuple[float, float, float, float], column: int, depth_mm: int) -> float:
    """Along one axis of a box. `line` is a ray's slope by column, an offset, and a half size."""
    slope = line[0] * np.int32(column) + line[1]
    return float(abs(slope * depth_mm + line[2]) - line[3] - abs(slope) / 2)


@kernel
def _furthest_outside(
    depth_mm: Array, instance: Array, places: Array, maps: Array, halves: Array, worst: Array
) -> None:
    """How far each object's pixels lie outside its 3D box, beyond the rounding of their depth.

    `places` holds frame, id and 2D box; `maps` take (column z, row z, z, 1) into the 3D box.
    """
    for i in range(len(places)):
        frame, number, left, top, right, bottom = places[i]
        for row in range(top, bottom):
            depths, ids = depth_mm[frame, row, left:right], instance[frame, row, left:right]
            for axis in range(3):
                across, down, ahead, offset = maps[i, axis]
                line = (
                    across / 1000,
                    (across * left + down * row + ahead) / 1000,
                    offset,
                    halves[i, axis],
                )
                so_far, worse = worst[i], 0
                for k in range(len(ids)):  # a count vectorises, and is nearly always 0
                    worse += (ids[k] == number) & (not _outside(line, k, depths[k]) <= so_far)
                for k in range(len(ids) if worse else 0):
                    if ids[k] == number and not _outside(line, k, depths[k]) <= worst[i]:
                        worst[i] = _outside(line, k, depths[k])


def _range(evidence: Evidence) -> Reading:
    objects, frame, maps = evidence.objects.rows, evidence.objects.owners(), evidence.stack.maps
    pose = evidence.world_from_camera[frame]
    into_box = turn_about_z(objects["heading_deg"]).swapaxes(1, 2)
    away = pose[:, :3, 3] - objects["centre_m"]
    unproject = np.linalg.inv(evidence.intrinsics)[frame]
    to_box = into_box @ np.dstack([pose[:, :3, :3] @ unproject, away])
    height, width = maps["instance"].shape[1:]
    places = np.column_stack(
        [frame, objects["instance"], np.clip(objects["box"], 0, (width, height) * 2)]
    )
    outside = np.zeros(len(objects))
    _furthest_outside(
        maps["depth_mm"],
        maps["instance"],
        places,
        to_box,
        objects["size_m"] / np.float64(2),
        outside,
    )

    feet = objects["centre_m"][:, 2] - objects["size_m"][:, 2] / 2
    kerb = evidence.shared(tables_of)["scene"].rows["kerb_height_m"][frame]
    errors = {
        "range_m is not the distance to its centre": abs(
            np.linalg.norm(away, axis=1) - objects["range_m"]
        ),
        "its depth puts some of its pixels outside its 3D box": outside,
        "it does not stand on the ground": np.minimum(abs(feet), abs(feet - kerb))
        * (objects["label"] != RIDER),
    }
    return worst_object(evidence, errors)


def _keypoints(evidence: Evidence) -> Reading:
    stored = evidence.objects.rows["keypoints"].astype(float)
    frame, body, _ = evidence.shared(matches_of)
    case = evidence.shared(case_of)
    meshes = evidence.library.packed.meshes
    depth_mm = evidence.stack.maps["depth_mm"]
    mesh = evidence.shared(tables_of)["instances"].rows["mesh"][body]
    to_world = case.bodies.rows["to_world"][body]
    setting = case.settings[frame]
    world = (
        meshes["keypoints"][mesh] @ to_world[..., :3].swapaxes(1, 2)
        + (to_world[..., 3] - setting["eye"])[:, None]
    )
    seen = world @ setting["axes"].swapaxes(1, 2)
    depth, size = seen[..., 2], np.array(depth_mm.shape[:0:-1])
    pixel = (
        seen[..., :2] / np.maximum(seen[..., 2:], 1e-9) * setting["focal"][:, None]
        + setting["principal"][:, None]
    )
    room = np.minimum(
        np.minimum(pixel + 0.5, size - 0.5 - pixel).min(axis=2), 1e3 * (depth - NEAR_M)
    )
    room[meshes["has_keypoints"][mesh] == 0] = -1

    flag = stored[..., 2]
    nearest = np.clip(np.nan_to_num(stored[..., :2] + 0.5), 0, size - 1).astype(int)
    in_front = depth_mm[frame[:, None], nearest[..., 1], nearest[..., 0]] / 1000
    flesh = np.outer(case.bodies.rows["scale"][body, 0], KEYPOINT_DEPTH_M)
    buried = np.where(in_front > 0, depth - flesh - in_front, -1)
    inside = room > -1e-3
    allowed = (room < 1e-3, inside & (buried > -1e-6), inside & (buried < 1e-6))
    wrong_flag = ~np.select([flag == 0, flag == 1, flag == 2], allowed, False)
    moved = abs(stored[..., :2] - pixel * (flag[..., None] > 0)).max(axis=2)
    errors = {}
    for number, joint in enumerate(JOINTS):
        errors[f"its {joint} is not where the pose puts it"] = moved[:, number]
        errors[f"its {joint} has the wrong visibility flag"] = wrong_flag[:, number]
    return worst_object(evidence, errors)


BOX_3D = FrameClause(
    "box-3d",
    "Each object's class and 3D box are those of its recorded instance.",
    LISTED,
    Tolerance(_ROUNDING_M, "m", "float32 rounding at up to 1 km"),
    _box_3d,
)
RANGE = FrameClause(
    "range",
    "An object's range is the distance to its 3D box, which holds all its pixels and stands on the "
    "ground.",
    LISTED | {"depth_mm", "instance"},
    Tolerance(2 * _ROUNDING_M, "m", "float32 rounding at up to 1 km, beyond half a depth step"),
    _range,
)
KEYPOINTS = FrameClause(
    "keypoints",
    "Keypoints are the recorded pose's joints, projected, and flagged by the depth before them.",
    LISTED | {"depth_mm"},
    Tolerance(1e-3, "px", "float32 rounding at up to 8192 px"),
    _keypoints,
)
