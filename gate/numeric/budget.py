"""The false-alarm budget: how often a clean run of any length may be refused."""

import numpy as np

from framegate.gate.clause import Tolerance
from framegate.renderer.frame import Array

FALSE_ALARM_RATE = 1e-4
SHARES = 16  # no more than this many clauses and audits are statistical; each has one share
SURPRISE = "-log10 p"  # the unit of a statistical clause

_HALF_SPENT_AT_FRAME = 1000


def one_share(origin: str) -> Tolerance:
    """The tolerance of a statistical clause."""
    return Tolerance(FALSE_ALARM_RATE / SHARES, SURPRISE, origin, statistical=True)


def allowance(first: int | Array, stop: int | Array) -> Array:
    """The part of a share that a look at frames [first, stop) may spend.

    It is F(stop) - F(first) for F(n) = n / (n + 1000), so however a run is cut into looks, and
    however long it grows, the parts add up to less than 1.
    """
    start, end = np.add(first, 0.0), np.add(stop, 0.0)
    half = _HALF_SPENT_AT_FRAME
    return np.asarray(half * (end - start) / ((start + half) * (end + half)))


def surprise(p: float | Array) -> Array:
    """-log10 p, which is what a statistical clause measures. It stops at 300."""
    return np.asarray(-np.log10(np.clip(p, 1e-300, 1.0)) + 0.0)
