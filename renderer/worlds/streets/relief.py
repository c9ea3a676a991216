"""How the street's ground rises. Things are placed on a flat map, and then set on it."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, kernel, step
from framegate.renderer.numeric.vectors import (
    Affine,
    affine,
    axis_of,
    compose,
    from_columns,
    length,
    pitched,
    raked,
    store_affine,
)
from framegate.renderer.spec.constants import KERB_RAMP_M, UPRIGHT_FOOT_M
from framegate.renderer.spec.worlds.street import CLIMB_SECTION_M, CLIMB_SECTIONS, MARK_LIFT_M
from framegate.renderer.worlds.alignment import point_at, station_of
from framegate.renderer.worlds.streets.plan import (
    CLIMB_M,
    Plan,
    from_corner,
    has_side_road,
    plan_of,
)


@step
def climb_m(plan: Plan, x: float) -> float:
    """Each section of the change of grade is as steep as its middle should be."""
    height = plan.grade * max(x - plan.climb_at_m - CLIMB_M, 0.0)
    for section in range(CLIMB_SECTIONS):
        within = min(max(x - plan.climb_at_m - section * CLIMB_SECTION_M, 0.0), CLIMB_SECTION_M)
        height += plan.grade * (section + 0.5) / CLIMB_SECTIONS * within
    return height


@inline
def crown_m(plan: Plan, offset: float) -> float:
    return plan.camber * max(plan.kerb_m - max(abs(offset), plan.median_m), 0.0)


@inline
def grade_at(plan: Plan, x: float) -> float:
    return plan.grade * min(max((x - plan.climb_at_m) / CLIMB_M, 0.0), 1.0)


@step
def _set_on_ground(plan: Plan, mesh: np.void, is_object: bool, flat: Affine) -> Affine:
    x, y, z = axis_of(flat, 3)
    (station, offset), grade = station_of(plan.bend, x, y), grade_at(plan, x)
    low, high = mesh["room_low"][0], mesh["room_high"][0]
    ahead_m = (np.float64(high[0]) - low[0]) * length(axis_of(flat, 0))
    aside_m = (np.float64(high[1]) - low[1]) * length(axis_of(flat, 1))
    z += climb_m(plan, x) + crown_m(plan, offset)
    lean = pitched(grade) if is_object else raked(grade, 0.0)
    if mesh["layer"]:
        sin, cos = sin_cos(point_at(plan.bend, station, offset)[2])
        fall = plan.camber * np.sign(offset) * (plan.median_m < abs(offset) < plan.kerb_m)
        lean, z = raked(grade + fall * sin, -fall * cos), z + MARK_LIFT_M * (plan.camber > 0)
    elif max(ahead_m, aside_m) < UPRIGHT_FOOT_M:
        lean = raked(0.0, 0.0)
    leant = compose(lean, flat)
    return from_columns(axis_of(leant, 0), axis_of(leant, 1), axis_of(leant, 2), (x, y, z))


@kernel
def set_on_ground(scene: np.void, meshes: Array, is_countable: Array, rows: Array) -> None:
    """In place, for instances or movers. An object tilts, and a wall or a house is sheared."""
    plan, owner, first = plan_of(scene), 0, 0
    for row in rows:
        first, owner = first if row["owner"] == owner else row["mesh"], row["owner"]
        if owner:
            mesh = meshes[first]
            other = meshes[first + mesh["has_next_part"]]
            is_object = is_countable[mesh["label"]] or is_countable[other["label"]]
            flat = affine(row["world_from_mesh"])
            store_affine(row["world_from_mesh"], _set_on_ground(plan, mesh, is_object, flat))


@kernel
def incline(scene: np.void, x: float, y: float) -> tuple[float, float]:
    """The ground's height, and its grade along x."""
    plan = plan_of(scene)
    return climb_m(plan, x) + crown_m(plan, station_of(plan.bend, x, y)[1]), grade_at(plan, x)


@inline
def _ramp(outside_m: float) -> float:
    return min(max(1 - outside_m / KERB_RAMP_M, 0.0), 1.0)


@kernel
def _kerb_heights(scene: np.void, xs: Array, ys: Array, heights: Array) -> None:
    plan = plan_of(scene)
    junction = plan.junction
    for at, x in enumerate(xs):
        offset, along = station_of(plan.bend, x, ys[at])[1], abs(x - junction.at_m)
        inward, raised = abs(offset) - plan.kerb_m, 0.0
        if has_side_road(plan, offset):
            inward = from_corner(plan, inward, along - junction.kerb_m)
        if plan.median_m:
            in_junction = junction.half_m - along if junction.half_m else 0.0
            raised = _ramp(max(abs(offset) - plan.median_m, in_junction))
        if junction.island_m:
            raised = max(
                raised, _ramp(np.sqrt(along * along + ys[at] * ys[at]) - junction.island_m)
            )
        paved = _ramp(max(-inward, inward - (plan.back_m - plan.kerb_m)))
        heights[at] = max(plan.pavement_height_m * paved, plan.kerb_height_m * raised)


def ground_m(scene: np.void, x: Array, y: Array) -> Array:
    """On the flat map: the height of pavements and islands, which ramps down beyond their edges."""
    _kerb_heights(scene, x.flatten(), y.flatten(), heights := np.empty(x.size))
    return heights.reshape(x.shape)
