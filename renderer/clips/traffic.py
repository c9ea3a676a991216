"""Moves the agents: each goes as fast as it wants, if it could still stop in time."""

import math

import numpy as np

from framegate.renderer.clips.agents import WAYPOINT, box_in, store_box
from framegate.renderer.clips.steering import (
    SPACING_M,
    WAYPOINTS_A_CORNER,
    Traffic,
    last_passed,
    reserve,
    waypoint_of,
)
from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import sin_cos
from framegate.renderer.numeric.jit import inline, kernel, step
from framegate.renderer.spec.constants import (
    ACCELERATION_MPS2,
    BRAKING_MPS2,
    SIGNAL_CYCLE,
    SIGNAL_REACH_M,
    STOP_LINE_M,
)

# An agent at one step.
STATE = np.dtype(
    [(n, "f8") for n in ("x", "y", "heading_deg", "speed_mps", "turn_deg_per_s", "travelled_m")]
)

_LEAST_TICKS_HZ = 20
_GAP_M = (1.5, 0.25)  # that a vehicle and a person keep ahead when they stand
_HEADWAY_S = 0.5  # it reserves as if it had sped up for so long
_CORNER_MPS, _CORNER_M = 4.0, 8.0
_OVERRUN_M = 0.05  # one that would stop this far over the line still stops

_RED_S, _GREEN_S, _AMBER_S = (seconds for _, seconds in SIGNAL_CYCLE)


@step
def _to_stop_line(signals: Array, agent: np.void, time_s: float) -> float:
    """The distance to the nearest light that is not green, of those that it can stop for."""
    body, nearest = agent["body"], np.inf
    for signal in signals[: 0 if agent["is_person"] else len(signals)]:
        x = signal["x"] - body["x"]
        y = signal["y"] - body["y"]
        cos = signal["cos"]
        sin = signal["sin"]
        into_s = (signal["start_s"] + time_s) % (_RED_S + _GREEN_S + _AMBER_S)
        distance = x * cos + y * sin - body["half_length"] - STOP_LINE_M
        if (
            not _RED_S <= into_s < _RED_S + _GREEN_S
            and body["cos"] * cos + body["sin"] * sin > 0.5
            and abs(y * cos - x * sin) < SIGNAL_REACH_M
            and agent["speed_mps"] * agent["speed_mps"]
            <= 2 * BRAKING_MPS2 * (distance + _OVERRUN_M)
        ):
            nearest = min(nearest, distance)
    return nearest


@step
def _room_ahead(traffic: Traffic, number: int, speed_mps: float, time_s: float) -> float:
    """Reserve what it needs at this speed. Returns the distance in which it has to stop."""
    agent = traffic.agents[number]
    spacing_m, gap_m = SPACING_M[agent["is_person"]], _GAP_M[agent["is_person"]]
    speed_mps += ACCELERATION_MPS2 * _HEADWAY_S
    room_m = _to_stop_line(traffic.signals, agent, time_s)
    wanted_m = min(speed_mps * (speed_mps / (2 * BRAKING_MPS2) + _HEADWAY_S), room_m) + gap_m
    while agent["reserved"] * spacing_m < agent["travelled_m"] + wanted_m:
        if not reserve(traffic, number):
            break
    to_corner_m = agent["corner_m"] - agent["travelled_m"]
    if to_corner_m > -_CORNER_M:
        room_m = min(room_m, max(to_corner_m, 0.0) + _CORNER_MPS * _CORNER_MPS / (2 * BRAKING_MPS2))
    return max(min(room_m, agent["reserved"] * spacing_m - agent["travelled_m"] - gap_m), 0.0)


@step
def _advance(traffic: Traffic, number: int, time_s: float, tick_s: float) -> None:
    agent = traffic.agents[number]
    speed, slowing = agent["speed_mps"], BRAKING_MPS2 * tick_s
    room_m = _room_ahead(traffic, number, speed, time_s)
    # The speed from which it can just stop in what this tick will leave of that room.
    squared = slowing * (slowing / 4 - speed) + 2 * BRAKING_MPS2 * room_m
    safe = np.sqrt(max(squared, 0.0)) - slowing / 2
    then = min(safe, agent["wanted_mps"], speed + ACCELERATION_MPS2 * tick_s)
    agent["speed_mps"] = max(then, speed - slowing, 0.0)
    agent["travelled_m"] += (speed + agent["speed_mps"]) / 2 * tick_s

    passed = min(last_passed(agent), agent["reserved"] - 1)
    spacing_m = SPACING_M[agent["is_person"]]
    if passed >= 0:
        last, to = waypoint_of(traffic, number, passed), waypoint_of(traffic, number, passed + 1)
        share, body = agent["travelled_m"] / spacing_m - passed, agent["body"]
        turn_deg = to["heading_deg"] - last["heading_deg"]
        body["x"] = last["x"] + share * (to["x"] - last["x"])
        body["y"] = last["y"] + share * (to["y"] - last["y"])
        agent["heading_deg"] = last["heading_deg"] + share * turn_deg
        agent["turn_deg_per_s"] = turn_deg * agent["speed_mps"] / spacing_m
        body["sin"], body["cos"] = sin_cos(agent["heading_deg"])


@inline
def _note(agent: np.void, state: np.void) -> None:
    state["x"], state["y"] = agent["body"]["x"], agent["body"]["y"]
    state["heading_deg"], state["speed_mps"] = agent["heading_deg"], agent["speed_mps"]
    state["turn_deg_per_s"], state["travelled_m"] = agent["turn_deg_per_s"], agent["travelled_m"]


@kernel
def _run(traffic: Traffic, rate_hz: float, ticks: int, states: Array) -> None:
    for number, agent in enumerate(traffic.agents):
        start = traffic.paths[number, 0]
        start["x"], start["y"] = agent["body"]["x"], agent["body"]["y"]
        start["heading_deg"] = agent["heading_deg"]
        store_box(start["swept"], box_in(agent["body"]))
    for kind in (1, 0):  # people first, who need little
        for number, agent in enumerate(traffic.agents):
            if agent["is_person"] == kind:
                room_m = _room_ahead(traffic, number, agent["wanted_mps"], 0.0)
                agent["speed_mps"] = min(agent["wanted_mps"], np.sqrt(2 * BRAKING_MPS2 * room_m))
    for at in range(len(states)):
        for tick in range(ticks if at else 0):
            for number in range(len(traffic.agents)):
                time_s = (at - 1 + tick / ticks) / rate_hz
                _advance(traffic, number, time_s, 1 / (rate_hz * ticks))
        for number, agent in enumerate(traffic.agents):
            _note(agent, states[at, number])


def simulate(agents: Array, obstacles: Array, signals: Array, rate_hz: float, steps: int) -> Array:
    """The states of all agents, from the step before the first. Until then they went straight."""
    speeds = agents["wanted_mps"] + ACCELERATION_MPS2 * _HEADWAY_S
    longest_m = speeds * (speeds / (2 * BRAKING_MPS2) + _HEADWAY_S) + max(_GAP_M)
    waypoints = int((longest_m / np.take(SPACING_M, agents["is_person"])).max()) + 4
    waypoints += WAYPOINTS_A_CORNER
    traffic = Traffic(agents, np.zeros((len(agents), waypoints), WAYPOINT), obstacles, signals)
    states = np.zeros((1 + steps, len(agents)), STATE)
    _run(traffic, rate_hz, math.ceil(_LEAST_TICKS_HZ / rate_hz), states[1:])
    states[0], back_m = states[1], states[1]["speed_mps"] / rate_hz
    sin, cos = sin_cos(states[1]["heading_deg"])
    for name, way in (("x", cos), ("y", sin), ("travelled_m", 1)):
        states[0][name] -= back_m * way
    return states
