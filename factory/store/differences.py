"""Encodes a map of distances. It is compiled, so only a writer imports it."""

from collections.abc import Iterator

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel


@kernel
def _take_differences(values: Array, escape: int, down: Array, small: Array, large: Array) -> int:
    """Returns how many are large. `down` has room for a row, and for the value before it."""
    (height, width), count = values.shape, 0
    down[width] = 0
    for row in range(height):
        line, above, out = values[row], values[max(row - 1, 0)], small[row * width :]
        down[0], unfit = down[width], 0
        for i in range(width):
            down[i + 1] = line[i] - above[i] * (row > 0)
        for i in range(width):
            left = np.int32(down[i + 1] - down[i])
            fits = -127 <= left <= 127
            out[i], unfit = left if fits else escape, unfit + (not fits)
        for i in range(width if unfit else 0):
            if out[i] == escape:
                large[count], count = down[i + 1] - down[i], count + 1
    return count


def differences_of(maps: Array, escape: int) -> Iterator[Array]:
    """Ground is level along rows and walls down columns, so a difference each way leaves little.

    What is left takes a byte a pixel. The few that do not fit are `escape`, and follow as int32.
    Each answer lasts until the next.
    """
    pixels = maps[0].size
    down, raw = np.empty(maps.shape[2] + 1, np.int32), np.empty(5 * pixels, np.int8)
    for one in np.ascontiguousarray(maps).view(np.int32):
        size = pixels + 4 * _take_differences(
            one, escape, down, raw[:pixels], raw[pixels:].view(np.int32)
        )
        yield raw[:size]
