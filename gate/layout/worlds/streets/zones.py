"""Where a thing is along its own road, and how far it reaches out of its zone."""

from typing import NamedTuple

import numpy as np

from framegate.gate.layout.proposed import Columns
from framegate.gate.layout.relief import CLIMB_M, surface_at
from framegate.gate.layout.worlds.streets.plan import from_kerb
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import TOUCH_M
from framegate.renderer.spec.worlds import street

ROAD, PAVEMENT, FRONTAGE, ANY, MEDIAN, BACKLAND = range(len(street.ZONES))
MAIN, LEFT_ROAD, RIGHT_ROAD, ROUNDABOUT = range(len(street.ROADS))


class Spots(NamedTuple):
    """Each is by proposal."""

    road: Array
    place: Array  # x + iy
    station: Array
    offset: Array
    heading: Array  # of its road, in radians
    main_offset: Array


def spots_of(plan: Columns, road: Array, place: Array, along_m: Array) -> Spots:
    """A roundabout has no first or last station, so there it is taken to be near `along_m`."""
    main = surface_at(plan["relief"], place.real, place.imag)
    round_about = along_m / (plan["island"] + street.ROUNDABOUT_LANE_M / 2) - np.pi / 2
    heading = np.choose(road, np.broadcast_arrays(main.heading, np.pi / 2, -np.pi / 2, round_about))
    local = (place - plan["junction"]) * np.exp(-1j * heading)
    beyond_m = local.real - plan["back"]
    station = np.choose(road, (main.station, beyond_m, beyond_m, local.real + along_m))
    return Spots(
        road, place, station, np.where(road == MAIN, main.offset, local.imag), heading, main.offset
    )


def edges_of(
    plan: Columns, road: Array, zone: Array, side: Array, is_decal: Array
) -> tuple[Array, Array]:
    """How far each zone's edges are from its road's centre line."""
    relief, is_main = plan["relief"], road == MAIN
    kerb, median = np.where(is_main, plan["kerb"], plan["side_kerb"]), is_main * plan["median"]
    back = kerb + plan["pavement_width_m"]
    end, inside = back + street.FRONTAGE_DEPTH_M, is_main & (side * relief["turn"] > 0)
    centre = np.where(inside, relief["radius_m"] - street.INSIDE_A_BEND_M, np.inf)
    has_halves = (median > 0) | (is_main & is_decal & (relief["camber"] > 0))
    inner = np.choose(zone, (np.where(has_halves, median, -kerb), kerb, back, -kerb, -median, end))
    outer = np.choose(
        zone, (kerb, back, end, end, median, np.minimum(end + street.BACKLAND_DEPTH_M, centre))
    )
    island, lane = plan["island"], (plan["island"], plan["island"] + street.ROUNDABOUT_LANE_M)
    on_roundabout = np.where(zone == ROAD, lane, np.outer((-1, 1), street.ISLAND_SHARE * island))
    inner, outer = np.where(road == ROUNDABOUT, on_roundabout, (inner, outer))
    return inner, outer


def is_by_bend(plan: Columns, road: Array, station: Array, reach_m: Array) -> Array:
    half_m = plan["arc"] / 2
    is_near = abs(station - plan["relief"]["bend_at_m"] - half_m) < half_m + reach_m
    return np.asarray((road == MAIN) & (half_m > 0) & is_near)


def bow_m(plan: Columns, at: Spots, half_length: Array) -> Array:
    """How much wider each counts as, being straight in a bend."""
    bow = half_length**2 / 2 / (plan["relief"]["radius_m"] - plan["back"])
    return np.asarray(bow * is_by_bend(plan, at.road, at.station, half_length))


def _into_junction_m(plan: Columns, at: Spots, zone: Array, halves: Array) -> Array:
    half_x, half_y = np.where(at.road == MAIN, halves, halves[::-1])
    along, out = abs(at.place.real - plan["junction"]) - half_x, abs(at.main_offset) - half_y
    over_island = plan["island"] - np.hypot(along.clip(0), out.clip(0))
    inward = from_kerb(plan, at.main_offset, out, along)
    over_kerb = (zone != PAVEMENT) * plan["pavement_width_m"] - inward
    over_kerb[~np.where(at.main_offset > 0, plan["left"], plan["right"])] = -np.inf
    depth = np.select(
        [zone == ROAD, zone == MEDIAN], [over_island, plan["mouth"] - along], over_kerb
    )
    return np.where((plan["mouth"] > 0) & (at.road != ROUNDABOUT), depth, -np.inf)


def _on_crease_m(plan: Columns, at: Spots, halves: Array) -> Array:
    relief = plan["relief"]
    on_climb = (
        CLIMB_M / 2 + halves.sum(axis=0) - abs(at.place.real - relief["climb_at_m"] - CLIMB_M / 2)
    )
    bowed = relief["camber"] * bow_m(plan, at, halves[0]) - street.MARK_LIFT_M
    over_main = np.where(relief["camber"], halves[0] - at.station, -np.inf)
    on_camber = np.where(at.road == MAIN, bowed, over_main)
    return np.maximum(np.where(relief["grade"], on_climb, -np.inf), on_camber) + TOUCH_M


def overhang_m(
    plan: Columns,
    at: Spots,
    zone: Array,
    side: Array,
    halves: Array,
    is_decal: Array,
    in_row: Array,
) -> Array:
    """`halves` is (2, n): half each one's length, and half its width with its bow."""
    inner, outer = edges_of(plan, at.road, zone, side, is_decal)
    exists = np.choose(at.road, (at.road == MAIN, plan["left"], plan["right"], plan["island"] > 0))
    on_crossing = street.CROSSING_HALF_M - abs(at.station - plan["crossing"])
    at_mouth = np.where(plan["mouth"], plan["mouth"] - abs(at.station - plan["junction"]), -np.inf)
    is_parked = in_row & (at.road == MAIN) & (zone == ROAD) & ~is_decal
    depths = [
        np.maximum(inner - abs(at.offset), abs(at.offset) - outer) + halves[1],
        _into_junction_m(plan, at, zone, halves),
        np.where(is_decal, _on_crease_m(plan, at, halves), -np.inf),
        np.where(is_parked, np.fmax(on_crossing, at_mouth) + halves[0], -np.inf),
    ]
    return np.where(exists, np.max(depths, axis=0), np.inf)
