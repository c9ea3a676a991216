"""Runs each fault through the real factory, and reads the gate's verdicts against a control run."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from framegate.bench.comparing import fired_in, stored_batches
from framegate.bench.faults.export import ExportFault, try_export
from framegate.bench.faults.injection import Fault, FaultyRenderer, run_with
from framegate.bench.faults.suites import FAULTS
from framegate.bench.parallel import mapped
from framegate.factory.config.loading import Config, load_config
from framegate.factory.run.seeding import plan_rows
from framegate.factory.verifying.verification import verify
from framegate.gate.clause import Result
from framegate.gate.provenance.digests import digests_of
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Array, Frame

CONFIDENCE = 0.95
_AUDITS = ("integrity", "replay")
_ORDERS = 2000  # simulated inspections of a run
_SAMPLE = 100  # frames made again under a fault that comes after the run
_SMALL_PIXELS = 20_000


@dataclass
class Grade:
    """What the gate made of one fault, or of the control."""

    name: str
    about: str
    frames: int
    touched: int = 0  # frames that are stored otherwise than in the control
    flagged: int = 0  # those of them that a per-frame clause flags; audits do not count
    fired: dict[str, int] = field(default_factory=dict)  # how many frames each named; 0 if pooled
    batches: int = 0
    refused: int = 0
    study: str = ""
    clips: tuple[int, int] | None = None  # of those that it touched: how many failed, and of all
    example: tuple[int, Frame, Frame] | None = None  # a frame's number, clean and faulty

    @property
    def caught(self) -> bool:
        return bool(self.fired)

    @property
    def missed(self) -> bool:
        return self.touched > 0 and not self.caught

    @property
    def has_effect(self) -> bool:
        return self.touched > 0 or self.caught

    @property
    def f(self) -> float:
        return self.touched / self.frames

    @property
    def c(self) -> float:
        return self.flagged / max(self.touched, 1)

    @property
    def k95(self) -> int | None:
        """How many frames the per-frame clauses must see for 95% detection; None for never."""
        if self.flagged in (0, self.frames):
            return 1 if self.flagged else None
        return math.ceil(math.log(1 - CONFIDENCE) / math.log(1 - self.f * self.c))

    @property
    def k95_simulated(self) -> int | None:
        """The same, from inspecting the run's own frames in random orders."""
        if not self.flagged:
            return None
        random = np.random.default_rng(0)
        waits = [random.choice(self.frames, self.flagged, False).min() + 1 for _ in range(_ORDERS)]
        return int(np.quantile(waits, CONFIDENCE, method="higher"))

    def as_json(self) -> dict[str, object]:
        derived = ("caught", "f", "c", "k95", "k95_simulated")
        plain = {name: value for name, value in vars(self).items() if name != "example"}
        return (
            plain | {name: getattr(self, name) for name in derived} | {"caught_by": [*self.fired]}
        )


def bench_config(
    source: str, faults: Iterable[Fault], frames: int | None = None, seed: int | None = None
) -> Config:
    """Small frames come as the study's did, in ten batches of 100; large ones in four of 50."""
    settings = {key: value for fault in faults for key, value in fault.settings.items()}
    camera = load_config(source, settings).camera
    usual, batches = (1000, 10) if camera.width * camera.height <= _SMALL_PIXELS else (200, 4)
    frames = frames or usual
    settings["batch_size"] = min(max(math.ceil(frames / batches), 50), 100)
    return load_config(source, settings, frames=frames, seed=seed)


def _stored(folder: Path, frames: int) -> tuple[Array, Array]:
    """Each frame's digests as stored, whatever the manifest says, its split, and objects' pixels.

    A frame that was withheld has zeros.
    """
    digests, pixels = np.zeros((frames, 3), np.uint64), np.zeros(frames)
    for batch in stored_batches(folder):
        manifest = batch.manifest()
        digests[manifest.frame, 2] = manifest.split
        for stack in batch.stacks(manifest):
            digests[stack.numbers, :2] = np.transpose(digests_of(stack))
            pixels[stack.numbers] = np.count_nonzero(stack.maps["instance"], axis=(1, 2))
    return digests, pixels


def _frame(folder: Path, number: int) -> Frame:
    batch = [batch for batch in stored_batches(folder) if batch.first <= number][-1]
    return batch.stack_at(batch.manifest(), number).frame(0)


def _verdicts(grade: Grade, folder: Path) -> list[Result]:
    """Note what fired, and give the failures that are no audit's."""
    verdicts = [batch.verdict() for batch in stored_batches(folder)]
    grade.fired, grade.batches = fired_in(verdicts), len(verdicts)
    grade.refused = sum(not verdict.passed for verdict in verdicts)
    return [r for verdict in verdicts for r in verdict.failures if r.clause not in _AUDITS]


@dataclass(frozen=True)
class _Trial:
    config: Config
    control: Path
    digests: Array
    object_pixels: Array

    def __call__(self, name: str) -> Grade:
        fault = FAULTS[name]
        grade = Grade(name, fault.about, self.config.frames, study=fault.study)
        if fault.after_run:
            self._verify_with(fault, grade)
            return grade
        with TemporaryDirectory(dir=self.control.parent) as folder:
            run_with(fault, self.config, run := Path(folder))
            digests, _ = _stored(run, grade.frames)
            touched = np.flatnonzero(digests.any(axis=1) & np.any(digests != self.digests, axis=1))
            grade.touched = len(touched)
            failures = _verdicts(grade, run)
            flagged = {n for result in failures if result.scope == "frame" for n in result.frames}
            grade.flagged = len(flagged & set(touched.tolist()))
            if self.config.clip:
                clips = set((touched // self.config.steps).tolist())
                named = {n // self.config.steps for result in failures for n in result.frames}
                grade.clips = len(clips & named), len(clips)
            if len(in_both := touched[self.digests[touched].any(axis=1)]):
                number = self._telling(in_both)
                grade.example = number, _frame(self.control, number), _frame(run, number)
        return grade

    def _verify_with(self, fault: Fault, grade: Grade) -> None:
        """`verify` gives the verdict. The share touched is measured apart from it, on a sample."""
        renderer = partial(FaultyRenderer, fault, self.config)
        if differing := verify(self.control, renderer=renderer, workers=1).differing:
            grade.fired = {"replay": len(differing)}
        faulty, sample = renderer(), plan_rows(self.config, 0, min(grade.frames, _SAMPLE)).seeds()
        stacks = (Stack.of([0], [faulty.render(seeds)]) for seeds in sample)
        digests = np.array([np.ravel(digests_of(stack)) for stack in stacks])
        due = self.digests[: len(sample), :2]
        touched = np.flatnonzero(due.any(axis=1) & np.any(digests != due, axis=1))
        grade.touched = round(grade.frames * len(touched) / len(sample))
        if len(touched):
            number = self._telling(touched)
            grade.example = number, _frame(self.control, number), faulty.render(sample[number])

    def _telling(self, touched: Array) -> int:
        """One with plenty of objects in it, but not one filled by a single bus."""
        return int(sorted(touched, key=self.object_pixels.__getitem__)[3 * len(touched) // 4])


def grade_faults(
    config: Config,
    faults: Sequence[Fault],
    workers: int | None = None,
    advance: Callable[[int], None] = lambda _: None,
    exports: Sequence[ExportFault] = (),
) -> tuple[Grade, list[Grade]]:
    """The control's grade, and each fault's."""
    control, grades = Grade("control", "No fault.", config.frames), []
    with TemporaryDirectory(prefix="framegate-faults-") as folder:
        run_with(None, config, clean := Path(folder, "control"))
        _verdicts(control, clean)
        advance(1)
        trial = _Trial(config, clean, *_stored(clean, config.frames))
        for grade in mapped(trial, [fault.name for fault in faults], workers):
            grades.append(grade)
            advance(1)
        for fault in exports if not control.caught else ():
            found = try_export(clean, fault.format, fault)
            fired = {"read-back": len(found.flagged)} if found.evidence else {}
            counts = len(found.touched), len(found.touched & found.flagged)
            grades.append(Grade(fault.name, fault.about, config.frames, *counts, fired))
            advance(1)
        for format in {fault.format for fault in exports if not control.caught}:
            if (found := try_export(clean, format)).evidence:
                control.fired["read-back"] = len(found.flagged)
    return control, grades
