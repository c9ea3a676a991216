"""Resampling of rows that come in related groups."""

from collections.abc import Iterator

import numpy as np

from framegate.renderer.frame import Array


def resampled_weights(groups: Array, resamples: int) -> Iterator[Array]:
    """How often each row is drawn, when whole groups are drawn afresh. It is seeded."""
    _, group = np.unique(groups, return_inverse=True)
    count = group.max() + 1
    random = np.random.default_rng(0)
    for _ in range(resamples):
        yield np.bincount(random.integers(count, size=count), minlength=count)[group]


def middle_95(resampled: Array) -> Array:
    """The percentile interval along the first axis, of the resamples that have an answer."""
    return np.asarray(np.nanpercentile(resampled, [2.5, 97.5], axis=0))
