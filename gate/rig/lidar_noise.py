"""The clause on what the witness leaves of lidar points: the declared noise and dropouts."""

import numpy as np
from scipy.special import chdtr, chdtrc, ndtr

from framegate.gate.clause import NOTHING, Declared, Evidence, PooledClause
from framegate.gate.numeric.budget import one_share, surprise
from framegate.gate.record.tables import tables_of
from framegate.gate.rig.lidar import WITH_A_LIDAR, casts_of
from framegate.renderer.frame import Array
from framegate.renderer.record import rig_table

_LEAST_NOISE = 1e-4  # as a share of the range; float32 would show in less


def _tally_of(evidence: Evidence, name: str) -> list[float]:
    casts = evidence.shared(casts_of)[name]
    casts = casts[casts["is_random"] & casts["returns"]]
    drawn = evidence.shared(tables_of)[rig_table(name, "lidar")].rows[casts["frame"]]
    chance, sd = drawn["dropout"].astype(float), drawn["range_noise_m"]
    noisy = casts["is_stored"] & (sd > _LEAST_NOISE * casts["range_m"])
    scores = (casts["stored"]["range_m"] - casts["range_m"])[noisy] / sd[noisy]
    # The same ray in each even frame of the stack and the one after it.
    frame, number = casts["frame"][noisy], casts["number"][noisy]
    even, odd = (np.flatnonzero(frame % 2 == parity) for parity in (0, 1))
    keys = [(frame[rows] // 2 << 32) + number[rows] for rows in (even, odd)]
    _, one, other = np.intersect1d(*keys, return_indices=True)
    first, second = scores[even[one]], scores[odd[other]]
    return [
        *(len(scores), scores.sum(), np.square(scores).sum()),
        *((first * second).sum(), np.square(first).sum()),
        *((~casts["is_stored"]).sum(), chance.sum(), (chance * (1 - chance)).sum()),
    ]


def _tally(evidence: Evidence) -> Array:
    return np.array([_tally_of(evidence, name) for name in evidence.program.lidars], float)


def _judge(tally: Array, declared: Declared) -> tuple[float, str]:
    assert declared.program
    tests = {}
    for name, sums in zip(declared.program.lidars, tally.tolist(), strict=True):
        count, total, squares, products, spread, lost, expected, variance = sums
        if count:
            text = f"{name}'s ranges are off by {total / count:+.2f} sd"
            tests[text] = ndtr(-abs(total) / np.sqrt(count))
            text = f"{name}'s noise has {squares / count:.2f} x the declared variance"
            tests[text] = min(chdtr(count, squares), chdtrc(count, squares))
        if spread:
            text = f"{name}'s noise correlates {products / spread:+.2f} with the sweep before"
            tests[text] = ndtr(-abs(products) / np.sqrt(spread))
        if variance:
            excess = abs(lost - expected)
            text = f"{name} lost {lost:.0f} returns, where {expected:.1f} are expected"
            tests[text] = np.exp(-(excess**2) / (2 * (variance + excess / 3)))
    if not tests:
        return NOTHING, "no return has noise or can drop out"
    worst = min(tests, key=tests.__getitem__)
    return float(surprise(2 * len(tests) * tests[worst])), worst


LIDAR_NOISE = PooledClause(
    "lidar-noise",
    "Range errors have zero mean and the declared sd, and are fresh in each sweep. Returns drop "
    "out at the declared rate.",
    WITH_A_LIDAR,
    one_share("normal and chi-square tails, and Bernstein's bound"),
    _tally,
    _judge,
    of_each_camera=False,
)
