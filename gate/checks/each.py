"""For the clauses that look at one frame at a time, or at one step and the next."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from framegate.gate.clause import NOTHING, Evidence, Reading


class Finding(NamedTuple):
    """What a clause measured on one frame, and what to say if that is too much."""

    measured: float
    says: str | Callable[[], str] = ""  # a function, if finding the words takes time
    where: tuple[int, int] = (-1, -1)  # column, row


def worst(findings: Iterable[Finding]) -> Finding:
    return max(findings, key=lambda finding: finding.measured, default=Finding(NOTHING))


def reading_of(found: list[Finding]) -> Reading:
    measured, says, where = zip(*found, strict=True)
    return Reading(
        np.array(measured, float),
        lambda at: says[at]() if callable(says[at]) else says[at],
        np.array(where),
    )


def each_frame(look: Callable[[Evidence, int], Finding]) -> Callable[[Evidence], Reading]:
    """A clause's `measure`, from a function of the evidence and a position in its stack."""
    return lambda evidence: reading_of([look(evidence, at) for at in range(len(evidence.stack))])
