"""The yard: open ground that may slope, with a paved floor about the origin, walls and shelves."""

from typing import Any

from pydantic import Field

from framegate.renderer.spec.distributions import (
    ANY_FRACTION,
    Distribution,
    Name,
    chosen,
    drawn,
)
from framegate.renderer.spec.scene import Population, SceneSection

ZONES = ("floor", "shelves")

WALL_THICKNESS_M = 0.25  # outside the floor
BOARD_THICKNESS_M = 0.04  # of a shelf, and of the upright at each end
CAMERA_ROOM_M = 0.3  # kept clear on every side of the camera


class YardPopulation(Population):
    zone: Distribution = chosen("floor", ZONES, "Where it rests.")
    shelf: Distribution = drawn(ANY_FRACTION, 0, 1, "Which shelf, from the lowest to the highest.")
    along: Distribution = drawn(ANY_FRACTION, 0, 1, "From the zone's least x to its greatest.")
    across: Distribution = drawn(ANY_FRACTION, 0, 1, "From the zone's least y to its greatest.")
    lift_m: Distribution = drawn(0, 0, 100, "How far its lowest point is above what it rests on.")
    heading_deg: Distribution = drawn(0, -360, 360, "Anticlockwise from x, seen from above.")
    pitch_deg: Distribution = drawn(0, -180, 180, "Positive lowers its front.")
    roll_deg: Distribution = drawn(0, -180, 180, "Positive lowers its right side.")
    leans: Distribution = drawn(1, 0, 1, "If 1, it also tilts with the slope.", whole=True)


_PLAIN_YARD: Any = {"cars": {"count": 3, "model": "car", "heading_deg": {"uniform": [-180, 180]}}}


class Scene(SceneSection):
    FIXTURES = ("hillside", "floor", "wall_slab", "shelf_slab")
    POPULATION = YardPopulation

    length_m: Distribution = drawn(20, 0.5, 400, "Of the floor, along x.")
    width_m: Distribution = drawn(20, 0.5, 400, "Of the floor, along y.")
    slope_deg: Distribution = drawn(0, 0, 30, "Of all the ground.")
    uphill_deg: Distribution = drawn(0, -360, 360, "The way that it rises, anticlockwise from x.")
    walls: Distribution = drawn(0, 0, 4, "How many, taken from +x, +y, -x and -y.", whole=True)
    wall_height_m: Distribution = drawn(2, 0.1, 30, "Above the ground.")
    shelves: Distribution = drawn(0, 0, 12, "How many, one over another at +x.", whole=True)
    shelf_gap_m: Distribution = drawn(1, 0.1, 5, "From the ground to the first, and to each next.")
    shelf_depth_m: Distribution = drawn(1, 0.1, 10, "Along x. They span the floor's width.")
    camera_distance_m: Distribution = drawn(15, 0, 300, "From the floor's middle, on the map.")
    camera_bearing_deg: Distribution = drawn(180, -360, 360, "Which side, anticlockwise from x.")
    camera_aims: Distribution = drawn(
        1, 0, 1, "If 1, yaw and pitch count from looking at the middle.", whole=True
    )
    aim_height_m: Distribution = drawn(0.5, 0, 100, "Of the point that it then looks at.")
    things: dict[Name, YardPopulation] = Field(default=_PLAIN_YARD, max_length=100)

    @property
    def steepest_deg(self) -> float:
        return self.slope_deg.high

    @property
    def aims_the_camera(self) -> bool:
        return self.camera_aims.high > 0
