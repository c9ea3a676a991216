"""Whether a mutant's frames differ from the sound ones only as another seed's would.

It is decided from the output alone, with no clause of the gate, and never from where the token is.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from scipy.stats import ks_2samp

from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array, Frame

_OTHER_NUMBERS = 0.5  # below this correlation with the sound ones, numbers are new, not nudged
_CHANCE = 1e-3  # that honest new draws are taken for a fault
_FEWEST_ROWS = 20
_LAGS = (1, 2, 3, 4, 8, 16, 32, 64)


def _correlation(one: Array, other: Array) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(np.sum(one * other) / (np.sqrt(np.sum(one**2) * np.sum(other**2)) or np.inf))


def _echoes(noise: Array) -> Array:
    """Its correlation with itself, some frames, rows, columns or channels on, and diagonally."""
    turned = [np.moveaxis(noise, axis, 0) for axis in range(4)]
    pairs = [(t[lag:], t[:-lag]) for t in turned for lag in _LAGS if 2 * lag <= len(t) + 1]
    pairs += [(noise[:, 1:, 1:], noise[:, :-1, :-1]), (noise[:, 1:, :-1], noise[:, :-1, 1:])]
    return np.array([_correlation(*pair) for pair in pairs if pair[0].size])


def other_noise(sound: Array, mutant: Array) -> bool:
    """Each is the images less the noise-free ones: new numbers, as strong and as independent."""
    levels = np.linspace(-20.5, 20.5, 42)
    below = [np.searchsorted(np.sort(n, axis=None), levels) / n.size for n in (sound, mutant)]
    return bool(
        _correlation(sound, mutant) < _OTHER_NUMBERS
        and abs(mutant.std() - sound.std()) < 0.01 * sound.std()
        and np.all(abs(below[0] - below[1]) < 0.005)
        and np.all(abs(_echoes(mutant) - _echoes(sound)) < 0.02)
    )


def _groups(frames: Sequence[Frame], table: str) -> dict[float, tuple[Array, Array]]:
    """For each group of a table of draws: which frame and member each row is, and its draws."""
    joined = Rows.join([frame.record[table] for frame in frames if frame.record])
    values = structured_to_unstructured(joined.rows).astype(float)
    keys = joined.owners() * 2**16 + joined.rows["index"].astype(np.int64)
    members = {group: joined.rows["group"] == group for group in np.unique(joined.rows["group"])}
    return {group: (keys[mine], values[mine, 2:]) for group, mine in members.items()}


def _links(draws: Array) -> Array:
    """The correlations between columns, and of each with itself one row on."""
    centred = draws - draws.mean(axis=0)
    units = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-30)
    return np.append(
        units.T @ units * (1 - np.eye(draws.shape[1])), np.sum(units[1:] * units[:-1], 0)
    )


def _pairs(
    sound: Sequence[Frame], mutant: Sequence[Frame], tables: Collection[str]
) -> Iterator[tuple[Array, Array, Array, Array]]:
    for table in tables:
        ours, theirs = _groups(sound, table), _groups(mutant, table)
        for group in ours.keys() & theirs.keys():
            if min(len(ours[group][0]), len(theirs[group][0])) >= _FEWEST_ROWS:
                yield *ours[group], *theirs[group]


def other_draws(sound: Sequence[Frame], mutant: Sequence[Frame], tables: Collection[str]) -> bool:
    """Some draws are new numbers, and all are as spread, as distinct and as independent."""
    chances, likenesses = [], []
    for keys, ours, other_keys, theirs in _pairs(sound, mutant, tables):
        if np.any(
            abs(_links(ours) - _links(theirs)) > 8 * np.sqrt(1 / len(ours) + 1 / len(theirs))
        ):
            return False
        _, here, there = np.intersect1d(keys, other_keys, return_indices=True)
        for one, other in zip(ours.T, theirs.T, strict=True):
            distinct = [len(np.unique(column)) / len(column) for column in (one, other)]
            if distinct[0] > 0.9 > distinct[1]:
                return False
            chances.append(ks_2samp(one, other, method="asymp").pvalue)
            if np.any(one[here] != other[there]):
                likenesses.append(_correlation(one[here], other[there]))
    new = bool(likenesses) and np.median(likenesses) < _OTHER_NUMBERS
    return bool(new and min(chances) > _CHANCE / len(chances))
