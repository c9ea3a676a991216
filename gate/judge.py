"""Applies the clauses to a batch, a stack at a time, and to the run so far."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from time import perf_counter
from typing import Literal, NamedTuple

import numpy as np

from framegate.gate.clause import (
    NOTHING,
    Clause,
    Declared,
    Evidence,
    FrameClause,
    PooledClause,
    Result,
)
from framegate.gate.clauses import of_camera
from framegate.gate.numeric.budget import allowance, surprise
from framegate.renderer.data.outputs import TABLES
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Array

Tallies = dict[str, Array]

_MOST_MARKS = 16
_WAITING_BYTES = 2**22  # of records


class Findings(NamedTuple):
    """The answers on one batch, and the sums that the run's own answers need from it."""

    results: list[Result]
    tallies: Tallies


@dataclass(frozen=True)
class Gate:
    """Some clauses, a declaration, and a protocol's tolerances by clause name."""

    clauses: Sequence[Clause]
    declared: Declared
    tolerances: Mapping[str, float] = field(default_factory=dict)

    def cameras(self, clause: Clause) -> dict[str, Declared]:
        """Those that a clause judges, by name. The main camera's is empty."""
        cameras = {"": self.declared} | (self.declared.rig if clause.of_each_camera else {})
        return {
            name: declared
            for name, declared in cameras.items()
            if clause.needs <= declared.facts
            and (len(cameras) == 1 or clause in of_camera(declared))
        }

    def limit(self, clause: Clause, first: int | Array, stop: int | Array) -> Array:
        """The most that a clause may measure in one look at frames [first, stop)."""
        value = self.tolerances.get(clause.name, clause.tolerance.value)
        if not clause.tolerance.statistical:
            return np.full(np.shape(first), value)
        looks = 2 if isinstance(clause, PooledClause) else 1  # the batch, then the run
        looks *= 1 + len(self.declared.rig) * clause.of_each_camera
        return surprise(value * allowance(first, stop) / looks)

    def judge_run(self, tallies: Tallies, first: int, stop: int) -> list[Result]:
        """The pooled clauses on the whole run's tallies, as batch [first, stop) joins them."""
        return [
            self.judge_pooled(clause, tallies, "run", first, stop)
            for clause in self.clauses
            if isinstance(clause, PooledClause)
            and any(_tally_name(clause, camera) in tallies for camera in self.cameras(clause))
        ]

    def judge_pooled(
        self,
        clause: PooledClause,
        tallies: Tallies,
        scope: Literal["batch", "run"],
        first: int,
        stop: int,
    ) -> Result:
        """On the camera that comes out worst."""
        try:
            found = [
                (*clause.judge(tallies[_tally_name(clause, camera)], declared), camera)
                for camera, declared in self.cameras(clause).items()
                if _tally_name(clause, camera) in tallies
            ]
            measured, detail, camera = found[int(np.argmax([each[0] for each in found]))]
            detail = _in(camera) + detail
        except Exception as error:
            return Result(clause.name, scope, "fail", detail=_crashed(error))
        if measured == NOTHING:
            return Result(clause.name, scope, "skipped", detail=detail)
        limit = float(self.limit(clause, first, stop))
        status: Literal["pass", "fail"] = "pass" if measured <= limit else "fail"
        unit = clause.tolerance.unit
        return Result(clause.name, scope, status, _finite(measured), limit, unit, detail)


def _tally_name(clause: Clause, camera: str) -> str:
    return f"{clause.name} of {camera}" if camera else clause.name


def _in(camera: str) -> str:
    return f"in rig.{camera}, " if camera else ""


def add_tallies(total: Tallies, more: Tallies) -> Tallies:
    return total | {name: total.get(name, 0) + tally for name, tally in more.items()}


def _reads_tables_alone(clause: Clause) -> bool:
    return "record" in clause.needs and clause.needs <= set(TABLES) - {"rig"}


def _crashed(error: Exception) -> str:
    return f"could not be judged: {type(error).__name__}: {error}"


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


class Inspection:
    """One batch on its way through the gate: `add` each stack of it, then `finish`."""

    def __init__(self, gate: Gate, explained: int = 0) -> None:
        """It puts the first `explained` failures of each clause into words, beside the worst."""
        self._gate, self._explained = gate, explained
        self.explanations: dict[str, dict[int, str]] = defaultdict(dict)  # by clause and frame
        self.judged: dict[str, set[int]] = defaultdict(set)  # the frames that could have failed it
        self._tallies: Tallies = {}
        self._results = {clause.name: self._unjudged(clause) for clause in gate.clauses}
        self._running: dict[str, list[Clause]] = defaultdict(list)  # by camera
        for clause in gate.clauses:
            for camera in gate.cameras(clause):
                self._running[camera].append(clause)
        self._latest: dict[str, Evidence] = {}  # likewise
        self._waiting: list[Stack] = []
        self._least_margin = dict.fromkeys(self._results, math.inf)
        self.seconds: dict[str, float] = defaultdict(float)  # shared work counts for who asks first

    def _unjudged(self, clause: Clause) -> Result:
        missing = sorted(clause.needs - self._gate.declared.facts)
        reason = f"needs {', '.join(missing)}" if missing else getattr(clause, "unmeasured", "")
        scope: Literal["frame", "batch"] = "frame" if isinstance(clause, FrameClause) else "batch"
        return Result(clause.name, scope, "skipped", unit=clause.tolerance.unit, detail=reason)

    def resume_after(self, stack: Stack) -> None:
        """The frames before the batch, where a sequence may go on from them."""
        self._latest[""] = Evidence(stack, self._gate.declared)

    def add(self, stack: Stack) -> Evidence:
        """A few large frames fill a stack, so the clauses that read no pixels wait for more."""
        evidence = Evidence(stack, self._gate.declared)
        self._follow(evidence, [c for c in self._running[""] if not _reads_tables_alone(c)])
        for camera in self._gate.declared.rig:
            self._follow(evidence.of_rig(camera), self._running[camera])
        if any(map(_reads_tables_alone, self._running[""])):
            self._waiting.append(replace(stack, maps={}, rig={}, sweeps={}))
        tables = (table for held in self._waiting for table in (held.record or {}).values())
        if sum(table.rows.nbytes for table in tables) >= _WAITING_BYTES:
            self._judge_waiting()
        return evidence

    def _follow(self, evidence: Evidence, clauses: Sequence[Clause]) -> None:
        """A clip may go on from one stack into the next."""
        evidence.before = self._latest.get(evidence.sensor)
        self._apply(clauses, evidence)
        evidence.before = None
        if evidence.declared.numbering.steps > 1 or evidence.declared.followers:
            self._latest[evidence.sensor] = evidence

    def _judge_waiting(self) -> None:
        if self._waiting:
            evidence = Evidence(Stack.of_tables(self._waiting), self._gate.declared)
            self._apply(list(filter(_reads_tables_alone, self._running[""])), evidence)
            self._waiting = []

    def _apply(self, clauses: Sequence[Clause], evidence: Evidence) -> None:
        for clause in clauses:
            started = perf_counter()
            try:
                if isinstance(clause, FrameClause):
                    self._measure(clause, evidence)
                else:
                    tally = {_tally_name(clause, evidence.sensor): clause.tally(evidence)}
                    self._tallies = add_tallies(self._tallies, tally)
            except Exception as error:
                result = self._results[clause.name]
                result.status, result.measured, result.detail = "fail", None, _crashed(error)
                result.frames += evidence.stack.numbers.tolist()
                self._least_margin[clause.name] = -math.inf
            self.seconds[clause.name] += perf_counter() - started

    def _measure(self, clause: FrameClause, evidence: Evidence) -> None:
        reading, numbers = clause.measure(evidence), evidence.stack.numbers
        limits = self._gate.limit(clause, numbers, numbers + 1)
        margins = np.where(np.isnan(reading.measured), -np.inf, limits - reading.measured)
        failed, worst = np.flatnonzero(margins < 0), int(np.argmin(margins))
        result, explanations = self._results[clause.name], self.explanations[clause.name]
        self.judged[clause.name] |= set(numbers[reading.measured != NOTHING].tolist())

        @cache
        def explain(at: int) -> str:
            return _in(evidence.sensor) + reading.explain(at) if reading.explain else ""

        for at in failed[: max(self._explained - len(explanations), 0)].tolist():
            explanations[int(numbers[at])] = explain(at)
        if margins[worst] < self._least_margin[clause.name]:
            self._least_margin[clause.name] = margins[worst]
            result.status = "fail" if len(failed) else "pass"
            result.measured, result.limit = _finite(reading.measured[worst]), float(limits[worst])
            result.detail = ""
            if len(failed) and reading.explain:
                result.detail = f"frame {numbers[worst]}: {explain(worst)}"
        result.frames += numbers[failed].tolist()
        if reading.where is not None and not evidence.sensor:
            marks = np.column_stack([numbers, reading.where])[failed].astype(np.int64)
            result.marks = (result.marks + marks[marks[:, 1] >= 0].tolist())[:_MOST_MARKS]

    def finish(self, first: int, stop: int) -> Findings:
        """The answers on the batch, which is frames [first, stop) of its run."""
        self._judge_waiting()
        for clause in dict.fromkeys(c for clauses in self._running.values() for c in clauses):
            self._results[clause.name].frames = sorted(set(self._results[clause.name].frames))
            if isinstance(clause, PooledClause) and self._results[clause.name].status != "fail":
                started = perf_counter()
                result = self._gate.judge_pooled(clause, self._tallies, "batch", first, stop)
                self._results[clause.name] = result
                self.seconds[clause.name] += perf_counter() - started
        return Findings(list(self._results.values()), self._tallies)
