"""What a clause is, what it may look at, and what it answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from framegate.gate.checks.assumptions import FLOOR, STREET, Assumptions, Sensor
from framegate.renderer.data.library import Library
from framegate.renderer.data.stack import Rows, Stack
from framegate.renderer.frame import Array
from framegate.renderer.spec.program import Program

Shared = TypeVar("Shared")

# What a clause measures on a frame that offers nothing to measure, such as no road in view.
NOTHING = -np.inf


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
    siblings: int = 1  # frames n * siblings to (n + 1) * siblings - 1 share a scene
    precision: Precision = Precision()
    stated_assumptions: Assumptions | None = None
    sensor: Sensor | None = None  # without a record

    @property
    def assumptions(self) -> Assumptions:
        """As stated; or else the street for frames with a record, and a bare floor for others."""
        return self.stated_assumptions or (STREET if "record" in self.provides else FLOOR)

    @property
    def facts(self) -> frozenset[str]:
        """`provides` and what follows from it. A clause runs if all that it `needs` is here."""
        implied = {
            "intrinsics": "camera" in self.provides,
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

    def __init__(self, stack: Stack, declared: Declared) -> None:
        self.stack = stack
        self.declared = declared
        self._shared: dict[object, Any] = {}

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
    def intrinsics(self) -> Array:
        return _present(self.stack.intrinsics, "camera")

    @property
    def world_from_camera(self) -> Array:
        return _present(self.stack.world_from_camera, "camera")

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


@dataclass(frozen=True)
class FrameClause:
    """A law that each frame obeys by itself."""

    name: str
    statement: str
    needs: frozenset[str]
    tolerance: Tolerance
    measure: Callable[[Evidence], Reading]


@dataclass(frozen=True)
class PooledClause:
    """A law on sums over frames, judged on each batch and again on the run so far."""

    name: str
    statement: str
    needs: frozenset[str]
    tolerance: Tolerance
    tally: Callable[[Evidence], Array]  # float64; tallies of different frames add up
    judge: Callable[[Array, Declared], tuple[float, str]]  # the measure, and what it was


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
