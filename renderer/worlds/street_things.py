"""Proposes the street's things: in zones, in rows, abreast, in tapers, crossing, or by relation."""

from typing import NamedTuple

import numpy as np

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
from framegate.renderer.spec.worlds.street import (
    ABREAST_GAP_M,
    ARRANGEMENTS,
    FRONTAGE_DEPTH_M,
    SIDES,
    ZONES,
)
from framegate.renderer.worlds.layout import (
    NO_JUNCTION,
    NO_OBSTACLE,
    NO_ZEBRA,
    SIDE_ROAD,
    ZONE_EDGE,
    Draws,
    Layout,
    sized,
)
from framegate.renderer.worlds.relations import anchor_of, place_by
from framegate.renderer.worlds.trying import next_try

_ROAD, _PAVEMENT, _FRONTAGE, _ANY = map(ZONES.index, ("road", "pavement", "frontage", "any"))
_FREE, _RELATED, _JUNCTION, _TAPER, _ZEBRA = map(
    ARRANGEMENTS.index, ("free", "related", "junction", "taper", "zebra")
)
_LEFT = SIDES.index("left")


class _Footprint(NamedTuple):
    """Where a thing stands, and half the sides of the rectangle along the road that holds it."""

    x: float
    y: float
    half_length: float
    half_width: float


@step
def _edges(scene: np.void, zone: int) -> tuple[float, float]:
    """How far a zone's edges are from the centre line."""
    kerb = scene["road_width_m"] / 2
    back = kerb + scene["pavement_width_m"]
    inner = kerb if zone == _PAVEMENT else back if zone == _FRONTAGE else -kerb
    return inner, kerb if zone == _ROAD else back if zone == _PAVEMENT else back + FRONTAGE_DEPTH_M


@inline
def _zone_at(scene: np.void, y: float) -> int:
    kerb, back = _edges(scene, int64(_PAVEMENT))
    return int64(_ROAD if abs(y) < kerb else _PAVEMENT if abs(y) < back else _FRONTAGE)


@inline
def _out(edges: tuple[float, float], half_width: float, across: float) -> float:
    """How far a thing's middle is from the centre line."""
    nearest, furthest = max(edges[0] + half_width, 0.0), edges[1] - half_width
    return nearest + across * (furthest - nearest)


@inline
def _beside(
    last: _Footprint, reach: Vector, side: float, faces_across: bool
) -> tuple[float, float]:
    """Next to the one before, along whichever axis is nearer to abreast."""
    if faces_across:
        return last.x + (last.half_length + ABREAST_GAP_M + reach[0]), last.y
    return last.x, last.y + side * (last.half_width + ABREAST_GAP_M + reach[1])


@step
def _obstacle(at: _Footprint, side: float, zone: int, scene: np.void) -> int:
    inner, outer = _edges(scene, zone)
    if max(inner - side * at.y, side * at.y - outer) + at.half_width > TOUCH_M:
        return ZONE_EDGE
    if zone == _ROAD or not scene["junction"]:
        return NO_OBSTACLE
    clear = abs(at.x - scene["junction_at_m"]) - scene["junction_width_m"] / 2 - at.half_length
    return NO_OBSTACLE if clear > -TOUCH_M else SIDE_ROAD


@step
def propose_things(stretches: Array, arrangements: Array, draws: Draws, layout: Layout) -> None:
    """A thing that joins another, or goes on with a taper, takes its leader's zone and side.

    A row goes on from its last try, placed or not, and so gets past what is in its way.
    """
    scene, leader, at = draws.scene[0], int64(0), _Footprint(0.0, 0.0, 0.0, 0.0)
    left_end = right_end = np.nan  # of each side's row so far
    row = next_try(draws, layout)
    while row >= 0:
        thing, tried, proposal = draws.things[row], layout.tries[row], layout.proposals[row]
        group, is_later = int(thing["group"]), thing["index"] > 0
        (row_from_m, origin_m, way), arrangement = vector(stretches[group]), arrangements[group]
        if not is_later and not tried["number"]:
            left_end = right_end = row_from_m
        joins = arrangement == _FREE and thing["beside"] != 0 and is_later and not tried["number"]
        leader = leader if joins or (arrangement == _TAPER and is_later) else row
        lead, crosses, anchor = draws.things[leader], arrangement > _TAPER, anchor_of(thing, layout)
        zone, on_left = int64(_ROAD if crosses else lead["zone"]), lead["side"] == _LEFT
        side, edges = 1.0 if on_left else -1.0, _edges(scene, zone)

        ahead_deg = 180.0 * on_left + 90.0 * crosses
        tried["heading_deg"] = draws.things[leader if joins else row]["heading_deg"] + (
            anchor.heading_deg if arrangement == _RELATED else ahead_deg
        )
        turn, mesh = turned(tried["heading_deg"], 0.0, 0.0), layout.meshes[proposal["mesh"]]
        to_world, obstacle = sized(turn, thing), int64(NO_OBSTACLE)
        _, reach = box_round(to_world, vector(mesh["room_low"][0]), vector(mesh["room_high"][0]))

        x, across = origin_m + way * lead["along_m"], np.float64(lead["across"])
        y = side * _out(edges, reach[1], across)
        if joins:
            x, y = _beside(at, reach, side, abs(turn[1][0]) > abs(turn[0][0]) + TOUCH_M)
        elif arrangement == _RELATED:
            x, y, obstacle = place_by(anchor, thing, mesh, to_world)
            side = 1.0 if y > TOUCH_M else -1.0
        elif arrangement == _JUNCTION:
            x = scene["junction_at_m"] + side * (scene["junction_width_m"] / 2 + x)
            obstacle = NO_OBSTACLE if scene["junction"] else NO_JUNCTION
        elif arrangement == _TAPER:
            share = thing["index"] / max(layout.populations[group]["count"] - 1.0, 1.0)
            x += share * lead["taper_m"]
            y = side * (_out(edges, reach[1], 1.0 + share * (across - 1.0)) - thing["aside_m"])
        elif crosses:
            x = (scene["crossing_at_m"] if arrangement == _ZEBRA else x) + np.float64(
                thing["aside_m"]
            )
            y = side * (edges[1] - reach[1]) * (1.0 - 2.0 * across)
            obstacle = NO_ZEBRA if arrangement == _ZEBRA and not scene["crossing"] else NO_OBSTACLE
        elif not np.isnan(row_from_m):
            x += (left_end if on_left else right_end) + way * reach[0]
            end = x + way * reach[0]
            left_end, right_end = (end, right_end) if on_left else (left_end, end)

        at, zone = (
            _Footprint(x, y, reach[0], reach[1]),
            _zone_at(scene, y) if zone == _ANY else zone,
        )
        z = scene["kerb_height_m"] if zone == _PAVEMENT and not mesh["layer"] else 0.0
        store_affine(proposal["world_from_mesh"], to_world)
        store_vector(proposal["world_from_mesh"][:, 3], (x, y, z))
        tried["side"] = side > 0
        tried["obstacle"] = obstacle if obstacle else _obstacle(at, side, zone, scene)
        row = next_try(draws, layout)
