"""Draws the rows of a sheet. A draw is its law's quantile at a uniform number keyed by its name."""

import itertools

import numpy as np

from framegate.renderer.distributions import Distribution
from framegate.renderer.exact import exp, log, normal_cdf, normal_quantile
from framegate.renderer.frame import Array
from framegate.renderer.jit import kernel, step
from framegate.renderer.record import Sheet
from framegate.renderer.streams import bits_at, key_of, stream_of

_UNIFORM, _LOG_UNIFORM, _NORMAL, _DISCRETE = range(4)

_LAW = np.dtype(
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
def _quantile(law: np.void, outcomes: Array, uniform: float) -> float:
    if law["kind"] == _DISCRETE:
        at = law["first_outcome"]
        while uniform >= outcomes[at]["up_to"]:
            at += 1
        return float(outcomes[at]["value"])
    value = law["start"] + uniform * (law["end"] - law["start"])
    if law["kind"] == _LOG_UNIFORM:
        value = exp(value)
    elif law["kind"] == _NORMAL:
        value = law["mean"] + law["sd"] * normal_quantile(value)
    return float(min(max(value, law["low"]), law["high"]))


@kernel
def _draw(laws: Array, outcomes: Array, seed: np.uint64, members: Array, rows: Array) -> None:
    for row in range(len(members)):
        group, index, identity = members[row]
        rows[row, 0] = group
        rows[row, 1] = index
        for column in range(laws.shape[1]):
            law = laws[group, column]
            bits = bits_at(stream_of(seed, law["key"]), identity)
            uniform = (float(bits >> np.uint64(32)) + 0.5) / 4294967296.0
            rows[row, 2 + column] = _quantile(law, outcomes, uniform)


def _weighted_values(sheet: Sheet, column: str, law: Distribution) -> list[tuple[float, float]]:
    if law.kind == "chance":
        return [(0, 1 - law.mean), (1, law.mean)]
    if law.kind == "poisson":
        counts = range(1, int(law.high) + 1)
        return list(
            enumerate(itertools.accumulate(counts, lambda p, n: p * law.mean / n, initial=1.0))
        )
    return list(zip(sheet.values(column, law), law.weights, strict=True))


class Drawer:
    """One sheet, ready to draw from."""

    def __init__(self, sheet: Sheet) -> None:
        self._dtype = sheet.dtype
        self._laws = np.zeros((len(sheet.laws), len(sheet.columns)), _LAW)
        outcomes: list[tuple[float, float]] = []
        for group, (path, laws) in enumerate(sheet.laws.items()):
            for position, (column, law) in enumerate(laws.items()):
                kind, start, end, first = _UNIFORM, law.low, law.high, len(outcomes)
                if law.kind == "log_uniform":
                    kind, start, end = _LOG_UNIFORM, log(start), log(end)
                elif law.kind == "normal":
                    kind = _NORMAL
                    start, end = (normal_cdf((x - law.mean) / law.sd) for x in (start, end))
                elif law.kind in ("chance", "poisson", "choice"):
                    kind = _DISCRETE
                    values, weights = zip(*_weighted_values(sheet, column, law), strict=True)
                    totals = np.cumsum(weights)
                    outcomes += zip(values, totals / totals[-1], strict=True)
                key = key_of(f"{path}.{column}")
                packed = (key, kind, law.low, law.high, start, end, law.mean, law.sd, first)
                self._laws[group, position] = packed
        self._outcomes = np.array(outcomes, _OUTCOME)
        self._one_of_each = np.array([(g, 0, 0) for g in range(len(sheet.laws))], np.int64)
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
