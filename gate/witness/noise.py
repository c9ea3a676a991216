"""The clauses on what is left once the witness's colour is taken from the stored one.

That must be the declared noise and nothing else: of the right size, with no trend, and fresh in
every pixel, channel and frame. Summed over a batch or a run, it shows faults far below the noise.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import betainc, chdtr, chdtrc, ndtr

from framegate.gate.budget import one_share, surprise
from framegate.gate.clause import NOTHING, Declared, Evidence, FrameClause, PooledClause, Reading
from framegate.gate.witness.aims import aims_of
from framegate.gate.witness.grey_levels import comparison_of, residuals_of
from framegate.gate.witness.pixels import SHADED
from framegate.renderer.classes import CLASS_NAMES
from framegate.renderer.frame import Array

_CHANNELS = ("red", "green", "blue")
_NO_NOISE = "values are off, and the sensor is declared to have no noise"
_ALL_BUT_FRAMES = (1, 2, 3, 4)


def _noise(evidence: Evidence) -> Reading:
    if not evidence.program.sensor.noise:
        off = (evidence.shared(comparison_of).deviation != 0).sum(axis=_ALL_BUT_FRAMES)
        return Reading(surprise(off == 0), lambda position: f"{off[position]} {_NO_NOISE}")
    score, pooled, slack = evidence.shared(residuals_of)
    count = pooled.sum(axis=_ALL_BUT_FRAMES)
    least, most = (
        (np.maximum(abs(score) + s * slack, 0) ** 2 * pooled).sum(axis=_ALL_BUT_FRAMES)
        for s in (-1, 1)
    )
    variance = 2 * np.minimum(
        chdtrc(np.maximum(count, 1), least), chdtr(np.maximum(count, 1), most)
    )
    # Each channel's mean, and the difference of red and blue.
    sums, slacks, counts = (
        a.sum(axis=(1, 2, 3)) @ np.c_[np.eye(3), (1, 0, s)]
        for a, s in ((score * pooled, -1), (slack, 1), (pooled, 1))
    )
    means = 2 * ndtr(-np.maximum(abs(sums) - slacks, 0) / np.sqrt(np.maximum(counts, 1)))

    def explain(position: int) -> str:
        offsets = ", ".join(
            f"{mean:+.2f}" for mean in sums[position, :3] / np.maximum(counts[position, :3], 1)
        )
        ratio = least[position] / count[position]
        return f"over {count[position]} values, the variance is {ratio:.2f} x the declared, and RGB are off by {offsets} sd"

    measured = surprise(np.minimum(2 * variance, 8 * means.min(axis=1)))
    return Reading(np.where(count > 0, measured, NOTHING), explain)


def _same_anchor(evidence: Evidence) -> Iterator[Array]:
    """The positions of frames whose first cells are the same pixels."""
    anchors = evidence.shared(aims_of).cells[:, 0] @ (2**16, 1)
    return (np.flatnonzero(anchors == anchor) for anchor in np.unique(anchors))


def _independence(evidence: Evidence) -> Reading:
    score = evidence.shared(residuals_of).score[:, 0].reshape(len(evidence.stack), -1)
    directions = score / np.linalg.norm(score, axis=1, keepdims=True)
    measured, twin = np.full(len(score), NOTHING), np.zeros(len(score), int)
    for group in _same_anchor(evidence):
        likeness = np.tril(directions[group] @ directions[group].T, -1)[1:] ** 2
        p = betainc(
            (score.shape[1] - 1) / 2, 0.5, np.maximum(1 - likeness.max(axis=1, initial=0), 0)
        )
        measured[group[1:]] = surprise(p * np.arange(1, len(group)))
        twin[group[1:]] = group[likeness.argmax(axis=1)]
    return Reading(
        measured, lambda at: f"it has the same noise as frame {evidence.stack.numbers[twin[at]]}"
    )


_PAIRS = {
    "neighbours in a row": (np.s_[:, :, :, ::2], np.s_[:, :, :, 1::2]),
    "neighbours in a column": (np.s_[:, :, ::2], np.s_[:, :, 1::2]),
    "neighbours on a falling diagonal": (np.s_[:, :, ::2, :-1], np.s_[:, :, 1::2, 1:]),
    "neighbours on a rising diagonal": (np.s_[:, :, ::2, 1:], np.s_[:, :, 1::2, :-1]),
    "pixels two apart in a row": (np.s_[:, :, :, :2], np.s_[:, :, :, 2:]),
    "red and green": (np.s_[..., 0], np.s_[..., 1]),
    "green and blue": (np.s_[..., 1], np.s_[..., 2]),
    "red and blue": (np.s_[..., 0], np.s_[..., 2]),
}
_VARIANCES = (
    "",
    " where read noise rules",
    " where shot noise rules",
    *(f" in {c}" for c in _CHANNELS),
)


def _tally_pool(evidence: Evidence) -> Array:
    """A row for each statistic: its sum, the squared weights, the slack's reach, the weights."""
    seen = evidence.shared(comparison_of)
    if not evidence.program.sensor.noise:
        return np.array([[np.count_nonzero(seen.deviation), 0, 0, 3 * seen.used.sum()]], float)
    score, pooled, slack = evidence.shared(residuals_of)
    excess, read = score**2 - 1, seen.read_share * pooled
    weights = (pooled * 1.0, read, pooled - read, *(pooled * channel for channel in np.eye(3)))
    rows = [(np.vdot(w, excess), np.vdot(w, w), np.vdot(w, slack), w.sum()) for w in weights]

    groups = list(_same_anchor(evidence))
    earlier, later = (np.concatenate([g[: len(g) // 2 * 2][i::2] for g in groups]) for i in (0, 1))
    for one, other in (*_PAIRS.values(), (np.s_[earlier, 0], np.s_[later, 0])):
        both = pooled[one] & pooled[other]
        count = both.sum()
        rows.append(
            (
                np.vdot(score[one] * both, score[other]),
                count,
                np.vdot(slack[one], slack[other]),
                count,
            )
        )
    return np.array(rows, float)


def _judge_pool(tally: Array, declared: Declared) -> tuple[float, str]:
    total, squares, slack, weight = tally.reshape(-1, 4).T
    if declared.program and not declared.program.sensor.noise:
        return float(surprise(total[0] == 0)), f"{total[0]:.0f} of {weight[0]:.0f} {_NO_NOISE}"
    if not weight[0]:
        return NOTHING, "every value is clipped, or its noise is too small to measure"
    # Laurent and Massart: P(T > sqrt(2 v x) + c x) <= exp(-x). A weighted sum of z^2 - 1 has
    # v = 2 sum(w^2) and c = 2 (0 below its mean); a sum of products has v = n and c = 1.
    is_variance = np.arange(len(total)) < len(_VARIANCES)
    t, v = np.maximum(abs(total) - slack, 0), np.maximum(squares, 1e-12) * (1 + is_variance)
    c = np.where(is_variance, 2.0 * (total > 0), 1.0)
    exponent = t**2 / (v + c * t + np.sqrt(v * v + 2 * c * t * v))
    worst = int(np.argmax(exponent))
    mean = total[worst] / max(weight[worst], 1e-12)
    detail = f"the noise's variance is {1 + total[0] / weight[0]:.3f} x the declared over {weight[0]:.0f} values"
    if not is_variance[worst]:
        detail += (
            f"; it correlates {mean:+.3f} between {[*_PAIRS, 'frames'][worst - len(_VARIANCES)]}"
        )
    elif worst:
        detail += f", and {1 + mean:.3f} x{_VARIANCES[worst]}"
    return float(surprise(2 * len(total) * np.exp(-exponent[worst]))), detail


_TRENDS = ("exposure", "black level", "gamma", "vignetting", "blur", "a shift in x", "a shift in y")
_TONES = (
    *_TRENDS,
    *_CHANNELS,
    *(f"{c} on {name}" for name in CLASS_NAMES.values() for c in _CHANNELS),
)


def _tally_tone(evidence: Evidence) -> Array:
    """For each way that the image could be off: the score along it, its square, the slack's."""
    seen, (score, pooled, slack) = evidence.shared(comparison_of), evidence.shared(residuals_of)
    linear, per_sd = seen.linear, pooled / seen.sd
    known = np.where(pooled.all(axis=(2, 3), keepdims=True), linear, 0)
    changes = (
        linear,
        np.ones(1),
        linear * (np.log(linear + 1e-6) + 1.5),
        linear * (seen.corner_share - 1 / 3),
        seen.if_blurrier,
        np.gradient(known, axis=3),
        np.gradient(known, axis=2),
    )
    rows = [
        (np.vdot(w, score), np.vdot(w, w), np.vdot(abs(w), slack))
        for w in (c * per_sd for c in changes)
    ]

    semantic = evidence.stack.maps["semantic"]
    frame, (height, width) = np.arange(len(semantic))[:, None, None, None], semantic.shape[1:]
    bins = (
        semantic[frame, seen.rows % height, seen.columns % width].astype(int)[..., None] * 3
        + np.arange(3)
    ).ravel()
    w = linear * per_sd
    by_class = np.stack(
        [np.bincount(bins, (w * a).ravel(), 768) for a in (score, w, slack)], 1
    ).reshape(256, 3, 3)
    return np.concatenate([rows, by_class.sum(axis=0), by_class[list(CLASS_NAMES)].reshape(-1, 3)])


def _judge_tone(tally: Array, _: Declared) -> tuple[float, str]:
    total, squares, slack = tally.reshape(-1, 3).T
    if not squares[0]:
        return NOTHING, "there is no noise to look under; `colour` compares these frames exactly"
    z = np.maximum(abs(total) - slack, 0) / np.sqrt(np.maximum(squares, 1e-12))
    worst = int(np.argmax(z))
    detail = f"exposure is off by {total[0] / squares[0]:+.2%}"
    if worst:
        detail += f"; the strongest trend is {_TONES[worst]}, at {z[worst]:.1f} sd"
    return float(surprise(2 * np.count_nonzero(squares) * ndtr(-z[worst]))), detail


NOISE = FrameClause(
    "noise",
    "What the scene does not explain has zero mean and the variance of the photon-transfer law.",
    SHADED,
    one_share("exact chi-square and normal tails, after rounding and clipping are undone"),
    _noise,
)
INDEPENDENCE = FrameClause(
    "independence",
    "No frame has the noise of another.",
    SHADED,
    one_share("the exact beta tail of the angle between two frames' noise"),
    _independence,
)
POOL = PooledClause(
    "pool",
    "Pooled, shot and read noise have their declared sizes, and do not correlate between pixels, "
    "channels or frames.",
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
