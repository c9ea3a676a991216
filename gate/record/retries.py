"""Tests the draws of later tries, whose number depends on the draws before them.

Given all that came before, each is still a fresh draw. So a sum of their centred quantiles is a
martingale, and Robbins's normal mixture bounds it however the tries came to stop.
"""

import numpy as np

from framegate.gate.record.knobs import Knobs, Located
from framegate.renderer.frame import Array
from framegate.renderer.spec.scene import Population

_SUMS = ("lies to one side", "is too narrow or too wide", "follows the try before")
_PRIOR_VARIANCE = 2.0  # the mixture's; any value is valid, and this suits some hundreds of tries


def _redrawn(knobs: Knobs) -> Array:
    """The knobs that a later try draws again, and that vary."""
    columns = [column not in Population.knobs() for column in knobs.draw_table.columns]
    return np.flatnonzero(knobs.varies & np.tile(columns, len(knobs.draw_table.laws)))


def tally_size(knobs: Knobs) -> int:
    return 2 * len(_SUMS) * len(_redrawn(knobs))


def tally_retries(table: Located) -> Array:
    """For each knob: three sums of weight x a centred uniform, and their bounds on variance."""
    rows, knobs = np.flatnonzero(table.retried), table.knobs
    knob, valid = table.knob[rows], table.cell >= 0
    quantile, before = (np.where(valid[at], table.quantile[at], 0) for at in (rows, rows - 1))
    terms = ((1, quantile), (knobs.continuous[knob], 2 * abs(quantile) - 0.5), (before, quantile))
    sums = [
        np.bincount(knob.ravel(), np.broadcast_to(part, knob.shape).ravel(), len(knobs.names))
        for weight, uniform in terms
        for part in (weight * uniform, np.square(weight) / 12)
    ]
    return np.array(sums, float)[:, _redrawn(knobs)].ravel()


def least_likely(knobs: Knobs, tally: Array) -> tuple[float, int, str]:
    """Its p-value, the number of tests, and what was seen."""
    sums, variances = tally.reshape(len(_SUMS), 2, len(_redrawn(knobs))).swapaxes(0, 1)
    if not variances.any():
        return 1.0, 0, ""
    spread = variances + _PRIOR_VARIANCE
    p = np.sqrt(spread / _PRIOR_VARIANCE) * np.exp(-(sums**2) / (2 * spread))
    which, at = divmod(int(p.argmin()), p.shape[1])
    name, tries = knobs.names[_redrawn(knobs)[at]], 12 * variances[0, at]
    seen = f"{name} {_SUMS[which]} in {tries:.0f} later tries"
    return float(p[which, at]), p.size, seen
