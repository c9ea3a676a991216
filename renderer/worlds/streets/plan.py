"""One street's measurements, once its draws have made room for each other."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.spec.worlds.street import (
    CLIMB_SECTION_M,
    CLIMB_SECTIONS,
    CROSSING_HALF_M,
    FRONTAGE_DEPTH_M,
    INSIDE_A_BEND_M,
    LEAST_BEND_M,
    LEAST_CARRIAGEWAY_M,
    LEAST_ISLAND_M,
    LEAST_MEDIAN_M,
    ROUNDABOUT_CORNER_M,
    ROUNDABOUT_LANE_M,
    SIDE_ROADS,
    SIDES,
    SURFACES,
)
from framegate.renderer.worlds.alignment import Bend, length_of

PAVING = SURFACES.index("paving")
CLIMB_M = CLIMB_SECTIONS * CLIMB_SECTION_M

_RIGHT = SIDES.index("right")
_ONLY_LEFT, _ONLY_RIGHT = SIDE_ROADS.index("left"), SIDE_ROADS.index("right")


class Junction(NamedTuple):
    at_m: float
    kerb_m: float  # from the side road's centre line
    corner_m: float
    half_m: float  # from its middle to where its corners begin; 0 if there is none
    left: bool
    right: bool
    island_m: float  # a roundabout's radius, or 0


class Plan(NamedTuple):
    """The first three are from the centre line."""

    median_m: float
    kerb_m: float
    back_m: float
    kerb_height_m: float
    pavement_height_m: float  # 0 for a verge
    hand: float  # 1 where traffic keeps right, and -1 where it keeps left
    junction: Junction
    crossing_m: float  # NaN if there is none
    camber: float
    grade: float
    climb_at_m: float
    bend: Bend


@step
def _junction(scene: np.void, kerb_m: float) -> Junction:
    at_m: float
    corner_m: float
    at_m, opening_m = np.float64(scene["junction_at_m"]), np.float64(scene["junction_width_m"]) / 2
    corner_m, island_m = np.float64(max(scene["corner_radius_m"], scene["pavement_width_m"])), 0.0
    if not scene["junction"]:
        return Junction(at_m, opening_m, corner_m, 0.0, False, False, island_m)
    left, right = scene["side_roads"] != _ONLY_RIGHT, scene["side_roads"] != _ONLY_LEFT
    if scene["roundabout"]:
        corner_m, left, right = max(corner_m, ROUNDABOUT_CORNER_M), True, True
        x, y = opening_m + corner_m, kerb_m + corner_m
        island_m = max(np.sqrt(x * x + y * y) - corner_m - ROUNDABOUT_LANE_M, LEAST_ISLAND_M)
        at_m = max(at_m, island_m + ROUNDABOUT_LANE_M)
    return Junction(at_m, opening_m, corner_m, opening_m + corner_m, left, right, island_m)


@step
def plan_of(scene: np.void) -> Plan:
    """Junctions and crossings are level and straight. Then comes any climb, and then any bend."""
    kerb_m, height_m = np.float64(scene["road_width_m"]) / 2, np.float64(scene["kerb_height_m"])
    median_m = min(np.float64(scene["median_m"]) / 2, kerb_m - LEAST_CARRIAGEWAY_M)
    back_m, junction = kerb_m + np.float64(scene["pavement_width_m"]), _junction(scene, kerb_m)
    free_m, crossing_m = junction.at_m + junction.half_m if junction.half_m else 0.0, np.nan
    if scene["crossing"]:
        crossing_m, clear_m = np.float64(scene["crossing_at_m"]), junction.half_m + CROSSING_HALF_M
        if junction.half_m and abs(crossing_m - junction.at_m) < clear_m:
            crossing_m = junction.at_m - clear_m
        free_m = max(free_m, crossing_m + CROSSING_HALF_M)
    climb_at_m = max(np.float64(scene["climb_at_m"]), free_m)
    bend = Bend(
        max(np.float64(scene["bend_at_m"]), climb_at_m + CLIMB_M if scene["grade"] else free_m),
        max(np.float64(scene["bend_radius_m"]), back_m + FRONTAGE_DEPTH_M + 2 * INSIDE_A_BEND_M),
        np.float64(scene["bend_deg"]),
    )
    return Plan(
        median_m if 2 * median_m >= LEAST_MEDIAN_M else 0.0,
        kerb_m,
        back_m,
        height_m,
        height_m if scene["roadside"] == PAVING else 0.0,
        1.0 if scene["drives_on"] == _RIGHT else -1.0,
        junction,
        crossing_m,
        0.0 if junction.island_m else np.float64(scene["camber"]),
        np.float64(scene["grade"]),
        climb_at_m,
        bend if length_of(bend) >= LEAST_BEND_M else Bend(bend.at_m, bend.radius_m, 0.0),
    )


@inline
def has_side_road(plan: Plan, side: float) -> bool:
    return plan.junction.left if side > 0 else plan.junction.right


@inline
def from_corner(plan: Plan, from_main_m: float, from_side_m: float) -> float:
    """How far a point is from the kerb, given how far it is from that of each road."""
    radius = plan.junction.corner_m
    x, y = radius - from_main_m, radius - from_side_m
    return radius - np.sqrt(x * x + y * y) if min(x, y) > 0 else min(from_main_m, from_side_m)
