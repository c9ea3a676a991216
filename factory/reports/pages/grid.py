"""The batch-by-clause grid, which `frames.jinja` draws. Its size is the same for any run."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from framegate.factory.reports.findings import Finding, add_results
from framegate.gate.clause import Result

MOST_COLUMNS = 40


@dataclass
class Column:
    """One batch, or several neighbours."""

    first: int
    stop: int = 0
    findings: dict[str, Finding] = field(default_factory=dict)


class Grid:
    """Give it each of `batches` batches in order."""

    def __init__(self, batches: int) -> None:
        self.per_column = -(-batches // MOST_COLUMNS)
        self.columns: list[Column] = []
        self.findings: dict[str, Finding] = {}  # over all columns
        self._added = 0

    def add(self, first: int, stop: int, results: Iterable[Result]) -> None:
        if self._added % self.per_column == 0:
            self.columns.append(Column(first))
        self._added += 1
        self.columns[-1].stop, results = stop, list(results)
        add_results(self.columns[-1].findings, results)
        add_results(self.findings, results)
