"""The gate's own random numbers. They depend on a frame's number alone, never on its image."""

import numpy as np
import xxhash

from framegate.renderer.data.stack import Rows
from framegate.renderer.frame import Array


def uniforms(purpose: str, numbers: Array, count: int) -> Array:
    """(len(numbers), count) uniform numbers between 0 and 1, by MurmurHash3's finaliser."""
    bits = numbers.astype(np.uint64)[:, None] << np.uint64(16) | np.arange(count, dtype=np.uint64)
    bits ^= np.uint64(xxhash.xxh3_64_intdigest(purpose.encode()))
    for multiplier in (0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53, 0xFF51AFD7ED558CCD):
        bits ^= bits >> np.uint64(33)
        bits *= np.uint64(multiplier)
    return ((bits >> np.uint64(12)) + 0.5) / 2.0**52


def uniforms_by_row(purpose: str, numbers: Array, table: Rows, count: int) -> Array:
    """The same for each row of a table, by its frame and its place within the frame."""
    owners = table.owners()
    within = np.arange(len(owners)) - table.starts[owners]
    return uniforms(purpose, numbers[owners] * 2**14 + within, count)
