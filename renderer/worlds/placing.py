"""Turns a world's proposals into instances. One that would touch an earlier one is left out."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.vectors import (
    Vector,
    affine,
    axis_of,
    box_round,
    length,
    minus,
    store_affine,
    vector,
)
from framegate.renderer.spec.constants import (
    DETAIL_ERROR_PX,
    DETAIL_MOST_RADIUS_M,
    DETAIL_RADIUS_PX,
    NEAR_M,
    TOUCH_M,
)
from framegate.renderer.worlds.layout import Layout


class Placing(NamedTuple):
    meshes: Array
    is_countable: Array  # by class
    px_per_radian: float
    rooms: Array  # (things + 1, foot and overhead, low and high, 3): space to work in


@step
def _set_room(proposal: np.void, mesh: np.void, room: Array) -> None:
    to_world = affine(proposal["world_from_mesh"])
    for part in range(2):
        low, high = vector(mesh["room_low"][part]), vector(mesh["room_high"][part])
        middle, reach = box_round(to_world, low, high)
        for axis in range(3):
            room[part, 0, axis] = middle[axis] - reach[axis]
            room[part, 1, axis] = middle[axis] + reach[axis]


@step
def _collide(one: Array, other: Array) -> bool:
    for mine in one:
        for theirs in other:
            overlap = np.inf
            for axis in range(3):
                start = max(mine[0, axis], theirs[0, axis])
                end = min(mine[1, axis], theirs[1, axis])
                overlap = min(overlap, end - start)
            if overlap > TOUCH_M:
                return True
    return False


@step
def _level(instance: np.void, mesh: np.void, eye: Vector, px_per_radian: float) -> int:
    """The coarsest level of detail that is true enough, seen from the nearest point of its box."""
    to_world = affine(instance["world_from_mesh"])
    middle, reach = box_round(to_world, vector(mesh["low"]), vector(mesh["high"]))
    x, y, z = minus(middle, eye)
    gap = (max(abs(x) - reach[0], 0.0), max(abs(y) - reach[1], 0.0), max(abs(z) - reach[2], 0.0))
    px_per_m = px_per_radian / max(length(gap), NEAR_M)
    radius_px = px_per_m * min(length(reach), DETAIL_MOST_RADIUS_M)
    scale = max(
        length(axis_of(to_world, 0)), length(axis_of(to_world, 1)), length(axis_of(to_world, 2))
    )
    level = 0
    for coarser in range(1, len(mesh["error_m"])):
        error_px = px_per_m * scale * mesh["error_m"][coarser]
        if error_px <= DETAIL_ERROR_PX and radius_px <= DETAIL_RADIUS_PX[coarser - 1]:
            level = coarser
    return level


@kernel
def place(layout: Layout, count: int, placing: Placing) -> int:
    """Add instances after the first `count`, and return how many there then are."""
    meshes, rooms, eye = placing.meshes, placing.rooms, axis_of(affine(layout.world_from_camera), 3)
    for part, corner, axis in np.ndindex(2, 2, 3):
        rooms[0, part, corner, axis] = layout.camera_room[corner, axis]
    taken, next_id = 1, 1
    for row, proposal in enumerate(layout.proposals):
        first, free = proposal["mesh"], layout.fits[row]
        _set_room(proposal, meshes[first], rooms[taken])
        for other in range(taken):
            free = free and not _collide(rooms[taken], rooms[other])
        if not free:
            continue
        taken += 1
        for mesh in range(first, first + 1 + meshes[first]["has_next_part"]):
            instance, count = layout.instances[count], count + 1
            instance["mesh"], instance["owner"] = mesh, row + 1
            store_affine(instance["world_from_mesh"], affine(proposal["world_from_mesh"]))
            instance["level"] = _level(instance, meshes[mesh], eye, placing.px_per_radian)
            if placing.is_countable[meshes[mesh]["label"]]:
                instance["instance"], next_id = next_id, next_id + 1
    return count
