"""What the lens does to a sharp picture, a row at a time: blur, and lateral colour.

A row is flat: red, green and blue of each pixel in turn. Beyond the picture, its edge repeats.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import exp
from framegate.renderer.numeric.jit import inline, step
from framegate.renderer.spec.constants import BLUR_REACH_SD
from framegate.renderer.spec.sensor import SensorSection

F = np.float32


class Blur(NamedTuple):
    """Room to work in."""

    taps: Array
    padded: Array
    whole: Array  # the blurred picture, which only lateral colour needs


def blur_for(sensor: SensorSection, width: int, height: int) -> Blur:
    radius = int(BLUR_REACH_SD * sensor.blur_px.high) + 2
    padded, whole = np.zeros(3 * width + 6 * radius, F), np.empty((height, 3 * width), F)
    return Blur(np.zeros(radius + 1, F), padded, whole)


@step
def set_taps(sd: float, taps: Array) -> int:
    """A sampled Gaussian from its middle outwards. Returns its radius."""
    radius = int(np.ceil(BLUR_REACH_SD * sd))
    total = taps[0] = 1.0
    for tap in range(1, radius + 1):
        taps[tap] = exp(max(-0.5 * tap * tap / (sd * sd), -30.0))
        total += 2.0 * taps[tap]
    for tap in range(radius + 1):
        taps[tap] /= total
    return radius


@inline
def _add_pair(out: Array, weight: np.float32, one: Array, other: Array) -> None:
    for i in range(len(out)):
        out[i] += weight * (one[i] + other[i])


@step
def blur_row(rows: Array, row: int, radius: int, space: Blur, blurred: Array) -> None:
    """Down the columns and then along the row."""
    (height, values), margin = rows.shape, 3 * radius
    padded, middle = space.padded, space.taps[0]
    line, source = padded[margin : margin + values], rows[row]
    for i in range(values):
        line[i] = middle * source[i]
    for tap in range(1, radius + 1):
        _add_pair(line, space.taps[tap], rows[max(row - tap, 0)], rows[min(row + tap, height - 1)])
    for i in range(margin):
        padded[i], padded[margin + values + i] = line[i % 3], line[values - 3 + i % 3]
    for i in range(values):
        blurred[i] = middle * line[i]
    for tap in range(1, radius + 1):
        _add_pair(blurred, space.taps[tap], padded[margin - 3 * tap :], padded[margin + 3 * tap :])


@inline
def _source(place: int, size: int, shrink: float) -> tuple[int, int, np.float32]:
    """The two pixels that a magnified one lies between, and the second's weight."""
    at = min(max(place - (place - (size - 1) / 2) * shrink, 0.0), size - 1.0)
    return int(at), min(int(at) + 1, size - 1), F(at - int(at))


@step
def fringe_row(rows: Array, row: int, corner_px: float, out: Array) -> None:
    """Red is magnified about the picture's middle, and blue is shrunk."""
    height, width = len(rows), rows.shape[1] // 3
    shrink = 2 * corner_px / np.sqrt(width * width + height * height)
    for green in range(1, 3 * width, 3):
        out[green] = rows[row, green]
    for channel in (0, 2):
        above, below, down = _source(row, height, shrink * (1 - channel))
        upper, lower = rows[above, channel:], rows[below, channel:]
        for column in range(width):
            left, right, across = _source(column, width, shrink * (1 - channel))
            i, j, back = np.uint64(3 * left), np.uint64(3 * right), F(1) - across
            a, b = upper[i] * back + upper[j] * across, lower[i] * back + lower[j] * across
            out[3 * column + channel] = a * (F(1) - down) + b * down
