"""Sets two accounts of the same points against each other, cell by cell of the picture.

An account gives each point a miss, in units of what is allowed, or NaN. Things move and hide one
another, so some points miss under a true account too. But they do not all fit another one.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from framegate.gate.clause import Tolerance
from framegate.renderer.frame import Array

ODDS = Tolerance(6, "to 1", "clean clips, in which things move; cells of the picture vote")
FAR_OFF = 3

_CELLS = 12  # a side
_FEWEST_POINTS = 3  # of a cell that votes


class Votes(NamedTuple):
    cells: Array
    owners: Array  # the object that each point is on, or 0

    @classmethod
    def of(cls, pixels: Array, shape: tuple[int, ...], instance: Array | None) -> Self:
        columns, rows = np.rint(pixels).astype(int).clip(0, np.subtract(shape[::-1], 1)).T
        cells = rows * _CELLS // shape[0] * _CELLS + columns * _CELLS // shape[1]
        return cls(cells, np.zeros_like(cells) if instance is None else instance[rows, columns])

    def _counts(self, points: Array) -> Array:
        return np.bincount(self.cells[points], minlength=_CELLS**2)

    def cells_with(self, points: Array) -> int:
        return int(np.count_nonzero(self._counts(points) >= _FEWEST_POINTS))

    def odds(self, against: Array, in_favour: Array) -> float:
        """The object that speaks most against has no say: it may simply have moved."""
        if (objects := self.owners[against & (self.owners > 0)]).size:
            against = against & (self.owners != np.bincount(objects).argmax())
        lead = self._counts(against) - self._counts(in_favour)
        return np.count_nonzero(lead >= _FEWEST_POINTS) / (
            1 + np.count_nonzero(lead <= -_FEWEST_POINTS)
        )

    def odds_of(self, rival: Array, declared: Array) -> float:
        """From the points that fit one account and are far off under the other."""
        rival, declared = abs(rival), abs(declared)
        return self.odds((rival <= 1) & (declared > FAR_OFF), (declared <= 1) & (rival > FAR_OFF))


def fitted(misses: Callable[[Array], Array], start: Array, nudges: Array) -> Array:
    """The numbers near `start` under which most points fit: Gauss-Newton, ever deafer to outliers.

    `nudges` are small changes of each number.
    """
    numbers, off = start.astype(float), abs(misses(start))
    scale = np.median(off[off > FAR_OFF]) if (off > FAR_OFF).any() else 1
    for share in 1, 1, 0.75, 0.5, 0.5, 0.25, 0, 0:
        here = misses(numbers)
        slopes = np.array([misses(numbers + nudge) - here for nudge in np.diag(nudges)])
        known = np.isfinite(slopes).all(axis=0)
        here, slopes = here[known], slopes[:, known]
        weighted = slopes / (1 + (here / (2 * scale**share)) ** 2) ** 2
        curvature = weighted @ slopes.T
        damping = (1e-6 * np.trace(curvature) + 1e-12) * np.eye(len(numbers))
        numbers = numbers - nudges * np.linalg.solve(curvature + damping, weighted @ here)
    return numbers
