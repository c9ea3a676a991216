"""Proposes the street's things: in zones, in rows, abreast, in tapers, crossing, or by relation."""

import numpy as np

from framegate.renderer.classes import BUILT_IN_CLASSES
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import inline, int64, step
from framegate.renderer.numeric.vectors import (
    Vector,
    box_round,
    store_affine,
    store_vector,
    turned,
    vector,
)
from framegate.renderer.spec.constants import TOUCH_M
from framegate.renderer.spec.worlds.street import ABREAST_GAP_M, ARRANGEMENTS, SIDES, Scene, Stretch
from framegate.renderer.worlds.alignment import station_of
from framegate.renderer.worlds.layout import (
    NO_JUNCTION,
    NO_OBSTACLE,
    NO_ZEBRA,
    Draws,
    Layout,
    sized,
)
from framegate.renderer.worlds.relations import anchor_of, place_by
from framegate.renderer.worlds.streets.plan import Plan
from framegate.renderer.worlds.streets.zones import (
    ANY,
    MAIN,
    MEDIAN,
    PAVEMENT,
    ROAD,
    ROUNDABOUT,
    Footprint,
    Zone,
    bow_m,
    edges_of,
    is_by_bend,
    obstacle_at,
    on_map,
    short_of_the_centre,
    zone_at,
)
from framegate.renderer.worlds.trying import next_try

_FREE, _RELATED, _JUNCTION, _TAPER, _ZEBRA = map(
    ARRANGEMENTS.index, ("free", "related", "junction", "taper", "zebra")
)
_LEFT = SIDES.index("left")
_OF_TRAFFIC = BUILT_IN_CLASSES.is_countable()  # road users, signs and lights
_GROUP = np.dtype([*((n, "f8") for n in Stretch._fields), ("arrangement", "i8"), ("road", "i8")])


def groups_of(scene: Scene) -> Array:
    rows = zip(scene.stretches(), scene.arrangements(), scene.roads(), strict=True)
    return np.array([(*np.array(stretch, float), *rest) for stretch, *rest in rows], _GROUP)


@step
def _reach(layout: Layout, row: int, thing: np.void, heading_deg: float) -> Vector:
    """Half the sides of the box along its road that holds its foot."""
    mesh = layout.meshes[layout.proposals[row]["mesh"]]
    to_road = sized(turned(heading_deg, 0.0, 0.0), thing)
    return box_round(to_road, vector(mesh["room_low"][0]), vector(mesh["room_high"][0]))[1]


@inline
def _out(edges: tuple[float, float], half_width: float, across: float) -> float:
    """How far a thing's middle is from the centre line."""
    nearest, furthest = max(edges[0] + half_width, 0.0), edges[1] - half_width
    return nearest + across * (furthest - nearest)


@inline
def _ahead_deg(plan: Plan, zone: Zone, layout: Layout, mesh: int, crosses: bool) -> float:
    """Where traffic keeps left, it and what faces it turn round. A house still faces the road."""
    last_part = layout.meshes[mesh + layout.meshes[mesh]["has_next_part"]]
    labels = layout.meshes[mesh]["label"], last_part["label"]
    of_traffic = zone.kind == ROAD or _OF_TRAFFIC[labels[0]] or _OF_TRAFFIC[labels[1]]
    turns_round = plan.hand < 0 and of_traffic and not crosses
    return 180.0 * ((zone.side > 0) != turns_round) + 90.0 * crosses


@step
def _beside(last: Footprint, reach: Vector, side: float, heading_deg: float) -> tuple[float, float]:
    """Next to the one before, along whichever axis is nearer to abreast."""
    turn = turned(heading_deg, 0.0, 0.0)
    if abs(turn[1][0]) > abs(turn[0][0]) + TOUCH_M:
        return last.station + (last.half_length + ABREAST_GAP_M + reach[0]), last.offset
    return last.station, last.offset + side * (last.half_width + ABREAST_GAP_M + reach[1])


@step
def _in_row(plan: Plan, zone: Zone, start_m: float, reach: Vector, across: float) -> float:
    """How far its middle is from where it starts. Inside a bend, its back needs more."""
    inside = zone.side * plan.bend.turn_deg > 0
    if not (inside and is_by_bend(plan, zone.road, start_m, 2 * reach[0])):
        return reach[0]
    back_m = min(_out(edges_of(plan, zone), reach[1], across) + reach[1], plan.bend.radius_m / 2)
    return reach[0] * (1 + 2 * back_m / (plan.bend.radius_m - back_m))


@step
def _along(
    plan: Plan, group: np.void, thing: np.void, lead: np.void, side: float, share: float
) -> float:
    """The station of one that is in no row."""
    station, arrangement = group["origin_m"] + group["way"] * lead["along_m"], group["arrangement"]
    if arrangement == _JUNCTION:
        return float(plan.junction.at_m + side * plan.hand * (plan.junction.half_m + station))
    if arrangement > _TAPER:
        return (plan.crossing_m if arrangement == _ZEBRA else station) + np.float64(
            thing["aside_m"]
        )
    return float(station + share * lead["taper_m"])


@inline
def _height(plan: Plan, zone: Zone) -> float:
    if zone.is_decal or zone.kind == ROAD:
        return 0.0
    if zone.kind == MEDIAN or zone.road == ROUNDABOUT:
        return plan.kerb_height_m
    return plan.pavement_height_m if zone.kind == PAVEMENT else 0.0


@step
def propose_things(plan: Plan, groups: Array, draws: Draws, layout: Layout) -> None:
    """A thing that joins another, or goes on with a taper, takes its leader's zone and side.

    A row goes on from its last try, placed or not, and so gets past what is in its way.
    """
    leader, at = int64(0), Footprint(0.0, 0.0, 0.0, 0.0)
    left_end = right_end = np.nan  # of each side's row so far
    row = next_try(draws, layout)
    while row >= 0:
        thing, tried, proposal = draws.things[row], layout.tries[row], layout.proposals[row]
        group, is_later = groups[int(thing["group"])], thing["index"] > 0
        arrangement = group["arrangement"]
        road = group["road"]
        mesh = layout.meshes[proposal["mesh"]]
        if not is_later and not tried["number"]:
            left_end = right_end = group["row_from_m"]
        joins = arrangement == _FREE and thing["beside"] != 0 and is_later and not tried["number"]
        leader = leader if joins or (arrangement == _TAPER and is_later) else row
        lead, crosses, obstacle = draws.things[leader], arrangement > _TAPER, int64(NO_OBSTACLE)
        side = 1.0 if lead["side"] == _LEFT or road == ROUNDABOUT else -1.0
        zone = Zone(road, int64(ROAD if crosses else lead["zone"]), side, mesh["layer"] > 0)
        heading_deg = np.float64(draws.things[leader if joins else row]["heading_deg"])
        in_row = not np.isnan(group["row_from_m"])

        if arrangement == _RELATED:
            anchor = anchor_of(thing, layout)
            heading_deg += anchor.heading_deg
            x, y, obstacle = place_by(
                anchor, thing, mesh, sized(turned(heading_deg, 0.0, 0.0), thing)
            )
            station, offset = station_of(plan.bend, x, y)
            side = 1.0 if offset > TOUCH_M else -1.0
            reach = _reach(layout, row, thing, heading_deg - on_map(plan, road, station, offset)[2])
        else:
            heading_deg += _ahead_deg(plan, zone, layout, int64(proposal["mesh"]), crosses)
            reach, across = _reach(layout, row, thing, heading_deg), np.float64(lead["across"])
            share = thing["index"] / max(
                layout.populations[int(thing["group"])]["count"] - 1.0, 1.0
            )
            station = _along(plan, group, thing, lead, side, share)
            if np.isnan(station):
                station, obstacle = 0.0, int64(NO_ZEBRA)
            if arrangement == _JUNCTION and not plan.junction.half_m:
                obstacle = int64(NO_JUNCTION)
            if in_row and not joins:
                station += left_end if side > 0 else right_end
                station += group["way"] * _in_row(plan, zone, station, reach, across)
                end = station + group["way"] * reach[0]
                left_end, right_end = (end, right_end) if side > 0 else (left_end, end)
            edges = edges_of(plan, zone)
            half_width = reach[1] + bow_m(plan, road, station, reach[0])
            offset = side * _out(edges, half_width, across)
            if joins:
                station, offset = _beside(at, reach, side, heading_deg)
            elif arrangement == _TAPER:
                out = _out(edges, half_width, 1.0 + share * (across - 1.0))
                offset = side * (out - thing["aside_m"])
            elif crosses:
                offset = side * (edges[1] - half_width) * (1.0 - 2.0 * across)
            offset = short_of_the_centre(plan, road, offset)
            x, y, road_deg = on_map(plan, road, station, offset)
            heading_deg += road_deg

        at = Footprint(station, offset, reach[0], reach[1])
        kind = zone_at(plan, offset) if zone.kind == ANY and road == MAIN else zone.kind
        zone, bowed_m = Zone(road, kind, side, zone.is_decal), bow_m(plan, road, station, reach[0])
        store_affine(proposal["world_from_mesh"], sized(turned(heading_deg, 0.0, 0.0), thing))
        store_vector(proposal["world_from_mesh"][:, 3], (x, y, _height(plan, zone)))
        is_parked = in_row and road == MAIN and kind == ROAD and not zone.is_decal
        bowed = Footprint(station, offset, reach[0], reach[1] + bowed_m)
        tried["heading_deg"], tried["side"] = heading_deg, side > 0
        tried["obstacle"] = obstacle if obstacle else obstacle_at(plan, zone, bowed, is_parked)
        row = next_try(draws, layout)
