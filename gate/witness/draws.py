"""The clauses that tie every recorded draw to its declared distribution."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, gammaln, ndtr, xlogy

from framegate.gate.budget import one_share, surprise
from framegate.gate.clause import (
    NOTHING,
    Declared,
    Evidence,
    FrameClause,
    PooledClause,
    Reading,
    Tolerance,
)
from framegate.gate.witness.aims import luck_of_rows
from framegate.gate.witness.tables import Programmed, sheets_of, tables_of
from framegate.renderer.distributions import Distribution
from framegate.renderer.frame import Array
from framegate.renderer.record import Sheet

# A continuous draw is counted in the cell between two of these quantiles.
_CUTS = np.array([1 / 4096, 1 / 256, *np.arange(1, 16) / 16, 1 - 1 / 256, 1 - 1 / 4096])
_CONTINUOUS = ("uniform", "log_uniform", "normal")


def outcomes_of(sheet: Sheet, column: str, law: Distribution) -> dict[float, float]:
    """A discrete law's possible values, as they are recorded, with their chances."""
    values, weights = np.array([law.low]), np.ones(1)
    if law.kind == "chance":
        values, weights = np.arange(2), np.array([1 - law.mean, law.mean])
    elif law.kind == "poisson":
        values = np.arange(law.high + 1)
        weights = np.exp(xlogy(values, law.mean) - law.mean - gammaln(values + 1))
    elif law.kind == "choice":
        values, weights = np.array(sheet.values(column, law)), np.array(law.weights)
    distinct, which = np.unique(values.astype(np.float32), return_inverse=True)
    chances = np.bincount(which, weights) / weights.sum()
    return {
        value: chance for value, chance in zip(distinct.tolist(), chances, strict=True) if chance
    }


def _key(knob: Array | int, value: Array | float) -> Array:
    return np.asarray(
        np.int64(2**32) * knob + (np.float32(0) + value).astype(np.float32).view(np.uint32)
    )


class _Knobs:
    """A sheet's laws as arrays. Knob k is column k % columns of group k // columns."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        laws = [
            (f"{path}.{c}", c, law)
            for path, group in sheet.laws.items()
            for c, law in group.items()
        ]
        self.names = [name for name, _, _ in laws]
        self.kind = np.array([law.kind for _, _, law in laws], str)
        self.continuous = np.isin(self.kind, _CONTINUOUS)
        self.logarithmic, self.normal = self.kind == "log_uniform", self.kind == "normal"
        self.low, self.high, self.mean, self.sd = (
            np.array([(law.low, law.high, law.mean, law.sd) for _, _, law in laws]).reshape(-1, 4).T
        )
        cells: list[tuple[int, float, float, float]] = []  # knob, value, chance, chance up to here
        for knob, (_, column, law) in enumerate(laws):
            spread = (
                dict(enumerate(np.diff([0, *_CUTS, 1])))
                if self.continuous[knob]
                else outcomes_of(sheet, column, law)
            )
            up_to = np.cumsum(list(spread.values()))
            cells += [
                (knob, v, p, min(total, 1))
                for (v, p), total in zip(spread.items(), up_to, strict=True)
            ]
        knob_of_cell, self.value, self.chance, self.up_to = np.array(cells).reshape(-1, 4).T
        self.knob_of_cell = knob_of_cell.astype(int)
        self.first_cell = np.searchsorted(self.knob_of_cell, np.arange(len(laws)))
        self.varies = np.bincount(self.knob_of_cell, minlength=len(laws)) > 1
        keys = _key(self.knob_of_cell, self.value)
        self._by_key = np.argsort(keys)
        self._keys = keys[self._by_key]

    def _cdf(self, knob: Array, value: Array) -> Array:
        points = np.stack(
            [self.low[knob], np.clip(value, self.low[knob], self.high[knob]), self.high[knob]]
        )
        logarithmic, normal = self.logarithmic[knob], self.normal[knob]
        points[:, logarithmic] = np.log(points[:, logarithmic])
        points[:, normal] = ndtr(
            (points[:, normal] - self.mean[knob[normal]]) / self.sd[knob[normal]]
        )
        return np.asarray((points[1] - points[0]) / (points[2] - points[0]))

    def place(self, knob: Array, value: Array, dither: Array) -> tuple[Array, Array]:
        """Each draw's cell, or -1 if its law cannot give it, and its quantile less one half."""
        found = np.minimum(np.searchsorted(self._keys, _key(knob, value)), len(self._keys) - 1)
        cell = np.where(self._keys[found] == _key(knob, value), self._by_key[found], -1)
        quantile = self.up_to[cell] - self.chance[cell] / 2
        smooth = self.continuous[knob]
        knob, value = knob[smooth], value[smooth]
        # Spreading a draw over all that rounds to its float32 keeps even a very narrow law uniform.
        start, end = (
            self._cdf(knob, (value.astype(float) + np.nextafter(value, way)) / 2)
            for way in np.float32([-np.inf, np.inf])
        )
        quantile[smooth] = start + dither[smooth] * (end - start)
        within = (value >= self.low[knob].astype(np.float32)) & (
            value <= self.high[knob].astype(np.float32)
        )
        cell[smooth] = np.where(
            within, self.first_cell[knob] + np.searchsorted(_CUTS, quantile[smooth]), -1
        )
        return cell, quantile - 0.5


@functools.lru_cache(maxsize=4)
def _knobs_of(programmed: Programmed) -> dict[str, _Knobs]:
    return {name: _Knobs(sheet) for name, sheet in sheets_of(programmed).items() if sheet.laws}


@dataclass
class _Placed:
    """A table's draws, each array (rows, columns)."""

    knobs: _Knobs
    frame: Array  # (rows,)
    knob: Array
    value: Array
    cell: Array
    quantile: Array


def _placed(evidence: Evidence) -> dict[str, _Placed]:
    placed = {}
    for name, knobs in _knobs_of(Programmed(evidence.program)).items():
        table, columns = evidence.shared(tables_of)[name], len(knobs.sheet.columns)
        value = np.ascontiguousarray(table.rows).view(np.float32).reshape(-1, 2 + columns)[:, 2:]
        knob = table.rows["group"].astype(int)[:, None] * columns + np.arange(columns)
        dither = luck_of_rows(name, evidence, table.starts, columns)
        placed[name] = _Placed(
            knobs, table.owners(), knob, value, *knobs.place(knob, value, dither)
        )
    return placed


def _support(evidence: Evidence) -> Reading:
    tables, frames = evidence.shared(_placed).values(), len(evidence.stack)
    light, look = (evidence.shared(tables_of)[name].rows for name in ("light", "look"))
    mislaid = light["group"] != look["light"]
    for name in ("camera", "scene", "counts", "look", "light", "sensor"):
        table = evidence.shared(tables_of)[name]
        mislaid |= np.bincount(table.owners(), table.rows["index"] != 0, frames) > 0
    impossible = sum(
        np.bincount(table.frame, (table.cell < 0).sum(axis=1), frames) for table in tables
    )

    def explain(position: int) -> str:
        for table in tables:
            for row, column in np.argwhere((table.cell < 0) & (table.frame == position)[:, None]):
                name, value = table.knobs.names[table.knob[row, column]], table.value[row, column]
                return f"{name} is recorded as {value:g}, which its declaration cannot give"
        return "a row of draws has another group or index than its own"

    return Reading(impossible + mislaid * 1.0, explain)


def _tally_table(table: _Placed, counted: Array) -> list[Array]:
    """Counts by cell; and for each knob, its quantile summed alone, with the next row's, and with
    each column's."""
    knobs, columns = table.knobs, table.knob.shape[1]
    cell, knob, quantile = table.cell[counted], table.knob[counted], table.quantile[counted]
    quantile = np.where(knobs.varies[knob] & (cell >= 0), quantile, 0)
    sums = np.zeros((len(knobs.names), 2 + columns))
    for first in np.unique(knob[:, 0]):
        own = quantile[knob[:, 0] == first]
        sums[first : first + columns] = np.c_[
            own.sum(axis=0), (own[1:] * own[:-1]).sum(axis=0), np.triu(own.T @ own, 1)
        ]
    return [np.bincount(cell[cell >= 0], minlength=len(knobs.chance)), sums.ravel()]


def _tally(evidence: Evidence, counts: bool) -> Array:
    parts = [np.zeros(0)]
    eldest = evidence.stack.numbers % evidence.declared.siblings == 0
    for name, table in evidence.shared(_placed).items():
        if (name == "counts") == counts:
            parts += _tally_table(table, eldest[table.frame] | (table.knobs.sheet.seed != "scene"))
    return np.concatenate(parts)


def _binomial(count: Array, total: Array, chance: Array) -> Array:
    """The exact two-sided tail."""
    at_least = np.where(count > 0, betainc(np.maximum(count, 1), total - count + 1, chance), 1)
    at_most = np.where(
        count < total, betainc(np.maximum(total - count, 1), count + 1, 1 - chance), 1
    )
    return np.asarray(2 * np.minimum(at_least, at_most))


def _least_likely(knobs: _Knobs, counts: Array, sums: Array) -> tuple[float, int, str]:
    """The least p among a table's tests, how many there are, and what that one saw."""
    knob, running = knobs.knob_of_cell, np.cumsum(counts)
    totals = np.bincount(knob, counts)
    observed = np.stack([counts, running - (running - counts)[knobs.first_cell][knob]])
    chances = np.stack([knobs.chance, knobs.up_to])
    tested = knobs.varies[knob] & (totals[knob] > 0) & (chances < 1 - 1e-12)
    by_count = np.ones(observed.shape)
    by_count[tested] = _binomial(
        observed[tested], np.broadcast_to(totals[knob], tested.shape)[tested], chances[tested]
    )
    # A uniform on [-1/2, 1/2] is sub-Gaussian with variance 1/12, and its product with another 1/48.
    variances = np.maximum(totals, 1)[:, None] / np.r_[12, np.full(sums.shape[1] - 1, 48)]
    by_sum = 2 * np.exp(-(sums**2) / (2 * variances))
    tests = int(tested.sum()) + np.count_nonzero(sums)

    if by_count.min() <= by_sum.min():
        running_total, cell = np.unravel_index(by_count.argmin(), by_count.shape)
        k, chance = knob[cell], chances[running_total, cell]
        outcome = f"{'at most ' * int(running_total)}{knobs.value[cell]:g}"
        if names := knobs.sheet.names.get(knobs.names[k].rpartition(".")[2]):
            outcome = f"{'any name up to ' * int(running_total)}{names[int(knobs.value[cell])]}"
        if knobs.continuous[k]:
            outcome = f"between its quantiles {knobs.up_to[cell] - chance:.3g} and {knobs.up_to[cell]:.3g}"
        seen = f"{observed[running_total, cell]:.0f} times in {totals[k]:.0f}, where {totals[k] * chance:.1f} are expected"
        return by_count.min(), tests, f"{knobs.names[k]} was {outcome} {seen}"
    k, which = np.unravel_index(by_sum.argmin(), by_sum.shape)
    partner = ("its last draw", *knobs.sheet.columns)[which - 1]
    mean = sums[k, which] / totals[k]
    seen = (
        f"correlates {12 * mean:+.2f} with {partner}"
        if which
        else f"has a mean quantile of {0.5 + mean:.3f}"
    )
    return by_sum.min(), tests, f"{knobs.names[k]} {seen} over {totals[k]:.0f} draws"


def _judge(tally: Array, declared: Declared, counts: bool) -> tuple[float, str]:
    findings = []
    for name, knobs in _knobs_of(Programmed(declared.program)).items() if declared.program else ():
        if (name == "counts") == counts:
            cells, width = len(knobs.chance), 2 + len(knobs.sheet.columns)
            in_cells, sums, tally = np.split(tally, [cells, cells + len(knobs.names) * width])
            findings.append(_least_likely(knobs, in_cells, sums.reshape(-1, width)))
    tests = sum(count for _, count, _ in findings)
    if not tests:
        return NOTHING, "nothing was drawn that is not a constant"
    p, _, detail = min(findings)
    return float(surprise(p * tests)), f"{detail}; the least likely of {tests} tests"


_ORIGIN = "exact binomial tails and Hoeffding's bound, over all tests; siblings count once"

SUPPORT = FrameClause(
    "support",
    "Every recorded draw is a value that its declaration can give.",
    frozenset({"record"}),
    Tolerance(0, "draws", "exact"),
    _support,
)
RATE = PooledClause(
    "rate",
    "Each population's count follows its declared distribution.",
    frozenset({"record"}),
    one_share(_ORIGIN),
    functools.partial(_tally, counts=True),
    functools.partial(_judge, counts=True),
)
DRAWS = PooledClause(
    "draws",
    "Every other draw follows its declared distribution, whatever was drawn beside or before it.",
    frozenset({"record"}),
    one_share(_ORIGIN),
    functools.partial(_tally, counts=False),
    functools.partial(_judge, counts=False),
)
