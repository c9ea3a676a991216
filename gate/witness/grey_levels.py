"""Carries the witness's radiance through the declared sensor, and meets what that stored.

That is the raw values where there is an image processor, and otherwise the image's grey levels.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from framegate.gate.checks.rays import is_lit
from framegate.gate.clause import Evidence
from framegate.gate.numeric.uniforms import uniforms
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.radiance import UNBOUNDED, trace_blurred
from framegate.gate.witness.sampling import BORDER, cells_of
from framegate.gate.witness.tracer import tracer_of
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import BLUR_REACH_SD, GAMMA_STEPS, LUMA, RAW_BLACK, RAW_WHITE
from framegate.renderer.spec.sensor import COLOUR_FILTERS, SensorSection

CHANNELS = ("red", "green", "blue")
NOISE_REACH_SD = 4.0  # further than the declared noise can go
NO_NOISE = "values are off, and the sensor is declared to have no noise"

# A value is pooled only if the witness's bounds are within this many sd of their middle.
_MOST_SLACK_SD = 0.05
_WIDER_BLUR_PX = 0.1
_RAW_ROUNDING = 2.0**-22  # of a full well: float32, on the way to a raw value


class Comparison(NamedTuple):
    """Arrays over (frames, cells, CELL rows, CELL columns, values), or that broadcast to it.

    A pixel has three values, or behind a colour filter one.
    """

    channel: Array  # which of `CHANNELS` each value is
    label: Array  # as stored
    used: Array  # it was chosen and is in the image
    settled: Array  # and all its own rays are sure
    stored: Array
    linear: Array  # the middle of what is expected
    slack: Array  # half of the width of what is expected
    sd: Array  # of the declared noise
    read_share: Array  # of its variance
    corner_share: Array  # (r / the corner's r)^2
    if_blurrier: Array  # how `linear` would change
    slopes: tuple[Array, Array]  # and how it does from pixel to pixel, across and down
    deviation: Array  # the least noise, in sd, that can explain what is stored


class Residuals(NamedTuple):
    score: Array  # under the declaration these are independent unit normals, but for the slack
    pooled: Array  # whether it says anything; if not, its score is the witness's own random number
    slack: Array  # in sd


def level_edges(sensor: SensorSection) -> Array:
    """The stored value k is the linear values from edge k to edge k + 1."""
    if sensor.raw_output:
        edges = (np.arange(RAW_WHITE) + 0.5 - RAW_BLACK) / (RAW_WHITE - RAW_BLACK)
    else:
        edges = ((np.arange(255) + 0.5) / 255) ** sensor.gamma
    return np.concatenate([[-np.inf], edges, [np.inf]])


def coded(sensor: SensorSection, linear: float) -> float:
    """What is stored for a linear value, before rounding."""
    if sensor.raw_output:
        return RAW_BLACK + (RAW_WHITE - RAW_BLACK) * min(linear, 1)
    return float(255 * min(linear, 1) ** (1 / sensor.gamma))


def sensed(evidence: Evidence) -> Array:
    """(frames, rows, columns, values): the map that the sensor's noise is judged on."""
    values = evidence.stack.maps[evidence.program.sensor.raw_output or "image"]
    return values.reshape(*values.shape[:3], -1)


def channels_at(evidence: Evidence, columns: Array, rows: Array) -> Array:
    """(frames, ..., values): the channel of each value that these pixels have."""
    if evidence.program.sensor.raw_output != "raw":
        return np.broadcast_to(np.arange(3), (*columns.shape, 3))
    names = ("gggg" if name in ("rgb", "mono") else name for name in COLOUR_FILTERS)
    squares = [list(map("rgb".index, name)) for name in names]
    drawn = evidence.shared(tables_of)["sensor"].rows["colour_filter"].astype(int)
    drawn = drawn.reshape(-1, *[1] * (columns.ndim - 1))
    return np.asarray(np.array(squares)[drawn, rows % 2 * 2 + columns % 2][..., None])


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


def _fringed(evidence: Evidence, pixels: Array) -> Array:
    """As `_blurred`, with red and blue each taken from between the four pixels nearest to where
    lateral colour brings it from."""
    corner_px = evidence.shared(tables_of)["sensor"].rows["lateral_colour_px"]
    camera = evidence.program.camera
    if not corner_px.any():
        return _blurred(evidence, pixels)
    last = np.array([camera.width, camera.height]) - 1
    diagonal = np.hypot(camera.width, camera.height)
    inwards = (pixels - last / 2) * 2 / diagonal * corner_px.reshape(-1, 1, 1, 1, 1)
    # By channel and by corner, within each pixel, so that neighbours are traced in turn.
    sources = np.clip(pixels[..., None, :] - inwards[..., None, :] * [[1], [0], [-1]], 0, last)
    corners = np.floor(sources[..., None, :]) + [(0, 0), (1, 0), (0, 1), (1, 1)]
    weights = (1 - abs(corners - sources[..., None, :])).prod(axis=-1)
    wanted = (weights > 0) & (pixels[..., :1, None] >= 0)
    traced = _blurred(evidence, np.where(wanted[..., None], corners, -1).astype(np.int64))
    return np.asarray(np.einsum("k...cnc,...cn->k...c", traced, weights))


def comparison_of(evidence: Evidence) -> Comparison:
    tables, sensor = evidence.shared(tables_of), evidence.program.sensor
    values, cells = sensed(evidence), evidence.shared(cells_of)
    (frames, height, width), (columns, rows) = values.shape[:3], np.moveaxis(cells.pixels, -1, 0)
    used = (columns >= 0) & (
        is_lit(evidence, np.arange(frames), cells.pixels) | bool(sensor.raw_output)
    )
    used, at = used[..., None], (np.arange(frames)[:, None, None, None], rows, columns)
    stored, label = values[at], evidence.stack.maps["semantic"][at]

    off_centre = (2 * columns + 1 - width) ** 2 + (2 * rows + 1 - height) ** 2
    corner_share = (off_centre / (width**2 + height**2))[..., None]
    vignetting = tables["sensor"].rows["vignetting"].reshape(-1, 1, 1, 1, 1)
    level = tables["exposure"].rows["level"].reshape(-1, 1, 1, 1, 3)
    level = level * (1 - vignetting * corner_share) * used
    traced = _fringed(evidence, cells.pixels)
    settled = used & (traced[3, ..., 1:2] < UNBOUNDED)
    mono = tables["sensor"].rows["colour_filter"] == COLOUR_FILTERS.index("mono")
    if mono.any():
        traced[..., 1] = np.where(mono[:, None, None, None], traced @ LUMA / 256, traced[..., 1])
    low, high, blurrier = traced[:3] * level

    linear, most = np.maximum(low + high, 0) / 2, np.maximum(high, 0)
    table_step = (
        _RAW_ROUNDING if sensor.raw_output else (np.sqrt(most) + 1 / GAMMA_STEPS) / GAMMA_STEPS
    )
    shot, read = noise_variances(evidence, most)
    slack, sd = (high - low) / 2 + table_step, np.sqrt(np.maximum(shot + read, 1e-24))
    slopes = np.gradient(linear, axis=(3, 2))
    expected = linear, slack, sd, read / sd**2, blurrier - low, *slopes
    channel = channels_at(evidence, columns, rows)
    if channel.shape != linear.shape:
        expected = tuple(np.take_along_axis(part, channel, axis=4) for part in expected)
    linear, slack, sd, read_share, if_blurrier, across, down = expected

    edges = level_edges(sensor)
    gap = np.maximum(edges[:-1][stored] - linear, linear - edges[1:][stored]) - slack
    deviation = np.where(used, np.maximum(gap, 0) / sd, 0)
    noise = slack, sd, read_share
    changes = corner_share, if_blurrier, (across, down)
    return Comparison(channel, label, used, settled, stored, linear, *noise, *changes, deviation)


def residuals_of(evidence: Evidence) -> Residuals:
    """A stored value pins the noise to an interval. Drawing it from there, as a normal would be,
    undoes rounding and clipping exactly, however dark, bright or quiet the pixel."""
    seen, edges = evidence.shared(comparison_of), level_edges(evidence.program.sensor)
    slack = seen.slack / seen.sd
    unbiased = (evidence.shared(cells_of).reasons != BORDER)[:, None, None, None]
    pooled = seen.used & unbiased & (slack < _MOST_SLACK_SD) & (seen.linear < 1 + 4 * seen.sd)
    start = np.where(pooled, ndtr((edges[:-1][seen.stored] - seen.linear) / seen.sd), 0)
    end = np.where(pooled, ndtr((edges[1:][seen.stored] - seen.linear) / seen.sd), 1)
    within = uniforms(f"noise{evidence.sensor}", evidence.stack.numbers, start[0].size).reshape(
        start.shape
    )
    score = ndtri(np.clip(start + within * (end - start), 1e-15, 1 - 1e-15))
    return Residuals(score, pooled, np.where(pooled, slack, 0))
