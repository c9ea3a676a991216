"""The photon-transfer law, from the images alone.

Each 3x3 block is split into nine orthonormal patterns. The mean gives its level, seven say whether
it is smooth, and the last, a checkerboard that a lens all but removes, samples the noise; for
Gaussian noise the nine are independent, so choosing blocks does not bias the sample. Texture moves
the three channels together, so only the two directions of colour across that one are used.
"""

import numpy as np

from framegate.gate.checks.assumptions import Sensor
from framegate.gate.clause import NOTHING, Declared, Evidence, FrameClause, PooledClause, Reading
from framegate.gate.numeric.budget import one_share, surprise
from framegate.renderer.frame import Array

_MOST_BLOCKS = 4096  # of a frame
_FEWEST_ELECTRONS = 20  # below this, clipping at black bends the law
_ROUGHEST = 0.08  # a block's sd over its level; gamma is nearly linear over that much
_CLEAR_SD = 4  # from black and white
_SLACK = {"frame": 0.10, "pool": 0.04}

_LINE = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])
_PATTERNS = np.kron(_LINE, _LINE).astype(np.float32)


def _variance(levels: Array, sensor: Sensor, gains: Array, most: bool) -> Array:
    """The least or the most variance of a grey level that the sensor can give."""
    per_electron = gains * sensor.gain[most] / sensor.full_well_e[not most]
    linear = (levels / 255) ** sensor.gamma
    of_linear = per_electron * linear + (per_electron * sensor.read_noise_e[most]) ** 2
    return np.asarray(of_linear * (levels / (sensor.gamma * linear)) ** 2 + 1 / 12)


def _across_grey(patterns: Array, levels: Array, variance: Array) -> Array:
    """The energy of patterns (..., k, 3) in units of the noise, less that along the colour."""
    scaled, grey = patterns / np.sqrt(variance), levels / np.sqrt(variance)
    along = (scaled * grey).sum(axis=-1) ** 2 / (grey**2).sum(axis=-1)
    return np.asarray((scaled**2).sum(axis=-1) - along)


def _chi_squares(evidence: Evidence) -> Array:
    """By frame: degrees of freedom, and the noise's energy over the least and the most variance."""
    image, sensor = evidence.stack.maps["image"], evidence.declared.sensor
    assert sensor is not None
    count, down, across = len(image), image.shape[1] // 3, image.shape[2] // 3
    blocks = image[:, : down * 3, : across * 3].reshape(count, down, 3, across, 3, 3)
    stride = int(np.sqrt(down * across / _MOST_BLOCKS)) + 1
    blocks = blocks[:, ::stride, :, ::stride].swapaxes(2, 3)
    patterns = _PATTERNS @ blocks.reshape(count, blocks.shape[1] * blocks.shape[2], 9, 3)
    levels = np.maximum(patterns[:, :, :1] / 3, 1)
    # A folder may give each frame's own gain for each channel, as a camera's metadata does.
    noted = (evidence.stack.record or {}).get("gain")
    gains = noted.rows.reshape(count, 1, 1, 3) if noted else np.ones(3)
    least, most = (_variance(levels, sensor, gains, end) for end in (False, True))
    electrons = (levels / 255) ** sensor.gamma * sensor.full_well_e[1] / (sensor.gain[0] * gains)
    texture = (patterns[:, :, 1:8] ** 2).mean(axis=2, keepdims=True)
    margin = _CLEAR_SD * np.sqrt(np.maximum(least, texture))
    usable = (electrons >= _FEWEST_ELECTRONS) & (levels > margin) & (levels < 255 - margin)
    usable &= texture < (_ROUGHEST * levels) ** 2 + 3 * most
    usable &= least > 1 / 3  # rounding hides noise of under half a level
    smooth = _across_grey(patterns[:, :, 1:8], levels, most).mean(axis=2) < 2 * 4
    chosen = usable.all(axis=(2, 3)) & smooth
    energies = [_across_grey(patterns[:, :, 8:], levels, v)[..., 0] for v in (least, most)]
    return np.stack([(chosen * one).sum(axis=1) for one in (2.0, *energies)], axis=1)


def _surprise(sums: Array, slack: float) -> Array:
    from scipy.special import chdtr, chdtrc

    freedom, over_least, over_most = sums.T
    too_little = chdtr(freedom, over_least * (1 + slack))
    too_much = chdtrc(freedom, over_most / (1 + slack))
    return np.where(freedom > 0, surprise(2 * np.minimum(too_little, too_much)), NOTHING)


def _describe(sums: Array) -> str:
    freedom, over_least, over_most = sums
    if over_least < freedom:
        found = f"{over_least / freedom:.3f} times the least"
    else:
        found = f"{over_most / freedom:.3f} times the most"
    return f"the noise's variance is {found} that the sensor gives, over {freedom:,.0f} samples"


def _noise(evidence: Evidence) -> Reading:
    sums = evidence.shared(_chi_squares)
    return Reading(_surprise(sums, _SLACK["frame"]), lambda position: _describe(sums[position]))


def _pool(sums: Array, declared: Declared) -> tuple[float, str]:
    if not sums[0]:
        return NOTHING, "no image has a smooth patch that is neither dark nor saturated"
    return float(_surprise(sums, _SLACK["pool"])), _describe(sums)


_NEEDS = frozenset({"image", "sensor", "lossless"})

NOISE = FrameClause(
    "noise",
    "Smooth patches are as noisy as the declared sensor makes them.",
    _NEEDS,
    one_share("chi-square, with 10% for texture and the curve of gamma, from clean frames"),
    _noise,
)
POOL = PooledClause(
    "pool",
    "The photon-transfer law, pooled over many frames.",
    _NEEDS,
    one_share("chi-square, with 4% for texture and the curve of gamma, from clean frames"),
    lambda evidence: evidence.shared(_chi_squares).sum(axis=0),
    _pool,
)
