"""The clauses that sum residuals over a batch or a run, to show faults far below the noise."""

import numpy as np
from scipy.special import ndtr

from framegate.gate.clause import NOTHING, Declared, Evidence, PooledClause
from framegate.gate.numeric.budget import one_share, surprise
from framegate.gate.witness.grey_levels import CHANNELS, NO_NOISE, comparison_of, residuals_of
from framegate.gate.witness.sampling import SHADED, cells_of, sharing_an_anchor
from framegate.renderer.frame import Array
from framegate.renderer.spec.constants import NOISE_LEVELS

_VARIANCES = (
    "",
    "where read noise rules",
    "where shot noise rules",
    *(f"in {c}" for c in CHANNELS),
)
_PAIRS = {
    "neighbours in a row": (np.s_[:, :, :, ::2], np.s_[:, :, :, 1::2]),
    "neighbours in a column": (np.s_[:, :, ::2], np.s_[:, :, 1::2]),
    "neighbours on a falling diagonal": (np.s_[:, :, ::2, :-1], np.s_[:, :, 1::2, 1:]),
    "neighbours on a rising diagonal": (np.s_[:, :, ::2, 1:], np.s_[:, :, 1::2, :-1]),
    "pixels two apart in a row": (np.s_[:, :, :, :2], np.s_[:, :, :, 2:]),
    # A pixel with one value has no such pair.
    "red and green": (np.s_[..., :-2], np.s_[..., 1:2]),
    "green and blue": (np.s_[..., 1:2], np.s_[..., 2:]),
    "red and blue": (np.s_[..., :-2], np.s_[..., 2:]),
}
# The noise's shape is judged by how much of it lies beyond these. Its levels are 8192 quantiles, so
# that share may be off by a few of them.
_TAILS_SD, _TAIL_ROUNDING = (0.7, 2.0), 4 / NOISE_LEVELS
_TRENDS = (
    *("exposure", "black level", "gamma", "vignetting", "blur", "a shift in x", "a shift in y"),
    *("a slope from left to right", "a slope from top to bottom"),
)


def _inner(one: Array, other: Array) -> float:
    """Not by BLAS, whose rounding changes with its number of threads."""
    return float(np.einsum("i,i", one.ravel(), other.ravel()))


def _tally_pool(evidence: Evidence) -> Array:
    """A row for each statistic: its sum, the squared weights, the slack's reach, the weights."""
    seen = evidence.shared(comparison_of)
    if not evidence.program.sensor.noise:
        return np.array([[np.count_nonzero(seen.deviation), 0, 0, 3 * seen.used.sum()]], float)
    score, pooled, slack = evidence.shared(residuals_of)
    excess, read = score**2 - 1, seen.read_share * pooled
    weights = (
        pooled * 1.0,
        read,
        pooled - read,
        *(pooled * 1.0 * (seen.channel == c) for c in range(3)),
    )
    rows = [(_inner(w, excess), _inner(w, w), _inner(w, slack), w.sum()) for w in weights]

    frames = np.concatenate([group[: len(group) // 2 * 2] for group in sharing_an_anchor(evidence)])
    for one, other in (*_PAIRS.values(), (np.s_[frames[::2], 0], np.s_[frames[1::2], 0])):
        both = pooled[one] & pooled[other]
        total, reach = _inner(score[one] * both, score[other]), _inner(slack[one], slack[other])
        rows.append((total, both.sum(), reach, both.sum()))
    count = pooled.sum()
    for tail in _TAILS_SD:
        beyond, share = abs(score) - tail, 2 * ndtr(-tail)
        unsure = np.count_nonzero(abs(beyond) < slack) + count * _TAIL_ROUNDING
        excess = np.count_nonzero(pooled & (beyond > 0)) - count * share
        rows.append((excess, count * share * (1 - share), unsure, count))
    return np.array(rows, float)


def _judge_pool(tally: Array, declared: Declared) -> tuple[float, str]:
    total, squares, slack, weight = tally.reshape(-1, 4).T
    if declared.program and not declared.program.sensor.noise:
        return float(surprise(total[0] == 0)), f"{total[0]:.0f} of {weight[0]:.0f} {NO_NOISE}"
    if not weight[0]:
        return NOTHING, "every value is clipped, or its noise is too small to measure"
    # Laurent and Massart: P(T > sqrt(2 v x) + c x) <= exp(-x). A weighted sum of z^2 - 1 has
    # v = 2 sum(w^2) and c = 2 (0 below its mean); a sum of products has v = n and c = 1, and
    # by Bernstein's inequality a count is within that too.
    is_variance = np.arange(len(total)) < len(_VARIANCES)
    t, v = np.maximum(abs(total) - slack, 0), np.maximum(squares, 1e-12) * (1 + is_variance)
    c = np.where(is_variance, 2.0 * (total > 0), 1.0)
    exponent = t**2 / (v + c * t + np.sqrt(v * v + 2 * c * t * v))

    worst, means = int(np.argmax(exponent)), total / np.maximum(weight, 1e-12)
    detail = f"over {weight[0]:.0f} values, the variance is {1 + means[0]:.3f} x the declared"
    if (tail := worst - len(total) + len(_TAILS_SD)) >= 0:
        sd, due = _TAILS_SD[tail], 2 * ndtr(-_TAILS_SD[tail])
        detail += f"; {due + means[worst]:.2%} of the noise is beyond {sd:g} sd, not {due:.2%}"
    elif not is_variance[worst]:
        pair = [*_PAIRS, "frames"][worst - len(_VARIANCES)]
        detail += f"; the noise correlates {means[worst]:+.3f} between {pair}"
    elif worst:
        detail += f", and {1 + means[worst]:.3f} x {_VARIANCES[worst]}"
    return float(surprise(2 * len(total) * np.exp(-exponent[worst]))), detail


def _tally_tone(evidence: Evidence) -> Array:
    """For each way that the image could be off: the score along it, its square, the slack's."""
    seen, (score, pooled, slack) = evidence.shared(comparison_of), evidence.shared(residuals_of)
    linear, per_sd = seen.linear, pooled / seen.sd
    known = pooled.all(axis=(2, 3), keepdims=True)
    camera = evidence.program.camera
    place = (evidence.shared(cells_of).pixels + 0.5) / (camera.width, camera.height) - 0.5
    changes = (
        linear,
        np.ones(1),
        linear * (np.log(linear + 1e-6) + 1.5),  # gamma, about mid-grey
        linear * (seen.corner_share - 1 / 3),  # vignetting, about its mean
        seen.if_blurrier,
        *(known * slope for slope in seen.slopes),
        linear * place[..., :1],
        linear * place[..., 1:],
    )
    weights = [change * per_sd for change in changes]
    trends = [(_inner(w, score), _inner(w, w), _inner(abs(w), slack)) for w in weights]

    bins, w = (seen.label.astype(int)[..., None] * 3 + seen.channel).ravel(), weights[0]
    sums = [np.bincount(bins, (w * values).ravel(), 256 * 3) for values in (score, w, slack)]
    by_class = np.column_stack(sums).reshape(256, 3, 3)
    declared = by_class[list(evidence.declared.classes.names)]
    return np.concatenate([trends, by_class.sum(axis=0), *declared])


def _judge_tone(tally: Array, declared: Declared) -> tuple[float, str]:
    total, squares, slack = tally.reshape(-1, 3).T
    if not squares[0]:
        return NOTHING, "there is no noise to look under; `colour` compares these frames exactly"
    z = np.maximum(abs(total) - slack, 0) / np.sqrt(np.maximum(squares, 1e-12))
    worst = int(np.argmax(z))
    detail = f"exposure is off by {total[0] / squares[0]:+.2%}"
    if worst:
        by_class = (f"{c} on {name}" for name in declared.classes.names.values() for c in CHANNELS)
        trend = [*_TRENDS, *CHANNELS, *by_class][worst]
        detail += f"; the strongest trend is {trend}, at {z[worst]:.1f} sd"
    return float(surprise(2 * np.count_nonzero(squares) * ndtr(-z[worst]))), detail


POOL = PooledClause(
    "pool",
    "Pooled, shot and read noise have their declared sizes and a normal shape, and do not "
    "correlate between pixels, channels or frames.",
    SHADED,
    one_share("Laurent and Massart's bound on sums of squared normals"),
    _tally_pool,
    _judge_pool,
)
TONE = PooledClause(
    "tone",
    "Pooled, the image has no error of exposure, colour, gamma, vignetting, blur or position.",
    SHADED,
    one_share("exact normal tails, beyond the witness's own bounds"),
    _tally_tone,
    _judge_tone,
)
