"""Applies the clauses to a batch, a stack at a time, and to the run so far."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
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

    def limit(self, clause: Clause, first: int | Array, stop: int | Array) -> Array:
        """The most that a clause may measure in one look at frames [first, stop)."""
        value = self.tolerances.get(clause.name, clause.tolerance.value)
        if not clause.tolerance.statistical:
            return np.full(np.shape(first), value)
        looks = 2 if isinstance(clause, PooledClause) else 1  # the batch, then the run
        return surprise(value * allowance(first, stop) / looks)

    def judge_run(self, tallies: Tallies, first: int, stop: int) -> list[Result]:
        """The pooled clauses on the whole run's tallies, as batch [first, stop) joins them."""
        return [
            self.judge_pooled(clause, tallies[clause.name], "run", first, stop)
            for clause in self.clauses
            if isinstance(clause, PooledClause) and clause.name in tallies
        ]

    def judge_pooled(
        self,
        clause: PooledClause,
        tally: Array,
        scope: Literal["batch", "run"],
        first: int,
        stop: int,
    ) -> Result:
        try:
            measured, detail = clause.judge(tally, self.declared)
        except Exception as error:
            return Result(clause.name, scope, "fail", detail=_crashed(error))
        if measured == NOTHING:
            return Result(clause.name, scope, "skipped", detail=detail)
        limit = float(self.limit(clause, first, stop))
        status: Literal["pass", "fail"] = "pass" if measured <= limit else "fail"
        unit = clause.tolerance.unit
        return Result(clause.name, scope, status, _finite(measured), limit, unit, detail)


def add_tallies(total: Tallies, more: Tallies) -> Tallies:
    return total | {name: total.get(name, 0) + tally for name, tally in more.items()}


def _reads_tables_alone(clause: Clause) -> bool:
    return "record" in clause.needs and clause.needs <= set(TABLES)


def _crashed(error: Exception) -> str:
    return f"could not be judged: {type(error).__name__}: {error}"


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


class Inspection:
    """One batch on its way through the gate: `add` each stack of it, then `finish`."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._tallies: Tallies = {}
        self._results = {clause.name: self._unjudged(clause) for clause in gate.clauses}
        self._running = [c for c in gate.clauses if c.needs <= gate.declared.facts]
        self._waiting: list[Stack] = []
        self._least_margin = dict.fromkeys(self._results, math.inf)
        self.seconds: dict[str, float] = defaultdict(float)  # shared work counts for who asks first

    def _unjudged(self, clause: Clause) -> Result:
        missing = sorted(clause.needs - self._gate.declared.facts)
        reason = f"needs {', '.join(missing)}" if missing else "no frame has anything to measure"
        scope: Literal["frame", "batch"] = "frame" if isinstance(clause, FrameClause) else "batch"
        return Result(clause.name, scope, "skipped", unit=clause.tolerance.unit, detail=reason)

    def add(self, stack: Stack) -> Evidence:
        """A few large frames fill a stack, so the clauses that read no pixels wait for more."""
        evidence = Evidence(stack, self._gate.declared)
        self._apply([c for c in self._running if not _reads_tables_alone(c)], evidence)
        if any(map(_reads_tables_alone, self._running)):
            self._waiting.append(replace(stack, maps={}))
        tables = (table for held in self._waiting for table in (held.record or {}).values())
        if sum(table.rows.nbytes for table in tables) >= _WAITING_BYTES:
            self._judge_waiting()
        return evidence

    def _judge_waiting(self) -> None:
        if self._waiting:
            evidence = Evidence(Stack.of_tables(self._waiting), self._gate.declared)
            self._apply(list(filter(_reads_tables_alone, self._running)), evidence)
            self._waiting = []

    def _apply(self, clauses: Sequence[Clause], evidence: Evidence) -> None:
        for clause in clauses:
            started = perf_counter()
            try:
                if isinstance(clause, FrameClause):
                    self._measure(clause, evidence)
                else:
                    tally = {clause.name: clause.tally(evidence)}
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
        result = self._results[clause.name]
        if margins[worst] < self._least_margin[clause.name]:
            self._least_margin[clause.name] = margins[worst]
            result.status = "fail" if len(failed) else "pass"
            result.measured, result.limit = _finite(reading.measured[worst]), float(limits[worst])
            result.detail = ""
            if len(failed) and reading.explain:
                result.detail = f"frame {numbers[worst]}: {reading.explain(worst)}"
        result.frames += numbers[failed].tolist()
        if reading.where is not None:
            marks = np.column_stack([numbers, reading.where])[failed].astype(np.int64)
            result.marks = (result.marks + marks[marks[:, 1] >= 0].tolist())[:_MOST_MARKS]

    def finish(self, first: int, stop: int) -> Findings:
        """The answers on the batch, which is frames [first, stop) of its run."""
        self._judge_waiting()
        for clause in self._running:
            self._results[clause.name].frames.sort()
            if isinstance(clause, PooledClause) and self._results[clause.name].status != "fail":
                started, tally = perf_counter(), self._tallies[clause.name]
                result = self._gate.judge_pooled(clause, tally, "batch", first, stop)
                self._results[clause.name] = result
                self.seconds[clause.name] += perf_counter() - started
        return Findings(list(self._results.values()), self._tallies)
