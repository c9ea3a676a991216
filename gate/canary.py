"""The canary: does a run's start teach the fixed detector as much as clean runs do?"""

from collections.abc import Sequence
from statistics import fmean, stdev

import numpy as np
from scipy import special, stats

from framegate.gate.budget import SURPRISE, surprise
from framegate.gate.clause import Result
from framegate.gate.exam.grading import TooFewError, detector_for, samples_of
from framegate.gate.exam.pictures import Picture
from framegate.gate.exam.rates import Scored, auc
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.protocol import CANARY, CANARY_FRAMES

_DIGITS = 4  # of a reading, so that a CPU's last bits do not reach a verdict
_POWER = 0.95


class Canary:
    """Trains on a run's first frames, and grades on one fixed set."""

    def __init__(self, pictures: Sequence[Picture], settings: ExamSettings) -> None:
        self._example, self._settings = pictures[0], settings
        self.samples = samples_of(pictures, settings, training=False)

    def read(self, run: Sequence[Picture]) -> float:
        """The AUC. Frames that hold too few people, or nothing else, teach nothing: 0.5."""
        training = run[:CANARY_FRAMES]
        detector = detector_for([*training, self._example], self._settings)
        try:
            scorer = detector.fit(samples_of(training, self._settings, training=True))
        except TooFewError:
            return 0.5
        features, person, _, picture, _ = self.samples
        return round(auc(Scored(scorer(features), person, picture)), _DIGITS)


class Alarm:
    """Student's prediction bound for one more clean run, from the baseline's few.

    Now and then a sample trains badly, and none trains uncommonly well, so the lower tail is longer
    than a normal one. Log odds and half the degrees of freedom cover that: with all of them, clean
    runs of `lab` set it off twice as often as declared.
    """

    def __init__(self, baseline: Sequence[float], false_alarm_rate: float) -> None:
        self.mean, self.sd, self.false_alarm_rate = (
            fmean(baseline),
            stdev(baseline),
            false_alarm_rate,
        )
        odds, runs = [_log_odds(reading) for reading in baseline], len(baseline)
        self._spread = max(stdev(odds), 10.0**-_DIGITS)
        self._clean = stats.t((runs - 1) / 2, fmean(odds), self._spread * np.sqrt(1 + 1 / runs))

    @property
    def threshold(self) -> float:
        """The AUC below which it sounds."""
        return float(special.expit(self._clean.ppf(self.false_alarm_rate)))

    @property
    def resolution(self) -> float:
        """The loss of AUC that it catches 95 times in 100, if the spread stays as it is."""
        caught = self._clean.ppf(self.false_alarm_rate) - stats.norm.ppf(_POWER) * self._spread
        return self.mean - float(special.expit(caught))

    def chance(self, reading: float) -> float:
        """That a clean run reads this low."""
        return float(self._clean.cdf(_log_odds(reading)))

    def judge(self, reading: float) -> Result:
        measured, limit = (
            float(surprise(p)) for p in (self.chance(reading), self.false_alarm_rate)
        )
        detail = f"AUC {reading:.3f} after the first {CANARY_FRAMES} frames; {self}"
        passed = measured <= limit
        return Result(
            CANARY, "run", "pass" if passed else "fail", measured, limit, SURPRISE, detail
        )

    def __str__(self) -> str:
        return (
            f"clean runs read {self.mean:.3f} ± {self.sd:.3f}, the alarm is at "
            f"{self.threshold:.3f}, and its resolution is {self.resolution:.3f}"
        )


def _log_odds(reading: float) -> float:
    return float(special.logit(np.clip(reading, 10.0**-_DIGITS, 1 - 10.0**-_DIGITS)))
