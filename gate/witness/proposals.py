"""Where the draws put each proposed thing, and whether there is room for it."""

import functools
from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence
from framegate.gate.witness.case import turn_about_z
from framegate.gate.witness.ground import zone_edges
from framegate.renderer.data.library import Library, Variants
from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.record import INSTANCE, model_names, populations
from framegate.renderer.spec import constants
from framegate.renderer.spec.program import SIDES, ZONES


class Proposals(NamedTuple):
    instances: Array
    zone: Array
    side: Array  # 1 on the left, -1 on the right
    room: Array  # (n, low and high, foot and overhead, 3)


def running_total(keys: Array, amounts: Array) -> Array:
    """Each row's amount, plus those of the rows before it that have its key."""
    order = np.argsort(keys, kind="stable")
    before = np.cumsum(amounts[order]) - amounts[order]
    totals = np.empty(len(keys))
    totals[order] = before + amounts[order] - before[np.searchsorted(keys[order], keys[order])]
    return totals


@functools.lru_cache(maxsize=2)
def _variants(library: Library, names: tuple[str, ...]) -> Variants:
    return library.variants(names)


def _meshes(evidence: Evidence, things: Array) -> Array:
    """Complex numbers sort by their real part first, so one search finds each model's variant."""
    first, mesh, up_to = _variants(evidence.library, model_names(evidence.program))
    models, model = np.arange(len(first) - 1).repeat(np.diff(first)), things["model"].astype(int)
    if np.any(first[model] == first[model + 1]):
        raise ValueError("a record names a model that the library does not hold")
    found = np.searchsorted(
        models + 1j * up_to, model + 1j * things["variant"].astype(float), "right"
    )
    return np.asarray(mesh[np.minimum(found, first[model + 1] - 1)])


def proposals_of(evidence: Evidence, table: Rows, scene: Array) -> Proposals:
    things, frame, rows = table.rows, table.owners(), np.arange(len(table.rows))
    meshes, mesh = evidence.library.packed.meshes, _meshes(evidence, things)
    follows = (things["beside"] != 0) & (things["index"] > 0)
    leader = np.maximum.accumulate(np.where(follows, 0, rows))
    zone = things["zone"][leader].astype(int)
    on_left = things["side"][leader] == SIDES.index("left")
    side, heading = 2.0 * on_left - 1, things["heading_deg"][leader] + 180.0 * on_left
    scale = np.outer(things["scale"], np.ones(3))
    scale[:, :2] *= things["girth"][:, None]

    turn = turn_about_z(heading)
    low, high = (meshes[name][mesh] * scale[:, None] for name in ("room_low", "room_high"))
    middle = (low + high) / 2 @ turn.swapaxes(1, 2)
    reach = (high - low) / 2 @ abs(turn).swapaxes(1, 2)
    half_length, half_width, _ = (middle + reach)[:, 0].T

    edges = zone_edges(scene)
    nearest = np.maximum(edges[frame, zone] + half_width, 0)
    outward = nearest + things["across"] * (edges[frame, zone + 1] - half_width - nearest)
    group = things["group"].astype(int)
    row_starts = np.array([p.row_from_m for p in populations(evidence.program).values()], float)
    row = (frame * len(row_starts) + group) * 2 + on_left
    row_ends = row_starts[group] + running_total(
        row, (things["along_m"] + 2 * half_length) * ~follows
    )
    along = np.where(np.isnan(row_ends), things["along_m"], row_ends - half_length)

    def abreast(half: Array) -> Array:
        return running_total(leader, follows * (half + np.roll(half, 1) + constants.ABREAST_GAP_M))

    lengthwise = abs(turn[:, 1, 0]) > abs(turn[:, 0, 0]) + constants.TOUCH_M
    raised = (zone == ZONES.index("pavement")) & (meshes["layer"][mesh] == 0)
    x = along[leader] + abreast(half_length) * lengthwise
    y = side * (outward[leader] + abreast(half_width) * ~lengthwise)
    position = np.column_stack([x, y, raised * scene["kerb_height_m"][frame]])

    instances = np.zeros(len(things), INSTANCE)
    instances["mesh"], instances["owner"] = mesh, rows - table.starts[frame] + 1
    instances["position_m"], instances["heading_deg"], instances["scale"] = position, heading, scale
    room = position[:, None, None] + np.stack([middle - reach, middle + reach], axis=1)
    return Proposals(instances, zone, side, room)


@kernel
def _overlap_earlier(room: Array, placed: Array, starts: Array, deepest: Array) -> None:
    """Raise `deepest` to how far each room reaches into one placed before it in its frame."""
    for frame in range(len(starts) - 1):
        for earlier in range(starts[frame], starts[frame + 1]):
            if not placed[earlier]:
                continue
            for later in range(earlier + 1, starts[frame + 1]):
                for pair in range(4):
                    one, other = room[earlier, :, pair % 2], room[later, :, pair // 2]
                    depth = np.inf
                    for axis in range(3):
                        end = min(one[1, axis], other[1, axis])
                        depth = min(depth, end - max(one[0, axis], other[0, axis]))
                    deepest[later] = max(deepest[later], depth)


def intrusion(proposals: Proposals, table: Rows, placed: Array, scene: Array, eye: Array) -> Array:
    """How far each proposal reaches where it may not: above 0 it must be left out."""
    frame, room, zone = table.owners(), proposals.room, proposals.zone
    edges, own = zone_edges(scene), scene[frame]
    inner, outer = np.sort(room[:, :, 0, 1] * proposals.side[:, None], axis=1).T
    off_zone = np.maximum(edges[frame, zone] - inner, outer - edges[frame, zone + 1])

    back, front = room[:, :, 0, 0].T - own["junction_at_m"]
    on_side_road = own["junction_width_m"] / 2 + np.minimum(front, -back)
    on_side_road[(own["junction"] == 0) | (zone == ZONES.index("road"))] = -np.inf

    low = (eye[frame, None] - constants.CAMERA_ROOM_M) * (1, 1, 0)
    high = eye[frame, None] + constants.CAMERA_ROOM_M
    on_camera = (np.minimum(room[:, 1], high) - np.maximum(room[:, 0], low)).min(axis=2).max(axis=1)

    deepest = np.max([off_zone, on_side_road, on_camera], axis=0)
    _overlap_earlier(room, placed, table.starts, deepest)
    return np.asarray(deepest - constants.TOUCH_M)
