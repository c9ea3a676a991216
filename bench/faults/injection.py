"""What a fault is, and how it gets into a run. Nothing outside the bench knows of it."""

import copy
import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar
from unittest.mock import patch

import xxhash

from framegate.factory.config.loading import Config
from framegate.factory.run.generating import Outcome, generate
from framegate.factory.run.seeding import first_sensor_seed
from framegate.renderer import Frame, Program, Seeds, StreetRenderer

Stage = Callable[..., Any]
Piece = TypeVar("Piece", bound=Callable[..., Any])


class Sound(StreetRenderer):
    """The real renderer, whose stages a fault may call, and the run that it works for."""

    def __init__(self, config: Config) -> None:
        super().__init__(config.program)
        self.config = config
        self._first_seed = first_sensor_seed(config)

    def number_of(self, seeds: Seeds) -> int:
        """The golden frame has no number of its own, and borrows one."""
        return (seeds.sensor - self._first_seed) % self.config.frames


def chosen(number: int, share: float) -> bool:
    """True for this share of all numbers, and always for the same ones."""
    return xxhash.xxh3_64_intdigest(b"%d" % number) < share * 2**64


def in_one_batch(config: Config, number: int) -> bool:
    return number // config.batch_size == config.frames // 2 // config.batch_size


@dataclass(frozen=True)
class Fault:
    """`piece` gives what replaces the renderer's attribute `place`, or patches the "factory"."""

    name: str
    about: str
    place: str
    piece: Callable[..., Any]
    share: float = 1.0  # of the frames, which go through the faulty stage
    one_batch: bool = False  # instead, those of the run's middle batch do
    after_run: bool = False  # the run is sound, and the fault is in the installation that verifies
    recorded: bool = True  # else the renderer is a plug-in that promises no record
    config: str = "lab"  # unless another is given
    settings: Mapping[str, object] = field(default_factory=dict)  # that it needs in the config
    study: str = ""  # what the reference study found


class Suite(dict[str, Fault]):
    """Faults by name. Its decorators take a name and a description from the function."""

    def __init__(self, config: str = "lab", settings: Mapping[str, object] | None = None) -> None:
        """The config that its faults are graded on, and what they all change in it."""
        self._usual: dict[str, Any] = {"config": config, "settings": settings or {}}

    def replaces(self, place: str, **details: Any) -> Callable[[Piece], Piece]:
        """For a function of a `Sound` that gives a stage, or of a config that gives a patch."""

        def add(piece: Piece) -> Piece:
            self._add(piece, place, piece, details)
            return piece

        return add

    def spoils(self, **details: Any) -> Callable[[Piece], Piece]:
        """For a function that alters a finished frame, as a bug on the way out would."""

        def add(spoil: Piece) -> Piece:
            self._add(spoil, "render", partial(_spoiling, spoil), details)
            return spoil

        return add

    def _add(self, named: Stage, place: str, piece: Stage, details: dict[str, Any]) -> None:
        name = named.__name__.replace("_", "-")
        self[name] = Fault(name, named.__doc__ or "", place, piece, **self._usual | details)


def _spoiling(spoil: Callable[[Frame], None], sound: Sound) -> Stage:
    def render(seeds: Seeds) -> Frame:
        frame = copy.deepcopy(sound.render(seeds))
        spoil(frame)
        return frame

    return render


class FaultyRenderer:
    """A renderer for one run. A fault of the factory leaves it sound."""

    def __init__(self, fault: Fault, config: Config, _program: Program | None = None) -> None:
        self._fault, self._sound = fault, Sound(config)
        self.provides = config.provides() - (set() if fault.recorded else {"record"})
        self._faulty = copy.copy(self._sound)
        if fault.place != "factory":
            setattr(self._faulty, fault.place, fault.piece(self._sound))

    def render(self, seeds: Seeds) -> Frame:
        fault, number = self._fault, self._sound.number_of(seeds)
        touched = chosen(number, fault.share)
        if fault.one_batch:
            touched = in_one_batch(self._sound.config, number)
        return (self._faulty if touched else self._sound).render(seeds)


def run_with(fault: Fault | None, config: Config, folder: str | os.PathLike[str]) -> Outcome:
    """Make, store and gate all of a run in this process. Refused batches are in its quarantine."""
    renderer = None
    patched: AbstractContextManager[object] = nullcontext()
    if fault and fault.place == "factory":
        patched = fault.piece(config)
    elif fault and not fault.after_run:
        renderer = partial(FaultyRenderer, fault, config)
    # The pictures kept with a refused batch cost more than a small batch, and decide nothing.
    with patched, patch("framegate.factory.reports.pictures.draw_refusal"):
        return generate(config, folder, workers=1, keep_going=True, renderer=renderer)
