"""What holds in any world: proposals follow their draws, and those with room are the instances."""

import functools
from typing import Any

import numpy as np

from framegate.gate.clause import Declared, Evidence, FrameClause, Reading, Tolerance
from framegate.gate.layout.proposed import ROUNDING, Judgement, Proposed, columns_of, invariants_of
from framegate.gate.layout.relief import leaning, set_on_ground, stances
from framegate.gate.layout.room import intrusion_m
from framegate.gate.layout.tries import try_errors
from framegate.gate.numeric.transforms import numbered, vectors
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.tables import tables_of
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.record import FIRST, first_tries
from framegate.renderer.spec.models import POSTURES

_TOO_CLOSE_TO_CALL_M = 1e-7

_Table = tuple[Array, Array]  # rows of numbers, and each one's frame


def _differing(one: _Table, other: _Table, frames: int, share: float = 0) -> Array:
    """The frames where two tables differ in length or in any value."""
    differs = np.bincount(one[1], minlength=frames) != np.bincount(other[1], minlength=frames)
    mine, theirs = (rows[~differs[frame]] for rows, frame in (one, other))
    unequal = (abs(mine - theirs) > share * (1 + abs(mine))).any(axis=1)
    differs[one[1][~differs[one[1]]][unequal]] = True
    return np.asarray(differs)


def _miscounted(evidence: Evidence, counts: Rows, things: Rows) -> Array:
    each = np.clip(counts.rows["count"], 0, len(things.rows) + 1).astype(int)
    members = np.column_stack([counts.rows["group"].repeat(each), numbered(each)])
    listed = np.column_stack([things.rows["group"], things.rows["index"]])
    first = first_tries(things)
    tables = (members, counts.owners().repeat(each)), (listed[first], things.owners()[first])
    uncounted = np.diff(counts.starts) != len(evidence.program.scene.populations())
    return np.asarray(uncounted | _differing(*tables, len(evidence.stack)))


@functools.lru_cache(maxsize=2)
def _variant_ranges(declared: Declared) -> Array:
    """(pools, meshes, 2): the `variant` draws that give each mesh. NaN if none does."""
    assert declared.program and declared.library
    section, library, meshes = declared.program.scene, declared.library, meshes_of(declared.library)
    ranges = np.full((len(section.pool_names()), len(meshes.rows), 2), np.nan)
    figures = {n: pool for group in section.things.values() for n, pool in group.figures().items()}
    for own, name in zip(ranges, section.pool_names(), strict=True):
        joining = {
            n: a.weight for n, a in sorted(section.assets.items()) if (a.joins or a.label) == name
        }
        weights, start = {name: 1.0} | joining if name in library.models else {}, 0.0
        weights = figures.get(name, weights)
        for member, weight in weights.items():
            is_part = np.append(0, library.models[member].meshes["has_next_part"][:-1])
            for mesh in (whole := np.flatnonzero(is_part == 0)):
                stop = start + weight / sum(weights.values()) / len(whole)
                own[meshes.first[member] + mesh], start = (start, stop), stop
    return ranges


def _pools(proposed: Proposed) -> Array:
    """Each proposal's position in `pool_names`."""
    things, models = proposed.things, proposed.section.model_names()
    figure = things["age"] * len(POSTURES) + things["posture"]
    is_figure = (things["model"] == models.index("person")) & (figure > 0)
    return np.where(is_figure, len(models) + figure, things["model"]).astype(int)


def _as_numbers(mesh: Any, owner: Any, number: Any, world_from_mesh: Array) -> Array:
    return np.column_stack(
        [*np.broadcast_arrays(mesh, owner, number), world_from_mesh.reshape(-1, 12)]
    )


def _due_instances(evidence: Evidence, proposed: Proposed, judged: Judgement) -> _Table:
    """The fixtures, then the parts of each placed thing, with ids that count up from 1."""
    frames, meshes, placed = len(evidence.stack), proposed.meshes.rows, proposed.placed
    shapes = [(frames, *f.world_from_mesh.shape[1:-2]) for f in judged.fixtures]
    laid = list(zip(judged.fixtures, shapes, strict=True))
    fixed = np.hstack([np.broadcast_to(f.mesh, shape).reshape(frames, -1) for f, shape in laid])
    maps = np.hstack(
        [np.broadcast_to(f.world_from_mesh, (*s, 3, 4)).reshape(frames, -1, 3, 4) for f, s in laid]
    )
    parts = 1 + meshes["has_next_part"][proposed.mesh[placed]]
    row = np.flatnonzero(placed).repeat(parts)
    mesh, frame = proposed.mesh[row] + numbered(parts), proposed.frame[row]
    countable = evidence.declared.classes.is_countable()[meshes["label"][mesh]]
    number = np.zeros(len(row))
    number[countable] = 1 + numbered(np.bincount(frame[countable], minlength=frames))
    owner = 1 + row - np.searchsorted(proposed.frame, frame)
    rows = (
        _as_numbers(fixed[fixed >= 0], 0, 0, maps[fixed >= 0]),
        _as_numbers(mesh, owner, number, proposed.world_from_mesh[row]),
    )
    frame = np.concatenate([np.nonzero(fixed >= 0)[0], frame])
    order = np.argsort(frame, kind="stable")
    return np.concatenate(rows)[order], frame[order]


def _unlike_its_sibling(evidence: Evidence) -> Array:
    """The frames whose scene is not that of the sibling before them in the stack."""
    scenes = evidence.declared.numbering.scope("scene", evidence.stack.numbers)
    tables, unlike = evidence.shared(tables_of), np.zeros(len(scenes), bool)
    for at in np.flatnonzero(np.diff(scenes) == 0).tolist():
        unlike[at + 1] = any(
            tables[name].of(at).tobytes() != tables[name].of(at + 1).tobytes()
            for name in ("camera", "scene", "proposals")
        )
    return unlike


def proposed_of(evidence: Evidence) -> Proposed:
    tables, section = evidence.shared(tables_of), evidence.program.scene
    proposals, instances, counts = tables["proposals"], tables["instances"], tables["counts"]
    camera, scene, things = (columns_of(tables[n].rows) for n in ("camera", "scene", "things"))
    mesh, to_world = proposals.rows["mesh"].astype(int), proposals.rows["world_from_mesh"].copy()
    owner, placed, frame = instances.rows["owner"], np.zeros(len(mesh), bool), proposals.owners()
    placed[(proposals.starts[instances.owners()] + owner - 1)[owner > 0]] = True
    count = counts.rows["count"].take(
        counts.starts[frame] + things["group"].astype(int), mode="clip"
    )
    return Proposed(
        *(section, meshes_of(evidence.library), camera, scene, things, frame, mesh, to_world),
        *(first_tries(tables["things"]), placed, count),
    )


def judgement_of(evidence: Evidence) -> Judgement:
    proposed = evidence.shared(proposed_of)
    return invariants_of(proposed.section.world).judge(proposed)


def _carried(evidence: Evidence, judged: Judgement) -> Array:
    """(frames, 3, 4): the camera's pose. It is `height_m` over the origin of any vehicle."""
    tables, pose = evidence.shared(tables_of), judged.pose()
    if "ego" not in tables:
        return pose
    pose[..., 3] = vectors(0, 0, tables["camera"].rows["height_m"])
    vehicle = tables["ego"].rows["world_from_vehicle"][:, :3]
    return np.asarray(vehicle[..., :3] @ pose + vehicle * (0, 0, 0, 1))


def relief_of(evidence: Evidence) -> Array:
    """By frame."""
    section, drawn = evidence.program.scene, columns_of(evidence.record["scene"].rows)
    return np.resize(invariants_of(section.world).relief(section, drawn), len(evidence.stack))


def _moved(evidence: Evidence, proposed: Proposed) -> Proposed:
    """With each thing on the ground, and where `traffic` judges it to be at its frame's step."""
    mesh, to_world = proposed.mesh.copy(), proposed.world_from_mesh
    stance = stances(proposed.meshes.rows, mesh, evidence.declared.classes.is_countable(), to_world)
    lean = leaning(evidence.shared(relief_of)[proposed.frame], stance, to_world[..., 3])
    to_world, tables = set_on_ground(lean, to_world), evidence.shared(tables_of)
    if evidence.program.clip:
        movers = tables["movers"]
        rows = tables["proposals"].starts[movers.owners()] + movers.rows["owner"] - 1
        mesh[rows], to_world[rows] = movers.rows["mesh"], movers.rows["world_from_mesh"]
    return proposed._replace(mesh=mesh, world_from_mesh=to_world)


def _layout(evidence: Evidence) -> Reading:
    tables = evidence.shared(tables_of)
    frames = len(evidence.stack)
    proposed = evidence.shared(proposed_of)
    things, placed, to_world = proposed.things, proposed.placed, proposed.world_from_mesh
    judged = evidence.shared(judgement_of)
    instances = tables["instances"]
    intrusion = intrusion_m(proposed, judged, tables["things"].starts)
    start, stop = _variant_ranges(evidence.declared)[_pools(proposed), proposed.mesh].T
    scale = things["scale"][:, None] * vectors(things["girth"], things["girth"], 1)
    errors: dict[str, Any] = judged.errors | try_errors(proposed)
    errors |= {
        "is not the model and variant that were drawn": np.maximum(
            abs(things["variant"] - (start + stop) / 2) - (stop - start) / 2, 0
        ),
        "is not turned and sized as was drawn": abs(
            to_world[..., :3] - judged.rotation * scale[:, None]
        ).max(axis=(1, 2), initial=0),
        "stands where there is no room": placed & (intrusion > _TOO_CLOSE_TO_CALL_M),
        "was left out, though there is room": ~placed & (intrusion < -_TOO_CLOSE_TO_CALL_M),
    }
    problems: dict[str, Any] = {
        f"a thing {text}": np.bincount(proposed.frame, ~(abs(error) <= ROUNDING), frames) > 0
        for text, error in errors.items()
    }
    recorded = _as_numbers(
        *(instances.rows[name] for name in ("mesh", "owner", "instance", "world_from_mesh"))
    )
    due = _due_instances(evidence, _moved(evidence, proposed), judged)
    problems |= {
        "the camera's pose is not the drawn one": ~(
            abs(_carried(evidence, judged) - evidence.world_from_camera[:, :3]) <= ROUNDING
        ).all(axis=(1, 2)),
        "the things are not as many as were drawn": np.any(
            [
                _miscounted(evidence, tables[f"{attempt}counts"], tables[f"{attempt}things"])
                for attempt in ("", FIRST)
                if f"{attempt}things" in tables
            ],
            axis=0,
        ),
        "the instances are not the fixtures and the placed things": _differing(
            due, (recorded, instances.owners()), frames, ROUNDING
        ),
        "its sibling has another scene": _unlike_its_sibling(evidence),
    }
    return Reading(
        np.sum(list(problems.values()), axis=0, dtype=float),
        lambda position: "; ".join(text for text, found in problems.items() if found[position]),
    )


LAYOUT = FrameClause(
    "layout",
    "The camera and every thing follow their draws and relations. Each thing stands on the ground, "
    "inside its zone, and touches nothing; and it was proposed until it had room or no tries left.",
    frozenset({"record", "camera"}),
    Tolerance(0, "problems", "positions agree to float64 rounding"),
    _layout,
    of_each_camera=False,
)
