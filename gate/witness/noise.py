"""The clauses on what is left of a frame once the witness's colour is taken from the stored one.

That must be the declared noise and nothing else: of the right size, with no offset, and fresh.
"""

import numpy as np
from scipy.special import betainc, chdtr, chdtrc, ndtr

from framegate.gate.clause import NOTHING, Evidence, FrameClause, Reading
from framegate.gate.numeric.budget import one_share, surprise
from framegate.gate.witness.grey_levels import NO_NOISE, NOISE_REACH_SD, comparison_of, residuals_of
from framegate.gate.witness.sampling import SHADED, sharing_an_anchor
from framegate.renderer.frame import Array

_PIXELS, _VALUES = (1, 2, 3), (1, 2, 3, 4)  # the axes within a frame
_OFFSETS = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, -1)]).T  # R, G, B, and R less B


def _by_channel(evidence: Evidence, values: Array) -> Array:
    """(frames, RGB) sums."""
    if values.shape[-1] == 1:
        values = values * (evidence.shared(comparison_of).channel == np.arange(3))
    return np.asarray(values.sum(axis=_PIXELS))


def _noise(evidence: Evidence) -> Reading:
    if not evidence.program.sensor.noise:
        off = (evidence.shared(comparison_of).deviation != 0).sum(axis=_VALUES)
        return Reading(surprise(off == 0), lambda position: f"{off[position]} {NO_NOISE}")
    score, pooled, slack = evidence.shared(residuals_of)
    score, count = score * pooled, pooled.sum(axis=_VALUES)
    least = (np.maximum(abs(score) - slack, 0) ** 2).sum(axis=_VALUES)
    most = ((abs(score) + slack) ** 2).sum(axis=_VALUES)
    by_variance = 2 * np.minimum(chdtrc(count, least), chdtr(count, most))

    sums, counts, slacks = (_by_channel(evidence, part) for part in (score, pooled, slack))
    counts = np.maximum(counts, 1)
    excess = np.maximum(abs(sums @ _OFFSETS) - slacks @ abs(_OFFSETS), 0)
    by_offset = 2 * _OFFSETS.shape[1] * ndtr(-excess / np.sqrt(counts @ abs(_OFFSETS))).min(axis=1)

    def explain(position: int) -> str:
        offsets = ", ".join(f"{mean:+.2f}" for mean in sums[position] / counts[position])
        ratio = least[position] / count[position]
        return f"the variance is {ratio:.2f} x the declared, and RGB are off by {offsets} sd"

    measured = surprise(2 * np.minimum(by_variance, by_offset))
    return Reading(np.where(count > 0, measured, NOTHING), explain)


def _anchor_noise(evidence: Evidence) -> tuple[Array, Array]:
    """Each frame's, as a direction; and whether it is noise. What is left of a wrong colour is
    not, and would be alike in every frame."""
    score = evidence.shared(residuals_of).score[:, 0].reshape(len(evidence.stack), -1)
    is_noise = evidence.shared(comparison_of).deviation.max(axis=_VALUES) <= NOISE_REACH_SD
    return score / np.linalg.norm(score, axis=1, keepdims=True), is_noise


def _chance(likeness: Array, values: int) -> Array:
    """That two directions among so many values have at least this squared cosine."""
    return np.asarray(betainc((values - 1) / 2, 0.5, np.maximum(1 - likeness, 0)))


def _independence(evidence: Evidence) -> Reading:
    directions, is_noise = evidence.shared(_anchor_noise)
    measured, twin = np.full(len(directions), NOTHING), np.zeros(len(directions), int)
    for sharing in sharing_an_anchor(evidence):
        group = sharing[is_noise[sharing]]
        if len(group) < 2:
            continue
        cosines = np.einsum("ik,jk->ij", directions[group], directions[group])  # BLAS would spin
        likeness = np.tril(cosines, -1)[1:] ** 2
        p = _chance(likeness.max(axis=1), directions.shape[1])
        measured[group[1:]] = surprise(p * np.arange(1, len(group)))
        twin[group[1:]] = evidence.stack.numbers[group[likeness.argmax(axis=1)]]
    if (
        evidence.sensor
        and (main := evidence.main.shared(_anchor_noise))[0].shape == directions.shape
    ):
        p = _chance((main[0] * directions).sum(axis=1) ** 2, directions.shape[1])
        alike = np.where(is_noise & main[1], surprise(p), NOTHING)
        twin[alike > measured], measured = -1, np.maximum(alike, measured) - np.log10(2)

    def explain(position: int) -> str:
        other = f"frame {twin[position]}" if twin[position] >= 0 else "the main camera"
        return f"it has the same noise as {other}"

    return Reading(measured, explain)


NOISE = FrameClause(
    "noise",
    "What the scene does not explain has zero mean and the variance of the photon-transfer law.",
    SHADED,
    one_share("exact chi-square and normal tails, after rounding and clipping are undone"),
    _noise,
)
INDEPENDENCE = FrameClause(
    "independence",
    "No frame has the noise of another, and no camera of a rig that of the main one.",
    SHADED,
    one_share("the exact beta tail of the angle between two frames' noise"),
    _independence,
)
