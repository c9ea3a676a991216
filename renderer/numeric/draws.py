"""Draws the rows of a sheet. A draw is its law's quantile at a uniform number keyed by its name."""

import itertools

import numpy as np

from framegate.renderer.frame import Array
from framegate.renderer.numeric.exact import exp, log, normal_cdf, normal_quantile
from framegate.renderer.numeric.jit import kernel, step
from framegate.renderer.numeric.streams import bits_at, key_of, stream_of
from framegate.renderer.record import DrawTable
from framegate.renderer.spec.distributions import Distribution

_UNIFORM, _LOG_UNIFORM, _NORMAL, _DISCRETE = range(4)

_DISTRIBUTION = np.dtype(
    [
        ("key", "u8"),
        ("kind", "i8"),
        ("low", "f8"),
        ("high", "f8"),
        ("start", "f8"),  # the uniform number is mapped onto [start, end] before the quantile
        ("end", "f8"),
        ("mean", "f8"),
        ("sd", "f8"),
        ("first_outcome", "i8"),
    ]
)
_OUTCOME = np.dtype([("value", "f8"), ("up_to", "f8")])


@step
def _quantile(distribution: np.void, outcomes: Array, uniform: float) -> float:
    if distribution["kind"] == _DISCRETE:
        at = distribution["first_outcome"]
        while uniform >= outcomes[at]["up_to"]:
            at += 1
        return float(outcomes[at]["value"])
    value = distribution["start"] + uniform * (distribution["end"] - distribution["start"])
    if distribution["kind"] == _LOG_UNIFORM:
        value = exp(value)
    elif distribution["kind"] == _NORMAL:
        value = distribution["mean"] + distribution["sd"] * normal_quantile(value)
    return float(min(max(value, distribution["low"]), distribution["high"]))


@kernel
def _draw(laws: Array, outcomes: Array, seed: np.uint64, members: Array, rows: Array) -> None:
    for row in range(len(members)):
        group, index, identity = members[row]
        rows[row, 0] = group
        rows[row, 1] = index
        for column in range(laws.shape[1]):
            distribution = laws[group, column]
            bits = bits_at(stream_of(seed, distribution["key"]), identity)
            uniform = (float(bits >> np.uint64(32)) + 0.5) / 4294967296.0
            rows[row, 2 + column] = _quantile(distribution, outcomes, uniform)


def _weighted_values(
    draw_table: DrawTable, column: str, distribution: Distribution
) -> list[tuple[float, float]]:
    if distribution.kind == "chance":
        return [(0, 1 - distribution.mean), (1, distribution.mean)]
    if distribution.kind == "poisson":
        counts = range(1, int(distribution.high) + 1)
        return list(
            enumerate(
                itertools.accumulate(counts, lambda p, n: p * distribution.mean / n, initial=1.0)
            )
        )
    return list(zip(draw_table.values(column, distribution), distribution.weights, strict=True))


class Sampler:
    """One sheet, ready to draw from."""

    def __init__(self, draw_table: DrawTable) -> None:
        self._dtype = draw_table.dtype
        self._laws = np.zeros((len(draw_table.laws), len(draw_table.columns)), _DISTRIBUTION)
        outcomes: list[tuple[float, float]] = []
        for group, (path, laws) in enumerate(draw_table.laws.items()):
            for position, (column, distribution) in enumerate(laws.items()):
                kind, start, end, first = (
                    _UNIFORM,
                    distribution.low,
                    distribution.high,
                    len(outcomes),
                )
                if distribution.kind == "log_uniform":
                    kind, start, end = _LOG_UNIFORM, log(start), log(end)
                elif distribution.kind == "normal":
                    kind = _NORMAL
                    start, end = (
                        normal_cdf((x - distribution.mean) / distribution.sd) for x in (start, end)
                    )
                elif distribution.kind in ("chance", "poisson", "choice"):
                    kind = _DISCRETE
                    values, weights = zip(
                        *_weighted_values(draw_table, column, distribution), strict=True
                    )
                    totals = np.cumsum(weights)
                    outcomes += zip(values, totals / totals[-1], strict=True)
                key = key_of(f"{path}.{column}")
                packed = (
                    key,
                    kind,
                    distribution.low,
                    distribution.high,
                    start,
                    end,
                    distribution.mean,
                    distribution.sd,
                    first,
                )
                self._laws[group, position] = packed
        self._outcomes = np.array(outcomes, _OUTCOME)
        self._one_of_each = np.array([(g, 0, 0) for g in range(len(draw_table.laws))], np.int64)
        self._one_of_each = self._one_of_each.reshape(-1, 3)

    def rows(self, seed: np.uint64, members: Array) -> Array:
        """A row for each (group, index, identity). The identity is what the draws depend on."""
        rows = np.empty((len(members), 2 + self._laws.shape[1]), np.float32)
        _draw(self._laws, self._outcomes, seed, members, rows)
        return np.frombuffer(rows, self._dtype)

    def one_of_each(self, seed: np.uint64) -> Array:
        return self.rows(seed, self._one_of_each)

    def one_of(self, seed: np.uint64, group: int) -> Array:
        return self.rows(seed, self._one_of_each[group : group + 1])
