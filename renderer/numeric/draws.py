"""Fills a table of draws. Each is a quantile, at a uniform number keyed by the knob's name."""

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


@step
def draw(distribution: np.void, outcomes: Array, seed: np.uint64, identity: int) -> float:
    """From one of a `Sampler`'s knobs."""
    bits = bits_at(stream_of(seed, distribution["key"]), identity)
    return _quantile(distribution, outcomes, (float(bits >> np.uint64(32)) + 0.5) / 4294967296.0)


@kernel
def _draw(knobs: Array, outcomes: Array, seed: np.uint64, members: Array, rows: Array) -> None:
    for row in range(len(members)):
        group, index, identity = members[row]
        rows[row, 0] = group
        rows[row, 1] = index
        for column in range(knobs.shape[1]):
            rows[row, 2 + column] = draw(knobs[group, column], outcomes, seed, identity)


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


def _packed(
    table: DrawTable, column: str, drawn: Distribution, outcomes: list[tuple[float, float]]
) -> tuple[float, ...]:
    """A `_DISTRIBUTION` but for its key. A discrete one adds to `outcomes`."""
    kind, start, end, first = _UNIFORM, drawn.low, drawn.high, len(outcomes)
    if drawn.kind == "log_uniform":
        kind, start, end = _LOG_UNIFORM, log(start), log(end)
    elif drawn.kind == "normal":
        kind = _NORMAL
        start, end = (normal_cdf((x - drawn.mean) / drawn.sd) for x in (start, end))
    elif drawn.kind in ("chance", "poisson", "choice"):
        kind = _DISCRETE
        values, weights = zip(*_weighted_values(table, column, drawn), strict=True)
        totals = np.cumsum(weights)
        outcomes += zip(values, totals / totals[-1], strict=True)
    return kind, drawn.low, drawn.high, start, end, drawn.mean, drawn.sd, first


class Sampler:
    """One table of draws, ready to draw from on one type of road."""

    def __init__(self, table: DrawTable, road_type: int = 0) -> None:
        self._dtype, groups = table.dtype, len(table.laws)
        self.knobs = np.zeros((groups, len(table.columns)), _DISTRIBUTION)
        outcomes: list[tuple[float, float]] = []
        for group, (path, knobs) in enumerate(table.laws.items()):
            for position, (column, distribution) in enumerate(knobs.items()):
                packed = _packed(table, column, distribution.on(road_type), outcomes)
                self.knobs[group, position] = key_of(f"{path}.{column}"), *packed
        self.outcomes = np.array(outcomes, _OUTCOME)
        self._one_of_each = np.array([(g, 0, 0) for g in range(groups)], np.int64).reshape(-1, 3)

    def rows(self, seed: np.uint64, members: Array) -> Array:
        """A row for each (group, index, identity). The identity is what the draws depend on."""
        rows = np.empty((len(members), 2 + self.knobs.shape[1]), np.float32)
        _draw(self.knobs, self.outcomes, seed, members, rows)
        return np.frombuffer(rows, self._dtype)

    def one_of_each(self, seed: np.uint64) -> Array:
        return self.rows(seed, self._one_of_each)

    def one_of(self, seed: np.uint64, group: int) -> Array:
        return self.rows(seed, self._one_of_each[group : group + 1])
