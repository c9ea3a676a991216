"""Places a thing by its relation to one that is placed already, on the map and in any world."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.vectors import (
    ORIGIN,
    Affine,
    Vector,
    affine,
    axis_of,
    compose,
    dot,
    length,
    minus,
    plus,
    scaled,
    stretched,
    vector,
)
from framegate.renderer.spec.constants import TOUCH_M
from framegate.renderer.spec.relations import RELATIONS
from framegate.renderer.worlds.layout import NARROW_GAP, NO_ANCHOR, NO_OBSTACLE, NO_PARTNER, Layout

_BETWEEN, _BEHIND, _BESIDE, _FOLLOWING = map(
    RELATIONS.index, ("between", "behind", "beside", "following")
)


class Anchor(NamedTuple):
    """The line that a try is placed along."""

    obstacle: int
    heading_deg: float  # from which the thing's own counts
    start: Vector  # where the line leaves the anchor
    way: Vector  # level, and of unit length
    aside: Vector
    length_m: float  # up to the second thing, if it is between two


@inline
def _unit_cube_to(low: Vector, high: Vector) -> Affine:
    half = scaled(minus(high, low), 0.5)
    return stretched(half, minus(high, half))


@step
def box_of(to_world: Affine, mesh: np.void, part: int) -> Affine:
    """The map from a cube with corners at -1 and 1 to a thing's foot (0) or what is overhead."""
    low, high = vector(mesh["room_low"][part]), vector(mesh["room_high"][part])
    return compose(to_world, _unit_cube_to(low, high))


@step
def reach_along(box: Affine, way: Vector) -> float:
    """From its middle."""
    x, y, z = dot(axis_of(box, 0), way), dot(axis_of(box, 1), way), dot(axis_of(box, 2), way)
    return abs(x) + abs(y) + abs(z)


@step
def _foot(layout: Layout, row: int) -> Affine:
    proposal = layout.proposals[row]
    return box_of(affine(proposal["world_from_mesh"]), layout.meshes[proposal["mesh"]], int64(0))


@step
def _towards(start: Vector, end: Vector) -> tuple[Vector, float]:
    """The way and the distance on the map. From a point to itself, the way is along x."""
    offset = (end[0] - start[0], end[1] - start[1], 0.0)
    distance = length(offset)
    return scaled(offset, 1.0 / distance) if distance > TOUCH_M else (1.0, 0.0, 0.0), distance


@step
def _partner(layout: Layout, at: int, stop: int) -> int:
    """The row of the nearest on its side that was placed after it, or -1."""
    row, partner, nearest = layout.placed[at], int64(-1), np.inf
    middle = axis_of(_foot(layout, row), 3)
    for other in layout.placed[at + 1 : stop]:
        distance = _towards(middle, axis_of(_foot(layout, other), 3))[1]
        if (
            layout.tries[other]["side"] == layout.tries[row]["side"]
            and distance < nearest - TOUCH_M
        ):
            partner, nearest = other, distance
    return partner


@inline
def is_related(thing: np.void, layout: Layout) -> bool:
    return bool(layout.populations[int(thing["group"])]["relation"] >= 0)


@inline
def _nowhere(obstacle: int) -> Anchor:
    return Anchor(obstacle, 0.0, ORIGIN, ORIGIN, ORIGIN, np.inf)


@step
def anchor_of(thing: np.void, layout: Layout) -> Anchor:
    """A thing with no relation gets a heading of 0, and no obstacle."""
    population = layout.populations[int(thing["group"])]
    relation, partner, heading_deg = population["relation"], int64(-1), 0.0
    if relation < 0:
        return _nowhere(int64(NO_OBSTACLE))
    box = _unit_cube_to(vector(layout.camera_room[0]), vector(layout.camera_room[1]))
    if population["other"] >= 0:
        others = layout.populations[population["other"]]
        choices = others["placed"] - (relation == _BETWEEN)
        if choices < 1:
            return _nowhere(int64(NO_PARTNER if others["placed"] else NO_ANCHOR))
        at = others["first_placed"] + min(int(np.float64(thing["which"]) * choices), choices - 1)
        box = _foot(layout, layout.placed[at])
        heading_deg = layout.tries[layout.placed[at]]["heading_deg"]
        if relation == _BETWEEN:
            partner = _partner(layout, at, others["first_placed"] + others["placed"])
            if partner < 0:
                return _nowhere(int64(NO_PARTNER))

    sin, cos = sin_cos(heading_deg)
    ahead, left, middle, length_m = (cos, sin, 0.0), (-sin, cos, 0.0), axis_of(box, 3), np.inf
    if relation == _BETWEEN:
        second = _foot(layout, partner)
        way, distance = _towards(middle, axis_of(second, 3))
        length_m = distance - reach_along(box, way) - reach_along(second, way)
    elif relation == _BEHIND:
        way = _towards(vector(layout.world_from_camera[:3, 3]), middle)[0]
    elif relation == _BESIDE:
        way = scaled(left, 1.0 if thing["on_left"] else -1.0)
    else:
        way = scaled(ahead, -1.0 if relation == _FOLLOWING else 1.0)
    aside = (-way[1], way[0], 0.0)
    if relation != _BEHIND and dot(aside, plus(ahead, left)) < -TOUCH_M:
        aside = scaled(aside, -1.0)  # to the anchor's own left, or its front
    start = plus(middle, scaled(way, reach_along(box, way)))
    return Anchor(int64(NO_OBSTACLE), heading_deg, start, way, aside, length_m)


@step
def place_by(
    anchor: Anchor, thing: np.void, mesh: np.void, to_world: Affine
) -> tuple[float, float, int]:
    """The x and y to move a thing to, once it is turned and sized; and any obstacle."""
    foot = box_of(to_world, mesh, int64(0))
    reach = reach_along(foot, anchor.way)
    middle = plus(anchor.start, scaled(anchor.way, thing["gap_m"] + reach))
    middle = plus(middle, scaled(anchor.aside, np.float64(thing["aside_m"])))
    x, y, _ = minus(middle, axis_of(foot, 3))
    too_long = thing["gap_m"] + 2 * reach - anchor.length_m > TOUCH_M
    return x, y, int64(NARROW_GAP) if too_long else anchor.obstacle
