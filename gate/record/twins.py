"""The clause that finds frames with different seeds and the same draws.

A seed that is cut short, or a stream that workers share, repeats scenes under new names. Each draw
still has its declared distribution, and no image repeats, but the splits leak.
"""

import numpy as np
from scipy.special import bdtrc, pdtrc

from framegate.gate.clause import NOTHING, Declared, Evidence, PooledClause
from framegate.gate.numeric.budget import one_share, surprise
from framegate.gate.record.knobs import located_draws, tested_tables
from framegate.renderer.frame import Array, Seeds

_BINS = 4096
_CROWDED_SD = np.array([2.0, 4.0])


def _tally(evidence: Evidence) -> Array:
    """For each seed, a fine histogram of the quantile of each frame's first continuous draw."""
    first = np.full((len(Seeds._fields), len(evidence.stack)), np.nan)
    for name in tested_tables(evidence.declared):
        table = evidence.shared(located_draws)[name]
        own = first[Seeds._fields.index(table.knobs.draw_table.seed)]
        wanted = table.counted & np.isnan(own[table.frame])
        rows, columns = np.nonzero(table.knobs.continuous[table.knob] & wanted[:, None])
        frames, at = np.unique(table.frame[rows], return_index=True)
        own[frames] = table.quantile[rows[at], columns[at]]
    seed, frame = np.nonzero(abs(first) <= 0.5)
    bins = seed * _BINS + np.minimum((first[seed, frame] + 0.5) * _BINS, _BINS - 1).astype(int)
    return np.bincount(bins, minlength=len(first) * _BINS).reshape(-1, _BINS).astype(float)


def _judge(tally: Array, _: Declared) -> tuple[float, str]:
    """Counts the crowded bins. Were the bins independent Poisson counts, that would be binomial;
    and since it only grows with more frames, its true tail is at most twice that one."""
    if not tally.any():
        return NOTHING, "no draw is continuous"
    counts = tally.reshape(-1, _BINS)
    mean = counts.mean(axis=1, keepdims=True)
    most = np.maximum(np.floor(mean + _CROWDED_SD * np.sqrt(mean)), 1)
    crowded, chance = (counts[:, None] > most[..., None]).sum(axis=2), pdtrc(most, mean)
    p = np.where(crowded > 0, bdtrc(np.maximum(crowded - 1, 0), _BINS, chance), 1)
    at = divmod(int(p.argmin()), len(_CROWDED_SD))
    detail = (
        f"{crowded[at]} of {_BINS} narrow ranges hold over {most[at]:.0f} of the frames' "
        f"{Seeds._fields[at[0]]} draws, where {_BINS * chance[at]:.1f} are expected"
    )
    return float(surprise(2 * p.size * p[at])), detail


TWINS = PooledClause(
    "twins",
    "Frames with different seeds do not share their scene, look or sensor draws.",
    frozenset({"record"}),
    one_share("an exact binomial tail, doubled to stand for the multinomial one"),
    _tally,
    _judge,
    of_each_camera=False,
)
