"""Splits by lineage: a scene is dealt to a split, and takes its seed from that split's own."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array

_MOST_SCENES = 2**32


def scramble(values: Array) -> Array:
    """SplitMix64's output function, which makes numbers that count up look independent."""
    mixed = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> 31))


def split_of(keys: Array, fractions: Mapping[str, float]) -> Array:
    """Deal numbers into splits, each given as a position in `sorted(fractions)`."""
    ends = np.cumsum([fractions[name] for name in sorted(fractions)])
    # The constant keeps the split apart from any draw that a renderer makes from the same seed.
    uniform = (scramble(keys ^ np.uint64(int.from_bytes(b"lineage!"))) >> 11) / 2.0**53
    return np.searchsorted(ends / ends[-1], uniform, side="right").astype(np.uint8)


class Lineage(NamedTuple):
    """A run's scenes. Scene n has the seed that lies n after its split's first.

    That first seed follows from the split's name, so a scene of `train` is in no run's `test`.
    """

    fractions: Mapping[str, float]
    key: int  # decides the dealing
    first_seeds: Mapping[str, int]

    def scenes(self, numbers: Array) -> tuple[Array, Array]:
        """The seeds and the splits of the scenes with these numbers."""
        splits = split_of(self.key + numbers, self.fractions)
        return self._first_seeds()[splits] + numbers, splits

    def holds(self, seeds: Array, splits: Array) -> Array:
        """For each seed, whether it is that of a scene of the split beside it."""
        numbers = seeds - self._first_seeds()[splits]
        return np.asarray((numbers < _MOST_SCENES) & (self.scenes(numbers)[1] == splits))

    def _first_seeds(self) -> Array:
        return np.array([self.first_seeds[name] for name in sorted(self.fractions)], np.uint64)
