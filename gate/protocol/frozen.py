"""A protocol: the tolerances, the canary's baseline and the exam's settings, under one hash."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from framegate.gate.clause import Clause, Result
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.numeric.budget import SURPRISE
from framegate.gate.verdict import Verdict

CANARY = "canary"
CANARY_FRAMES = 160
CANARY_FALSE_ALARM_RATE = 1e-3  # as low as fresh runs can confirm
BASELINE_RUNS, FEWEST_BASELINE_RUNS = 30, 10


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Baseline(_Record):
    """What the canary read on clean runs, and on which labelled set."""

    on: str  # relative to the protocol's file
    on_split: str | None
    images: str | None
    set_digest: str
    settings: ExamSettings  # its own copy: amending the exam does not move the canary
    aucs: list[Annotated[float, Field(ge=0, le=1)]] = Field(min_length=FEWEST_BASELINE_RUNS)


class OnNoise(_Record):
    """The detector, trained and graded with noise for labels."""

    auc: float
    sd: float
    interval_width: float
    largest_prediction: float  # in log odds


class DryRun(_Record):
    refused_by: list[str]  # the clauses that saw that a frame's labels were another's
    detector: OnNoise | None  # None for an amendment that leaves the exam alone


class Amendment(_Record):
    previous: str  # the digest of the protocol before it
    time: str
    reason: str
    changes: dict[str, tuple[float, float]]  # by key, as in tolerances.noise: before and after
    dry_run: DryRun | None = None  # None only while it is being tried

    @property
    def clauses(self) -> set[str]:
        keys = (key.split(".", 1) for key in self.changes)
        return {name for section, name in keys if section == "tolerances"}


class Protocol(_Record):
    """The values in force, and the amendments that led to them."""

    name: Literal["built-in", "frozen"] = "built-in"
    tolerances: dict[str, float]
    exam: ExamSettings = ExamSettings()
    canary: Baseline | None = None
    time: str | None = None
    config: dict[str, Any] | None = None  # what it was frozen on
    renderer: str | None = None  # its name, for people to read
    dry_run: DryRun | None = None
    amendments: list[Amendment] = []

    @classmethod
    def built_in(cls, clauses: Iterable[Clause]) -> Self:
        return cls(tolerances={clause.name: clause.tolerance.value for clause in clauses}).in_full()

    def in_full(self) -> Self:
        """With today's defaults written in, so that the digest covers them."""
        return self.model_validate(self.model_dump())

    @property
    def digest(self) -> str:
        """Of the values that it was given: spacing, line ends and later keys do not matter."""
        text = json.dumps(self.model_dump(mode="json", exclude_unset=True), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    def stored(self) -> dict[str, Any]:
        return {"digest": self.digest} | self.model_dump(mode="json", exclude_unset=True)

    @classmethod
    def from_stored(cls, data: Mapping[str, Any]) -> Self:
        """A ValueError if it does not match its digest, or its amendments do not lead to it."""
        protocol = cls.model_validate({key: data[key] for key in data.keys() - {"digest"}})
        if protocol.digest != data.get("digest"):
            raise ValueError("its values do not match its digest")
        if protocol.canary and CANARY not in protocol.tolerances:
            raise ValueError("its canary has no tolerance")
        protocol.versions()
        return protocol

    def values(self) -> dict[str, float]:
        """All that an amendment can change, by key."""
        sections = {"tolerances": self.tolerances, "exam": self.exam.model_dump()}
        return {f"{s}.{name}": v for s, values in sections.items() for name, v in values.items()}

    def amended(self, amendment: Amendment) -> Self:
        """A ValueError unless the amendment follows this very protocol."""
        values = self.values()
        stale = any(values.get(key) != old for key, (old, _) in amendment.changes.items())
        if stale or amendment.previous != self.digest:
            raise ValueError("an amendment does not follow the protocol before it")
        changes = {key: new for key, (_, new) in amendment.changes.items()}
        return self._with(changes, [*self.amendments, amendment])

    def versions(self) -> list[Self]:
        """From the protocol as it was frozen to this one."""
        versions = [self]
        for amendment in reversed(self.amendments):
            undone = {key: old for key, (old, _) in amendment.changes.items()}
            earlier = versions[0]._with(undone, versions[0].amendments[:-1])
            if earlier.amended(amendment).digest != versions[0].digest:
                raise ValueError("its amendments do not lead to its values")
            versions.insert(0, earlier)
        return versions

    def _with(self, values: Mapping[str, float], amendments: list[Amendment]) -> Self:
        if unknown := values.keys() - self.values().keys():
            raise ValueError(f"it has no {min(unknown)} to amend")
        data: dict[str, Any] = self.model_dump(exclude_unset=True) | {"amendments": amendments}
        for key, value in values.items():
            section, name = key.split(".", 1)
            data.setdefault(section, {})[name] = value
        return self.model_validate(data)


def rejudge(verdict: Verdict, then: Protocol, now: Protocol) -> Verdict:
    """A verdict given under one protocol, as it stands under another.

    No measurement depends on a tolerance, and each result keeps the one with the least margin. So
    the measurements stand, and only the limits of the amended clauses move.
    """
    results = [
        _rejudged(result, then.tolerances[result.clause], now.tolerances[result.clause])
        if then.tolerances.get(result.clause) != now.tolerances.get(result.clause)
        else result
        for result in verdict.results
    ]
    return verdict.with_results(results).model_copy(update={"protocol": now.digest})


def _rejudged(result: Result, old: float, new: float) -> Result:
    if result.measured is None or result.limit is None:  # skipped, crashed or NaN under any limit
        return result
    limit = result.limit + math.log10(old / new) if result.unit == SURPRISE else new
    if result.measured > limit:
        return replace(result, status="fail", limit=limit)
    return replace(result, status="pass", limit=limit, frames=[], marks=[])
