"""Do some scenes stay hard from one pass to the next, or is the model of difficulty wrong?

A comparator is regressed out of both passes, and their residuals correlate. A shared cause does
that, and so does a comparator that misfits both in the same way.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg, stats

from framegate.gate.errors import InputError
from framegate.gate.studies.sampling import NOMINAL_RATE, checked
from framegate.gate.studies.splines import spline_columns
from framegate.renderer.frame import Array

_KNOTS = 8
_ARTIFICIAL_SETS = 20
_ROWS_FOR_A_TERM = 3


@dataclass
class Residuals:
    """How the two passes' residuals go together. A correlation is not a share of variance."""

    correlation: float
    covariance: float
    interval: tuple[float, float]  # of the correlation


@dataclass
class PersistenceStudy:
    linear: Residuals
    flexible: Residuals
    misfit_alone: float  # the linear comparator's correlation where there is no shared cause
    misfit_alone_covariance: float
    misfit_alone_range: tuple[float, float]  # over the artificial sets
    reading: Literal["persistent", "misfit", "none"]


def persistence(first: ArrayLike, second: ArrayLike, inputs: ArrayLike) -> PersistenceStudy:
    """Regress `inputs`, (n,) or (n, k), out of two passes over the same n scenes."""
    first, second, inputs = checked(first=first, second=second, inputs=inputs)
    passes, scaled = np.column_stack([first, second]), stats.zscore(inputs.reshape(len(first), -1))
    line, curve = _basis([scaled]), _basis(_flexible_terms(scaled))
    if len(passes) < _ROWS_FOR_A_TERM * curve.shape[1]:
        raise InputError(
            f"The flexible comparator has {curve.shape[1]} terms, which need "
            f"{_ROWS_FOR_A_TERM * curve.shape[1]} rows, and there are {len(passes)}."
        )
    fitted = curve @ (curve.T @ passes)
    scale = np.sqrt(np.square(passes - fitted).sum(axis=0) / (len(passes) - curve.shape[1]))
    if (scale < 1e-9 * passes.std(axis=0)).any():
        raise InputError("The inputs explain a pass exactly. Is it one of them?")

    random = np.random.default_rng(0)
    artificial = [
        _residuals(fitted + scale * random.standard_normal(passes.shape), line)
        for _ in range(_ARTIFICIAL_SETS)
    ]
    correlations = [residuals.correlation for residuals in artificial]
    linear, flexible = _residuals(passes, line), _residuals(passes, curve)
    return PersistenceStudy(
        linear,
        flexible,
        misfit_alone=float(np.mean(correlations)),
        misfit_alone_covariance=float(np.mean([residuals.covariance for residuals in artificial])),
        misfit_alone_range=(min(correlations), max(correlations)),
        reading=(
            "persistent"
            if flexible.interval[0] > 0
            else "misfit"
            if linear.interval[0] > 0
            else "none"
        ),
    )


def _flexible_terms(inputs: Array) -> list[Array]:
    """A spline in each input, and the product of each pair."""
    places = np.linspace(0, 1, _KNOTS)
    splines = [spline_columns(values, np.quantile(values, places)) for values in inputs.T]
    return [*splines, *(one * other for one, other in combinations(inputs.T, 2))]


def _basis(terms: list[Array]) -> Array:
    """Orthonormal columns that span the terms and a constant."""
    return np.asarray(linalg.orth(np.column_stack([np.ones(len(terms[0])), *terms])))


def _residuals(passes: Array, basis: Array) -> Residuals:
    residuals = passes - basis @ (basis.T @ passes)
    one, other = (residuals / residuals.std(axis=0)).T
    correlation = float(np.mean(one * other))
    # Each row's influence, so that the interval holds where some rows are noisier in both passes.
    influence = one * other - correlation * (one**2 + other**2) / 2
    freedom = len(passes) - basis.shape[1]
    margin = float(stats.t.isf(NOMINAL_RATE / 2, freedom) * influence.std() / np.sqrt(freedom))
    interval = max(correlation - margin, -1.0), min(correlation + margin, 1.0)
    return Residuals(correlation, float(np.cov(residuals.T)[0, 1]), interval)
