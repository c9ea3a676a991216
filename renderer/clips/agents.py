"""What traffic is made of: agents with their routes, the boxes in their way, and lights."""

import numpy as np

from framegate.renderer.numeric.jit import inline
from framegate.renderer.spec.constants import TOUCH_M

# Upright. Its heights count from the ground, and it lies along the direction (cos, sin).
BOX = np.dtype(
    [(name, "f8") for name in ("x", "y", "cos", "sin", "half_length", "half_width", "low", "high")]
)
Box = tuple[float, float, float, float, float, float, float, float]

# A part of a route. It passes through a point, where it may begin one bend.
LEG = np.dtype(
    [
        *((name, "f8") for name in ("x", "y", "heading_deg", "radius_m", "turn_deg")),
        *((name, "f8") for name in ("least_m", "most_m")),  # that an agent may stray to its left
        *((name, "f8") for name in ("island_at_m", "swerve_m")),  # so far along, it is so far left
    ]
)

# A point of a path, with the box that the agent sweeps on its way there from the one before.
WAYPOINT = np.dtype([("x", "f8"), ("y", "f8"), ("heading_deg", "f8"), ("swept", BOX)])

AGENT = np.dtype(
    [
        ("body", BOX),  # as it stands now
        ("heading_deg", "f8"),  # the way that it goes, and not the way that it faces
        ("wanted_mps", "f8"),
        ("is_person", "i8"),
        ("turn", "i8"),  # in `TURNS`
        # A world may set its route. It takes the second leg once it is so far along the first.
        ("legs", LEG, 2),
        ("second_leg_m", "f8"),
        ("corner_m", "f8"),  # how far it will have travelled where it has to go slowly
        # As it goes:
        *((name, "f8") for name in ("speed_mps", "travelled_m", "turn_deg_per_s")),
        ("aside_m", "f8"),  # the line beside its leg that it steers for
        ("leg", "i8"),
        ("reserved", "i8"),  # its last waypoint, counted from its start
    ]
)

# A traffic light controls what goes in its direction. It is so far into its cycle at the start.
SIGNAL = np.dtype([(name, "f8") for name in ("x", "y", "cos", "sin", "start_s")])


@inline
def box_in(row: np.void) -> Box:
    place = row["x"], row["y"], row["cos"], row["sin"]
    return place + (row["half_length"], row["half_width"], row["low"], row["high"])


@inline
def store_box(row: np.void, box: Box) -> None:
    row["x"], row["y"], row["cos"], row["sin"] = box[:4]
    row["half_length"], row["half_width"], row["low"], row["high"] = box[4:]


@inline
def overlap(one: Box, other: Box) -> bool:
    """By the separating axis theorem."""
    x, y, cos, sin, length, width, low, high = one
    dx, dy, other_cos, other_sin, other_length, other_width, other_low, other_high = other
    dx, dy, slack = dx - x, dy - y, TOUCH_M / 2
    along, across = abs(cos * other_cos + sin * other_sin), abs(cos * other_sin - sin * other_cos)
    return (
        abs(dx * cos + dy * sin) + slack < length + other_length * along + other_width * across
        and abs(dy * cos - dx * sin) + slack < width + other_length * across + other_width * along
        and abs(dx * other_cos + dy * other_sin) + slack
        < other_length + length * along + width * across
        and abs(dy * other_cos - dx * other_sin) + slack
        < other_width + length * across + width * along
        and min(high, other_high) > max(low, other_low)
    )
