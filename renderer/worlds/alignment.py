"""A line on the map that runs along x, turns through one arc, and runs straight again.

A point's *station* is how far along the line it lies, and its *offset* how far to the left.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.numeric.exact import arctan2, sin_cos
from framegate.renderer.numeric.jit import inline, step

_DEGREE = np.pi / 180


class Bend(NamedTuple):
    at_m: float
    radius_m: float
    turn_deg: float  # to the left


@inline
def length_of(bend: Bend) -> float:
    return bend.radius_m * abs(bend.turn_deg) * _DEGREE


@step
def point_at(bend: Bend, station: float, offset: float) -> tuple[float, float, float]:
    """x, y, and the line's heading there."""
    within = min(max(station - bend.at_m, 0.0), length_of(bend))
    if not within:
        return station, offset, 0.0
    left = np.sign(bend.turn_deg)
    heading_deg = left * within / bend.radius_m / _DEGREE
    (sin, cos), beyond = sin_cos(heading_deg), station - bend.at_m - within
    arm = left * bend.radius_m - offset
    x, y = bend.at_m + arm * sin + beyond * cos, left * bend.radius_m - arm * cos + beyond * sin
    return x, y, heading_deg


@step
def station_of(bend: Bend, x: float, y: float) -> tuple[float, float]:
    """And the offset, from the nearest point of the line."""
    left, turn_deg = np.sign(bend.turn_deg), abs(bend.turn_deg)
    ahead, out = x - bend.at_m, bend.radius_m - left * y  # from the arc's centre
    round_deg = (arctan2(ahead, out) - turn_deg / 2 + 180.0) % 360.0 - 180.0 + turn_deg / 2
    if not turn_deg or round_deg <= 0:
        return x, y
    round_deg = min(round_deg, turn_deg)
    sin, cos = sin_cos(round_deg)
    station = bend.at_m + bend.radius_m * round_deg * _DEGREE + ahead * cos - out * sin
    return station, left * (bend.radius_m - ahead * sin - out * cos)
