"""The sensor stage: exposure, optics, vignetting, shot and read noise, and gain.

It gives raw values for the image processor. Where there is none, it gives grey levels itself.
"""

from typing import NamedTuple

import numpy as np

from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.exact import normal_quantile, power
from framegate.renderer.numeric.jit import inline, kernel, step
from framegate.renderer.numeric.lanes import aligned_zeros
from framegate.renderer.numeric.streams import bits_at, key_of, stream_of
from framegate.renderer.record import EXPOSURE
from framegate.renderer.sensor.metering import expose
from framegate.renderer.sensor.optics import Blur, blur_for, blur_row, fringe_row, set_taps
from framegate.renderer.spec.constants import (
    GAMMA_STEPS,
    LUMA,
    NOISE_LEVELS,
    RAW_BLACK,
    RAW_WHITE,
)
from framegate.renderer.spec.sensor import COLOUR_FILTERS, FILTER_CHANNELS, SensorSection

F = np.float32

_MONO, _CHANNELS = COLOUR_FILTERS.index("mono"), np.array(FILTER_CHANNELS)
_NOISE_KEY = key_of("sensor.noise")
_NOISE_BITS = NOISE_LEVELS.bit_length() - 1


class _Workspace(NamedTuple):
    """Tables, and room for one row. A row is flat: red, green and blue of each pixel in turn."""

    normals: Array  # all 0 if the sensor has no noise
    grey_levels: Array  # empty if it gives raw values
    across: Array  # each value's part of (r / the corner's r)^2
    down: Array  # and each row's
    gains: Array  # (3, values): the level, the gain of one electron, the variance of read noise
    blur: Blur
    blurred: Array
    noise: Array
    steps: Array


@kernel
def fill_normals(normals: Array) -> None:
    """Equally likely quantiles, scaled to a variance of exactly 1."""
    half, total = len(normals) // 2, 0.0
    for level in range(half):
        normals[level] = normal_quantile((level + 0.5) / len(normals))
        total += normals[level] * normals[level]
    for level in range(half):
        normals[level] /= np.sqrt(total / half)
        normals[len(normals) - 1 - level] = -normals[level]


def _grey_levels(gamma: float) -> Array:
    """By the square root of the linear value, which spaces the steps evenly enough."""
    thresholds = power((np.arange(1, 256) - 0.5) / 255, gamma)
    roots = (np.arange(GAMMA_STEPS + 1) + 0.5) / GAMMA_STEPS
    return np.searchsorted(thresholds, roots * roots).astype(np.uint8)


@step
def _set_gains(drawn: np.void, exposure: np.void, gains: Array) -> None:
    for c in range(3):
        per_electron = exposure["gain"][c] / drawn["full_well_e"]
        floor = per_electron * drawn["read_noise_e"] * (per_electron * drawn["read_noise_e"])
        for i in range(c, gains.shape[1], 3):
            gains[0, i], gains[1, i], gains[2, i] = exposure["level"][c], per_electron, floor


@step
def _add_noise(vignetting: np.float32, row: int, space: _Workspace) -> None:
    """Expose the blurred row, in place.

    Shot and read noise are independent normals, so they are added as one of their joint variance.
    """
    level = space.gains[0]
    per_electron = space.gains[1]
    floor = space.gains[2]
    down = space.down[row]
    for i in range(len(space.blurred)):
        linear = space.blurred[i] * level[i] * (F(1) - vignetting * (space.across[i] + down))
        space.blurred[i] = linear + space.noise[i] * np.sqrt(
            abs(per_electron[i] * linear + floor[i])
        )


@inline
def _to_grey_levels(space: _Workspace, out: Array) -> None:
    for i in range(len(out)):
        linear = space.blurred[i] if space.blurred[i] > 0 else F(0)
        space.steps[i] = np.int32(np.sqrt(linear if linear < 1 else F(1)) * F(GAMMA_STEPS))
    for i in range(len(out)):
        out[i] = space.grey_levels[np.uint32(space.steps[i])]


@inline
def _to_raw(space: _Workspace, channels: Array, out: Array) -> None:
    """Behind a colour filter, `channels` are those of the row's even and odd pixels."""
    for i in range(len(space.steps)):
        value = space.blurred[i] * F(RAW_WHITE - RAW_BLACK) + F(RAW_BLACK + 0.5)
        value = value if value > 0 else F(0)
        space.steps[i] = np.int32(value if value < RAW_WHITE else F(RAW_WHITE))
    filtered = len(out) < len(space.steps)
    for i in range(len(out)):
        out[i] = space.steps[3 * i + channels[i & 1] if filtered else i]


@inline
def _to_luma(values: Array) -> None:
    """A monochrome sensor reads this as its green."""
    red, green, blue = F(LUMA[0] / 256), F(LUMA[1] / 256), F(LUMA[2] / 256)
    for i in range(0, len(values), 3):
        values[i + 1] = red * values[i] + green * values[i + 1] + blue * values[i + 2]


@kernel
def _capture(
    draws: Array,
    seed: np.uint64,
    radiance: Array,
    light: Array,
    space: _Workspace,
    exposure: Array,
    out: Array,
) -> None:
    (height, width), drawn = radiance.shape[:2], draws[0]
    expose(drawn, light, exposure[0])
    _set_gains(drawn, exposure[0], space.gains)
    radius = set_taps(np.float64(drawn["blur_px"]), space.blur.taps)
    stream, rows = stream_of(seed, _NOISE_KEY), radiance.reshape(height, 3 * width)
    fringe_px, colour_filter = np.float64(drawn["lateral_colour_px"]), int(drawn["colour_filter"])
    for row in range(height if fringe_px else 0):
        blur_row(rows, row, radius, space.blur, space.blur.whole[row])
    for row in range(height):
        for column in range(width):
            bits = bits_at(stream, row * width + column)
            for c in range(3):
                level = bits >> np.uint64(c * _NOISE_BITS) & np.uint64(NOISE_LEVELS - 1)
                space.noise[np.uint64(3 * column + c)] = space.normals[level]
        if fringe_px:
            fringe_row(space.blur.whole, row, fringe_px, space.blurred)
        else:
            blur_row(rows, row, radius, space.blur, space.blurred)
        if colour_filter == _MONO:
            _to_luma(space.blurred)
        _add_noise(drawn["vignetting"], row, space)
        if len(space.grey_levels):
            _to_grey_levels(space, out[row])
        else:
            _to_raw(space, _CHANNELS[colour_filter, row & 1], out[row])


class SensorStage:
    def __init__(self, sensor: SensorSection, width: int, height: int) -> None:
        self._output = sensor.raw_output or "image"
        normals, values = np.zeros(NOISE_LEVELS, F), 3 * width
        if sensor.noise:
            fill_normals(normals)
        from_middle = np.arange(max(width, height)) - (np.array([[width], [height]]) - 1) / 2
        across, down = (4 * from_middle * from_middle / (width * width + height * height)).astype(F)
        self._space = _Workspace(
            normals,
            np.zeros(0, np.uint8) if sensor.raw_output else _grey_levels(sensor.gamma),
            across[:width].repeat(3),
            down[:height],
            aligned_zeros((3, values), F),
            blur_for(sensor, width, height),
            aligned_zeros((values,), F),
            aligned_zeros((values,), F),
            aligned_zeros((values,), np.int32),
        )

    def __call__(
        self, radiance: Array, draws: Array, seed: np.uint64, light: Array
    ) -> tuple[Array, Array]:
        """What it reads of an (H, W, 3) float32 radiance, and the exposure that it chose
        for this metered light."""
        output, exposure = OUTPUTS[self._output], blank_rows(1, EXPOSURE)
        values = np.empty((*radiance.shape[:2], *output.channels), output.dtype)
        rows = values.reshape(len(values), -1)
        _capture(draws, seed, radiance, light, self._space, exposure, rows)
        return values, exposure
