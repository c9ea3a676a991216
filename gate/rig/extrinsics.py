"""The clause that each sensor of a rig is where its draws put it, and sees the same scene."""

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.layout.proposed import BODY_FROM_CAMERA
from framegate.gate.numeric.transforms import rotation, vectors
from framegate.gate.record.tables import tables_of
from framegate.renderer.frame import Array
from framegate.renderer.record import rig_table


def _due(evidence: Evidence, name: str) -> Array:
    tables = evidence.shared(tables_of)
    mount = evidence.program.rig[name]
    main = evidence.world_from_camera
    drawn, axes = tables[rig_table(name, "mount")].rows, main[:, :3, :3] @ BODY_FROM_CAMERA.T
    if mount.is_on_vehicle_axes:
        axes = tables["ego"].rows["world_from_vehicle"][:, :3, :3]
    pose = np.tile(np.eye(4), (len(main), 1, 1))
    offset = vectors(drawn["ahead_m"], drawn["left_m"], drawn["up_m"])
    pose[:, :3, :3] = axes @ rotation(drawn["yaw_deg"], drawn["pitch_deg"], drawn["roll_deg"])
    pose[:, :3, :3] = pose[:, :3, :3] @ (np.eye(3) if mount.lidar else BODY_FROM_CAMERA)
    pose[:, :3, 3] = main[:, :3, 3] + np.einsum("nij,nj->ni", axes, offset)
    return pose


def _standing_vehicle(evidence: Evidence) -> Array:
    """How far a still's vehicle is from level and from its drawn motion."""
    ego, drawn = (evidence.shared(tables_of)[name].rows for name in ("ego", "camera"))
    errors = [
        (ego["world_from_vehicle"][..., :3] - np.eye(4, 3)).reshape(-1, 12),
        ego["velocity_mps"] - vectors(drawn["speed_mps"], 0, 0),
        *(ego["turn_deg_per_s"] - drawn["turn_deg_per_s"], ego["time_s"], ego["travelled_m"]),
    ]
    return np.asarray(abs(np.column_stack(errors)).max(axis=1))


def _has_another_scene(evidence: Evidence, name: str) -> Array:
    """A camera's instances differ from the main one's only in their levels of detail."""
    main, own = (
        evidence.shared(tables_of)[key] for key in ("instances", rig_table(name, "instances"))
    )
    columns = ("mesh", "owner", "instance", "world_from_mesh")
    return np.array(
        [
            any(not np.array_equal(main.of(at)[c], own.of(at)[c]) for c in columns)
            for at in range(len(evidence.stack))
        ]
    )


def _extrinsics(evidence: Evidence) -> Reading:
    stack, errors = evidence.stack, {}
    for name in evidence.program.rig:
        sweeps = stack.sweeps.get(name)
        pose = sweeps.world_from_sensor if sweeps else stack.rig[name].world_from_camera
        off = abs(pose - _due(evidence, name))
        errors[f"{name} is not at its declared place"] = off[..., 3].max(axis=1)
        errors[f"{name} is not turned as is declared"] = off[..., :3].max(axis=(1, 2))
        if name in stack.rig:
            errors[f"{name} has another scene"] = _has_another_scene(evidence, name)
    if not evidence.program.clip:
        errors["the vehicle is not as was drawn"] = _standing_vehicle(evidence)
    table = np.array(list(errors.values()), float)
    return Reading(table.max(axis=0), lambda at: list(errors)[table[:, at].argmax()])


EXTRINSICS = FrameClause(
    "extrinsics",
    "Each sensor's pose is the main camera's, moved and turned as drawn, and all see one scene.",
    frozenset({"record", "camera", "rig"}),
    Tolerance(1e-6, "m or radians", "float64 rounding, with a wide margin"),
    _extrinsics,
    of_each_camera=False,
)
