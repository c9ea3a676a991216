"""What the speed bench reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from framegate.renderer.frame import Array


class Spread(NamedTuple):
    """Over the rounds."""

    median: float
    least: float
    most: float

    @classmethod
    def of(cls, rounds: Sequence[float] | Array) -> Self:
        return cls(float(np.median(rounds)), float(min(rounds)), float(max(rounds)))

    def __str__(self) -> str:
        digits = 2 - int(np.floor(np.log10(min(max(self.median, 0.1), 100))))
        median, least, most = (f"{value:,.{digits}f}" for value in self)
        return median if least == most else f"{median} ({least} to {most})"


@dataclass
class Target:
    name: str
    measured: Spread
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least or 0) <= self.measured.median <= (self.at_most or np.inf)

    @property
    def goal(self) -> str:
        return f"at least {self.at_least:g}" if self.at_least else f"at most {self.at_most:g}"


@dataclass
class Report:
    machine: dict[str, str]
    targets: list[Target] = field(default_factory=list)
    frame_ms: dict[str, Spread] = field(default_factory=dict)
    stage_ms: dict[str, dict[str, Spread]] = field(default_factory=dict)  # by config, then stage
    agreement: dict[str, dict[str, float]] = field(default_factory=dict)  # of peers with framegate
    notes: dict[str, float] = field(default_factory=dict)

    def as_json(self) -> dict[str, object]:
        def spreads(table: dict[str, Spread]) -> dict[str, object]:
            return {name: spread._asdict() for name, spread in table.items()}

        return vars(self) | {
            "targets": [
                vars(target) | {"measured": target.measured._asdict(), "met": target.met}
                for target in self.targets
            ],
            "frame_ms": spreads(self.frame_ms),
            "stage_ms": {name: spreads(stages) for name, stages in self.stage_ms.items()},
        }
