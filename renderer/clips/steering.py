"""An agent's path, which it lays down and reserves one waypoint at a time.

No two reservations overlap, and an agent can always stop within its own. So nothing collides, and
nothing ever has to brake harder than is declared.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.clips.agents import Box, box_in, overlap, store_box
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import arctan2, sin_cos
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.spec.constants import TURNING_RADIUS_M
from framegate.renderer.worlds.alignment import Bend, point_at, station_of

# Each pair is for a vehicle, and for a person.
SPACING_M = (0.5, 0.1)  # of waypoints
_AIM_M = (5.0, 1.0)  # it steers for the point of its line that is at least so far ahead
_AIM_S = 1.0
_PROBE_M = (10.0, 2.5)  # how far ahead it looks for a line that is clear
_CLEARANCE_M = (0.2, 0.05)
_SIDESTEP_M = (0.4, 0.25)
_SWERVE_M = 10.0  # in which it moves out for an island, and back
_MOST_SIDESTEPS = 24
_WAYPOINTS_A_CHOICE = 4
WAYPOINTS_A_CORNER = 24  # of a vehicle's: round the corner, and out of the junction

# What is in the way of a waypoint.
_NOTHING, _MOVING, _WAITING, _OBSTACLE = range(4)


class Traffic(NamedTuple):
    agents: Array
    paths: Array  # by agent, a ring of waypoints
    obstacles: Array  # the boxes of all that stands still
    signals: Array


@inline
def waypoint_of(traffic: Traffic, number: int, count: int) -> np.void:
    waypoint: np.void = traffic.paths[number, count % traffic.paths.shape[1]]
    return waypoint


@inline
def last_passed(agent: np.void) -> int:
    return int(agent["travelled_m"] / SPACING_M[agent["is_person"]])


@step
def _meets_obstacle(traffic: Traffic, box: Box) -> bool:
    met = False
    for obstacle in traffic.obstacles:
        met |= overlap(box, box_in(obstacle))
    return met


@step
def _in_the_way(traffic: Traffic, number: int, box: Box) -> int:
    for other, agent in enumerate(traffic.agents):
        body, first = agent["body"], min(last_passed(agent) + 1, agent["reserved"])
        held_m = (agent["reserved"] - first + 2) * SPACING_M[agent["is_person"]]
        reach = held_m + box[4] + box[5] + 2 * (body["half_length"] + body["half_width"])
        if other != number and max(abs(body["x"] - box[0]), abs(body["y"] - box[1])) < reach:
            for count in range(first, agent["reserved"] + 1):
                if overlap(box, box_in(waypoint_of(traffic, other, count)["swept"])):
                    return _MOVING if agent["speed_mps"] else _WAITING
    return _OBSTACLE if _meets_obstacle(traffic, box) else _NOTHING


@inline
def _bend_of(leg: np.void) -> Bend:
    return Bend(0.0, leg["radius_m"], leg["turn_deg"])


@inline
def _swerve_m(leg: np.void, along_m: float) -> float:
    beyond_m = abs(along_m - leg["island_at_m"]) - abs(leg["swerve_m"]) / 2
    return float(leg["swerve_m"] * min(max(1 - beyond_m / _SWERVE_M, 0.0), 1.0))


@step
def _is_clear(traffic: Traffic, number: int, along_m: float, aside_m: float) -> bool:
    """Whether a line beside its leg is clear ahead. A vehicle waits for what can move, and a
    person goes round that too."""
    agent = traffic.agents[number]
    leg, body, kind = agent["legs"][agent["leg"]], agent["body"], agent["is_person"]
    (sin, cos), ahead_m = sin_cos(leg["heading_deg"]), _PROBE_M[kind] + agent["wanted_mps"] / 2
    along_m += ahead_m / 2
    x, y, turn_deg = point_at(_bend_of(leg), along_m, aside_m + _swerve_m(leg, along_m))
    place = leg["x"] + x * cos - y * sin, leg["y"] + x * sin + y * cos
    sin, cos = sin_cos(leg["heading_deg"] + turn_deg)
    sides = body["half_length"] + ahead_m / 2, body["half_width"] + _CLEARANCE_M[kind]
    probe = place + (cos, sin) + sides + (body["low"], body["high"])
    for other in range(len(traffic.agents) * kind):
        theirs, speed = traffic.agents[other]["body"], traffic.agents[other]["speed_mps"]
        ahead = (theirs["x"] - body["x"]) * cos + (theirs["y"] - body["y"]) * sin > 0
        slower = speed * (theirs["cos"] * cos + theirs["sin"] * sin) < 0.8 * agent["wanted_mps"]
        in_the_way = ahead and slower and (traffic.agents[other]["is_person"] or not speed)
        if in_the_way and overlap(probe, box_in(theirs)):
            return False
    return not _meets_obstacle(traffic, probe)


@step
def _choose_line(traffic: Traffic, number: int, along_m: float) -> None:
    """Its leg's own, or else the clear one that is nearest to the last; the right one first."""
    agent = traffic.agents[number]
    leg = agent["legs"][agent["leg"]]
    for choice in range(-1, 2 * _MOST_SIDESTEPS if leg["least_m"] < leg["most_m"] else -1):
        steps = (choice + 1) // 2 * (-1 if choice % 2 else 1)
        aside_m = agent["aside_m"] + steps * _SIDESTEP_M[agent["is_person"]] if choice >= 0 else 0.0
        if leg["least_m"] <= aside_m <= leg["most_m"] and _is_clear(
            traffic, number, along_m, aside_m
        ):
            agent["aside_m"] = aside_m
            return


@inline
def _beside(leg: np.void, waypoint: np.void) -> tuple[float, float]:
    """How far it is along a leg, and to its left."""
    sin, cos = sin_cos(leg["heading_deg"])
    x, y = waypoint["x"] - leg["x"], waypoint["y"] - leg["y"]
    return station_of(_bend_of(leg), x * cos + y * sin, y * cos - x * sin)


@step
def _steer(traffic: Traffic, number: int) -> float:
    """By pure pursuit: how far to turn on the way to its next waypoint, in degrees."""
    agent = traffic.agents[number]
    last, kind = waypoint_of(traffic, number, agent["reserved"]), agent["is_person"]
    leg = agent["legs"][agent["leg"]]
    along_m, aside_m = _beside(leg, last)
    if agent["reserved"] % _WAYPOINTS_A_CHOICE == 0 or not agent["speed_mps"]:
        _choose_line(traffic, number, along_m)
    aim_m = max(_AIM_M[kind], 0.0 if agent["leg"] else _AIM_S * agent["speed_mps"])
    target_m = agent["aside_m"] + _swerve_m(leg, along_m + aim_m)
    error_deg = leg["heading_deg"] + point_at(_bend_of(leg), along_m + aim_m / 3, 0.0)[2]
    error_deg += arctan2(target_m - aside_m, aim_m)
    error_deg = (error_deg - last["heading_deg"] + 180.0) % 360.0 - 180.0
    most_deg = SPACING_M[kind] / TURNING_RADIUS_M[kind] * (180 / np.pi)
    return float(min(max(error_deg * 3 * SPACING_M[kind] / aim_m, -most_deg), most_deg))


@step
def _extend(traffic: Traffic, number: int, turn_deg: float) -> int:
    """Reserve one more waypoint, or say what is in its way."""
    agent = traffic.agents[number]
    last, body = waypoint_of(traffic, number, agent["reserved"]), agent["body"]
    spacing_m = SPACING_M[agent["is_person"]]
    sin, cos = sin_cos(last["heading_deg"] + turn_deg / 2)
    x, y, swing = spacing_m * cos, spacing_m * sin, abs(turn_deg) / 2 * (np.pi / 180)
    length = body["half_length"] + spacing_m / 2 + swing * body["half_width"]
    width = body["half_width"] + swing * body["half_length"]
    place = last["x"] + x / 2, last["y"] + y / 2, cos, sin
    swept = place + (length, width, body["low"], body["high"])
    found = _in_the_way(traffic, number, swept)
    if found == _NOTHING:
        agent["reserved"] += 1
        new = waypoint_of(traffic, number, agent["reserved"])
        new["x"], new["y"] = last["x"] + x, last["y"] + y
        new["heading_deg"] = last["heading_deg"] + turn_deg
        store_box(new["swept"], swept)
    return found


@step
def _reserve_corner(traffic: Traffic, number: int) -> bool:
    """All of it or none, so that no vehicle stands across a junction. If waiting would not clear
    its way, it gives up the turn."""
    agent = traffic.agents[number]
    start, aside_m, found = agent["reserved"], agent["aside_m"], _NOTHING
    agent["leg"], agent["aside_m"], agent["corner_m"] = 1, 0.0, start * SPACING_M[0]
    while found == _NOTHING and agent["reserved"] < start + WAYPOINTS_A_CORNER:
        found = _extend(traffic, number, _steer(traffic, number))
    if found != _NOTHING:
        agent["leg"], agent["aside_m"], agent["reserved"] = 0, aside_m, start
    has_stopped = agent["travelled_m"] > 0 and not agent["speed_mps"]
    if found == _OBSTACLE or (found == _WAITING and has_stopped):
        agent["second_leg_m"] = agent["corner_m"] = np.inf
    return found == _NOTHING or agent["second_leg_m"] == np.inf


@step
def reserve(traffic: Traffic, number: int) -> bool:
    """More of its path: where it steers, or else straight on. False if it has to wait."""
    agent = traffic.agents[number]
    last = waypoint_of(traffic, number, agent["reserved"])
    if not agent["leg"] and _beside(agent["legs"][0], last)[0] >= agent["second_leg_m"]:
        if not agent["is_person"]:
            return _reserve_corner(traffic, number)
        agent["leg"], agent["aside_m"] = 1, 0.0
    turn_deg = _steer(traffic, number)
    return (
        _extend(traffic, number, turn_deg) == _NOTHING or _extend(traffic, number, 0.0) == _NOTHING
    )
