"""The image processor: demosaicing, colour matrix, gamma and tone curve, sharpening, and JPEG.

Like a real one it works in whole numbers, so its result is the same everywhere.
"""

import io

import numpy as np
from PIL import Image

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import power
from framegate.renderer.numeric.jit import inline, kernel
from framegate.renderer.spec.constants import LUMA, MATRIX_ONE, RAW_BLACK, RAW_WHITE, TONE_WHITE
from framegate.renderer.spec.sensor import (
    COLOUR_FILTERS,
    FILTER_CHANNELS,
    MATRIX_ENTRIES,
    SensorSection,
)

_LINEAR_WHITE = RAW_WHITE - RAW_BLACK
_MATRIX_BITS = MATRIX_ONE.bit_length() - 1
_NO_MIXING = MATRIX_ONE * np.eye(3, dtype=np.int64)


@kernel
def _demosaic(padded: Array, channels: Array, rgb: Array) -> None:
    """Malvar, He and Cutler's linear filters, in sixteenths. The mosaic is padded by 2."""
    for row in range(len(rgb)):
        above2, above, line = padded[row], padded[row + 1], padded[row + 2]
        below, below2 = padded[row + 3], padded[row + 4]
        for column in range(rgb.shape[1]):
            own, beside = channels[row & 1, column & 1], channels[row & 1, ~column & 1]
            centre, out = np.int64(line[column + 2]), rgb[row, column]
            across = np.int64(line[column + 1]) + np.int64(line[column + 3])
            down = np.int64(above[column + 2]) + np.int64(below[column + 2])
            far_across = np.int64(line[column]) + np.int64(line[column + 4])
            far_down = np.int64(above2[column + 2]) + np.int64(below2[column + 2])
            corners = np.int64(above[column + 1]) + np.int64(above[column + 3])
            corners += np.int64(below[column + 1]) + np.int64(below[column + 3])
            out[own] = centre
            if own == 1:
                shared = 10 * centre - 2 * corners + 8
                out[beside] = (shared + 8 * across - 2 * far_across + far_down) >> 4
                out[2 - beside] = (shared + 8 * down - 2 * far_down + far_across) >> 4
            else:
                far = far_across + far_down
                out[1] = (8 * centre + 4 * (across + down) - 2 * far + 8) >> 4
                out[2 - own] = (12 * centre + 4 * corners - 3 * far + 8) >> 4


@kernel
def _colour(matrix: Array, tones: Array, pixels: Array) -> None:
    """From raw RGB to tones, in place."""
    for pixel in pixels:
        red, green, blue = pixel[0] - RAW_BLACK, pixel[1] - RAW_BLACK, pixel[2] - RAW_BLACK
        for c in range(3):
            mixed = matrix[c, 0] * red + matrix[c, 1] * green + matrix[c, 2] * blue
            linear = min(max((mixed + MATRIX_ONE // 2) >> _MATRIX_BITS, 0), _LINEAR_WHITE)
            pixel[c] = tones[np.uint64(linear)]


@inline
def _grey_level(tone: int, blurred_16: int, amount: int) -> int:
    sharper = tone + (((16 * tone - blurred_16) * amount + 8 * MATRIX_ONE) >> (_MATRIX_BITS + 4))
    return min(max((sharper + 2) >> 2, 0), 255)


@kernel
def _sharpen(tones: Array, amount: int, sums: Array, image: Array) -> None:
    """Rows are flat. Beyond the picture, its edge repeats."""
    height, values = tones.shape
    for row in range(height):
        above, line, below = tones[max(row - 1, 0)], tones[row], tones[min(row + 1, height - 1)]
        for i in range(values):
            sums[i + 3] = above[i] + 2 * line[i] + below[i]
        for c in range(3):
            sums[c], sums[values + 3 + c] = sums[3 + c], sums[values + c]
        for i in range(values):
            image[row, i] = _grey_level(line[i], sums[i] + 2 * sums[i + 3] + sums[i + 6], amount)


def through_jpeg(image: Array, quality: int) -> Array:
    """Baseline, with libjpeg's tables and 4:2:0 chroma."""
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality, subsampling="4:2:0")
    return np.array(Image.open(file))


def _whole(values: object, one: int) -> Array:
    return np.array(np.floor(np.array(values, float) * one + 0.5), np.int64)


class ImageProcessor:
    def __init__(self, sensor: SensorSection) -> None:
        self._sensor = sensor
        thresholds = power((np.arange(TONE_WHITE) + 0.5) / TONE_WHITE, sensor.gamma)
        self._gamma = np.searchsorted(thresholds, np.arange(_LINEAR_WHITE + 1) / _LINEAR_WHITE)

    def __call__(self, raw: Array, drawn: np.void) -> Array:
        values, (height, width) = self._sensor.values(drawn), raw.shape[:2]
        rgb, colour_filter = np.empty((height, width, 3), np.int32), int(drawn["colour_filter"])
        if COLOUR_FILTERS[colour_filter] in ("rgb", "mono"):
            rgb[:] = np.atleast_3d(raw)
        else:
            _demosaic(np.pad(raw, 2, "reflect"), np.array(FILTER_CHANNELS[colour_filter]), rgb)
        matrix = (
            _NO_MIXING if COLOUR_FILTERS[colour_filter] == "mono" else self._matrix(drawn, values)
        )
        _colour(matrix, self._tones(values), rgb.reshape(-1, 3))
        image, amount = np.empty(rgb.shape, np.uint8), int(_whole(drawn["sharpening"], MATRIX_ONE))
        sums = np.empty(3 * width + 6, np.int32)
        _sharpen(rgb.reshape(height, -1), amount, sums, image.reshape(height, -1))
        quality = int(_whole(drawn["jpeg_quality"], 1))
        return through_jpeg(image, quality) if quality else image

    def _matrix(self, drawn: np.void, values: dict[str, float]) -> Array:
        """The colour matrix and then the saturation, in one."""
        identity = np.eye(3, dtype=np.int64)
        entries = map(values.get, MATRIX_ENTRIES, identity.flat)
        saturation = _whole(drawn["saturation"], MATRIX_ONE)
        mixing = saturation * 256 * identity + (MATRIX_ONE - saturation) * np.array(LUMA)
        product = mixing @ _whole(list(entries), MATRIX_ONE).reshape(3, 3)
        return np.asarray((product + 128 * MATRIX_ONE) // (256 * MATRIX_ONE))

    def _tones(self, values: dict[str, float]) -> Array:
        """By linear value: gamma, and then the tone curve."""
        if not self._sensor.tone_curve:
            return self._gamma
        points = _whole([v for name, v in values.items() if name.startswith("tone_")], TONE_WHITE)
        below, part = np.divmod(np.arange(TONE_WHITE + 1) * (len(points) - 1), TONE_WHITE)
        rise = np.diff(points, append=0)[below]
        curve = points[below] + (rise * part + TONE_WHITE // 2) // TONE_WHITE
        return np.asarray(curve[self._gamma])
