"""The clause that says how much the witness could settle, class by class."""

import numpy as np

from framegate.gate.clause import Declared, Evidence, PooledClause, Tolerance
from framegate.gate.witness.grey_levels import comparison_of
from framegate.gate.witness.sampling import SHADED, probes_of
from framegate.renderer.frame import Array

# The few pixels of a rare class can all lie on an edge, so each count starts from so many.
_BENEFIT_OF_THE_DOUBT = 100


def _tally(evidence: Evidence) -> Array:
    """By class: pixels looked at and settled for their labels, then the same for their colour."""
    pixels, seen = evidence.shared(probes_of).found, evidence.shared(comparison_of)
    labels = evidence.stack.maps["semantic"][pixels["frame"], pixels["row"], pixels["column"]]
    counted = (
        (labels, labels >= 0),
        (labels, pixels["sure"]),
        (seen.label, seen.used),
        (seen.label, seen.settled),
    )
    counts = np.array([np.bincount(label.ravel(), count.ravel(), 256) for label, count in counted])
    return counts[:, list(evidence.declared.classes.names)]


def _judge(tally: Array, declared: Declared) -> tuple[float, str]:
    counts, names = tally.reshape(4, -1), declared.classes.names.values()
    unsettled = ((counts[::2] - counts[1::2]) / (counts[::2] + _BENEFIT_OF_THE_DOUBT)).max(axis=0)
    by_class = ", ".join(
        f"{name} {sure:.0f}/{probed:.0f} and {bounded:.0f}/{shaded:.0f}"
        for _, name, (probed, sure, shaded, bounded) in sorted(
            zip(-unsettled, names, counts.T, strict=True)
        )
        if probed or shaded
    )
    heading = "pixels settled/looked at, for labels and for colour, the worst class first"
    return unsettled.max(), f"{heading}: {by_class}"


COVERAGE = PooledClause(
    "coverage",
    "In every class, the witness settles enough of the pixels that it looks at for its "
    "silence to mean something.",
    SHADED,
    Tolerance(0.25, "share unsettled", "clean frames leave under 5% of a class"),
    _tally,
    _judge,
)
