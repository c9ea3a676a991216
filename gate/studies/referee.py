"""Which of two instruments does a leftover point at, when both are compared with a referee?

Wherever the two disagree, at least one departs from the referee. So anything that tracks their
disagreement correlates with both departures, and says nothing about which is wrong.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from framegate.gate.errors import InputError
from framegate.gate.studies.sampling import (
    NOMINAL_RATE,
    bootstrap,
    checked,
    group_numbers,
    half_width,
)
from framegate.renderer.frame import Array

Reading = Literal["neither", "first", "second", "both"]

_READINGS: tuple[Reading, ...] = ("neither", "first", "second", "both")
_ROWS_ALIKE = 10  # this many rows, next to each other in disagreement, are exchangeable


@dataclass
class Correlations:
    """Rank partial correlations of the leftover with each instrument's departure."""

    first: float
    second: float
    first_interval: tuple[float, float]
    second_interval: tuple[float, float]
    first_expected: float  # what the reading takes as no effect
    second_expected: float
    reading: Reading


@dataclass
class RefereeStudy:
    uncontrolled: Correlations  # given the three readings; judged against zero
    controlled: Correlations  # given the disagreement too; judged against independent errors


def referee(
    first: ArrayLike,
    second: ArrayLike,
    referee: ArrayLike,
    leftover: ArrayLike,
    group: ArrayLike | None = None,
) -> RefereeStudy:
    """Correlate `leftover` with |first - referee| and |second - referee|. Trust `controlled`."""
    first, second, referee, leftover = checked(
        first=first, second=second, referee=referee, leftover=leftover
    )
    groups = group_numbers(group, len(first))
    disagreement = abs(first - second)
    readings = [first, second, referee]
    departures = _ranks([abs(first - referee), abs(second - referee)])
    ranked = _ranks([leftover])[:, 0]

    # What is left of the leftover once all that shuffling among like rows would keep is taken out.
    _, alike = np.unique(rankdata(disagreement, "min") // _ROWS_ALIKE, return_inverse=True)
    beyond = ranked - (np.bincount(alike, ranked) / np.bincount(alike))[alike]

    plain = np.column_stack([departures, ranked, ranked, _ranks(readings)])
    full = np.column_stack([departures, ranked, beyond, _ranks([*readings, disagreement])])
    # A leftover may grow with trouble, as an error does, or shrink, as a confidence does.
    direction = np.sign(_correlations(np.cov(plain.T))[0].sum())
    return RefereeStudy(_judge(plain, groups, direction), _judge(full, groups, direction))


def _ranks(columns: list[Array]) -> Array:
    return np.asarray(rankdata(columns, axis=1).T / len(columns[0]))


def _covariance(columns: Array, weights: Array) -> Array:
    shares = weights / weights.sum()
    mean = shares @ columns
    return np.asarray((columns.T * shares) @ columns - np.outer(mean, mean))


def _correlations(covariance: Array) -> Array:
    """Each departure's partial correlation, and the part of it that is not expected: (..., 2, 2).

    The columns are two departures, the leftover, its unexpected part, and then the controls.
    """
    across, controls = covariance[..., :4, 4:], covariance[..., 4:, 4:]
    partial = covariance[..., :4, :4] - across @ np.linalg.pinv(controls, 1e-10, True) @ across.mT
    variance = np.diagonal(partial, axis1=-2, axis2=-1)[..., None, :]
    variance = np.where(variance > 1e-12, variance, np.nan)
    return np.asarray(partial[..., 2:, :2] / np.sqrt(variance[..., :2] * variance[..., 2:3]))


def _judge(columns: Array, groups: Array, direction: float) -> Correlations:
    observed, unexpected = _correlations(np.cov(columns.T))
    if np.isnan(observed).any():
        raise InputError(
            "The leftover or a departure follows from the controls alone, so nothing is left to "
            "correlate. Are two of the columns the same?"
        )
    resampled = _correlations(bootstrap(lambda weights: _covariance(columns, weights), groups))
    margin = half_width(resampled[:, 0], groups)
    blamed = direction * unexpected > half_width(resampled[:, 1], groups, NOMINAL_RATE / 2)
    low, high = np.clip([observed - margin, observed + margin], -1, 1).tolist()
    expected = (observed - unexpected).tolist()
    return Correlations(
        first=float(observed[0]),
        second=float(observed[1]),
        first_interval=(low[0], high[0]),
        second_interval=(low[1], high[1]),
        first_expected=expected[0],
        second_expected=expected[1],
        reading=_READINGS[int(blamed @ (1, 2))],
    )
