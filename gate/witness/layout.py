"""The clause that ties the draws to the scene: the camera and every instance follow from them."""

from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.witness.case import turn_about_z
from framegate.gate.witness.tables import tables_of
from framegate.renderer import laws
from framegate.renderer.classes import FIRST_COUNTABLE
from framegate.renderer.frame import Array
from framegate.renderer.jit import kernel
from framegate.renderer.library import Library
from framegate.renderer.program import CENTRE_LINES, EDGE_LINES, SIDES, ZONES
from framegate.renderer.record import INSTANCE, model_names, populations
from framegate.renderer.stack import Rows

_TOO_CLOSE_TO_CALL = 1e-7
_FLOAT32 = 2.5e-7  # two roundings


class _Proposals(NamedTuple):
    instances: Array
    zone: Array
    side: Array  # +1 on the left
    room: Array  # (n, low and high, foot and overhead, 3)


def _edges(scene: Array) -> Array:
    """(n, 4): from the far kerb, the signed distances that bound each zone in turn."""
    half = scene["road_width_m"].astype(float) / 2
    back = half + scene["pavement_width_m"]
    return np.column_stack([-half, half, back, back + laws.FRONTAGE_DEPTH_M])


def _pose(camera: Array, scene: Array) -> Array:
    """(n, 3, 4): a body with x ahead and z up, turned about z, then its y, then its x."""
    about_y, about_x = (
        turn_about_z(camera[name])[:, order][:, :, order]
        for name, order in (("pitch_deg", [1, 2, 0]), ("roll_deg", [2, 0, 1]))
    )
    rotation = (
        turn_about_z(camera["yaw_deg"]) @ about_y @ about_x @ [(0, 0, 1), (-1, 0, 0), (0, -1, 0)]
    )
    position = np.column_stack(
        [np.zeros(len(camera)), camera["across"] * _edges(scene)[:, 1], camera["height_m"]]
    )
    return np.dstack([rotation, position])


def _ground(scene: Array, library: Library) -> tuple[Array, Array]:
    """(frames, pieces) instances, and which of them are laid."""
    mesh, (_, half, back, _) = library.first_mesh, _edges(scene).T
    start = laws.STREET_START_M - scene["offset_m"].astype(float)
    end, crosses = start + laws.STREET_LENGTH_M, scene["junction"] != 0
    opens, closes = (
        scene["junction_at_m"] + way * scene["junction_width_m"].astype(float)
        for way in (-0.5, 0.5)
    )

    def line(names: tuple[str, ...], column: str) -> tuple[Array, Array]:
        meshes = np.array([mesh.get(f"{name}_line", -1) for name in names])[
            scene[column].astype(int)
        ]
        return meshes, meshes >= 0

    paving = back - half, scene["kerb_height_m"]
    pieces: list[tuple[object, ...]] = [
        (mesh["terrain"], True, 0, 0, 1, 1, 1),
        (mesh["road"], True, start, 0, laws.STREET_LENGTH_M, 2 * half, 1),
        (*line(CENTRE_LINES, "centre_line"), start, 0, 1, 1, 1),
        (
            mesh["side_road"],
            crosses,
            scene["junction_at_m"],
            0,
            closes - opens,
            laws.SIDE_ROAD_LENGTH_M,
            1,
        ),
        (mesh["zebra"], scene["crossing"], scene["crossing_at_m"], 0, 1, 2 * half, 1),
    ]
    for side in (-1, 1):
        y = side * (half + back) / 2
        pieces += [
            (
                *line(EDGE_LINES, "edge_line"),
                start,
                side * (half - laws.EDGE_LINE_INSET_M),
                1,
                1,
                1,
            ),
            (mesh["pavement"], True, start, y, np.where(crosses, opens, end) - start, *paving),
            (mesh["pavement"], crosses, closes, y, end - closes, *paving),
        ]
    table = np.array([np.broadcast_arrays(start, *piece)[1:] for piece in pieces]).transpose(
        2, 0, 1
    )  # type: ignore[call-overload]
    instances = np.zeros(table.shape[:2], INSTANCE)
    instances["mesh"], instances["scale"] = table[..., 0], table[..., 4:]
    instances["position_m"][..., :2] = table[..., 2:4]
    return instances, table[..., 1] != 0


def _meshes(evidence: Evidence, things: Array) -> Array:
    variants = evidence.library.variants(model_names(evidence.program))
    meshes = np.zeros(len(things), int)
    for model in np.unique(things["model"]).astype(int):
        own, rows = slice(*variants.first[model : model + 2]), things["model"] == model
        meshes[rows] = variants.mesh[own][
            np.searchsorted(variants.up_to[own][:-1], things["variant"][rows], "right")
        ]
    return meshes


def _lined_up(keys: Array, lengths: Array) -> Array:
    """The running total of `lengths`, in order, among rows with one key."""
    order = np.argsort(keys, kind="stable")
    before = np.cumsum(lengths[order]) - lengths[order]
    totals = np.empty(len(keys))
    totals[order] = before + lengths[order] - before[np.searchsorted(keys[order], keys[order])]
    return totals


def _proposals(evidence: Evidence, table: Rows, scene: Array) -> _Proposals:
    things, frame, rows = table.rows, table.owners(), np.arange(len(table.rows))
    meshes, mesh = evidence.library.shelf.meshes, _meshes(evidence, things)
    follows = (things["beside"] != 0) & (things["index"] > 0)
    leader = np.maximum.accumulate(np.where(follows, 0, rows))
    zone, on_left = (
        things["zone"][leader].astype(int),
        things["side"][leader] == SIDES.index("left"),
    )
    side, heading = 2.0 * on_left - 1, things["heading_deg"][leader] + 180.0 * on_left
    scale = things["scale"].astype(float)[:, None] * np.column_stack(
        [things["girth"], things["girth"], np.ones(len(things))]
    )
    turn = turn_about_z(heading)
    low, high = (meshes[name][mesh] * scale[:, None] for name in ("room_low", "room_high"))
    middle, reach = (
        (low + high) / 2 @ turn.swapaxes(1, 2),
        (high - low) / 2 @ abs(turn).swapaxes(1, 2),
    )
    foot = middle[:, 0] + reach[:, 0]

    inner, outer = (_edges(scene)[frame, zone + edge] for edge in (0, 1))
    nearest = np.maximum(inner + foot[:, 1], 0)
    outward = nearest + things["across"] * (outer - foot[:, 1] - nearest)
    group = things["group"].astype(int)
    row_from = np.array([p.row_from_m for p in populations(evidence.program).values()], float)[
        group
    ]
    in_row = _lined_up(
        (frame * 2**10 + group) * 2 + on_left, (things["along_m"] + 2 * foot[:, 0]) * ~follows
    )
    x = np.where(np.isnan(row_from), things["along_m"], row_from + in_row - foot[:, 0])
    steps = (
        _lined_up(leader, follows * (foot + np.roll(foot, 1, axis=0) + laws.ABREAST_GAP_M)[:, 0]),
        _lined_up(leader, follows * (foot + np.roll(foot, 1, axis=0) + laws.ABREAST_GAP_M)[:, 1]),
    )
    lengthwise = abs(turn[:, 1, 0]) > abs(turn[:, 0, 0]) + laws.TOUCH_M
    raised = (zone == ZONES.index("pavement")) & (meshes["layer"][mesh] == 0)
    position = np.column_stack(
        [
            x[leader] + steps[0] * lengthwise,
            side * (outward[leader] + steps[1] * ~lengthwise),
            raised * scene["kerb_height_m"][frame],
        ]
    )

    instances = np.zeros(len(things), INSTANCE)
    instances["mesh"], instances["owner"] = mesh, rows - table.starts[frame] + 1
    instances["position_m"], instances["heading_deg"], instances["scale"] = position, heading, scale
    return _Proposals(
        instances,
        zone,
        side,
        position[:, None, None] + np.stack([middle - reach, middle + reach], axis=1),
    )


@kernel
def _overlap_earlier(room: Array, placed: Array, starts: Array, deepest: Array) -> None:
    """Raise `deepest` to how far each room reaches into one placed before it in its frame."""
    for frame in range(len(starts) - 1):
        for earlier in range(starts[frame], starts[frame + 1]):
            for later in range(earlier + 1, starts[frame + 1] * placed[earlier]):
                for pair in range(4):
                    one, other, depth = (
                        room[earlier, :, pair % 2],
                        room[later, :, pair // 2],
                        np.inf,
                    )
                    for axis in range(3):
                        depth = min(
                            depth,
                            min(one[1, axis], other[1, axis]) - max(one[0, axis], other[0, axis]),
                        )
                    deepest[later] = max(deepest[later], depth)


def _intrusion(
    proposals: _Proposals, table: Rows, placed: Array, scene: Array, eye: Array
) -> Array:
    """How far each proposal reaches where it may not: above 0 it must be left out."""
    frame, room, zone = table.owners(), proposals.room, proposals.zone
    outward = np.sort(room[:, :, 0, 1] * proposals.side[:, None], axis=1)
    edges, own = _edges(scene), scene[frame]
    deepest = np.maximum(edges[frame, zone] - outward[:, 0], outward[:, 1] - edges[frame, zone + 1])
    along = room[:, :, 0, 0] - own["junction_at_m"][:, None]
    on_side_road = own["junction_width_m"] / 2.0 + np.minimum(along[:, 1], -along[:, 0])
    blocked = (own["junction"] != 0) & (zone != ZONES.index("road"))
    deepest = np.where(blocked, np.maximum(deepest, on_side_road), deepest)
    low, high = (
        (eye[frame, None] - laws.CAMERA_ROOM_M) * (1, 1, 0),
        eye[frame, None] + laws.CAMERA_ROOM_M,
    )
    on_camera = (np.minimum(room[:, 1], high) - np.maximum(room[:, 0], low)).min(axis=2).max(axis=1)
    deepest = np.maximum(deepest, on_camera)
    _overlap_earlier(room, placed, table.starts, deepest)
    return np.asarray(deepest - laws.TOUCH_M)


def _wrong_level(evidence: Evidence, instances: Rows, eye: Array) -> Array:
    rows, frame, meshes = instances.rows, instances.owners(), evidence.library.shelf.meshes
    size = (meshes["high"].astype(float) - meshes["low"])[rows["mesh"]] * rows["scale"]
    radius = np.minimum(np.linalg.norm(size, axis=1) / 2, laws.DETAIL_MOST_RADIUS_M)
    radius_px = (
        evidence.intrinsics[frame, 0, 0]
        * radius
        / np.linalg.norm(rows["position_m"] - eye[frame], axis=1)
    )
    least, most = (
        (radius_px[:, None] * (1 + way) < laws.DETAIL_RADIUS_PX).sum(axis=1) * (rows["owner"] > 0)
        for way in (_TOO_CLOSE_TO_CALL, -_TOO_CLOSE_TO_CALL)
    )
    return np.asarray((rows["level"] < least) | (rows["level"] > most))


def _expected(evidence: Evidence, proposals: Array, frame: Array) -> tuple[Array, Array]:
    """All instances in order, from the proposals that were placed, and each one's frame."""
    meshes = evidence.library.shelf.meshes
    ground, laid = _ground(evidence.shared(tables_of)["scene"].rows, evidence.library)
    copies = 1 + meshes["escorted"][proposals["mesh"]]
    things = proposals.repeat(copies)
    things["mesh"] += np.arange(len(things)) - (np.cumsum(copies) - copies).repeat(copies)
    frame = frame.repeat(copies)
    countable = meshes["label"][things["mesh"]] >= FIRST_COUNTABLE
    things["instance"] = _lined_up(frame, countable) * countable
    frame = np.concatenate([np.nonzero(laid)[0], frame])
    order = np.argsort(frame, kind="stable")
    return np.concatenate([ground[laid], things])[order], frame[order]


def _differing(
    one: tuple[Array, Array], other: tuple[Array, Array], frames: int, rtol: float = 0
) -> Array:
    """The frames where two (rows, frame of each row) differ in length or in any value."""
    differs = np.bincount(one[1], minlength=frames) != np.bincount(other[1], minlength=frames)
    mine, theirs = (rows[~differs[frame]] for rows, frame in (one, other))
    unequal = (abs(mine - theirs) > rtol * (1 + abs(mine))).any(axis=1)
    differs[one[1][~differs[one[1]]][unequal]] = True
    return np.asarray(differs)


def _as_numbers(instances: Array) -> Array:
    return np.column_stack([instances[name] for name in INSTANCE.names or () if name != "level"])


def _layout(evidence: Evidence) -> Reading:
    tables, frames = evidence.shared(tables_of), len(evidence.stack)
    scene, things, counts, instances = (
        tables["scene"].rows,
        tables["things"],
        tables["counts"],
        tables["instances"],
    )
    pose, frame = _pose(tables["camera"].rows, scene), things.owners()

    def frames_with(wrong: Array, owners: Array) -> Array:
        return np.bincount(owners, wrong, frames) > 0

    groups, each = (
        len(evidence.program.scene.things),
        np.clip(counts.rows["count"], 0, len(frame) + 1).astype(int),
    )
    members = np.column_stack(
        [
            counts.rows["group"].repeat(each),
            np.arange(each.sum()) - (np.cumsum(each) - each).repeat(each),
        ]
    )
    listed = np.column_stack([things.rows["group"], things.rows["index"]])

    proposals, placed = _proposals(evidence, things, scene), np.zeros(len(frame), bool)
    owner = instances.rows["owner"]
    placed[(things.starts[instances.owners()] + owner - 1)[owner > 0]] = True
    intrusion = _intrusion(proposals, things, placed, scene, pose[..., 3])
    expected, expected_frame = _expected(evidence, proposals.instances[placed], frame[placed])

    order = np.argsort(evidence.stack.numbers)
    family, eyes = evidence.stack.numbers[order] // evidence.declared.siblings, pose[order]
    estranged = np.zeros(frames, bool)
    estranged[order[1:]] = (np.diff(family) == 0) & (
        np.diff(eyes, axis=0).any(axis=(1, 2)) | (np.diff(np.diff(things.starts)[order]) != 0)
    )

    problems = {
        "the camera's pose is not the drawn one": ~(
            abs(pose - evidence.world_from_camera[:, :3]) < 1e-9
        ).all(axis=(1, 2)),
        "the things proposed are not as many as were drawn": (np.diff(counts.starts) != groups)
        | _differing((members, counts.owners().repeat(each)), (listed, frame), frames),
        "a thing was placed where there is no room": frames_with(
            placed & (intrusion > _TOO_CLOSE_TO_CALL), frame
        ),
        "a thing that has room was left out": frames_with(
            ~placed & (intrusion < -_TOO_CLOSE_TO_CALL), frame
        ),
        "an instance is not what its draws describe": _differing(
            (_as_numbers(expected), expected_frame),
            (_as_numbers(instances.rows), instances.owners()),
            frames,
            _FLOAT32,
        ),
        "an instance has the wrong level of detail": frames_with(
            _wrong_level(evidence, instances, pose[..., 3]), instances.owners()
        ),
        "its sibling has another scene": estranged,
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
