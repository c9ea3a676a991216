"""Flat surfaces are flat under the declared camera.

On a plane, 1 / z is linear along any line of pixels. Nobody says which surfaces are flat, so the
clause counts short lines of pixels that are straight under only one of two readings of the depth. A
curved surface is straight under neither, and has no say.
"""

import functools
from collections.abc import Iterator

import numpy as np

from framegate.gate.checks.diagnosis import PLANAR_NOT_RANGE, RANGE_NOT_PLANAR
from framegate.gate.checks.views import ARITHMETIC_RAD
from framegate.gate.clause import NOTHING, Evidence, FrameClause, Reading, Tolerance
from framegate.renderer.data.lens import Lens
from framegate.renderer.frame import Array

_POINTS = 5  # on a line
_LINES_ACROSS = 24  # for each length and direction, on a square grid of this side at most
_BY_CHANCE = 12  # lines credited to the declared reading, so that a handful decides nothing
_FOCAL_FACTORS = (0.5, 0.67, 0.8, 0.9, 0.95, 1.05, 1.1, 1.25, 1.5, 2.0)


@functools.lru_cache(maxsize=8)
def _lines(height: int, width: int) -> Array:
    """The rows and columns of the lines' points: (2, points, lines)."""
    lines = [np.zeros((2, _POINTS, 0), int)]
    for spacing in {max(1, max(height, width) // parts) for parts in (128, 64, 32, 16, 8)}:
        for down, across in (0, spacing), (spacing, 0):
            room = height - down * (_POINTS - 1), width - across * (_POINTS - 1)
            starts = [np.arange(0, side, max(3, side // _LINES_ACROSS)) for side in room]
            grid = np.reshape(np.meshgrid(*starts), (2, 1, -1))
            lines.append(grid + np.outer([down, across], range(_POINTS))[..., None])
    return np.concatenate(lines, axis=2)


def _straight(values: Array, relative_errors: Array) -> Array:
    errors = values * relative_errors
    bends = np.abs(values[:, :-2] - 2 * values[:, 1:-1] + values[:, 2:])
    return np.asarray((bends <= errors[:, :-2] + 2 * errors[:, 1:-1] + errors[:, 2:]).all(axis=1))


def _rivals(evidence: Evidence, depths: Array, off_axis: Array) -> Iterator[tuple[str, Array]]:
    """Other readings of the depth, each as what would then be linear on a plane."""
    lengths = np.sqrt(1 + off_axis)
    if evidence.declared.precision.depth_stored_as == "range_mm":
        ranges = depths * lengths
        yield PLANAR_NOT_RANGE, 1 / ranges
        for factor in _FOCAL_FACTORS:
            says = f"a focal length of about {factor:g} times the declared one would fit"
            yield says, np.sqrt(1 + off_axis / factor**2) / ranges
    else:
        yield RANGE_NOT_PLANAR, lengths / depths
        yield "range was turned into planar z twice", 1 / (depths * lengths)
        yield "depth fits an inverse depth or a z-buffer, not a distance", depths


def _measure(evidence: Evidence) -> Reading:
    depth_mm = evidence.stack.maps["depth_mm"]
    rows, columns = _lines(*depth_mm.shape[1:])
    lenses = Lens(evidence.lenses.intrinsics[:, None, None])
    off_axis = (lenses.depth_rays(columns, rows)[..., :2] ** 2).sum(axis=-1)
    depths = depth_mm[:, rows, columns].astype(float)
    depths[depths == 0] = np.nan
    errors = evidence.declared.precision.depth_error_mm(depths) / depths + ARITHMETIC_RAD
    as_declared = _straight(1 / depths, errors)
    names, counts = [], []
    for name, values in _rivals(evidence, depths, off_axis):
        as_rival = _straight(values, errors)
        names.append(name)
        counts.append([(as_rival & ~as_declared).sum(1), (as_declared & ~as_rival).sum(1)])
    against, in_favour = np.swapaxes(counts, 0, 1)
    odds = against / (in_favour + _BY_CHANCE)

    def explain(position: int) -> str:
        best = np.argmax(np.where(odds > FLAT.tolerance.value, against, odds)[:, position])
        return (
            f"{names[best]}: {against[best, position]} lines of pixels are straight only that way, "
            f"and {in_favour[best, position]} only as declared"
        )

    return Reading(np.where((against + in_favour).any(axis=0), odds.max(axis=0), NOTHING), explain)


FLAT = FrameClause(
    "flat",
    "No other reading of the depth makes many more surfaces flat than the declared one.",
    frozenset({"depth_mm", "intrinsics", "pinhole"}),
    Tolerance(3, "to 1", "clean frames; straight means to within half a depth step"),
    _measure,
)
