"""The sensor stage: metering, blur, vignetting, shot and read noise, gain, gamma and 8 bits."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.draws import Drawer
from framegate.renderer.exact import exp, log, normal_quantile
from framegate.renderer.frame import Array
from framegate.renderer.jit import inline, int64, kernel, step
from framegate.renderer.laws import (
    BLUR_REACH_SD,
    GAMMA_STEPS,
    METER_FLOOR,
    METER_GRID,
    MOST_AUTO_GAIN,
    MOST_WHITE_BALANCE,
    NOISE_LEVELS,
)
from framegate.renderer.program import Program
from framegate.renderer.record import EXPOSURE, sheets
from framegate.renderer.streams import bits_at, key_of, stream_of

F = np.float32

_NOISE_KEY = key_of("sensor.noise")
_NOISE_BITS = NOISE_LEVELS.bit_length() - 1


class _Bench(NamedTuple):
    """Tables, and room for one row."""

    normals: Array  # all 0 if the sensor has no noise
    grey_levels: Array
    corner_share: Array  # (2, side): a column's and a row's part of (r / the corner's r)^2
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
    height, width = radiance.shape[1:]
    columns, rows = METER_GRID
    total = 0.0
    for j in range(rows):
        for i in range(columns):
            value = radiance[
                channel, (2 * j + 1) * height // (2 * rows), (2 * i + 1) * width // (2 * columns)
            ]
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
def _blur_row(plane: Array, row: int, radius: int, bench: _Bench) -> None:
    """Down the columns and then along the row. Beyond the image, its edge repeats."""
    height, width = plane.shape
    padded, blurred, middle = bench.padded, bench.blurred, bench.taps[0]
    line, source = padded[radius : radius + width], plane[row]
    for i in range(width):
        line[i] = middle * source[i]
    for tap in range(1, radius + 1):
        _add_pair(
            line, bench.taps[tap], plane[max(row - tap, 0)], plane[min(row + tap, height - 1)]
        )
    for i in range(radius):
        padded[i], padded[radius + width + i] = line[0], line[width - 1]
    for i in range(width):
        blurred[i] = middle * line[i]
    for tap in range(1, radius + 1):
        _add_pair(blurred, bench.taps[tap], padded[radius - tap :], padded[radius + tap :])


@step
def _digitise(drawn: np.void, exposure: np.void, row: int, c: int, bench: _Bench) -> None:
    """The blurred row to steps of the gamma table.

    Shot and read noise are independent normals, so they are added as one of their joint variance.
    """
    per_electron = exposure["gain"][c] / drawn["full_well_e"]
    floor = per_electron * drawn["read_noise_e"] * (per_electron * drawn["read_noise_e"])
    level, vignetting, down = exposure["level"][c], drawn["vignetting"], bench.corner_share[1, row]
    blurred = bench.blurred
    across = bench.corner_share[0]
    noise = bench.noise[c]
    steps = bench.steps[c]
    for i in range(len(blurred)):
        linear = blurred[i] * level * (F(1) - vignetting * (across[i] + down))
        linear += noise[i] * np.sqrt(abs(per_electron * linear + floor))
        linear = linear if linear > 0 else F(0)
        steps[i] = np.int32(np.sqrt(linear if linear < 1 else F(1)) * F(GAMMA_STEPS))


@kernel
def _capture(
    draws: Array, seed: np.uint64, radiance: Array, bench: _Bench, exposure: Array, image: Array
) -> None:
    height, width = radiance.shape[1:]
    _expose(draws[0], radiance, exposure[0])
    radius = _set_taps(np.float64(draws[0]["blur_px"]), bench.taps)
    stream = stream_of(seed, _NOISE_KEY)
    for row in range(height):
        for column in range(width):
            bits = bits_at(stream, row * width + column)
            for c in range(3):
                level = bits >> np.uint64(c * _NOISE_BITS) & np.uint64(NOISE_LEVELS - 1)
                bench.noise[c, column] = bench.normals[level]
        for c in range(3):
            _blur_row(radiance[c], row, radius, bench)
            _digitise(draws[0], exposure[0], row, c, bench)
        for column in range(width):
            for c in range(3):
                image[row, column, c] = bench.grey_levels[np.uint32(bench.steps[c, column])]


class SensorStage:
    def __init__(self, program: Program) -> None:
        self._drawer = Drawer(sheets(program)["sensor"])
        width, height = program.camera.width, program.camera.height
        normals = np.zeros(NOISE_LEVELS, F)
        if program.sensor.noise:
            _fill_normals(normals)
        from_middle = np.arange(max(width, height)) - (np.array([[width], [height]]) - 1) / 2
        radius = int(BLUR_REACH_SD * program.sensor.blur_px.high) + 2
        self._bench = _Bench(
            normals,
            _grey_levels(program.sensor.gamma),
            (4 * from_middle * from_middle / (width * width + height * height)).astype(F),
            np.zeros(radius + 1, F),
            np.zeros(width + 2 * radius, F),
            np.zeros(width, F),
            np.zeros((3, width), F),
            np.zeros((3, width), np.int32),
        )

    def __call__(self, radiance: Array, seed: np.uint64) -> tuple[Array, dict[str, Array]]:
        """The image of a (3, H, W) float32 radiance, and this stage's part of the record."""
        draws, exposure = self._drawer.one_of_each(seed), np.zeros(1, EXPOSURE)
        image = np.empty((*radiance.shape[1:], 3), np.uint8)
        _capture(draws, seed, radiance, self._bench, exposure, image)
        return image, {"sensor": draws, "exposure": exposure}
