"""Where on the map a place along a road lies, and whether a thing there keeps to its zone."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.spec.constants import TOUCH_M
from framegate.renderer.spec.worlds.street import (
    BACKLAND_DEPTH_M,
    CROSSING_HALF_M,
    FRONTAGE_DEPTH_M,
    INSIDE_A_BEND_M,
    ISLAND_SHARE,
    MARK_LIFT_M,
    ROADS,
    ROUNDABOUT_LANE_M,
    ZONES,
)
from framegate.renderer.worlds import layout
from framegate.renderer.worlds.alignment import length_of, point_at, station_of
from framegate.renderer.worlds.streets.plan import CLIMB_M, Plan, from_corner, has_side_road

ROAD, PAVEMENT, FRONTAGE, ANY, MEDIAN, BACKLAND = range(len(ZONES))
MAIN, LEFT_ROAD, RIGHT_ROAD, ROUNDABOUT = range(len(ROADS))


class Footprint(NamedTuple):
    """Where a thing stands, and half the sides of the rectangle along its road that holds it."""

    station: float
    offset: float
    half_length: float
    half_width: float


class Zone(NamedTuple):
    road: int
    kind: int
    side: float
    is_decal: bool


@step
def on_map(plan: Plan, road: int, station: float, offset: float) -> tuple[float, float, float]:
    """x, y and the road's heading. A side road starts at the back of the main road's pavement, and
    a roundabout's offsets are from its middle."""
    junction = plan.junction
    if road == MAIN:
        return point_at(plan.bend, station, offset)
    if road == ROUNDABOUT:
        round_deg = station / (junction.island_m + ROUNDABOUT_LANE_M / 2) * (180 / np.pi)
        sin, cos = sin_cos(round_deg)
        return junction.at_m + offset * cos, offset * sin, round_deg - 90.0
    side = 1.0 if road == LEFT_ROAD else -1.0
    return junction.at_m - side * offset, side * (plan.back_m + station), 90.0 * side


@inline
def short_of_the_centre(plan: Plan, road: int, offset: float) -> float:
    """Past a bend's centre, an offset would name the place of another. Nothing has room so near."""
    left, most_m = np.sign(plan.bend.turn_deg), plan.bend.radius_m - INSIDE_A_BEND_M / 2
    return float(left * most_m) if road == MAIN and left * offset > most_m else offset


@step
def edges_of(plan: Plan, zone: Zone) -> tuple[float, float]:
    """How far they are from its road's centre line."""
    island_m, is_main = plan.junction.island_m, zone.road == MAIN
    if zone.road == ROUNDABOUT:
        on_island = -ISLAND_SHARE * island_m, ISLAND_SHARE * island_m
        return (island_m, island_m + ROUNDABOUT_LANE_M) if zone.kind == ROAD else on_island
    kerb, median = (plan.kerb_m, plan.median_m) if is_main else (plan.junction.kerb_m, 0.0)
    back = kerb + plan.back_m - plan.kerb_m
    end = back + FRONTAGE_DEPTH_M
    if zone.kind == BACKLAND:
        inside = is_main and zone.side * plan.bend.turn_deg > 0
        return end, min(
            end + BACKLAND_DEPTH_M, plan.bend.radius_m - INSIDE_A_BEND_M if inside else np.inf
        )
    has_halves = median > 0 or (is_main and zone.is_decal and plan.camber > 0)
    return (
        (median if has_halves else -kerb, kerb),
        (kerb, back),
        (back, end),
        (-kerb, end),
        (-median, median),
    )[zone.kind]


@inline
def zone_at(plan: Plan, offset: float) -> int:
    out = abs(offset)
    kind = PAVEMENT if out < plan.back_m else FRONTAGE
    return int64(MEDIAN if out < plan.median_m else ROAD if out < plan.kerb_m else kind)


@inline
def is_by_bend(plan: Plan, road: int, station: float, reach_m: float) -> bool:
    half_m = length_of(plan.bend) / 2
    return road == MAIN and half_m > 0 and abs(station - plan.bend.at_m - half_m) < half_m + reach_m


@inline
def bow_m(plan: Plan, road: int, station: float, half_length: float) -> float:
    """How much wider a straight thing counts as in a bend."""
    bow = half_length * half_length / (2 * (plan.bend.radius_m - plan.back_m))
    return bow if is_by_bend(plan, road, station, half_length) else 0.0


@inline
def _hypot(x: float, y: float) -> float:
    return float(np.sqrt(max(x, 0.0) * max(x, 0.0) + max(y, 0.0) * max(y, 0.0)))


@step
def _is_in_junction(plan: Plan, zone: Zone, at: Footprint) -> bool:
    """Whether it reaches over a roundabout's island, a corner's kerb or the end of a median."""
    junction, (x, y, _) = plan.junction, on_map(plan, zone.road, at.station, at.offset)
    offset = station_of(plan.bend, x, y)[1]
    halves = at[2:] if zone.road == MAIN else (at.half_width, at.half_length)
    along, out = abs(x - junction.at_m) - halves[0], abs(offset) - halves[1]
    if zone.kind == ROAD:
        return _hypot(along, out) < junction.island_m - TOUCH_M
    if zone.kind == MEDIAN:
        return along < junction.half_m - TOUCH_M
    least_m = 0.0 if zone.kind == PAVEMENT else plan.back_m - plan.kerb_m
    inward = from_corner(plan, out - plan.kerb_m, along - junction.kerb_m)
    return has_side_road(plan, offset) and inward < least_m - TOUCH_M


@step
def _is_on_a_crease(plan: Plan, zone: Zone, at: Footprint) -> bool:
    x, reach_m = on_map(plan, zone.road, at.station, at.offset)[0], at.half_length + at.half_width
    if plan.grade and abs(x - plan.climb_at_m - CLIMB_M / 2) < CLIMB_M / 2 + reach_m:
        return True
    if zone.road == MAIN:
        return plan.camber * bow_m(plan, zone.road, at.station, at.half_length) > MARK_LIFT_M
    return plan.camber > 0 and at.station < at.half_length


@step
def obstacle_at(plan: Plan, zone: Zone, at: Footprint, is_parked: bool) -> int:
    """`at` counts its bow in its width."""
    junction, (inner, outer) = plan.junction, edges_of(plan, zone)
    if not (True, junction.left, junction.right, junction.island_m > 0)[zone.road]:
        return layout.NO_JUNCTION
    if max(inner - abs(at.offset), abs(at.offset) - outer) + at.half_width > TOUCH_M:
        return layout.ZONE_EDGE
    if junction.half_m and zone.road != ROUNDABOUT and _is_in_junction(plan, zone, at):
        return layout.SIDE_ROAD
    if zone.is_decal and _is_on_a_crease(plan, zone, at):
        return layout.CREASE
    on_crossing = abs(at.station - plan.crossing_m) < CROSSING_HALF_M + at.half_length - TOUCH_M
    at_mouth = abs(at.station - junction.at_m) < junction.half_m + at.half_length - TOUCH_M
    if is_parked and (on_crossing or (at_mouth and junction.half_m > 0)):
        return layout.NO_PARKING
    return layout.NO_OBSTACLE
