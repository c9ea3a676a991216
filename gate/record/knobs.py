"""A program's declared distributions as arrays, and the place of a draw within its own."""

import functools
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
from scipy.special import gammaln, ndtr, xlogy

from framegate.gate.clause import Declared, Evidence
from framegate.gate.numeric.uniforms import uniforms_by_row
from framegate.gate.record.tables import draw_tables_of, tables_of
from framegate.renderer.frame import Array
from framegate.renderer.record import FIRST, DrawTable, first_tries, unbiased
from framegate.renderer.spec.distributions import ANY_FRACTION, ROAD_TYPES, Distribution

# A continuous draw is counted in the cell between two of these quantiles.
_CUTS = np.array([1 / 4096, 1 / 256, *np.arange(1, 16) / 16, 1 - 1 / 256, 1 - 1 / 4096])
_BETWEEN_CUTS: dict[float, float] = dict(enumerate(np.diff([0, *_CUTS, 1]).tolist()))
_OUTWARDS = np.array([[-np.inf], [np.inf]], np.float32)
_POISSON_REACH_SD = 8  # the tail beyond is under 2^-33
_CONTINUOUS = ("uniform", "log_uniform", "normal")
_QUANTILE = Distribution.model_validate(ANY_FRACTION)

_CELL = np.dtype([("knob", "i8"), ("value", "f4"), ("chance", "f8"), ("up_to", "f8")])


def outcomes_of(
    draw_table: DrawTable, column: str, distribution: Distribution
) -> dict[float, float]:
    """A discrete distribution's possible values, as they are recorded, with their chances."""
    values: Array
    if distribution.kind == "chance":
        values, weights = np.arange(2), np.array([1 - distribution.mean, distribution.mean])
    elif distribution.kind == "poisson":
        values = np.arange(
            np.ceil(distribution.mean + _POISSON_REACH_SD * (np.sqrt(distribution.mean) + 1)) + 1
        )
        weights = np.exp(xlogy(values, distribution.mean) - distribution.mean - gammaln(values + 1))
    elif distribution.kind == "choice":
        values = np.array(draw_table.values(column, distribution))
        weights = np.array(distribution.weights)
    else:
        return {float(np.float32(distribution.low)): 1.0}
    distinct, which = np.unique(values.astype(np.float32), return_inverse=True)
    chances = np.bincount(which, weights) / weights.sum()
    return dict(zip(distinct[chances > 0].tolist(), chances[chances > 0], strict=True))


def _key(knob: Array, value: Array) -> Array:
    return np.asarray(knob << 32 | (value + np.float32(0)).view(np.uint32))  # -0 becomes 0


class Knobs:
    """One table's distributions. Knob k is column k % columns of group k // columns.

    One that depends on the road's type is tested as the quantile of each draw in its own case.
    """

    def __init__(self, draw_table: DrawTable) -> None:
        self.draw_table = draw_table
        self.names = [
            f"{path}.{column}" for path in draw_table.laws for column in draw_table.columns
        ]
        distributions = [
            distribution for group in draw_table.laws.values() for distribution in group.values()
        ]
        self._has_cases = np.array([bool(distribution.cases) for distribution in distributions])
        distributions = [_QUANTILE if each.cases else each for each in distributions]
        kinds = np.array([distribution.kind for distribution in distributions])
        self.continuous = np.isin(kinds, _CONTINUOUS)
        self._logarithmic, self._normal = kinds == "log_uniform", kinds == "normal"
        self._ends = np.array(
            [(distribution.low, distribution.high) for distribution in distributions]
        ).T
        self._mean, self._sd = np.array(
            [(distribution.mean, distribution.sd) for distribution in distributions]
        ).T
        self._stretched_ends = self._stretched(
            np.arange(len(distributions)), self._ends.astype(float)
        )

        cells = []
        for knob, distribution in enumerate(distributions):
            chances = (
                _BETWEEN_CUTS
                if self.continuous[knob]
                else outcomes_of(draw_table, self.column(knob), distribution)
            )
            up_to = (min(total, 1.0) for total in accumulate(chances.values()))
            cells += [(knob, *cell) for cell in zip(chances, chances.values(), up_to, strict=True)]
        self.cells = np.array(cells, _CELL)
        self.first_cell = np.searchsorted(self.cells["knob"], np.arange(len(distributions)))
        self.varies = np.bincount(self.cells["knob"]) > 1
        keys = _key(self.cells["knob"], self.cells["value"])
        self._keys, self._by_key = np.unique(keys, return_index=True)

    def column(self, knob: int) -> str:
        return self.draw_table.columns[knob % len(self.draw_table.columns)]

    def _stretched(self, knob: Array, value: Array) -> Array:
        """Values, in place, onto a scale on which their knobs are uniform."""
        logarithmic = np.flatnonzero(self._logarithmic[knob])
        value[:, logarithmic] = np.log(value[:, logarithmic])
        normal = np.flatnonzero(self._normal[knob])
        mean, sd = self._mean[knob[normal]], self._sd[knob[normal]]
        value[:, normal] = ndtr((value[:, normal] - mean) / sd)
        return value

    @functools.cached_property
    def _cases(self) -> "Knobs":
        """Each group once for every type of road."""
        laws = {
            f"{path} {road_type}": {column: law.on(road_type) for column, law in group.items()}
            for road_type in range(len(ROAD_TYPES))
            for path, group in self.draw_table.laws.items()
        }
        return Knobs(replace(self.draw_table, laws=laws))

    def place(
        self, knob: Array, value: Array, dither: Array, road_type: Array
    ) -> tuple[Array, Array]:
        """Each draw's cell, or -1 if it is impossible, and its quantile less one half."""
        cell, quantile = self._place(knob, value, dither)
        if (own := self._has_cases[knob]).any():
            cases, case = self._cases, (knob + road_type[:, None] * len(self.names))[own]
            found, drawn = cases._place(case, value[own], dither[own])
            drawn += ~cases.continuous[case] * (dither[own] - 0.5) * cases.cells["chance"][found]
            within = self.first_cell[knob[own]] + np.searchsorted(_CUTS, drawn + 0.5)
            cell[own], quantile[own] = np.where(found < 0, -1, within), drawn
        return cell, quantile

    def _place(self, knob: Array, value: Array, dither: Array) -> tuple[Array, Array]:
        cell, quantile = np.empty(knob.size, int), np.empty(knob.size)
        shape, knob, value = knob.shape, knob.ravel(), value.ravel()
        smooth = np.flatnonzero(self.continuous[knob])
        discrete = np.flatnonzero(~self.continuous[knob])
        keys = _key(knob[discrete], value[discrete])
        found = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        cell[discrete] = np.where(self._keys[found] == keys, self._by_key[found], -1)
        quantile[discrete] = (self.cells["up_to"] - self.cells["chance"] / 2)[cell[discrete]]

        # Spreading a draw over all that rounds to its float32 keeps even a narrow range uniform.
        knob, value = knob[smooth], value[smooth]
        low, high = self._ends.take(knob, axis=1)
        rounding = (value.astype(float) + np.nextafter(value, _OUTWARDS)) / 2
        least, most = self._stretched_ends.take(knob, axis=1)
        start, end = (self._stretched(knob, rounding.clip(low, high)) - least) / (most - least)
        quantile[smooth] = drawn = start + dither.ravel()[smooth] * (end - start)
        possible = (low.astype(np.float32) <= value) & (value <= high.astype(np.float32))
        cell[smooth] = np.where(possible, self.first_cell[knob] + np.searchsorted(_CUTS, drawn), -1)
        return cell.reshape(shape), quantile.reshape(shape) - 0.5

    def describe(self, cell: int, or_less: bool) -> str:
        knob, value, chance, up_to = self.cells[cell].item()
        if self.continuous[knob]:
            return f"between its quantiles {0 if or_less else up_to - chance:.3g} and {up_to:.3g}"
        if names := self.draw_table.names.get(self.column(knob)):
            return f"{names[int(value)]}{' or an earlier name' * or_less}"
        return f"{value:g}{' or less' * or_less}"


@functools.lru_cache(maxsize=2)
def knobs_of(declared: Declared) -> dict[str, Knobs]:
    return {
        name: Knobs(draw_table)
        for name, draw_table in draw_tables_of(declared).items()
        if draw_table.laws
    }


@dataclass
class Located:
    """A table's draws, each array (rows, columns)."""

    knobs: Knobs
    frame: Array  # (rows,)
    counted: Array  # (rows,): draws that frames share count for the first of them alone
    retried: Array  # (rows,): the same for the later tries of things, which `counted` leaves out
    knob: Array
    value: Array
    cell: Array
    quantile: Array


def tested_tables(declared: Declared) -> list[str]:
    """Those that are independent, unbiased draws. Requirements are dealt more evenly than that."""
    return [name for name in unbiased(knobs_of(declared)) if name != "requirements"]


def located_draws(evidence: Evidence) -> dict[str, Located]:
    located, numbers = {}, evidence.stack.numbers
    for name, knobs in knobs_of(evidence.declared).items():
        table, columns = evidence.shared(tables_of)[name], len(knobs.draw_table.columns)
        value = np.ascontiguousarray(table.rows).view(np.float32).reshape(-1, 2 + columns)[:, 2:]
        knob = table.rows["group"].astype(int)[:, None] * columns + np.arange(columns)
        dither = uniforms_by_row(name, evidence.stack.numbers, table, columns)
        frame = table.owners()
        counted = evidence.declared.numbering.is_first(knobs.draw_table.seed, numbers)[frame]
        later = ~first_tries(table) if name.endswith("things") else np.zeros_like(counted)
        chosen = counted & ~later, counted & later
        scene = evidence.shared(tables_of)[FIRST * name.startswith(FIRST) + "scene"].rows
        has_type = "road_type" in (scene.dtype.names or ())
        road_type = scene["road_type"][frame].astype(int) if has_type else 0 * frame
        located[name] = Located(
            knobs, frame, *chosen, knob, value, *knobs.place(knob, value, dither, road_type)
        )
    return located
