"""Carries the witness's radiance through the declared sensor, and meets the stored grey levels."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from framegate.gate.clause import Evidence
from framegate.gate.numeric.uniforms import uniforms
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.sampling import BORDER, cells_of
from framegate.gate.witness.tracer import UNBOUNDED, trace_blurred, tracer_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import BLUR_REACH_SD, GAMMA_STEPS

CHANNELS = ("red", "green", "blue")
NOISE_REACH_SD = 4.0  # further than the declared noise can go
NO_NOISE = "values are off, and the sensor is declared to have no noise"

# A value is pooled only if the witness's bounds are within this many sd of their middle.
_MOST_SLACK_SD = 0.05
_WIDER_BLUR_PX = 0.1


class Comparison(NamedTuple):
    """Arrays over (frames, cells, CELL rows, CELL columns, RGB), or that broadcast to it."""

    label: Array  # as stored
    used: Array  # it was chosen and is in the image
    settled: Array  # and all its own rays are sure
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


def _blurred(evidence: Evidence, pixels: Array) -> Array:
    """The four results of `trace_blurred`, under each frame's blur and a wider one."""
    # A blur beyond what is declared is cut short, and fails elsewhere.
    recorded = evidence.shared(tables_of)["sensor"].rows["blur_px"]
    sd = np.clip(recorded, 0, np.float32(evidence.program.sensor.blur_px.high)).astype(float)
    radii = np.ceil(BLUR_REACH_SD * sd).astype(np.int64)
    apart = np.arange(radii.max() + 1)
    sds = np.column_stack([np.maximum(sd, 1e-3), np.maximum(sd, 0.3) + _WIDER_BLUR_PX])[..., None]
    taps = np.exp(-0.5 * (apart / sds) ** 2) * (apart <= radii[:, None, None])
    taps /= 2 * taps.sum(axis=2, keepdims=True) - 1
    out = np.zeros((len(sd), pixels[0].size // 2, 4, 3))
    in_rows = pixels.reshape(len(sd), -1, 2).copy()
    trace_blurred(evidence.shared(tracer_of), in_rows, taps, radii, out)
    return np.moveaxis(out.reshape(*pixels.shape[:-1], 4, 3), -2, 0)


def comparison_of(evidence: Evidence) -> Comparison:
    tables = evidence.shared(tables_of)
    image = evidence.stack.maps["image"]
    cells = evidence.shared(cells_of)
    (frames, height, width), (columns, rows) = image.shape[:3], np.moveaxis(cells.pixels, -1, 0)
    used, at = (columns >= 0)[..., None], (np.arange(frames)[:, None, None, None], rows, columns)
    stored, label = image[at], evidence.stack.maps["semantic"][at]

    off_centre = (2 * columns + 1 - width) ** 2 + (2 * rows + 1 - height) ** 2
    corner_share = (off_centre / (width**2 + height**2))[..., None]
    vignetting = tables["sensor"].rows["vignetting"].reshape(-1, 1, 1, 1, 1)
    level = tables["exposure"].rows["level"].reshape(-1, 1, 1, 1, 3)
    level = level * (1 - vignetting * corner_share) * used
    traced = _blurred(evidence, cells.pixels)
    low, high, blurrier = traced[:3] * level

    linear, most = np.maximum(low + high, 0) / 2, np.maximum(high, 0)
    slack = (high - low) / 2 + (np.sqrt(most) + 1 / GAMMA_STEPS) / GAMMA_STEPS
    shot, read = noise_variances(evidence, most)
    sd = np.sqrt(np.maximum(shot + read, 1e-24))
    edges = level_edges(evidence.program.sensor.gamma)
    gap = np.maximum(edges[:-1][stored] - linear, linear - edges[1:][stored]) - slack
    deviation = np.where(used, np.maximum(gap, 0) / sd, 0)
    settled, read_share = used & (traced[3, ..., :1] < UNBOUNDED), read / sd**2
    expected = linear, slack, sd, read_share, corner_share, blurrier - low
    return Comparison(label, used, settled, stored, *expected, deviation)


def residuals_of(evidence: Evidence) -> Residuals:
    """A grey level pins the noise to an interval. Drawing it from there, as a normal would be,
    undoes rounding and clipping exactly, however dark, bright or quiet the pixel."""
    seen, edges = evidence.shared(comparison_of), level_edges(evidence.program.sensor.gamma)
    slack = seen.slack / seen.sd
    unbiased = (evidence.shared(cells_of).reasons != BORDER)[:, None, None, None]
    pooled = seen.used & unbiased & (slack < _MOST_SLACK_SD) & (seen.linear < 1 + 4 * seen.sd)
    start = np.where(pooled, ndtr((edges[:-1][seen.stored] - seen.linear) / seen.sd), 0)
    end = np.where(pooled, ndtr((edges[1:][seen.stored] - seen.linear) / seen.sd), 1)
    within = uniforms("noise", evidence.stack.numbers, start[0].size).reshape(start.shape)
    score = ndtri(np.clip(start + within * (end - start), 1e-15, 1 - 1e-15))
    return Residuals(score, pooled, np.where(pooled, slack, 0))
