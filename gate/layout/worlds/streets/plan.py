"""The measurements that a street's draws come to, by frame."""

import numpy as np

from framegate.gate.layout.proposed import Columns
from framegate.gate.layout.relief import CLIMB_M, RELIEF, surface_at
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import KERB_RAMP_M
from framegate.renderer.spec.worlds import street

_HALF_MARKING_M = 0.2  # of the widest line, which lies level over the crown


def _junction(scene: Columns, kerb: Array) -> Columns:
    there = scene["junction"] > 0
    sides = np.take(street.SIDE_ROADS, scene["side_roads"].astype(int))
    ring, opening = there & (scene["roundabout"] > 0), scene["junction_width_m"] / 2
    least = np.maximum(scene["pavement_width_m"], ring * street.ROUNDABOUT_CORNER_M)
    corner = np.maximum(scene["corner_radius_m"], least)
    clear = np.hypot(opening + corner, kerb + corner) - corner - street.ROUNDABOUT_LANE_M
    island = ring * np.maximum(clear, street.LEAST_ISLAND_M)
    nearest = np.where(ring, island + street.ROUNDABOUT_LANE_M, -np.inf)
    return {
        "junction": np.maximum(scene["junction_at_m"], nearest),
        "side_kerb": opening,
        "corner": corner,
        "mouth": there * (opening + corner),  # half of it
        "left": ring | (there & (sides != "right")),
        "right": ring | (there & (sides != "left")),
        "island": island,
    }


def plan_of(scene: Columns, start_m: float = 0) -> Columns:
    """Its `relief` is a row of `RELIEF`."""
    kerb, relief = scene["road_width_m"] / 2, np.zeros(len(scene["road_width_m"]), RELIEF)
    plan, back = _junction(scene, kerb), kerb + scene["pavement_width_m"]
    median = np.minimum(scene["median_m"] / 2, kerb - street.LEAST_CARRIAGEWAY_M)
    median = median * (2 * median >= street.LEAST_MEDIAN_M)
    clear = np.where(plan["mouth"], plan["mouth"] + street.CROSSING_HALF_M, 0)
    moved = abs(scene["crossing_at_m"] - plan["junction"]) < clear
    crossing = np.where(moved, plan["junction"] - clear, scene["crossing_at_m"])
    crossing = np.where(scene["crossing"], crossing, np.nan)
    free = np.where(plan["mouth"], plan["junction"] + plan["mouth"], 0)
    free = np.fmax(free, crossing + street.CROSSING_HALF_M)

    relief["grade"], relief["climb_at_m"] = scene["grade"], np.maximum(scene["climb_at_m"], free)
    free = np.where(scene["grade"], relief["climb_at_m"] + CLIMB_M, free)
    tightest = back + street.FRONTAGE_DEPTH_M + 2 * street.INSIDE_A_BEND_M
    relief["bend_at_m"] = np.maximum(scene["bend_at_m"], free)
    relief["radius_m"] = radius = np.maximum(scene["bend_radius_m"], tightest)
    arc = radius * np.radians(abs(scene["bend_deg"]))
    arc *= arc >= street.LEAST_BEND_M
    relief["turn"] = np.sign(scene["bend_deg"]) * arc / radius
    sections = np.minimum(np.ceil(arc / street.BEND_SECTION_M), street.MOST_BEND_SECTIONS)
    relief["camber"] = camber = scene["camber"] * (plan["island"] == 0)
    relief["median_m"], relief["kerb_m"] = median, kerb
    sagitta = (radius + kerb) * (1 - np.cos(relief["turn"] / np.maximum(sections, 1) / 2))
    relief["rough_m"] = camber * (sagitta + _HALF_MARKING_M) + (camber > 0) * 2 * street.MARK_LIFT_M
    relief["start_m"] = start = start_m - scene["offset_m"]
    last = np.select(
        [arc > 0, scene["grade"] != 0, plan["mouth"] > 0],
        [relief["bend_at_m"] + arc, free, plan["junction"] + plan["mouth"]],
        start,
    )
    relief["end_m"] = np.maximum(start + street.STREET_LENGTH_M, last + street.LAST_STRAIGHT_M)
    is_paved = scene["roadside"] == street.SURFACES.index("paving")
    return (
        scene
        | plan
        | {
            "relief": relief,
            "median": median,
            "kerb": kerb,
            "back": back,
            "crossing": crossing,
            "arc": arc,
            "bend_sections": sections,
            "pavement_height": is_paved * scene["kerb_height_m"],
            "hand": np.where(scene["drives_on"] == street.SIDES.index("right"), 1, -1),
        }
    )


def from_kerb(plan: Columns, offset: Array, out: Array, along: Array) -> Array:
    """Of a point that is `out` from the main road's middle and `along` from the junction's."""
    main = out - plan["kerb"]
    side = np.where(
        np.where(offset > 0, plan["left"], plan["right"]), along - plan["side_kerb"], np.inf
    )
    rounded = plan["corner"] - np.hypot(plan["corner"] - main, plan["corner"] - side)
    in_corner = np.maximum(main, side) < plan["corner"]
    return np.asarray(np.where(in_corner, rounded, np.minimum(main, side)))


def surface_m(scene: Columns, x: Array, y: Array) -> Array:
    """On the flat map, the height at which a thing moves. It ramps down just outside each kerb."""

    def ramp(outside_m: Array) -> Array:
        return np.asarray(np.interp(outside_m, (0, KERB_RAMP_M), (1, 0)))

    plan = plan_of(scene)
    offset, along = surface_at(plan["relief"], x, y).offset, abs(x - plan["junction"])
    inward = from_kerb(plan, offset, abs(offset), along)
    paved = plan["pavement_height"] * ramp(np.maximum(-inward, inward - plan["pavement_width_m"]))
    median = ramp(np.maximum(abs(offset) - plan["median"], plan["mouth"] - along)) * (
        plan["median"] > 0
    )
    island = ramp(np.hypot(along, y) - plan["island"]) * (plan["island"] > 0)
    return np.asarray(np.maximum(paved, plan["kerb_height_m"] * np.maximum(median, island)))
