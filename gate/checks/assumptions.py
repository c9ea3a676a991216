"""What the checks take for granted about the scene, its classes and the sensor."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from framegate.renderer.classes import CLASSES, ROAD, ROAD_USERS, SIDEWALK, SKY, TERRAIN, Classes

UNKNOWN = 255  # in a class map, stands for any stored value that a byte cannot hold


@dataclass(frozen=True, eq=False)
class Assumptions:
    """The meaning of each value in a class map, and the shape of the ground, which is z = 0."""

    names: Mapping[int, str] = field(default_factory=dict)  # every known class
    countable: frozenset[int] = frozenset()  # each thing of these has an id and a row
    every_id_boxed: bool = True  # if no class is countable
    movable: frozenset[int] = frozenset()  # solid things that may move by themselves
    sky: frozenset[int] = frozenset()  # never has a depth
    hollow: frozenset[int] = frozenset()  # may lack one
    ground: frozenset[int] = frozenset()  # lies in z = 0
    raised: frozenset[int] = frozenset()  # lies from z = 0 to `kerb_m`
    carried: frozenset[int] = frozenset()  # goes with the camera, wherever the ground is
    kerb_m: float = 0.0
    rough_m: float = 0.0  # how far the ground may be from z = 0 under the camera,
    slope: float = 0.0  # and how much further for each metre away
    snapped: bool = True  # the renderer may round its vertices, which tilts the ground a little
    reach_m: float = 0.0  # it is unbroken this far from the origin, with nothing under it
    near_m: float = 0.0  # nothing nearer than this is drawn
    far_m: float | None = None  # anything further has no depth
    sky_blue_over_red: tuple[float, float] | None = None  # bounds on the ratio of its grey levels
    boxed_from_pixels: int = 1  # without a program: a thing has a box if it has this many pixels
    amodal: bool = False  # boxes also enclose what is hidden

    def name(self, label: int) -> str:
        return self.names.get(int(label), f"class {label}") if self.names else "object"

    @property
    def depth_below_mm(self) -> float:
        """How far under z = 0 something other than the ground may be seen."""
        return 0.0 if self.reach_m else math.inf


class Sensor(NamedTuple):
    """A grey level is 255 (gain x electrons / full well)^(1 / gamma). Pairs are (least, most)."""

    gain: tuple[float, float]
    full_well_e: tuple[float, float]
    read_noise_e: tuple[float, float]
    gamma: float


def _road_users(classes: Classes) -> frozenset[int]:
    return frozenset(label for label, name in classes.names.items() if name in ROAD_USERS)


def of_a_built_in_world(classes: Classes) -> Assumptions:
    return Assumptions(
        names=classes.names,
        countable=classes.countable_ids,
        movable=_road_users(classes),
        sky=frozenset({SKY}),
        ground=frozenset({ROAD, TERRAIN}),
        raised=frozenset({SIDEWALK}),
        kerb_m=0.19,
        snapped=False,
        reach_m=4000,
        near_m=0.05,
    )


def of_a_plug_in(classes: Classes) -> Assumptions:
    """All that the conventions promise: Cityscapes' 34 ids, and a road in z = 0.

    Its signs and traffic lights need no instances.
    """
    return Assumptions(
        names={label: f"class {label}" for label in range(34)} | classes.names,
        countable=classes.countable_ids - {CLASSES["traffic_light"], CLASSES["traffic_sign"]},
        movable=_road_users(classes),
        sky=frozenset({SKY}),
        hollow=frozenset({CLASSES["unlabelled"]}),
        ground=frozenset({ROAD}),
    )
