"""The street in a clip: where each agent goes."""

import math

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import arctan2, sin_cos
from framegate.renderer.spec.clip import TURNS
from framegate.renderer.spec.constants import TURNING_RADIUS_M
from framegate.renderer.spec.worlds.street import ROUNDABOUT_LANE_M
from framegate.renderer.worlds.alignment import length_of, point_at, station_of
from framegate.renderer.worlds.streets.plan import Plan, has_side_road, plan_of

_ALONG_THE_ROAD = 0.7  # the least cosine of a heading that follows it
_DETOUR_M = 3.0  # that someone who crosses may make to each side


def _follow(
    plan: Plan, agent: np.void, leg: int, offset: float, way: float, edges: tuple[float, float]
) -> None:
    """Make this leg the main road, at an offset. It may stray as far as two other offsets."""
    row, bend, margin = agent["legs"][leg], plan.bend, agent["body"]["half_width"]
    station = bend.at_m + (length_of(bend) if way < 0 else 0)
    row["x"], row["y"], row["heading_deg"] = point_at(bend, station, offset)
    row["heading_deg"] += 90 - 90 * way
    row["turn_deg"] = way * bend.turn_deg
    row["radius_m"] = bend.radius_m - np.sign(bend.turn_deg) * offset
    ends = sorted(way * (edge - offset) for edge in (min(edges) + margin, max(edges) - margin))
    row["least_m"], row["most_m"] = min(ends[0], 0), max(ends[1], 0)


def _along_leg_m(plan: Plan, leg: np.void, way: float, x: float) -> float:
    """Of a point before the bend."""
    arc_m = leg["radius_m"] * abs(leg["turn_deg"]) * (np.pi / 180)
    return float(x - plan.bend.at_m if way > 0 else arc_m + plan.bend.at_m - x)


def _through_junction(
    plan: Plan, agent: np.void, station: float, offset: float, way: float
) -> None:
    """Round a roundabout's island, or into a side road, on the hand that it drives on."""
    junction, leg = plan.junction, agent["legs"][0]
    hand, left = 1.0 if way * offset <= 0 else -1.0, 1.0 if TURNS[agent["turn"]] == "left" else -1.0
    if junction.island_m:
        leg["island_at_m"] = _along_leg_m(plan, leg, way, junction.at_m)
        leg["swerve_m"] = -hand * max(junction.island_m + ROUNDABOUT_LANE_M / 2 - abs(offset), 0)
        agent["corner_m"] = way * (junction.at_m - station) - junction.island_m
    elif agent["turn"] and has_side_road(plan, way * left):
        x = junction.at_m + hand * way * left * junction.kerb_m / 2
        if way * (x - station) >= TURNING_RADIUS_M[0]:
            agent["legs"][["x", "y", "heading_deg"]][1] = x, offset, 90 * way * left
            agent["second_leg_m"] = _along_leg_m(plan, leg, way, x) - TURNING_RADIUS_M[0]


def _join_main_road(plan: Plan, agent: np.void, y: float) -> None:
    """From a side road, by the turn that crosses no traffic."""
    side = math.copysign(1, y)
    offset = side * (plan.kerb_m + plan.median_m) / 2
    _follow(plan, agent, 1, offset, -side * plan.hand, (offset, offset))
    agent["legs"][1]["least_m"] = agent["legs"][1]["most_m"] = 0
    agent["second_leg_m"] = abs(y - offset) - TURNING_RADIUS_M[0] - plan.junction.island_m


def _circle(agent: np.void, x: float, y: float) -> None:
    """Round and round, from this place against the island's middle."""
    left = math.copysign(1, x * agent["body"]["sin"] - y * agent["body"]["cos"])
    leg = agent["legs"][0]
    leg["heading_deg"] = arctan2(y, x) + 90 * left
    leg["radius_m"], leg["turn_deg"], agent["corner_m"] = math.sqrt(x * x + y * y), 360 * left, 0


def _cross(plan: Plan, agent: np.void, offset: float, sin: float, way: float) -> None:
    far = math.copysign(1, sin)
    middle = far * (plan.kerb_m + plan.back_m) / 2
    agent["legs"][0]["least_m"], agent["legs"][0]["most_m"] = -_DETOUR_M, _DETOUR_M
    _follow(plan, agent, 1, middle, way, (far * plan.kerb_m, far * plan.back_m))
    agent["second_leg_m"] = (middle - offset) / sin - 1


def set_routes(scene: np.void, agents: Array) -> None:
    """What heads along the road or a pavement follows it. People who cross go on along the far
    pavement. A vehicle in a side road joins the main one if it cannot go straight over."""
    plan = plan_of(scene)
    junction = plan.junction
    for number, agent in enumerate(agents):
        x, y, is_person = float(agent["body"]["x"]), float(agent["body"]["y"]), agent["is_person"]
        station, offset = station_of(plan.bend, x, y)
        sin, cos = sin_cos(agent["heading_deg"] - point_at(plan.bend, station, offset)[2])
        way, side, along = math.copysign(1, cos), math.copysign(1, offset), x - junction.at_m
        from_island_m = math.sqrt(along * along + y * y) - junction.island_m
        if number and junction.island_m and not is_person and 0 < from_island_m < ROUNDABOUT_LANE_M:
            _circle(agent, along, y)
        elif abs(cos) >= _ALONG_THE_ROAD and abs(offset) < plan.back_m:
            on_road, inner = abs(offset) < plan.kerb_m, plan.median_m or -plan.kerb_m
            edges = (inner, plan.kerb_m) if on_road else (plan.kerb_m, plan.back_m)
            _follow(plan, agent, 0, offset, way, (side * edges[0], side * edges[1]))
            if on_road and junction.half_m and not is_person:
                _through_junction(plan, agent, station, offset, way)
        elif is_person and abs(offset) < plan.back_m:
            _cross(plan, agent, offset, sin, way)
        elif not is_person and abs(along) < junction.kerb_m and -side * sin >= _ALONG_THE_ROAD:
            goes_over = has_side_road(plan, -side) and not junction.island_m
            if has_side_road(plan, side) and not goes_over:
                _join_main_road(plan, agent, y)
