"""The clause that holds one sensor's labels against another's."""

import numpy as np

from framegate.gate.clause import NOTHING, Evidence, FrameClause, Reading, Tolerance
from framegate.gate.record.tables import tables_of
from framegate.gate.rig.beams import stored_rays
from framegate.gate.witness.grey_levels import NOISE_REACH_SD
from framegate.renderer.frame import Array
from framegate.renderer.record import rig_table

_OF_THE_WORLD = ("label", "centre_m", "extent_m", "rotation", "velocity_mps", "state")
_ROUNDING_M = 1e-3


def _outside_boxes(
    evidence: Evidence, name: str, keys: Array, objects: Array
) -> tuple[Array, Array]:
    """For each point on an object that a camera lists: its frame, and whether it strays from it."""
    table, poses = evidence.stack.sweeps[name]
    frame, rays = table.owners(), stored_rays(evidence, name)
    wanted = frame << 16 | table.rows["instance"]
    on = np.flatnonzero(np.isin(wanted, keys))
    points, frame, own = table.rows[on], frame[on], objects[np.searchsorted(keys, wanted[on])]
    offset = poses[frame, :3, 3] + rays.shifts_m[on] + rays.ways[on] * points["range_m"][:, None]
    offset -= own["centre_m"] + own["velocity_mps"] * points["time_s"][:, None]
    beyond_m = abs(np.einsum("nij,ni->nj", own["rotation"], offset)) - own["extent_m"] / 2
    noise_m = evidence.shared(tables_of)[rig_table(name, "lidar")].rows["range_noise_m"][frame]
    inside = beyond_m.max(axis=1) <= NOISE_REACH_SD * noise_m + _ROUNDING_M
    return frame, ~inside | (points["label"] != own["label"])


def _agreement(evidence: Evidence) -> Reading:
    frames = len(evidence.stack)
    tables = {"the main camera": evidence.objects} | {
        n: s.objects for n, s in evidence.stack.rig.items() if s.objects
    }
    listed = np.concatenate([table.rows for table in tables.values()])
    every = np.concatenate([t.owners() << 16 | t.rows["instance"] for t in tables.values()])
    keys, first = np.unique(every, return_index=True)
    objects, compared = listed[first], {}
    for name, table in list(tables.items())[1:]:
        own = objects[np.searchsorted(keys, table.owners() << 16 | table.rows["instance"])]
        alike = (np.isclose(own[c], table.rows[c], rtol=0, atol=_ROUNDING_M) for c in _OF_THE_WORLD)
        same = np.all([each.all(axis=tuple(range(1, each.ndim))) for each in alike], axis=0)
        text = f"{name} has another object under an id than another camera"
        compared[text] = table.owners(), ~same
    for name in evidence.program.lidars:
        text = f"points of {name} are not on the object that a camera lists under their id"
        compared[text] = _outside_boxes(evidence, name, keys, objects)
    counts = np.array(
        [np.bincount(frame[wrong], minlength=frames) for frame, wrong in compared.values()]
    )
    looked = sum(np.bincount(frame, minlength=frames) for frame, _ in compared.values())
    measured = np.where(looked, counts.sum(axis=0), NOTHING)
    return Reading(measured, lambda at: list(compared)[counts[:, at].argmax()])


AGREEMENT = FrameClause(
    "agreement",
    "An id is one object in every sensor: cameras give it the same class, 3D box and velocity, and "
    "its lidar points lie in that box, as it has moved by each point's time.",
    frozenset({"record", "camera", "objects", "rig"}),
    Tolerance(
        0, "objects or points", "float32 rounding, and the furthest that range noise reaches"
    ),
    _agreement,
    of_each_camera=False,
)
