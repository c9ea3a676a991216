"""How many objects each split has, by class, size, range and occlusion."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from framegate.factory.reports.pages.charts import bar_chart
from framegate.renderer.frame import Array

COLUMNS = ("instance", "label", "box", "pixels", "range_m", "visible_fraction")


class _Breakdown(NamedTuple):
    title: str
    column: str
    labels: Sequence[str]
    bin_of: Callable[[Array], Array]


def _by_steps(
    title: str, column: str, steps: list[int], of: Callable[[Array], Array]
) -> _Breakdown:
    between = (f"{low} to {high}" for low, high in pairwise(steps))
    labels = [f"under {steps[0]}", *between, f"{steps[-1]} or more"]
    return _Breakdown(title, column, labels, lambda values: np.digitize(of(values), steps))


_BREAKDOWNS = (
    _by_steps("Height, px", "box", [8, 16, 32, 64, 128, 256], lambda box: box[:, 3] - box[:, 1]),
    _by_steps("Range, m", "range_m", [5, 10, 20, 40, 80], np.asarray),
    _by_steps("Occlusion, % hidden", "visible_fraction", [10, 35, 65, 90], lambda f: 100 - 100 * f),
)


class ObjectCounts:
    """Of objects that show at least a pixel."""

    def __init__(self, classes: Mapping[int, str]) -> None:
        names = [classes.get(label, str(label)) for label in range(256)]
        self._breakdowns = _Breakdown("Class", "label", names, np.asarray), *_BREAKDOWNS
        self.total = 0
        self._counts: dict[str, dict[str, Array]] = defaultdict(dict)  # by title, then by split

    def add(self, split: str, objects: Array) -> None:
        seen = objects[objects["pixels"] > 0]
        self.total += len(seen)
        for title, column, labels, bin_of in self._breakdowns:
            if column in (seen.dtype.names or ()):
                counts = np.bincount(bin_of(seen[column]).astype(np.uint8), minlength=len(labels))
                self._counts[title][split] = self._counts[title].get(split, 0) + counts

    def tables(self) -> dict[str, dict[str, dict[str, int]]]:
        """By title, split and label. A label that no split has is left out."""
        tables = {}
        for title, _, labels, _ in self._breakdowns:
            if by_split := self._counts.get(title):
                used = np.flatnonzero(np.sum(list(by_split.values()), axis=0)).tolist()
                tables[title] = {
                    split: {labels[n]: int(counts[n]) for n in used}
                    for split, counts in sorted(by_split.items(), key=lambda item: -item[1].sum())
                }
        return tables

    def by_class(self) -> Counter[str]:
        return sum(map(Counter, self.tables().get("Class", {}).values()), Counter[str]())

    def charts(self) -> dict[str, Markup]:
        return {
            title: bar_chart(
                list(next(iter(table.values()))),
                {split: list(counts.values()) for split, counts in table.items()},
                width=520,
            )
            for title, table in self.tables().items()
        }
