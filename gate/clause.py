"""What a clause is, what it may look at, and what it answers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from framegate.gate.checks.assumptions import Assumptions, Sensor, of_a_built_in_world, of_a_plug_in
from framegate.renderer.classes import BUILT_IN_CLASSES, EGO_VEHICLE, UNLABELLED, Classes
from framegate.renderer.data.lens import PINHOLE, Lens, LensModel
from framegate.renderer.data.library import Library
from framegate.renderer.data.numbering import STILLS, Numbering
from framegate.renderer.data.stack import Rows, Stack
from framegate.renderer.frame import Array, Camera
from framegate.renderer.record import FIRST, rig_table
from framegate.renderer.spec.program import Program

Shared = TypeVar("Shared")

# What a clause measures on a frame that offers nothing to measure, such as no road in view.
NOTHING = -np.inf

DISTANCES = "depth or range"  # a fact: whichever of the two maps the lens stores

_OF_A_CAMERA = ("camera", "sensor", "exposure", "instances")  # tables of the record


@dataclass(frozen=True)
class Precision:
    """How exactly the frames are stored. The defaults are those of a release."""

    depth_step_mm: float = 1.0
    depth_relative: float = 0.0  # the step of a floating-point encoding, as a share of the depth
    depth_inverse_per_mm: float = 0.0  # the step in 1 / depth of a z-buffer
    depth_top_mm: float = 0.0  # the largest depth of an integer encoding, unless it means empty
    depth_stored_as: str = "depth_mm"  # or "range_mm", from which the depth was then worked out
    image_step: float = 1.0  # in grey levels; a JPEG's is that of its quantisation table
    box_px: float = 0.0  # how far a box's side may be from its mask's
    mask_px: int = 0  # and a mask's outline from the true one, if it is a polygon
    flow_step_px: float = 0.0
    lidar_m: float = 0.0  # how far a point may be from its surface, beyond a program's noise

    def depth_error_mm(self, depth_mm: Array) -> Array:
        """The most that storing these depths can have moved them."""
        share = self.depth_relative + self.depth_inverse_per_mm * depth_mm
        return (self.depth_step_mm + share * depth_mm) / 2


@dataclass(frozen=True, eq=False)
class Declared:
    """What the frames are said to be."""

    provides: frozenset[str]  # the promised `Frame` fields, and facts that a clause `needs`
    program: Program | None = None  # None for a folder that another generator made
    library: Library | None = None  # with a record
    numbering: Numbering = STILLS  # which frames share a scene
    precision: Precision = Precision()
    stated_assumptions: Assumptions | None = None
    sensor: Sensor | None = None  # without a record
    classes: Classes = BUILT_IN_CLASSES  # the table that a release carries
    # What a folder's layout says in place of a program:
    stated_lens: LensModel = PINHOLE
    stated_rig: dict[str, "Declared"] = field(default_factory=dict)
    followers: frozenset[int] = frozenset()  # the frames that go on from the one before

    @cached_property
    def assumptions(self) -> Assumptions:
        """As stated; or else those of a built-in world, or without a record of a bare floor."""
        usual = of_a_built_in_world if "record" in self.provides else of_a_plug_in
        assumptions = usual(self.classes)
        if self.program and "record" in self.provides:
            ids = self.program.class_table.ids
            markings = {ids[name] for name in self.program.marking_classes()}
            assumptions = replace(assumptions, ground=assumptions.ground | markings)
        elif self.program:
            rough_m, slope = self.program.scene.unevenness
            assumptions = replace(assumptions, rough_m=rough_m, slope=slope)
        if self.program and not self.lens_model.is_pinhole:
            assumptions = replace(assumptions, hollow=assumptions.hollow | {UNLABELLED})
        if self.program and (ego := self.program.camera.ego):
            hollow = assumptions.hollow | (set() if ego.shape else {EGO_VEHICLE})
            assumptions = replace(assumptions, hollow=hollow, carried=frozenset({EGO_VEHICLE}))
        return self.stated_assumptions or assumptions

    @cached_property
    def rig(self) -> dict[str, "Declared"]:
        """What each of the rig's cameras is said to be. It shares any record."""
        if not (self.program and "rig" in self.provides):
            return self.stated_rig
        return {
            name: replace(
                self,
                provides=self.program.provides_to(name, self.provides) | self.provides & {"record"},
                program=program,
                stated_assumptions=None,
            )
            for name, program in self.program.rig_cameras.items()
        }

    @property
    def lens_model(self) -> LensModel:
        return self.program.camera.lens.lens_model if self.program else self.stated_lens

    def follows(self, frame: int) -> bool:
        """Whether a frame is the next step of the one before it."""
        return bool(frame % self.numbering.steps) or frame in self.followers

    @property
    def rolls(self) -> bool:
        """Whether the rows of a picture are declared to be exposed one after another."""
        return bool(self.program and self.program.camera.readout_ms.high)

    @property
    def facts(self) -> frozenset[str]:
        """`provides` and what follows from it. A clause runs if all that it `needs` is here."""
        implied = {
            "intrinsics": "camera" in self.provides,
            "pinhole": self.lens_model.is_pinhole,
            "a distorting lens": not self.lens_model.is_pinhole,
            "an ego vehicle": self.program and self.program.camera.ego,
            "an image processor": self.program and self.program.sensor.raw_output,
            "a clip": self.program and self.program.clip,
            "tracks": self.program and self.program.clip,
            "a trajectory": self.program and "camera" in self.provides,
            "a global shutter": not self.rolls,
            "a flow": self.provides & {"flow", "flow_backward"},
            "a second camera": self.rig,
            "a lidar": self.program and self.program.lidars,
            "lane lines": self.program and self.program.labels.lanes,
            DISTANCES: self.lens_model.distance_map in self.provides,
            "boxes_3d": self.program,  # if its objects have those fields
            "mask": self.provides & {"instance", "semantic"},
            "classes": self.assumptions.names,
            "ground": self.assumptions.ground,
            "sky": self.assumptions.sky,
            "sky_colour": self.assumptions.sky_blue_over_red,
            "sensor": self.sensor,
            "lossless": self.precision.image_step <= 1,
        }
        return self.provides | {fact for fact, holds in implied.items() if holds}


class Evidence:
    """Some stored frames and their declaration, with the work that clauses share."""

    def __init__(
        self, stack: Stack, declared: Declared, sensor: str = "", main: "Evidence | None" = None
    ) -> None:
        """A camera of the rig has a name, and knows the main camera's evidence."""
        self.stack, self.declared, self.sensor, self._main = stack, declared, sensor, main
        self.before: Evidence | None = None  # in a clip, that of the stack before
        self._shared: dict[object, Any] = {}

    @property
    def main(self) -> "Evidence":
        return self._main or self

    def of_rig(self, name: str) -> "Evidence":
        """A camera's own tables take the place of the main camera's in its record."""
        stack = self.stack.rig[name]
        if record := self.stack.record:
            own = {key: record.get(rig_table(name, key), record.get(key)) for key in _OF_A_CAMERA}
            if rig_table(name, "camera") in record:  # no requirement has it drawn again
                own[FIRST + "camera"] = own["camera"]
            stack = replace(stack, record=record | {k: v for k, v in own.items() if v is not None})
        return Evidence(stack, self.declared.rig[name], name, self)

    def consecutive(self) -> Iterator[tuple["Evidence", int, int]]:
        """For each step that follows another of its clip: that one's evidence and position, and
        its own position."""
        for at, number in enumerate(self.stack.numbers.tolist()):
            earlier, follows = self if at else self.before, self.declared.follows(number)
            if earlier and follows and earlier.stack.numbers[at - 1] == number - 1:
                yield earlier, (at - 1) % len(earlier.stack), at

    def shared(self, derive: Callable[["Evidence"], Shared]) -> Shared:
        """`derive(self)`, worked out once however many clauses ask."""
        if derive not in self._shared:
            self._shared[derive] = derive(self)
        result: Shared = self._shared[derive]
        return result

    @property
    def program(self) -> Program:
        return _present(self.declared.program, "program")

    @property
    def library(self) -> Library:
        return _present(self.declared.library, "library")

    @property
    def lenses(self) -> Lens:
        """The stored intrinsics, one for each frame, as pinholes."""
        return Lens(_present(self.stack.intrinsics, "camera"))

    @property
    def distances_mm(self) -> Array:
        """Depth, or through a wide lens range."""
        name = self.declared.lens_model.distance_map
        return _present(self.stack.maps.get(name), name)

    @property
    def world_from_camera(self) -> Array:
        return _present(self.stack.world_from_camera, "camera")

    def camera(self, position: int) -> Camera:
        return _present(self.stack.frame(position).camera, "camera")

    @property
    def objects(self) -> Rows:
        return _present(self.stack.objects, "objects")

    @property
    def record(self) -> dict[str, Rows]:
        return _present(self.stack.record, "record")


def _present(value: Shared | None, name: str) -> Shared:
    if value is None:
        raise LookupError(f"there is no {name}")
    return value


class Tolerance(NamedTuple):
    """The most that a clause may measure, and where that figure comes from."""

    value: float
    unit: str
    origin: str
    # If true, `value` is the chance that the clause ever refuses a clean run. The clause measures
    # -log10 of a p-value, and each look at the data spends a part of that chance (see budget.py).
    statistical: bool = False


class Reading(NamedTuple):
    """What a clause measured on each frame of a stack. More is worse, and NaN fails."""

    measured: Array  # (n,) float
    explain: Callable[[int], str] | None = None  # says what is wrong at a position in the stack
    where: Array | None = None  # (n, 2): the column and row of the worst pixel, or -1


def worst_by_frame(
    values: Array, owners: Array, frames: int, empty: float = 0.0
) -> tuple[Array, Array]:
    """Each frame's greatest value, or a NaN, and its row; `empty` and -1 if it has no rows."""
    worst, rows = np.full(frames, empty), np.full(frames, -1)
    with np.errstate(invalid="ignore"):
        np.maximum.at(worst, owners, values.astype(float))
    at_worst = np.flatnonzero((values == worst[owners]) | (values != values))
    rows[owners[at_worst]] = at_worst
    return worst, rows


@dataclass(frozen=True)
class FrameClause:
    """Something that holds of each frame by itself."""

    name: str
    statement: str
    needs: frozenset[str]
    tolerance: Tolerance
    measure: Callable[[Evidence], Reading]
    of_each_camera: bool = True  # or else of the main one, which stands for the whole step
    unmeasured: str = "no frame has anything to measure"  # why it is then skipped


@dataclass(frozen=True)
class PooledClause:
    """Something that holds of sums over frames, judged on each batch and on the run so far."""

    name: str
    statement: str
    needs: frozenset[str]
    tolerance: Tolerance
    tally: Callable[[Evidence], Array]  # float64; tallies of different frames add up
    judge: Callable[[Array, Declared], tuple[float, str]]  # the measure, and what it was
    of_each_camera: bool = True


Clause = FrameClause | PooledClause


@dataclass
class Result:
    """A clause's answer on a batch, or on the run up to a batch. It is plain JSON data."""

    clause: str
    scope: Literal["frame", "batch", "run"]
    status: Literal["pass", "fail", "skipped"]
    measured: float | None = None  # where the margin was least; None if skipped, crashed or NaN
    limit: float | None = None
    unit: str = ""
    detail: str = ""  # what was wrong, why it was skipped, or what it covered
    frames: list[int] = field(default_factory=list)  # those that failed
    marks: list[list[int]] = field(default_factory=list)  # [frame, column, row] of some failures
