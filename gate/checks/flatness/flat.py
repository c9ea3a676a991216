"""Flat surfaces are flat under the declared camera.

Nobody says which surfaces are flat, so the clause counts short lines of pixels that are straight
under only one of two readings of the depth. Any reading straightens some lines of a curved surface,
but few of its long ones. So a rival counts only if it straightens a good share of both kinds.
"""

from typing import NamedTuple

import numpy as np

from framegate.gate.checks.causes import with_cause
from framegate.gate.checks.each import Finding, each_frame
from framegate.gate.checks.flatness.readings import (
    DepthReading,
    as_declared,
    fitted_rivals,
    fixed_rivals,
)
from framegate.gate.clause import DISTANCES, NOTHING, Evidence, FrameClause, Tolerance
from framegate.renderer.frame import Array

_BY_CHANCE = 12  # lines credited to the declared reading, so that a handful decides nothing
_EVEN = 0.6  # a line whose curvature varies by more than this share of itself crosses an edge
_BENT, _SHARPLY_BENT = 3, 10  # times what rounding allows
_GOOD_SHARE = 1 / 3  # in scenes of one sphere, cylinder or dome, a rival reaches about a fifth


class _Lines(NamedTuple):
    is_smooth: Array
    is_sloped: Array

    @classmethod
    def of(cls, declared: DepthReading) -> "_Lines":
        along = 1 / declared.stored_mm[[0, 3, 4, 5, 1]]
        curves, noise = np.diff(along, 2, axis=0), 8 * declared.errors_mm[4] * along[2] ** 2
        return cls(
            np.ptp(curves, axis=0) <= _EVEN * abs(curves).max(axis=0) + noise,
            np.ptp(along, axis=0) > 0.05 * along[2],
        )

    def straightened(self, rival: Array, declared: Array) -> int:
        """Of the lines that are bent as declared. Each argument is every line's worst bend."""
        kinds = (
            rival[self.is_smooth & (declared > least)] <= 1 for least in (_BENT, _SHARPLY_BENT)
        )
        counts = [
            int(mended.sum()) * (mended.sum() >= _GOOD_SHARE * len(mended)) for mended in kinds
        ]
        return int(min(counts))

    def odds(self, rival: Array, declared: Array) -> float:
        return self.straightened(rival, declared) / (_only(declared, rival) + _BY_CHANCE)


def _only(one: Array, other: Array) -> int:
    return int(np.count_nonzero((one <= 1) & (other > _BENT)))


@np.errstate(all="ignore")
def _flat(evidence: Evidence, position: int) -> Finding:
    (reading, lens), shape = as_declared(evidence, position), evidence.distances_mm.shape[1:]
    declared, lines, limit = reading.worst_bends(), _Lines.of(reading), FLAT.tolerance.value
    rivals = {says: rival.worst_bends() for says, rival in fixed_rivals(reading, lens, shape)}
    likeliest, bent = next(iter(rivals.values())), lines.is_smooth & (declared > _BENT)
    # Any fitted reading would bend these, so it could win only if as many were bent now.
    at_stake = _only(declared[lines.is_sloped], likeliest[lines.is_sloped])
    if np.count_nonzero(bent) > max(limit * _BY_CHANCE, at_stake):
        is_guessed = evidence.stack.intrinsics is None
        fitted = fitted_rivals(reading, reading.take(bent), lens.focal_px[0], is_guessed=is_guessed)
        rivals |= {says: rival.worst_bends() for says, rival in fitted}
    odds = {says: lines.odds(rival, declared) for says, rival in rivals.items()}
    if max(*odds.values(), lines.odds(declared, likeliest)) <= limit:
        return Finding(NOTHING)

    def says() -> str:
        counts = {name: lines.straightened(rival, declared) for name, rival in rivals.items()}
        name = next(name for name, count in counts.items() if count >= 0.9 * max(counts.values()))
        passes = all(lines.odds(other, rivals[name]) <= limit for other in rivals.values())
        symptom = (
            f"flat surfaces are bent: {counts[name]} lines of pixels are straight only under "
            f"another reading, and {_only(declared, rivals[name])} only as declared"
        )
        return with_cause(symptom, name if passes and odds[name] > limit else None)

    return Finding(max(odds.values()), says)


FLAT = FrameClause(
    "flat",
    "No other reading of the depth makes many more surfaces flat than the declared one.",
    frozenset({DISTANCES}),
    Tolerance(3, "to 1", "clean frames; straight means to within half a depth step"),
    each_frame(_flat),
    unmeasured="under no reading is enough of the depth flat to tell range from planar z",
)
