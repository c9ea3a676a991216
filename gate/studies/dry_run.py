"""Run an analysis with noise for outcomes, before anyone sees a real one.

A null reading is not enough: a broken analysis often gives one, inside an enormous interval.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from framegate.gate.numeric.bootstrap import middle_95
from framegate.gate.studies.sampling import (
    NOMINAL_RATE,
    bootstrap,
    checked,
    group_numbers,
    half_width,
)
from framegate.gate.studies.splines import spline_columns
from framegate.renderer.frame import Array

Knots = Literal["percentile", "fixed"]

WIDEST_INTERVAL = 0.1  # in R2

_KNOTS = 6
_LEAST_SD = 0.001  # standardising a flatter column blows up the few rows where it is not zero
_PENALTIES = np.logspace(-3, 4, 30)
_MOST_FOLDS = 100
_NOISE_DRAWS = 20


@dataclass
class DryRunStudy:
    r2: float  # of predictions for groups that were left out
    interval: tuple[float, float]
    interval_width: float
    largest_prediction: float  # in size
    faults: list[str]


def dry_run(
    inputs: ArrayLike,
    group: ArrayLike,
    outcome: ArrayLike | None = None,
    knots: Knots = "percentile",
) -> DryRunStudy:
    """Predict `outcome` by ridge regression on splines of `inputs`.

    Without an outcome it draws 20 of unit normal noise and gives the worst, since a fault may
    show on only some of them.
    """
    (inputs,) = checked(inputs=inputs)
    if outcome is None:
        outcome = np.random.default_rng(0).standard_normal((len(inputs), _NOISE_DRAWS))
    inputs, outcomes = (a.reshape(len(a), -1) for a in checked(inputs=inputs, outcome=outcome))
    groups = group_numbers(group, len(inputs))
    predicted = _predict(
        np.hstack([_terms(values, knots) for values in inputs.T]), outcomes, groups
    )
    outside = NOMINAL_RATE / outcomes.shape[1]
    studies = [_judge(*pair, groups, outside) for pair in zip(outcomes.T, predicted.T, strict=True)]
    return max(studies, key=lambda study: (len(study.faults), study.interval_width))


def _judge(outcome: Array, predicted: Array, groups: Array, outside: float) -> DryRunStudy:
    errors = np.square(outcome - predicted)

    def explained(weights: Array) -> Array:
        spread = np.square(outcome - weights @ outcome / weights.sum())
        return np.asarray(1 - weights @ errors / (weights @ spread or np.nan))

    r2, resampled = float(explained(np.ones(len(outcome)))), bootstrap(explained, groups)
    low, high = middle_95(resampled).tolist()
    wildest, reach = (abs(values - outcome.mean()).max() for values in (predicted, outcome))
    faults = []
    if r2 > half_width(resampled, groups, outside):
        faults.append(f"non-null reading: R2 is {r2:.3f} where there should be nothing to find")
    if high - low > WIDEST_INTERVAL:
        faults.append(f"wide interval: {high - low:.3f} in R2, over the limit of {WIDEST_INTERVAL}")
    if wildest > reach:
        faults.append(
            f"oversized prediction: {wildest:.3g} from the mean, and no outcome is past {reach:.3g}"
        )
    return DryRunStudy(r2, (low, high), high - low, float(abs(predicted).max()), faults)


def _terms(values: Array, knots: Knots) -> Array:
    if knots == "fixed":
        return spline_columns(values, np.linspace(0, 1, _KNOTS))
    values = values / values.std()  # so that an input's unit cannot decide what is dropped
    columns = spline_columns(values, np.quantile(values, np.linspace(0.05, 0.95, _KNOTS)))
    return columns[:, columns.std(axis=0) >= _LEAST_SD]


def _predict(terms: Array, outcomes: Array, groups: Array) -> Array:
    """Leave each group out in turn; past a hundred groups, a hundredth of them."""
    folds, predicted = groups % _MOST_FOLDS, np.empty(outcomes.shape)
    model = make_pipeline(StandardScaler(), RidgeCV(alphas=_PENALTIES, alpha_per_target=True))
    for fold in np.unique(folds):
        unseen = folds == fold
        model.fit(terms[~unseen], outcomes[~unseen])
        predicted[unseen] = model.predict(terms[unseen]).reshape(-1, outcomes.shape[1])
    return predicted
