"""What the studies share: checked columns, and the bootstrap by group."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from framegate.gate.errors import InputError
from framegate.gate.numeric.bootstrap import resampled_weights
from framegate.renderer.frame import Array

NOMINAL_RATE = 0.05  # how often a study may give a wrong reading when there is nothing to find

_RESAMPLES = 500
_FEWEST_ROWS = 30
_FEWEST_GROUPS = 3


def checked(**columns: ArrayLike) -> list[Array]:
    """Finite float arrays with the same number of rows, none of them constant."""
    arrays = {name: np.asarray(values, float) for name, values in columns.items()}
    rows = {len(values) for values in arrays.values()}
    if len(rows) > 1:
        raise InputError(f"{', '.join(arrays)} must have the same number of rows.")
    if min(rows) < _FEWEST_ROWS:
        raise InputError(f"A study needs {_FEWEST_ROWS} rows or more, and has {min(rows)}.")
    for name, values in arrays.items():
        if not np.isfinite(values).all():
            raise InputError(f"{name} holds a value that is not a finite number.")
        if not np.ptp(values, axis=0).all():
            raise InputError(f"{name} has a column that is the same in every row.")
    return list(arrays.values())


def group_numbers(group: ArrayLike | None, rows: int) -> Array:
    """Each row's group, counted from 0. Without groups, each row is its own."""
    if group is None:
        return np.arange(rows)
    names, numbers = np.unique(group, return_inverse=True)
    if len(numbers) != rows:
        raise InputError(f"group has {len(numbers)} rows, and the other columns have {rows}.")
    if len(names) < _FEWEST_GROUPS:
        raise InputError(f"A study needs {_FEWEST_GROUPS} groups or more, and has {len(names)}.")
    return numbers


def bootstrap(statistic: Callable[[Array], Array], groups: Array) -> Array:
    """A statistic of row weights, on each resample of whole groups."""
    return np.array([statistic(weights) for weights in resampled_weights(groups, _RESAMPLES)])


def half_width(resampled: Array, groups: Array, outside: float = NOMINAL_RATE) -> Array:
    """Half of a Student interval. Percentiles are too narrow when the groups are few."""
    count = groups.max() + 1
    spread = np.nanstd(resampled, axis=0) * np.sqrt(count / (count - 1))
    return np.asarray(stats.t.isf(outside / 2, count - 1) * spread)
