"""Automatic exposure and white balance."""

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.spec.constants import (
    METER_FLOOR,
    METER_GRID,
    MOST_WHITE_BALANCE,
)

F = np.float32


@step
def _metered(radiance: Array, unlit: Array, channel: int) -> float:
    """The squared mean root over a grid of pixels, so that a bright sky does not rule it."""
    height, width = radiance.shape[:2]
    columns, rows = METER_GRID
    total, points = 0.0, 0
    for j in range(rows):
        for i in range(columns):
            row, column = (2 * j + 1) * height // (2 * rows), (2 * i + 1) * width // (2 * columns)
            if not (unlit.size and unlit[row, column]):
                total += np.sqrt(max(radiance[row, column, channel], 0.0) + METER_FLOOR)
                points += 1
    mean = total / points if points else 1.0
    return mean * mean


@kernel
def _meter(radiance: Array, unlit: Array, light: Array) -> None:
    for channel in range(3):
        light[channel] = _metered(radiance, unlit, channel)


def meter(radiance: Array, unlit: Array) -> Array:
    """The light in each channel. `unlit` marks any pixels outside the image circle."""
    _meter(radiance, unlit, light := np.empty(3))
    return light


@step
def expose(drawn: np.void, light: Array, exposure: np.void) -> None:
    green = light[1]
    level = drawn["exposure"] / (green if drawn["auto_exposure"] else 1.0)
    gain = drawn["gain"] * min(
        max(level / drawn["longest_exposure"], 1.0), np.float64(drawn["most_auto_gain"])
    )
    level = min(level, drawn["longest_exposure"] * np.float64(drawn["most_auto_gain"]))
    set_balance = (drawn["red_gain"], F(1), drawn["blue_gain"])
    for c in range(3):
        to_grey = min(max(green / light[c], 1 / MOST_WHITE_BALANCE), MOST_WHITE_BALANCE)
        balance = set_balance[c] * (1.0 + drawn["auto_white_balance"] * (to_grey - 1.0))
        exposure["level"][c], exposure["gain"][c] = level * balance, gain * balance
