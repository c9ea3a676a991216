"""Each knob's recorded draws beside its declared distribution."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from markupsafe import Markup
from scipy.special import ndtr

from framegate.factory.reports.pages.charts import bar_chart, histogram
from framegate.factory.store.meanings import Draws
from framegate.gate.record.knobs import outcomes_of
from framegate.renderer.data.numbering import Numbering
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Array
from framegate.renderer.record import FIRST, DrawTable, first_tries, unbiased
from framegate.renderer.spec.distributions import ROAD_TYPES, Distribution

MOST_CHARTS = 400

_BINS = 16
_MOST_OUTCOMES = 24  # in one chart: the likeliest, or else the most often seen


class Comparison(NamedTuple):
    name: str
    declared: str
    draws: int
    impossible: int  # draws that the declaration cannot give
    chart: Markup


@dataclass
class _Knob:
    distribution: Distribution
    names: tuple[str, ...]  # of a choice's outcomes, by their recorded value
    points: Array  # the edges of a continuous knob's bins, or a discrete one's values
    chances: Array
    counts: Array
    impossible: int = 0

    @classmethod
    def of(cls, draw_table: DrawTable, column: str, distribution: Distribution) -> "_Knob":
        if distribution.kind in ("uniform", "log_uniform", "normal"):
            points = np.linspace(distribution.low, distribution.high, _BINS + 1)
            warped = np.log(points) if distribution.kind == "log_uniform" else points
            chances = np.diff(
                ndtr((points - distribution.mean) / distribution.sd) if distribution.sd else warped
            )
        else:
            outcomes = outcomes_of(draw_table, column, distribution)
            points, chances = np.array(list(outcomes.items())).T
        names = draw_table.names.get(column, ())
        return cls(
            distribution, names, points, chances / chances.sum(), np.zeros(len(chances), int)
        )

    @property
    def continuous(self) -> bool:
        return len(self.points) > len(self.chances)

    def add(self, values: Array) -> None:
        points = self.points.astype(np.float32)  # as draws are recorded
        if self.continuous:
            possible = (values >= points[0]) & (values <= points[-1])
            cells = np.searchsorted(points[1:-1], values[possible], side="right")
        else:
            possible = np.isin(values, points)
            cells = np.searchsorted(points, values[possible])
        self.counts += np.bincount(cells, minlength=len(self.counts))
        self.impossible += len(values) - len(cells)

    def compared(self, name: str) -> Comparison:
        draws = int(self.counts.sum()) + self.impossible
        expected = draws * self.chances
        if self.continuous:
            chart = histogram(self.points.tolist(), self.counts.tolist(), expected.tolist())
        else:
            weight = np.maximum(self.counts, expected)
            shown = np.sort(np.argsort(-weight)[:_MOST_OUTCOMES])
            if self.distribution.kind == "poisson":
                shown = shown[weight[shown] > draws / 1000]
            labels = [
                self.names[int(value)].rpartition(".")[2][:24] if self.names else f"{value:g}"
                for value in self.points[shown]
            ]
            chart = bar_chart(labels, {"": self.counts[shown].tolist()}, expected[shown].tolist())
        declared = json.dumps(self.distribution.model_dump(), ensure_ascii=False).replace('"', "")
        return Comparison(name, declared[:200], draws, self.impossible, chart)


def _draw_table_of(table: Draws) -> DrawTable:
    knobs = {
        path: {
            column: Distribution.model_validate(distribution)
            for column, distribution in group.items()
        }
        for path, group in table.groups.items()
    }
    names = {column: tuple(names) for column, names in table.names.items()}
    return DrawTable(table.seed, knobs, tuple(next(iter(knobs.values()), ())), names)


def _cases(distribution: Distribution) -> list[tuple[int | None, Distribution]]:
    """Each with its road type, if it has one."""
    return [*enumerate(distribution.cases)] if distribution.cases else [(None, distribution)]


class DrawCounts:
    """Siblings and a clip's steps share draws, which count once.

    Only first tries and first attempts count, since what is kept need not follow the declaration.
    """

    def __init__(self, draws: Mapping[str, Draws], numbering: Numbering) -> None:
        """Raises ValueError if a distribution cannot be read."""
        self.draw_tables = {name: _draw_table_of(draws[name]) for name in unbiased(draws)}
        self.has_requirements = any(name.startswith(FIRST) for name in draws)
        self.frames, self._numbering = 0, numbering
        self._knobs = {
            (name, path): {
                (column, road_type): _Knob.of(draw_table, column, case)
                for column, distribution in knobs.items()
                for road_type, case in _cases(distribution)
            }
            for name, draw_table in self.draw_tables.items()
            for path, knobs in draw_table.laws.items()
        }

    def add(self, stack: Stack) -> None:
        self.frames += len(stack)
        for name, draw_table in self.draw_tables.items():
            table = (stack.record or {})[name]
            counted = self._numbering.is_first(draw_table.seed, stack.numbers)[table.owners()]
            counted = counted & first_tries(table) if name.endswith("things") else counted
            rows, frames = table.rows[counted], table.owners()[counted]
            scene = (stack.record or {})[FIRST * self.has_requirements + "scene"].rows
            for group, path in enumerate(draw_table.laws):
                if (own := rows["group"] == group).any():
                    for (column, road_type), knob in self._knobs[name, path].items():
                        is_case = road_type is None or scene["road_type"][frames] == road_type
                        knob.add(rows[column][own & is_case])

    def comparisons(self) -> dict[str, list[Comparison]]:
        """By section of the config. A constant is shown only if it was not kept."""
        telling = sorted(self._telling(), key=lambda found: not found[2].impossible)
        sections = defaultdict(list)
        for path, column, knob in telling[:MOST_CHARTS]:
            sections[path].append(knob.compared(column))
        return sections

    def _telling(self) -> Iterator[tuple[str, str, _Knob]]:
        for (_, path), knobs in self._knobs.items():
            for (column, road_type), knob in knobs.items():
                if knob.impossible or (len(knob.counts) > 1 and knob.counts.any()):
                    case = "" if road_type is None else f" ({ROAD_TYPES[road_type]})"
                    yield path, column + case, knob
