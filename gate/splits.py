"""Splits by lineage: a frame's split follows from its scene seed and the fractions alone."""

from collections.abc import Mapping

import numpy as np

from framegate.renderer.frame import Array


def scramble(values: Array) -> Array:
    """SplitMix64's output function, which makes numbers that count up look independent."""
    mixed = values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> 31))


def split_of(scene_seeds: Array, fractions: Mapping[str, float]) -> Array:
    """Each scene's split, as a position in `sorted(fractions)`."""
    ends = np.cumsum([fractions[name] for name in sorted(fractions)])
    # The constant keeps the split apart from any draw that a renderer makes from the same seed.
    uniform = (scramble(scene_seeds ^ np.uint64(int.from_bytes(b"lineage!"))) >> 11) / 2.0**53
    return np.searchsorted(ends / ends[-1], uniform, side="right").astype(np.uint8)
