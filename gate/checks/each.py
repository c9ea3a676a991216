"""For the clauses that look at one frame at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from framegate.gate.clause import Evidence, Reading


class Finding(NamedTuple):
    """What a clause measured on one frame, and what to say if that is too much."""

    measured: float
    says: str = ""
    where: tuple[int, int] = (-1, -1)  # column, row


def each_frame(look: Callable[[Evidence, int], Finding]) -> Callable[[Evidence], Reading]:
    """A clause's `measure`, from a function of the evidence and a position in its stack."""

    def measure(evidence: Evidence) -> Reading:
        found = [look(evidence, position) for position in range(len(evidence.stack))]
        measured, says, where = zip(*found, strict=True)
        return Reading(np.array(measured, float), says.__getitem__, np.array(where))

    return measure
