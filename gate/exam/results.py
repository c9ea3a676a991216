"""An exam's figures, as plain data. Rates are fractions, and intervals hold 95%."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal, Self

from framegate.gate.exam.settings import ExamSettings
from framegate.renderer.frame import Array


@dataclass
class Estimate:
    value: float  # the mean over seeds
    interval: tuple[float, float]  # over resamples of the exam set
    by_seed: list[float]
    sd: float | None  # over seeds

    @classmethod
    def of(cls, by_seed: Sequence[float], interval: Array) -> Self:
        sd = stdev(by_seed) if len(by_seed) > 1 else None
        return cls(fmean(by_seed), (float(interval[0]), float(interval[1])), list(by_seed), sd)


@dataclass
class Part:
    """Some of the people, at the whole set's thresholds."""

    name: str
    people: int
    auc: float
    miss_at_10: float
    miss_at_1: float


@dataclass
class Grade:
    auc: Estimate
    miss_at_10: Estimate  # the share of people missed at 10% false alarms
    miss_at_1: Estimate
    by_size: list[Part]
    by_sequence: list[Part]
    curve: list[tuple[float, float]]  # false-alarm rate and miss rate


@dataclass
class Transfer:
    """A threshold set on unseen frames of the training set, and what it does on the exam set."""

    set_at: float
    own_miss: float
    false_alarms: float
    miss: float


@dataclass
class Counts:
    frames: int
    people: int
    background: int  # windows, or frames with nobody in them


@dataclass
class ExamResult:
    detector: str
    settings: ExamSettings
    training: Counts
    exam: Counts
    intervals_by: Literal["frame", "sequence"]
    trained: Grade
    own_threshold: list[Transfer]
    real_trained: Grade | None = None  # on the exam set's other sequences
    miss_ratio: Estimate | None = None  # trained over real-trained, at 1% false alarms
    detections: Grade | None = None  # the user's own detector
