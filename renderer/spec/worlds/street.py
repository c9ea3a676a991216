"""The street: a road that leaves the camera, at x = 0, along the world's x."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from framegate.renderer.spec.clip import TURNS
from framegate.renderer.spec.distributions import (
    ANY_FRACTION,
    ROAD_TYPES,
    Distribution,
    Name,
    chosen,
    drawn,
)
from framegate.renderer.spec.relations import RELATIONS, Place
from framegate.renderer.spec.scene import Population, SceneSection

ZONES = ("road", "pavement", "frontage", "any", "median", "backland")
ROADS = ("main", "left", "right", "roundabout")
SIDE_ROADS = ("both", "left", "right")
SURFACES = ("paving", "grass", "dirt", "asphalt")
SKYLINES = ("none", "woods", "town")
# What a strip of ground is laid from. A wedge fills the gap that a straight piece leaves in a bend.
PIECES = ("straight", "left_wedge", "right_wedge", "corner")
SIDES = ("right", "left")
CENTRE_LINES = ("none", "dashed", "solid", "double")
EDGE_LINES = ("none", "white", "yellow")
ARRANGEMENTS = ("free", "related", "junction", "taper", "road", "zebra")  # the last two cross

STREET_START_M = -100.0
STREET_START_BEHIND_M = -250.0  # if it goes on behind the camera
NEAR_THE_CAMERA_M = 10.0  # things that start within this go on past it without a gap
STREET_LENGTH_M = 700.0
LAST_STRAIGHT_M = 450.0  # at least
SIDE_ROAD_LENGTH_M = 420.0
FRONTAGE_DEPTH_M = 20.0
BACKLAND_DEPTH_M = 120.0
LEAST_MEDIAN_M = 0.3
LEAST_CARRIAGEWAY_M = 2.5  # on each side of a median
MOST_LANES = 6  # each way
DASH_PITCH_M = 7.5
MOST_DASHES = 64  # in one section
CROSSING_HALF_M = 2.0
ROUNDABOUT_CORNER_M = 14.0  # the least radius of its kerbs
ROUNDABOUT_LANE_M = 6.0
LEAST_ISLAND_M = 1.0
ISLAND_SHARE = 0.7  # of its radius, within which things stand
CLIMB_SECTIONS, CLIMB_SECTION_M = 4, 7.5  # over which the grade comes in
BEND_SECTION_M, MOST_BEND_SECTIONS = 5.0, 18
LEAST_BEND_M = 1.0
SHORTEST_SECTION_M = 1e-6
INSIDE_A_BEND_M = 5.0  # that is left free about its centre
MARK_LIFT_M = 0.004  # of what is laid on a cambered road, which is not quite flat
SKYLINE_RADIUS_M, SKYLINE_PIECES, SKYLINE_PIECE_M, SKYLINE_VARIANTS = 400.0, 24, 105.0, 5
EDGE_LINE_INSET_M = 0.35
VEHICLE_ROOM_M = (2.0, 0.9, 0.3)  # clear of the camera: ahead and behind, to each side, and above
TALLEST_VEHICLE_M = 4.0  # a camera that is higher, or off the road, has only this room round it:
MOUNT_ROOM_M = 0.3
ABREAST_GAP_M = 0.02

_BEHIND = " (behind)"


class Stretch(NamedTuple):
    """Where a population lies along the road."""

    row_from_m: float | None
    # A thing in no row stands at origin_m + way * along_m. A row runs this way, 1 or -1.
    origin_m: float
    way: float


class StreetPlace(Place):
    BY_ROAD_TYPE = True
    KINDS = (*RELATIONS, "crossing", "taper_m", "before")

    crossing: Literal["road", "zebra"] | None = Field(
        default=None, description="Crossing the road: at `along_m`, or on the zebra crossing."
    )
    before: Literal["junction"] | None = Field(
        default=None, description="`along_m` before the side road, as its side's traffic comes."
    )
    taper_m: Distribution = drawn(0, -200, 200, "The length of a taper, from `along_m` onwards.")


class StreetPopulation(Population):
    BY_ROAD_TYPE = True
    PLACE = StreetPlace

    place: StreetPlace | None = None
    road: Literal["main", "left", "right", "roundabout"] = Field(
        default="main", description="Or one of the junction's side roads, or its roundabout."
    )
    zone: Distribution = chosen(
        "pavement", ZONES, "Past the pavement are 20 m of frontage, and then the backland."
    )
    side: Distribution = chosen({"choice": {"left": 1, "right": 1}}, SIDES, "Of the centre line.")
    row_from_m: float | None = Field(
        default=None,
        ge=-200,
        le=300,
        description="If given, they line up on each side from here on.",
    )
    along_m: Distribution = drawn(
        {"uniform": [5, 50]}, -200, 400, "Ahead of the camera; in a row, the gap before it."
    )
    across: Distribution = drawn(ANY_FRACTION, 0, 1, "From the zone's inner edge to its outer.")
    heading_deg: Distribution = drawn(0, -360, 360, "0 goes with the traffic on its side.")
    beside: Distribution = drawn(
        0, 0, 1, "If 1, it first tries to join the one before, abreast.", whole=True
    )
    turn: Distribution = chosen("straight", TURNS, "In a clip, a vehicle's way at the junction.")

    @model_validator(mode="before")
    @classmethod
    def _zone_of_its_place(cls, written: Any) -> Any:
        """Unless it says, a thing may stand wherever its anchor puts it, and the rest are in the
        road."""
        if not isinstance(written, dict):
            return written
        if isinstance(other := written.get("beside"), str) and other[:1].isalpha():
            raise ValueError(
                f"beside: is 0 or 1; to name a population, write place: {{beside: {other}}}"
            )
        if isinstance(place := written.get("place"), dict) and not place.get("before"):
            return {"zone": "any" if any(map(place.get, RELATIONS)) else "road"} | written
        return written

    @model_validator(mode="after")
    def _placed_one_way(self) -> Self:
        if self.place and self.row_from_m is not None:
            raise ValueError("place: cannot be given for a row; write `row_from_m: null` too")
        if self.place and self.road != "main":
            raise ValueError("place: is for the main road; write `road: main` too")
        if self.road == "roundabout" and (self.row_from_m is not None or self.beside.high):
            raise ValueError("road: a roundabout has no rows, and nothing stands abreast on it")
        return self

    @property
    def arrangement(self) -> str:
        """One of `ARRANGEMENTS`."""
        if self.place is None:
            return "free"
        if self.place.relation:
            return "related"
        return self.place.crossing or self.place.before or "taper"

    @property
    def precedence(self) -> int:
        """Tapers and what stands at the junction come first, and then rows."""
        if self.arrangement in ("taper", "junction"):
            return -2
        return super().precedence if self.row_from_m is None else -1

    @property
    def stretch_behind(self) -> Stretch | None:
        """From where it starts, to as far behind the camera as it reaches ahead. Things that
        stand at one distance, reach behind the camera already, or have a `place`, have none."""
        near, far = self.along_m.low, self.along_m.high
        if self.road != "main":
            return None
        if self.row_from_m is not None:
            is_near = self.row_from_m <= NEAR_THE_CAMERA_M
            return Stretch(self.row_from_m if is_near else -self.row_from_m, 0, -1)
        if self.place or not 0 <= near < far:
            return None
        start = near if near <= NEAR_THE_CAMERA_M else -near
        way = (-far - start) / (far - near)
        return Stretch(None, start - way * near, way)


_PLAIN_STREET: Any = {
    "buildings": {
        "count": 20,
        "model": {"choice": {"house": 1, "shop": 1}},
        "zone": "frontage",
        "row_from_m": -10,
        "along_m": 0.1,
        "across": 0,
    },
    "cars": {"count": {"poisson": 3}, "model": "car", "zone": "road", "across": 0.6},
    "pedestrians": {"count": {"poisson": 4}, "heading_deg": {"uniform": [-180, 180]}},
}


class Scene(SceneSection):
    BY_ROAD_TYPE = True
    FIXTURES = (
        *("terrain", "road", "roadside", "frontage", "zebra"),
        *(f"{name}_line" for name in (*CENTRE_LINES, *EDGE_LINES) if name != "none"),
    )
    POPULATION = StreetPopulation

    road_type: Distribution = chosen(
        "town", ROAD_TYPES, "Decides the draws that are written `by_road_type`, and nothing else."
    )
    drives_on: Distribution = chosen("right", SIDES, "The side that traffic keeps to.")
    road_width_m: Distribution = drawn(8, 2, 60, "Kerb to kerb.")
    pavement_width_m: Distribution = drawn(3, 0.5, 30, "On each side.")
    kerb_height_m: Distribution = drawn(0.12, 0.01, 0.19, "The pavement's height.")
    roadside: Distribution = chosen("paving", SURFACES, "The pavement's surface; else a verge.")
    frontage: Distribution = chosen("grass", SURFACES, "The surface of the 20 m past that.")
    lane_width_m: Distribution = drawn(30, 2, 30, "Each side has as many lanes as fit, up to 6.")
    median_m: Distribution = drawn(0, 0, 20, "The width of a raised island down the middle.")
    camber: Distribution = drawn(0, 0, 0.05, "The road's fall from its middle, for each metre.")
    grade: Distribution = drawn(0, -0.15, 0.15, "The rise for each metre, from `climb_at_m` on.")
    climb_at_m: Distribution = drawn(20, 0, 300, "Or past any junction or crossing.")
    bend_deg: Distribution = drawn(0, -90, 90, "How far the road turns to the left.")
    bend_radius_m: Distribution = drawn(100, 30, 2000, "Or what the frontage inside it needs.")
    bend_at_m: Distribution = drawn(
        30, 0, 300, "Or past any junction, crossing or change of grade."
    )
    centre_line: Distribution = chosen("dashed", CENTRE_LINES, "The marking down the middle.")
    edge_line: Distribution = chosen("none", EDGE_LINES, "The marking along each kerb.")
    junction: Distribution = drawn(0, 0, 1, "If 1, a side road crosses.", whole=True)
    junction_at_m: Distribution = drawn(25, -20, 300, "Its middle, ahead of the camera.")
    junction_width_m: Distribution = drawn(8, 2, 60, "Its width.")
    side_roads: Distribution = chosen("both", SIDE_ROADS, "On which sides it goes off.")
    corner_radius_m: Distribution = drawn(0, 0, 30, "Of its kerbs; at least the pavement's width.")
    roundabout: Distribution = drawn(0, 0, 1, "If 1, the junction is one.", whole=True)
    crossing: Distribution = drawn(0, 0, 1, "If 1, there is a zebra crossing.", whole=True)
    crossing_at_m: Distribution = drawn(15, -20, 300, "Its middle; or before the junction.")
    offset_m: Distribution = drawn(0, 0, 100, "Slides dashes and paving along the road.")
    skyline: Distribution = chosen("none", SKYLINES, "What closes the view all round, 400 m off.")
    things: dict[Name, StreetPopulation] = Field(default=_PLAIN_STREET, max_length=100)
    behind: bool | None = Field(
        default=None,
        description="Whether the populations go on behind the camera; so if it can see there.",
    )

    def fixtures(self) -> tuple[str, ...]:
        return *self.FIXTURES, *(f"{name}_skyline" for name in self.skyline.names if name != "none")

    @property
    def unevenness(self) -> tuple[float, float]:
        crown_m = self.camber.high * self.road_width_m.high / 2
        marks_m = 2 * MARK_LIFT_M * (crown_m > 0)
        return crown_m + marks_m, max(self.grade.high, -self.grade.low)

    def seen(self, all_round: bool) -> Self:
        if self.behind is None and all_round:
            return self.model_validate(dict(self) | {"behind": True})
        return self

    def populations(self) -> dict[str, Any]:
        """Those behind are drawn afresh, and take their room after all that are ahead."""
        ahead = super().populations()
        going_on = {n: p for n, p in ahead.items() if self.behind and p.stretch_behind}
        return ahead | {name + _BEHIND: population for name, population in going_on.items()}

    def stretches(self) -> list[Stretch]:
        """By population."""
        return [
            group.stretch_behind if name.endswith(_BEHIND) else Stretch(group.row_from_m, 0, 1)
            for name, group in self.populations().items()
        ]

    def arrangements(self) -> list[int]:
        """By population, as positions in `ARRANGEMENTS`."""
        return [ARRANGEMENTS.index(group.arrangement) for group in self.populations().values()]

    def roads(self) -> list[int]:
        """By population, as positions in `ROADS`."""
        return [ROADS.index(group.road) for group in self.populations().values()]

    @property
    def start_m(self) -> float:
        return STREET_START_BEHIND_M if self.behind else STREET_START_M
