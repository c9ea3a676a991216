"""The sensor stage: metering, blur, vignetting, shot and read noise, gain, gamma and 8 bits."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.numeric.exact import exp, log, normal_quantile
from framegate.renderer.numeric.jit import inline, int64, kernel, step
from framegate.renderer.numeric.lanes import aligned_zeros
from framegate.renderer.numeric.streams import bits_at, key_of, stream_of
from framegate.renderer.record import EXPOSURE, sensor_table
from framegate.renderer.spec.constants import (
    BLUR_REACH_SD,
    GAMMA_STEPS,
    METER_FLOOR,
    METER_GRID,
    MOST_AUTO_GAIN,
    MOST_WHITE_BALANCE,
    NOISE_LEVELS,
)
from framegate.renderer.spec.sensor import SensorSection

F = np.float32

_NOISE_KEY = key_of("sensor.noise")
_NOISE_BITS = NOISE_LEVELS.bit_length() - 1


class _Workspace(NamedTuple):
    """Tables, and room for one row. A row is flat: red, green and blue of each pixel in turn."""

    normals: Array  # all 0 if the sensor has no noise
    grey_levels: Array
    across: Array  # each value's part of (r / the corner's r)^2
    down: Array  # and each row's
    gains: Array  # (3, values): the level, the gain of one electron, the variance of read noise
    taps: Array
    padded: Array
    blurred: Array
    noise: Array
    steps: Array


@kernel
def _fill_normals(normals: Array) -> None:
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
    thresholds = exp(gamma * log((np.arange(1, 256) - 0.5) / 255))
    roots = (np.arange(GAMMA_STEPS + 1) + 0.5) / GAMMA_STEPS
    return np.searchsorted(thresholds, roots * roots).astype(np.uint8)


@step
def _metered(radiance: Array, channel: int) -> float:
    """The squared mean root over a grid of pixels, so that a bright sky does not rule it."""
    height, width = radiance.shape[:2]
    columns, rows = METER_GRID
    total = 0.0
    for j in range(rows):
        for i in range(columns):
            row, column = (2 * j + 1) * height // (2 * rows), (2 * i + 1) * width // (2 * columns)
            value = radiance[row, column, channel]
            total += np.sqrt(max(value, 0.0) + METER_FLOOR)
    mean = total / (columns * rows)
    return mean * mean


@step
def _expose(drawn: np.void, radiance: Array, exposure: np.void) -> None:
    green = _metered(radiance, int64(1))
    level = drawn["exposure"] / (green if drawn["auto_exposure"] else 1.0)
    gain = drawn["gain"] * min(max(level / drawn["longest_exposure"], 1.0), MOST_AUTO_GAIN)
    level = min(level, drawn["longest_exposure"] * MOST_AUTO_GAIN)
    set_balance = (drawn["red_gain"], F(1), drawn["blue_gain"])
    for c in range(3):
        to_grey = min(
            max(green / _metered(radiance, c), 1 / MOST_WHITE_BALANCE), MOST_WHITE_BALANCE
        )
        balance = set_balance[c] * (1.0 + drawn["auto_white_balance"] * (to_grey - 1.0))
        exposure["level"][c], exposure["gain"][c] = level * balance, gain * balance


@step
def _set_taps(sd: float, taps: Array) -> int:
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
def _blur_row(rows: Array, row: int, radius: int, space: _Workspace) -> None:
    """Down the columns and then along the row. Beyond the image, its edge repeats."""
    (height, values), margin = rows.shape, 3 * radius
    padded, blurred, middle = space.padded, space.blurred, space.taps[0]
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


@step
def _set_gains(drawn: np.void, exposure: np.void, gains: Array) -> None:
    for c in range(3):
        per_electron = exposure["gain"][c] / drawn["full_well_e"]
        floor = per_electron * drawn["read_noise_e"] * (per_electron * drawn["read_noise_e"])
        for i in range(c, gains.shape[1], 3):
            gains[0, i], gains[1, i], gains[2, i] = exposure["level"][c], per_electron, floor


@step
def _digitise(vignetting: np.float32, row: int, space: _Workspace) -> None:
    """The blurred row to steps of the gamma table.

    Shot and read noise are independent normals, so they are added as one of their joint variance.
    """
    level = space.gains[0]
    per_electron = space.gains[1]
    floor = space.gains[2]
    down = space.down[row]
    for i in range(len(space.blurred)):
        linear = space.blurred[i] * level[i] * (F(1) - vignetting * (space.across[i] + down))
        linear += space.noise[i] * np.sqrt(abs(per_electron[i] * linear + floor[i]))
        linear = linear if linear > 0 else F(0)
        space.steps[i] = np.int32(np.sqrt(linear if linear < 1 else F(1)) * F(GAMMA_STEPS))


@kernel
def _capture(
    draws: Array, seed: np.uint64, radiance: Array, space: _Workspace, exposure: Array, image: Array
) -> None:
    height, width = radiance.shape[:2]
    _expose(draws[0], radiance, exposure[0])
    _set_gains(draws[0], exposure[0], space.gains)
    radius = _set_taps(np.float64(draws[0]["blur_px"]), space.taps)
    stream, rows = stream_of(seed, _NOISE_KEY), radiance.reshape(height, 3 * width)
    for row in range(height):
        for column in range(width):
            bits = bits_at(stream, row * width + column)
            for c in range(3):
                level = bits >> np.uint64(c * _NOISE_BITS) & np.uint64(NOISE_LEVELS - 1)
                space.noise[np.uint64(3 * column + c)] = space.normals[level]
        _blur_row(rows, row, radius, space)
        _digitise(draws[0]["vignetting"], row, space)
        for i in range(3 * width):
            image[row, i] = space.grey_levels[np.uint32(space.steps[i])]


class SensorStage:
    def __init__(self, sensor: SensorSection, width: int, height: int) -> None:
        self._sampler = Sampler(sensor_table(sensor))
        normals = np.zeros(NOISE_LEVELS, F)
        if sensor.noise:
            _fill_normals(normals)
        from_middle = np.arange(max(width, height)) - (np.array([[width], [height]]) - 1) / 2
        across, down = (4 * from_middle * from_middle / (width * width + height * height)).astype(F)
        radius, values = int(BLUR_REACH_SD * sensor.blur_px.high) + 2, 3 * width
        self._space = _Workspace(
            normals,
            _grey_levels(sensor.gamma),
            across[:width].repeat(3),
            down[:height],
            aligned_zeros((3, values), F),
            np.zeros(radius + 1, F),
            np.zeros(values + 6 * radius, F),
            aligned_zeros((values,), F),
            aligned_zeros((values,), F),
            aligned_zeros((values,), np.int32),
        )

    def __call__(self, radiance: Array, seed: np.uint64) -> tuple[Array, dict[str, Array]]:
        """The image of an (H, W, 3) float32 radiance, and this stage's part of the record."""
        draws, exposure = self._sampler.one_of_each(seed), blank_rows(1, EXPOSURE)
        image = np.empty(radiance.shape, np.uint8)
        _capture(draws, seed, radiance, self._space, exposure, image.reshape(len(image), -1))
        return image, {"sensor": draws, "exposure": exposure}
