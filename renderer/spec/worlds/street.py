"""The street: a straight, level road along the world's x, with the camera over x = 0."""

from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from framegate.renderer.spec.clip import TURNS
from framegate.renderer.spec.distributions import (
    ANY_FRACTION,
    Distribution,
    Name,
    chosen,
    drawn,
)
from framegate.renderer.spec.relations import RELATIONS, Place
from framegate.renderer.spec.scene import Population, SceneSection

ZONES = ("road", "pavement", "frontage", "any")
SIDES = ("right", "left")
CENTRE_LINES = ("none", "dashed", "solid", "double")
EDGE_LINES = ("none", "white", "yellow")
ARRANGEMENTS = ("free", "related", "junction", "taper", "road", "zebra")  # the last two cross

STREET_START_M = -100.0
STREET_START_BEHIND_M = -250.0  # if it goes on behind the camera
NEAR_THE_CAMERA_M = 10.0  # things that start within this go on past it without a gap
STREET_LENGTH_M = 700.0
SIDE_ROAD_LENGTH_M = 300.0
FRONTAGE_DEPTH_M = 20.0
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
    KINDS = (*RELATIONS, "crossing", "taper_m", "before")

    crossing: Literal["road", "zebra"] | None = Field(
        default=None, description="Crossing the road: at `along_m`, or on the zebra crossing."
    )
    before: Literal["junction"] | None = Field(
        default=None, description="`along_m` before the side road, as its side's traffic comes."
    )
    taper_m: Distribution = drawn(0, -200, 200, "The length of a taper, from `along_m` onwards.")


class StreetPopulation(Population):
    PLACE = StreetPlace

    place: StreetPlace | None = None
    zone: Distribution = chosen("pavement", ZONES, "The frontage is 20 m deep, past the pavement.")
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
    heading_deg: Distribution = drawn(0, -360, 360, "0 goes with right-hand traffic on its side.")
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
    FIXTURES = (
        *("terrain", "road", "side_road", "pavement", "zebra"),
        *(f"{name}_line" for name in (*CENTRE_LINES, *EDGE_LINES) if name != "none"),
    )
    POPULATION = StreetPopulation

    road_width_m: Distribution = drawn(8, 2, 60, "Kerb to kerb.")
    pavement_width_m: Distribution = drawn(3, 0.5, 30, "On each side.")
    kerb_height_m: Distribution = drawn(0.12, 0.01, 0.19, "The pavement's height.")
    centre_line: Distribution = chosen("dashed", CENTRE_LINES, "The marking down the middle.")
    edge_line: Distribution = chosen("none", EDGE_LINES, "The marking along each kerb.")
    junction: Distribution = drawn(0, 0, 1, "If 1, a side road crosses.", whole=True)
    junction_at_m: Distribution = drawn(25, -20, 300, "Its middle, ahead of the camera.")
    junction_width_m: Distribution = drawn(8, 2, 60, "Its width.")
    crossing: Distribution = drawn(0, 0, 1, "If 1, there is a zebra crossing.", whole=True)
    crossing_at_m: Distribution = drawn(15, -20, 300, "Its middle, ahead of the camera.")
    offset_m: Distribution = drawn(0, 0, 100, "Slides dashes and paving along the road.")
    things: dict[Name, StreetPopulation] = Field(default=_PLAIN_STREET, max_length=100)
    behind: bool | None = Field(
        default=None,
        description="Whether the populations go on behind the camera; so if it can see there.",
    )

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

    @property
    def start_m(self) -> float:
        return STREET_START_BEHIND_M if self.behind else STREET_START_M
