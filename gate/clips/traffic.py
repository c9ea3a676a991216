"""The clause on how things and the camera move. It holds them to invariants, and drives nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.clips.bodies import Bodies, bodies_of, flat, gap_m, overlap_m
from framegate.gate.clips.recorded import Moment, Recorded, is_solid
from framegate.gate.numeric.transforms import about, rotation, vectors
from framegate.renderer.classes import STATES
from framegate.renderer.frame import Array
from framegate.renderer.spec import constants
from framegate.renderer.spec.constants import ACCELERATION_MPS2, BRAKING_MPS2

_ROUNDING = 1e-6
_SLIP = 0.25  # radians: a path is a chain of straight pieces, which its heading rounds off
_OVER_THE_LINE_M = 0.1  # traffic moves in ticks
_WAITS_WITHIN_M = 2.5  # of what is in its way: the gap that it keeps, and a piece of its path

Problems = Iterator[tuple[str, Any]]  # each with whether, or where, it is found


def _off(one: Any, other: Any) -> Array:
    return np.asarray(~(abs(one - other) <= _ROUNDING))


def _at_one_step(frame: Recorded, step: Moment) -> Problems:
    yield "a time stamp is not its step's", _off(step.ego["time_s"], step.number / frame.rate_hz)
    pose = step.vehicle
    axes = rotation(
        np.angle(flat(pose[:, 0]), deg=True), frame.bumps(step.ego["travelled_m"])[1], 0
    )
    yield (
        "the vehicle does not pitch as was drawn",
        _off(pose[:, :3], axes) | _off(step.ego["world_from_vehicle"][3], (0, 0, 0, 1)).any(),
    )

    start, speeds = bodies_of(frame.start, frame.low, frame.high), abs(step.velocities)
    turns = step.maps[..., :3] @ np.linalg.inv(frame.start[..., :3])
    yield (
        "a thing tilts or changes its size",
        _off(turns, about(2, np.angle(flat(turns[..., 0]), deg=True))),
    )
    rise_m = frame.surface_m(step.bodies.middle) - frame.surface_m(start.middle)
    yield "a thing leaves the ground", _off(step.bodies.height_m - start.height_m, rise_m)
    unmoved = (frame.wanted == 0) | (step.number == 0)
    yield "a thing is not where it was placed", _off(step.maps, frame.start)[unmoved]
    yield "a thing has travelled where it stands", _off(step.travelled_m, 0)[unmoved]
    yield "a thing goes faster than was drawn", speeds > abs(frame.wanted) + _ROUNDING
    ahead = flat(step.maps[..., 0]) * np.sign(frame.wanted)
    rising = np.append(step.ego["velocity_mps"][2], step.movers["velocity_mps"][:, 2])
    yield (
        "a thing does not go the way that it faces",
        _off(step.velocities * abs(ahead), speeds * ahead)
        | _off(rising, step.grades * step.velocities.real),
    )
    steering = np.radians(step.ego["turn_deg_per_s"] - frame.camera["turn_deg_per_s"])
    yield (
        "the vehicle turns too fast",
        abs(steering) > speeds[0] / constants.TURNING_RADIUS_M[0] + _ROUNDING,
    )

    due, mesh = frame.lights(step), step.movers["mesh"]
    shown = frame.library["state"][mesh + frame.library["has_next_part"][mesh]]
    yield "a light is out of its cycle", shown != due
    yield "a thing changes its model", (mesh != frame.meshes)[due == 0]


def _between(frame: Recorded, one: Moment, other: Moment) -> Problems:
    seconds, before, after = 1 / frame.rate_hz, abs(one.velocities), abs(other.velocities)
    change = (after - before) / seconds
    yield (
        "a thing speeds up or brakes too hard",
        (change > ACCELERATION_MPS2 + _ROUNDING) | (change < -BRAKING_MPS2 - _ROUNDING),
    )
    path_m = other.travelled_m - one.travelled_m
    leeway_m = (ACCELERATION_MPS2 + BRAKING_MPS2) * seconds**2 / 8 + _ROUNDING
    yield (
        "what a thing travels does not fit its speed and the time",
        abs(path_m - (before + after) / 2 * seconds) > leeway_m,
    )
    most_turn = path_m / np.take(constants.TURNING_RADIUS_M, frame.is_person.astype(int))
    turns = other.maps[..., :3] @ np.linalg.inv(one.maps[..., :3])
    yield "a thing turns too tightly", abs(np.angle(flat(turns[..., 0]))) > most_turn + _ROUNDING
    chord = abs(other.bodies.middle - one.bodies.middle)
    least_m = path_m * (1 - (most_turn + _SLIP) ** 2 / 8)
    yield (
        "a thing moves otherwise than it travels",
        (chord > path_m + _ROUNDING) | (chord < least_m - _ROUNDING),
    )


def _at_lights(frame: Recorded, one: Moment, other: Moment) -> Problems:
    stopping = [~np.isin(frame.lights(step), (0, STATES.index("green"))) for step in (one, other)]
    rows = np.flatnonzero(stopping[0] & stopping[1] & (frame.wanted[1:] == 0))
    feet = (frame.library[end][frame.meshes[rows], 0] for end in ("room_low", "room_high"))
    lights = bodies_of(frame.start[1 + rows], *feet)
    controlled, to_line_m = ~frame.is_person[:, None], []
    for step in (one, other):
        offset = (lights.middle - step.bodies.middle[:, None]) / lights.way
        way = (step.bodies.way * np.sign(frame.wanted))[:, None] / lights.way
        controlled = (
            controlled & (way.real > 0.9) & (abs(offset.imag) < constants.SIGNAL_REACH_M - 1)
        )
        to_line_m.append(offset.real - step.bodies.half[:, :1] - constants.STOP_LINE_M)
    before_m, after_m = (abs(s.velocities[:, None]) ** 2 / (2 * BRAKING_MPS2) for s in (one, other))
    no_longer = (before_m <= to_line_m[0]) & (after_m > to_line_m[1] + _OVER_THE_LINE_M)
    yield "a vehicle runs a light that it could stop for", controlled & no_longer


def _obstacles(frame: Recorded) -> Bodies:
    """The foot and the top of all that cannot move."""
    instances = frame.tables["instances"]
    meshes = frame.library[instances["mesh"]]
    standing = is_solid(meshes) & ~np.isin(instances["owner"], frame.owners[frame.wanted[1:] != 0])
    standing &= (instances["owner"] == 0) | (np.diff(instances["owner"], prepend=0) != 0)
    low, high = (meshes[name][standing].reshape(-1, 3) for name in ("room_low", "room_high"))
    maps, owners = instances["world_from_mesh"][standing], instances["owner"][standing]
    maps[owners > 0] = frame.tables["proposals"]["world_from_mesh"][owners[owners > 0] - 1]
    return bodies_of(maps.repeat(2, axis=0), low, high)


def _collisions(frame: Recorded, step: Moment) -> Problems:
    moved = np.flatnonzero(step.travelled_m > 0)
    others = np.flatnonzero(np.append(True, frame.wanted[1:] != 0))
    depths = [
        overlap_m(step.bodies.take(moved), step.bodies.take(others)) * (moved[:, None] != others),
        overlap_m(step.bodies.take(moved), _obstacles(frame)),
    ]
    yield "a thing passes through another", np.hstack(depths) > constants.TOUCH_M


def _dawdling(frame: Recorded, before: Moment, now: Moment, after: Moment) -> Problems:
    """An even speed under the drawn one comes only of a corner, or of something that leads."""
    speeds = abs(np.array([step.velocities for step in (before, now, after)]))
    reach_m = (speeds[1] + ACCELERATION_MPS2) ** 2 / (2 * BRAKING_MPS2) + _WAITS_WITHIN_M
    steady = (np.ptp(speeds, axis=0) < _ROUNDING**2) & (speeds[1] > 0)
    steady &= ~frame.may_turn(curvature := frame.curvature(now, reach_m))
    slow = np.flatnonzero(steady & (speeds[1] < abs(frame.wanted) - _ROUNDING))
    own, leaders = now.bodies.take(slow), np.flatnonzero(speeds.any(axis=0))
    ahead_m, curvature = reach_m[slow], curvature[slow]
    middle = own.middle + own.way * np.sign(frame.wanted[slow]) * ahead_m / 2
    aside_m = _SLIP * ahead_m / 4 + curvature * (ahead_m + 2 * own.half[:, 0]) ** 2 / 2
    lane = own._replace(middle=middle, half=own.half + vectors(ahead_m / 2, aside_m, 0))
    follows = (gap_m(lane, now.bodies.take(leaders)) <= 0) & (slow[:, None] != leaders)
    yield "a thing keeps to less than its drawn speed, and follows nothing", ~follows.any(axis=1)


def _standstill(frame: Recorded, now: Moment, after: Moment) -> Problems:
    """If all stand and no light is against them, each must have something in its way."""
    is_green = np.isin([frame.lights(now), frame.lights(after)], (0, STATES.index("green"))).all()
    if now.velocities.any() or (now.travelled_m != after.travelled_m).any() or not is_green:
        return
    radius_m = np.take(constants.TURNING_RADIUS_M, frame.is_person.astype(int))
    reach_m = _WAITS_WITHIN_M * (1 + np.hypot(*now.bodies.half[:, :2].T) / radius_m)  # as it turns
    near = gap_m(now.bodies, now.bodies) <= reach_m[:, None] + reach_m
    held = (gap_m(now.bodies, _obstacles(frame)) <= reach_m[:, None]).any(axis=1)
    held |= (near.sum(axis=1) > 1) | frame.may_turn(frame.curvature(now, reach_m))
    yield "nothing moves, though one has a speed and a clear way", (frame.wanted != 0) & ~held


def _problems(frame: Recorded) -> Problems:
    whens = {"previous_": -1, "": 0, "next_": 1}
    if any(not np.array_equal(frame.tables[f"{w}movers"]["owner"], frame.owners) for w in whens):
        yield "its movers are not the things that can move", True
        return
    before, now, after = (frame.step(*when) for when in whens.items())
    for step in (before, now, after):
        yield from _at_one_step(frame, step)
    yield from _between(frame, before, now)
    yield from _between(frame, now, after)
    yield from _at_lights(frame, now, after)
    yield from _collisions(frame, now)
    yield from _dawdling(frame, before, now, after)
    yield from _standstill(frame, now, after)


def _traffic(evidence: Evidence) -> Reading:
    found = [
        dict.fromkeys(text for text, where in _problems(Recorded(evidence, at)) if np.any(where))
        for at in range(len(evidence.stack))
    ]
    return Reading(np.array(list(map(len, found)), float), lambda at: "; ".join(found[at]))


TRAFFIC = FrameClause(
    "traffic",
    "The camera and every thing start where they were placed, and move on the ground as far as "
    "their speeds and the time stamps say, within the declared limits. They keep their drawn "
    "speed where nothing holds them up, stop at lights, and pass through nothing.",
    frozenset({"record", "camera", "a clip"}),
    Tolerance(0, "problems", "the declared acceleration, braking and turning radius"),
    _traffic,
    of_each_camera=False,
)
