"""The clause that ties the draws to the scene: the camera and every instance follow from them."""

from typing import Any

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.witness.ground import drawn_ground, drawn_pose
from framegate.gate.witness.proposals import intrusion, proposals_of, running_total
from framegate.gate.witness.tables import tables_of
from framegate.renderer.classes import FIRST_COUNTABLE
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.record import INSTANCE
from framegate.renderer.spec import constants

_TOO_CLOSE_TO_CALL = 1e-7
_FLOAT32 = 2.5e-7  # two roundings

_Table = tuple[Array, Array]  # rows of numbers, and each one's frame


def _differing(one: _Table, other: _Table, frames: int, share: float = 0) -> Array:
    """The frames where two tables differ in length or in any value."""
    differs = np.bincount(one[1], minlength=frames) != np.bincount(other[1], minlength=frames)
    mine, theirs = (rows[~differs[frame]] for rows, frame in (one, other))
    unequal = (abs(mine - theirs) > share * (1 + abs(mine))).any(axis=1)
    differs[one[1][~differs[one[1]]][unequal]] = True
    return np.asarray(differs)


def _numbered(counts: Array) -> Array:
    """0 to n - 1 for each n in turn."""
    return np.asarray(np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts))


def _miscounted(evidence: Evidence, counts: Rows, things: Rows) -> Array:
    each = np.clip(counts.rows["count"], 0, len(things.rows) + 1).astype(int)
    members = np.column_stack([counts.rows["group"].repeat(each), _numbered(each)])
    listed = np.column_stack([things.rows["group"], things.rows["index"]])
    tables = (members, counts.owners().repeat(each)), (listed, things.owners())
    uncounted = np.diff(counts.starts) != len(evidence.program.scene.things)
    return np.asarray(uncounted | _differing(*tables, len(evidence.stack)))


def _as_numbers(instances: Array) -> Array:
    return np.column_stack([instances[name] for name in INSTANCE.names or () if name != "level"])


def _expected(evidence: Evidence, scene: Array, placed: Array, frame: Array) -> _Table:
    """All instances in order: the ground, then each placed thing and its escort."""
    meshes, ground = evidence.library.packed.meshes, drawn_ground(scene, evidence.library)
    copies = 1 + meshes["escorted"][placed["mesh"]]
    things, frame = placed.repeat(copies), frame.repeat(copies)
    things["mesh"] += _numbered(copies)
    countable = meshes["label"][things["mesh"]] >= FIRST_COUNTABLE
    things["instance"] = running_total(frame, countable) * countable
    laid = ground["mesh"] >= 0
    frame = np.concatenate([np.nonzero(laid)[0], frame])
    order = np.argsort(frame, kind="stable")
    return np.concatenate([_as_numbers(ground[laid]), _as_numbers(things)])[order], frame[order]


def _wrong_level(evidence: Evidence, instances: Rows, eye: Array) -> Array:
    rows, frame, meshes = instances.rows, instances.owners(), evidence.library.packed.meshes
    size = (meshes["high"].astype(float) - meshes["low"])[rows["mesh"]] * rows["scale"]
    radius = np.minimum(np.linalg.norm(size, axis=1) / 2, constants.DETAIL_MOST_RADIUS_M)
    distance = np.linalg.norm(rows["position_m"] - eye[frame], axis=1)
    radius_px = np.where(
        rows["owner"], evidence.intrinsics[frame, 0, 0] * radius / distance, np.inf
    )
    short = radius_px[:, None] / constants.DETAIL_RADIUS_PX - 1
    least = (short < -_TOO_CLOSE_TO_CALL).sum(axis=1)
    most = (short < _TOO_CLOSE_TO_CALL).sum(axis=1)
    return np.asarray((rows["level"] < least) | (rows["level"] > most))


def _estranged(evidence: Evidence, instances: Rows) -> Array:
    """The frames whose scene is not that of the sibling before them in the stack."""
    family = evidence.stack.numbers // evidence.declared.siblings
    poses, estranged = evidence.world_from_camera, np.zeros(len(family), bool)
    for at in np.flatnonzero(np.diff(family) == 0).tolist():
        same_things = instances.of(at).tobytes() == instances.of(at + 1).tobytes()
        estranged[at + 1] = not same_things or poses[at].tobytes() != poses[at + 1].tobytes()
    return estranged


def _layout(evidence: Evidence) -> Reading:
    tables, frames = evidence.shared(tables_of), len(evidence.stack)
    scene, things, instances = tables["scene"].rows, tables["things"], tables["instances"]
    pose, frame = drawn_pose(tables["camera"].rows, scene), things.owners()
    turned = ~(abs(pose - evidence.world_from_camera[:, :3]) < 1e-9).all(axis=(1, 2))

    def any_of(wrong: Array, table: Rows) -> Array:
        return np.bincount(table.owners(), wrong, frames) > 0

    proposals, placed = proposals_of(evidence, things, scene), np.zeros(len(frame), bool)
    owner = instances.rows["owner"]
    placed[(things.starts[instances.owners()] + owner - 1)[owner > 0]] = True
    reach = intrusion(proposals, things, placed, scene, pose[..., 3])
    expected = _expected(evidence, scene, proposals.instances[placed], frame[placed])
    recorded = _as_numbers(instances.rows), instances.owners()
    wrong_level = _wrong_level(evidence, instances, pose[..., 3])

    problems: dict[str, Any] = {
        "the camera's pose is not the drawn one": turned,
        "the things are not as many as were drawn": _miscounted(evidence, tables["counts"], things),
        "a thing stands where there is no room": any_of(
            placed & (reach > _TOO_CLOSE_TO_CALL), things
        ),
        "a thing with room was left out": any_of(~placed & (reach < -_TOO_CLOSE_TO_CALL), things),
        "an instance is not as it was drawn": _differing(expected, recorded, frames, _FLOAT32),
        "an instance has the wrong level of detail": any_of(wrong_level, instances),
        "its sibling has another scene": _estranged(evidence, instances),
    }
    return Reading(
        np.sum(list(problems.values()), axis=0, dtype=float),
        lambda position: "; ".join(text for text, found in problems.items() if found[position]),
    )


LAYOUT = FrameClause(
    "layout",
    "The camera's pose and every instance follow from the draws, and nothing intersects.",
    frozenset({"record", "camera"}),
    Tolerance(0, "problems", "positions agree to float32 rounding"),
    _layout,
)
