"""Carries the witness's radiance through the declared sensor, and meets the stored grey levels."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from framegate.gate.clause import Evidence
from framegate.gate.witness.aims import CELL
from framegate.gate.witness.luck import luck
from framegate.gate.witness.tables import tables_of
from framegate.gate.witness.testimony import blur_of, testimony_of
from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.lanes import LANES, lanes_of, store
from framegate.renderer.spec.constants import BLUR_REACH_SD, GAMMA_STEPS

CHANNELS = ("red", "green", "blue")
NOISE_REACH_SD = 4.0  # further than the declared noise can go
NO_NOISE = "values are off, and the sensor is declared to have no noise"

# A value is pooled only if the witness's bounds are within this many sd of their middle.
_MOST_SLACK_SD = 0.05
_WIDER_BLUR_PX = 0.1


class Comparison(NamedTuple):
    """Arrays over (frames, cells, CELL rows, CELL columns, RGB), or that broadcast to it."""

    columns: Array
    rows: Array
    label: Array  # as stored
    used: Array  # it was aimed at and is in the image
    stored: Array  # grey levels
    linear: Array  # the middle of what is expected
    slack: Array  # half of the width of what is expected
    sd: Array  # of the declared noise
    read_share: Array  # of its variance
    corner_share: Array  # (r / the corner's r)^2
    if_blurrier: Array  # how `linear` would change
    deviation: Array  # the least noise, in sd, that can explain what is stored


class Residuals(NamedTuple):
    score: Array  # under the declaration these are independent unit normals, but for the slack
    pooled: Array  # whether it says anything; if not, its score is the witness's own random number
    slack: Array  # in sd


def level_edges(gamma: float) -> Array:
    """Grey level k is the linear values from edge k to edge k + 1."""
    return np.concatenate([[-np.inf], ((np.arange(255) + 0.5) / 255) ** gamma, [np.inf]])


def noise_variances(evidence: Evidence, linear: Array) -> tuple[Array, Array]:
    """Shot and read, of linear values (frames, ..., RGB). They are 0 for a sensor with no noise."""
    tables, shape = evidence.shared(tables_of), (len(linear), *[1] * (linear.ndim - 2), -1)
    sensor = tables["sensor"].rows
    per_electron = tables["exposure"].rows["gain"] / sensor["full_well_e"][:, None].astype(float)
    per_electron = (per_electron * evidence.program.sensor.noise).reshape(shape)
    return per_electron * linear, (per_electron * sensor["read_noise_e"].reshape(shape)) ** 2


@kernel
def _blur(patches: Array, bound: int, taps: Array, line: Array, blurred: Array) -> None:
    """Down the columns of each patch, and then along its rows."""
    side = len(line)
    for frame in range(len(patches)):
        for cell in range(patches.shape[1]):
            for row in range(CELL):
                for column in range(side):
                    total = lanes_of((0.0,))
                    for tap in range(taps.shape[1]):
                        radiance = patches[frame, cell, (row + tap) * side + column, bound]
                        total = total + taps[frame, tap] * lanes_of((radiance,))
                    store(line[column], total)
                for column in range(CELL):
                    total = lanes_of((0.0,))
                    for tap in range(taps.shape[1]):
                        total = total + taps[frame, tap] * lanes_of((line[column + tap],))
                    store(line[column], total)
                    for c in range(3):
                        blurred[frame, cell, row, column, c] = line[column, c]


def _blurred(patches: Array, bound: int, sd: Array, radius: Array) -> Array:
    """The low (0) or high (1) bound on each cell's radiance, under each frame's own Gaussian."""
    apart = abs(np.arange(-radius.max(), radius.max() + 1))
    taps = np.exp(-0.5 * (apart / np.maximum(sd, 1e-3)[:, None]) ** 2) * (apart <= radius[:, None])
    blurred = np.empty((*patches.shape[:2], CELL, CELL, 3))
    line = np.empty((len(apart) + CELL - 1, LANES))
    _blur(patches, bound, taps / taps.sum(axis=1, keepdims=True), line, blurred)
    return blurred


def comparison_of(evidence: Evidence) -> Comparison:
    tables, image = evidence.shared(tables_of), evidence.stack.maps["image"]
    frames, height, width = image.shape[:3]
    left, top = np.moveaxis(evidence.shared(testimony_of).cells, 2, 0)[..., None, None]
    columns, rows = left + np.arange(CELL), top + np.arange(CELL)[:, None]
    used = ((left >= 0) & (columns < width) & (rows < height))[..., None]
    at = np.arange(frames)[:, None, None, None], rows % height, columns % width
    stored, label = image[at], evidence.stack.maps["semantic"][at]

    off_centre = (2 * columns + 1 - width) ** 2 + (2 * rows + 1 - height) ** 2
    corner_share = (off_centre / (width**2 + height**2))[..., None]
    vignetting = tables["sensor"].rows["vignetting"].reshape(-1, 1, 1, 1, 1)
    level = tables["exposure"].rows["level"].reshape(-1, 1, 1, 1, 3)
    level = level * (1 - vignetting * corner_share) * used
    patches, sd_px = evidence.shared(testimony_of).patches, blur_of(evidence)
    radius = np.ceil(BLUR_REACH_SD * sd_px)
    low, high = (_blurred(patches, bound, sd_px, radius) * level for bound in range(2))
    blurrier = _blurred(patches, 0, np.maximum(sd_px, 0.3) + _WIDER_BLUR_PX, radius) * level

    linear, most = np.maximum(low + high, 0) / 2, np.maximum(high, 0)
    slack = (high - low) / 2 + (np.sqrt(most) + 1 / GAMMA_STEPS) / GAMMA_STEPS
    shot, read = noise_variances(evidence, most)
    sd = np.sqrt(np.maximum(shot + read, 1e-24))
    edges = level_edges(evidence.program.sensor.gamma)
    gap = np.maximum(edges[:-1][stored] - linear, linear - edges[1:][stored]) - slack
    deviation = np.where(used, np.maximum(gap, 0) / sd, 0)
    return Comparison(
        columns,
        rows,
        label,
        used,
        stored,
        linear,
        slack,
        sd,
        read / sd**2,
        corner_share,
        blurrier - low,
        deviation,
    )


def residuals_of(evidence: Evidence) -> Residuals:
    """A grey level pins the noise to an interval. Drawing it from there, as the normal law would,
    undoes rounding and clipping exactly, however dark, bright or quiet the pixel."""
    seen, edges = evidence.shared(comparison_of), level_edges(evidence.program.sensor.gamma)
    slack = seen.slack / seen.sd
    pooled = seen.used & (slack < _MOST_SLACK_SD) & (seen.linear < 1 + 4 * seen.sd)
    start = np.where(pooled, ndtr((edges[:-1][seen.stored] - seen.linear) / seen.sd), 0)
    end = np.where(pooled, ndtr((edges[1:][seen.stored] - seen.linear) / seen.sd), 1)
    within = luck("noise", evidence.stack.numbers, start[0].size).reshape(start.shape)
    score = ndtri(np.clip(start + within * (end - start), 1e-15, 1 - 1e-15))
    return Residuals(score, pooled, np.where(pooled, slack, 0))
