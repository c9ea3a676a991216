"""The clause that says how much the witness could settle, class by class."""

import numpy as np

from framegate.gate.clause import Declared, Evidence, PooledClause, Tolerance
from framegate.gate.witness.grey_levels import comparison_of
from framegate.gate.witness.testimony import SHADED, testimony_of
from framegate.renderer.classes import CLASS_NAMES
from framegate.renderer.frame import Array

# A few pixels of a tiny run can all lie on an edge, so each count starts from this many sure ones.
_BENEFIT_OF_THE_DOUBT = 100


def _by_class(labels: Array, counted: Array) -> Array:
    return np.bincount(labels.ravel(), counted.ravel(), 256)[list(CLASS_NAMES)]


def _tally(evidence: Evidence) -> Array:
    """Pixels aimed at and settled for their labels, then the same for their colour."""
    pixels, seen = evidence.shared(testimony_of).labelled, evidence.shared(comparison_of)
    bounded = seen.used[..., 0] & (seen.slack < 0.01 * seen.linear + 0.001).all(axis=4)
    labels = [_by_class(pixels["label"], c) for c in (np.ones(len(pixels)), pixels["sure"])]
    return np.array([*labels, _by_class(seen.label, seen.used), _by_class(seen.label, bounded)])


def _judge(tally: Array, _: Declared) -> tuple[float, str]:
    counts = tally.reshape(4, -1)
    by_class = ", ".join(
        f"{name} {sure:.0f}/{aimed:.0f} and {bounded:.0f}/{shaded:.0f}"
        for name, (aimed, sure, shaded, bounded) in zip(CLASS_NAMES.values(), counts.T, strict=True)
        if aimed
    )
    totals = counts.sum(axis=1) + _BENEFIT_OF_THE_DOUBT
    unsettled = 1 - min(totals[1::2] / totals[::2])
    return unsettled, f"pixels settled/aimed at, for labels and for colour: {by_class}"


COVERAGE = PooledClause(
    "coverage",
    "The witness settles enough of the pixels that it aims at for its silence to mean something.",
    SHADED,
    Tolerance(0.9, "share unsettled", "clean frames of the bundled configs leave a few per cent"),
    _tally,
    _judge,
)
