"""The image processor's plain twin, and the clause that carries the raw values through it."""

import io

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from framegate.gate.checks.rays import unlit_in
from framegate.gate.clause import Evidence, FrameClause, Reading, Tolerance
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.grey_levels import sensed
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import LUMA, MATRIX_ONE, RAW_BLACK, RAW_WHITE, TONE_WHITE
from framegate.renderer.spec.sensor import COLOUR_FILTERS, MATRIX_ENTRIES, SensorSection

_WHITE = RAW_WHITE - RAW_BLACK


def _mirrored(quarter: list[list[int]]) -> Array:
    return np.pad(quarter, (0, 2), "reflect")


# Malvar, He and Cutler's 5x5 filters in sixteenths, by where the wanted colour lies.
_HERE = _mirrored([[0, 0, 0], [0, 0, 0], [0, 0, 16]])
_ON_ALL_SIDES = _mirrored([[0, 0, -2], [0, 0, 4], [-2, 4, 8]])
_LEFT_AND_RIGHT = _mirrored([[0, 0, 1], [0, -2, 0], [-2, 8, 10]])
_AT_THE_CORNERS = _mirrored([[0, 0, -3], [0, 4, 0], [-3, 0, 12]])


def _rounded(values: Array, one: int) -> Array:
    """To the nearest whole multiple of `one`, and upwards from halfway."""
    return np.asarray((values + one // 2) // one)


def _whole(values: ArrayLike, one: int) -> Array:
    return np.array(np.floor(np.array(values, float) * one + 0.5), np.int32)


def _demosaiced(mosaic: Array, square: str) -> Array:
    padded, planes = np.pad(mosaic, 2, "reflect"), np.empty((3, *mosaic.shape), np.int32)
    phases = [[padded[y::2, x::2].copy() for x in range(2)] for y in range(2)]
    for channel, row, column in np.ndindex(3, 2, 2):
        here, beside, below = (square[2 * row + column ^ flip] for flip in range(3))
        by_place = {below: _LEFT_AND_RIGHT.T, beside: _LEFT_AND_RIGHT, here: _HERE}
        by_place |= {} if here == "g" else {"g": _ON_ALL_SIDES}
        weights = by_place.get("rgb"[channel], _AT_THE_CORNERS)
        out = planes[channel, row::2, column::2]
        total = np.zeros(out.shape, np.int32)
        for y, x in np.argwhere(weights) + (row, column):
            values = phases[y % 2][x % 2][y // 2 :, x // 2 :][: len(out), : out.shape[1]]
            total += int(weights[y - row, x - column]) * values
        out[:] = _rounded(total, 16)
    return planes


def _mixed(planes: Array, drawn: np.void, values: dict[str, float]) -> Array:
    entries = [values.get(name, name[-1] == name[-2]) for name in MATRIX_ENTRIES]
    matrix = _whole(entries, MATRIX_ONE).reshape(3, 3).astype(np.int64)
    grey, saturation = LUMA @ matrix, int(_whole(drawn["saturation"], MATRIX_ONE))
    matrix = _rounded(MATRIX_ONE * grey + saturation * (256 * matrix - grey), 256 * MATRIX_ONE)
    # The widest matrix on the widest values needs more than 32 bits.
    planes = planes.astype(
        np.int64 if abs(matrix).sum(axis=1).max() > 2**15 else np.int32, copy=False
    )
    return np.array(
        [
            _rounded(r * planes[0] + g * planes[1] + b * planes[2], MATRIX_ONE)
            for r, g, b in matrix.tolist()
        ]
    )


def _tones(sensor: SensorSection, values: dict[str, float]) -> Array:
    """By linear value."""
    tones = _whole((np.arange(_WHITE + 1) / _WHITE) ** (1 / sensor.gamma), TONE_WHITE)
    curve = [values[f"tone_{point}"] for point in range(len(sensor.tone_curve or ()))] or [0, 1]
    points, place = _whole(curve, TONE_WHITE), tones * (len(curve) - 1)
    before = np.minimum(place // TONE_WHITE, len(curve) - 2)
    part = place - before * TONE_WHITE
    return _rounded(points[before] * (TONE_WHITE - part) + points[before + 1] * part, TONE_WHITE)


def _sharpened(plane: Array, amount: int) -> Array:
    padded = np.pad(plane, 1, "edge")
    blurred = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    blurred = blurred[:, :-2] + 2 * blurred[:, 1:-1] + blurred[:, 2:]
    return np.asarray(plane + _rounded((16 * plane - blurred) * amount, 16 * MATRIX_ONE))


def developed(sensor: SensorSection, drawn: np.void, raw: Array) -> Array:
    """The image of (rows, columns, values) raw values, as docs/picture.md defines it."""
    square, values = COLOUR_FILTERS[int(drawn["colour_filter"])], sensor.values(drawn)
    planes = np.moveaxis(raw, 2, 0).astype(np.int32, order="C") - RAW_BLACK
    if square != "mono":
        planes = _mixed(
            planes if square == "rgb" else _demosaiced(planes[0], square), drawn, values
        )
    tones, amount = _tones(sensor, values), int(_whole(drawn["sharpening"], MATRIX_ONE))
    sharp = (_sharpened(tones.take(plane, mode="clip"), amount) for plane in planes)
    image = np.empty((*raw.shape[:2], 3), np.uint8)
    image[:] = np.dstack([_rounded(plane, 4).clip(0, 255).astype(np.uint8) for plane in sharp])
    if quality := int(_whole(drawn["jpeg_quality"], 1)):
        Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality, subsampling=2)
        return np.array(Image.open(file))
    return image


def _processor(evidence: Evidence) -> Reading:
    images, draws = evidence.stack.maps["image"], evidence.shared(tables_of)["sensor"].rows
    found = np.zeros((len(images), 5), int)
    for position, (image, drawn, raw) in enumerate(
        zip(images, draws, sensed(evidence), strict=True)
    ):
        due = developed(evidence.program.sensor, drawn, raw)
        due[unlit_in(evidence, position)] = 0
        if not np.array_equal(due, image):
            off = abs(due.astype(int) - image)
            at = np.unravel_index(off.argmax(), off.shape)
            found[position] = off.any(axis=2).sum(), at[1], at[0], image[at], due[at]

    def explain(position: int) -> str:
        count, column, row, stored, due = found[position]
        return (
            f"{count} pixels are not what the declared processor makes of the raw values; "
            f"({column}, {row}) has a grey level of {stored}, not {due}"
        )

    return Reading(found[:, 0] * 1.0, explain, found[:, 1:3])


PROCESSOR = FrameClause(
    "processor",
    "Every pixel of the image is what the declared demosaicing, colour matrix, tone curve, "
    "sharpening and JPEG make of the stored raw values.",
    frozenset({"record", "camera", "image"}),
    Tolerance(0, "pixels", "exact, as the processor works in whole numbers"),
    _processor,
)
