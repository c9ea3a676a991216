"""Draws the things one try at a time. One that has no room is proposed again."""

from collections.abc import Sequence

import numpy as np

from framegate.renderer.data.library import Library
from framegate.renderer.frame import Array
from framegate.renderer.numeric.draws import draw
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.streams import key_of
from framegate.renderer.numeric.vectors import (
    affine,
    axis_of,
    box_round,
    dot,
    length,
    minus,
    scaled,
    vector,
)
from framegate.renderer.spec.constants import TOUCH_M
from framegate.renderer.spec.models import AGES, MODELS, POSTURES
from framegate.renderer.spec.relations import RELATIONS
from framegate.renderer.spec.scene import SceneSection
from framegate.renderer.worlds.layout import CAMERA_ROOM, NO_OBSTACLE, POPULATION, Draws, Layout
from framegate.renderer.worlds.relations import box_of, reach_along

_VARIANT = np.dtype([("mesh", "i8"), ("up_to", "f8")])  # the `variant` draw below which it is taken
_PERSON = MODELS.index("person")
_POSTURES, _FIGURES = len(POSTURES), len(AGES) * len(POSTURES)
_NEXT_TRY = 2**32  # from the identity of one try's draws to the next's


def variants_of(library: Library, names: Sequence[str]) -> tuple[Array, Array]:
    """Where each pool's variants start, and those of all."""
    first, meshes, up_to = [0], [], []
    for name in names:
        shares: list[float] = []
        for member, weight in library.pools.get(name, {}).items():
            is_later_part = np.roll(library.models[member].meshes["has_next_part"], 1)
            first_parts = np.flatnonzero(is_later_part == 0) + library.first_mesh[member]
            meshes += first_parts.tolist()
            shares += [weight / len(first_parts)] * len(first_parts)
        up_to += (np.cumsum(shares) / sum(shares)).tolist()
        first.append(len(meshes))
    return np.array(first), np.array(list(zip(meshes, up_to, strict=True)), _VARIANT)


def population_rows(scene: SceneSection) -> Array:
    populations = scene.populations()
    rows = np.zeros(len(populations), POPULATION)
    rows["tries"], rows["relation"], rows["other"] = scene.tries(), -1, -1
    for row, (name, population) in zip(rows, populations.items(), strict=True):
        row["key"] = key_of(name) >> 2
        if (place := population.place) and place.relation:
            row["relation"] = RELATIONS.index(place.relation)
            row["other"] = min(scene.groups_of(place.other), default=-1)
    return rows


@step
def _mesh_of(thing: np.void, draws: Draws) -> int:
    pool, figure = int(thing["model"]), int(thing["age"]) * _POSTURES + int(thing["posture"])
    if pool == _PERSON and figure:
        pool = len(draws.first_variant) - 1 - _FIGURES + figure
    at = draws.first_variant[pool]
    while (
        at + 1 < draws.first_variant[pool + 1] and thing["variant"] >= draws.variants[at]["up_to"]
    ):
        at += 1
    return int64(draws.variants[at]["mesh"])


@step
def _set_room(proposal: np.void, mesh: np.void, room: Array) -> None:
    to_world = affine(proposal["world_from_mesh"])
    for part in range(2):
        low, high = vector(mesh["room_low"][part]), vector(mesh["room_high"][part])
        middle, reach = box_round(to_world, low, high)
        for axis in range(3):
            room[part, 0, axis] = middle[axis] - reach[axis]
            room[part, 1, axis] = middle[axis] + reach[axis]


@inline
def _overlap(one: Array, other: Array) -> bool:
    """Of two boxes along the world's axes."""
    for axis in range(3):
        if min(one[1, axis], other[1, axis]) - max(one[0, axis], other[0, axis]) <= TOUCH_M:
            return False
    return True


@step
def _apart(layout: Layout, rows: tuple[int, int], parts: tuple[int, int]) -> bool:
    """Whether a face of either turned box has the other box wholly outside it."""
    one, other = layout.proposals[rows[0]], layout.proposals[rows[1]]
    mine = box_of(affine(one["world_from_mesh"]), layout.meshes[one["mesh"]], parts[0])
    theirs = box_of(affine(other["world_from_mesh"]), layout.meshes[other["mesh"]], parts[1])
    offset = minus(axis_of(mine, 3), axis_of(theirs, 3))
    for face in range(6):
        normal = vector(layout.proposals[rows[face // 3]]["world_from_mesh"][:, face % 3])
        normal = scaled(normal, 1.0 / length(normal))
        reach = reach_along(mine, normal) + reach_along(theirs, normal)
        if reach - abs(dot(offset, normal)) <= TOUCH_M:
            return True
    return False


@step
def _obstacle(draws: Draws, layout: Layout, row: int) -> int:
    taken, proposal = layout.progress[0]["placed"], layout.proposals[row]
    room = layout.rooms[taken]
    _set_room(proposal, layout.meshes[proposal["mesh"]], room)
    if _overlap(room[0], layout.camera_room) or _overlap(room[1], layout.camera_room):
        return CAMERA_ROOM
    for at in range(taken):
        for pair in range(4):
            other, mine, theirs = layout.placed[at], pair % 2, pair // 2
            if _overlap(room[mine], layout.rooms[at, theirs]) and not _apart(
                layout, (row, other), (mine, theirs)
            ):
                return 1 + int(draws.things[other]["group"])
    return NO_OBSTACLE


@step
def _settle(draws: Draws, layout: Layout, row: int) -> bool:
    """Give a try its room if it has some. Returns whether its thing is done with."""
    progress, tried = layout.progress[0], layout.tries[row]
    population = layout.populations[progress["group"]]
    if not tried["obstacle"]:
        tried["obstacle"] = _obstacle(draws, layout, row)
    if tried["obstacle"]:
        return bool(tried["number"] + 1 >= population["tries"])
    layout.placed[progress["placed"]] = row
    progress["placed"] += 1
    population["placed"] += 1
    return True


@step
def next_try(draws: Draws, layout: Layout) -> int:
    """Settle the try that the world has just proposed, and draw the next. Returns its row, or -1.

    The camera must have its room before the first call.
    """
    progress, populations = layout.progress[0], layout.populations
    row, index, number = progress["rows"], int64(0), int64(0)
    if row:
        index, number = int64(draws.things[row - 1]["index"]), layout.tries[row - 1]["number"] + 1
        if _settle(draws, layout, row - 1):
            index, number = index + 1, int64(0)
    while progress["group"] < 0 or index >= populations[progress["group"]]["count"]:
        progress["group"] += 1
        if progress["group"] == len(populations):
            return -1
        populations[progress["group"]]["first_placed"] = progress["placed"]
        populations[progress["group"]]["placed"] = index = int64(0)

    group, tried = progress["group"], layout.tries[row]
    identity = tried["identity"] = populations[group]["key"] + index
    tried["number"], tried["obstacle"], tried["side"], tried["heading_deg"] = number, 0, 0, 0.0
    draws.values[row, 0], draws.values[row, 1] = group, index
    for column, knob in enumerate(draws.knobs[group]):
        own = identity + (0 if column < draws.kept_columns else number * _NEXT_TRY)
        draws.values[row, 2 + column] = draw(knob, draws.outcomes, progress["seed"], own)
    layout.proposals[row]["mesh"] = _mesh_of(draws.things[row], draws)
    progress["rows"] += 1
    return int64(row)
