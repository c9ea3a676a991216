"""The canary: does a run's start teach the fixed detector as much as clean runs do?"""

from collections.abc import Sequence
from statistics import fmean, stdev

import numpy as np
from scipy import special, stats

from framegate.gate.clause import Result
from framegate.gate.exam.grading import TooFewError, detector_for, samples_of
from framegate.gate.exam.pictures import Picture
from framegate.gate.exam.rates import FALSE_ALARM_RATES, Curve, Scored
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.numeric.budget import SURPRISE, surprise
from framegate.gate.protocol.frozen import CANARY, CANARY_FRAMES
from framegate.renderer.frame import Array

SAMPLES = 2  # of each run

_DIGITS = 4  # of a reading, so that a CPU's last bits do not reach a verdict
_CONFIDENCE = 0.95  # of the resolution
_PLAUSIBLE = 0.99  # the confidence limits of the baseline's mean and spread
_TAIL_DEGREES = 10


class Canary:
    """Trains on a run's first frames, and grades on one fixed set."""

    def __init__(self, pictures: Sequence[Picture], settings: ExamSettings) -> None:
        self._example, self._settings = pictures[0], settings
        self._samples = samples_of(pictures, settings, training=False)

    def read(self, run: Sequence[Picture]) -> float:
        """The AUC after a run's first frames."""
        return round(float(self.rates(run[:CANARY_FRAMES])[0]), _DIGITS)

    def rates(self, training: Sequence[Picture]) -> Array:
        """AUC and miss rates. Frames with too few people, or nothing else, leave it guessing."""
        detector = detector_for([*training, self._example], self._settings)
        try:
            scorer = detector.fit(samples_of(training, self._settings, training=True))
        except TooFewError:
            return np.array([0.5, *(1 - rate for rate in FALSE_ALARM_RATES)])
        features, person, _, picture, _ = self._samples
        return Curve(Scored(scorer(features), person, picture)).rates(np.ones(picture.max() + 1))


class Alarm:
    """Sounds when two independent samples of a run both read below a bound.

    Bad luck seldom strikes both, and a fault does. So the bound lies at the square root of the
    false-alarm rate, which is near enough to the middle for a few baseline runs to tell of it.

    One baseline judges every later run, so the rate must hold for an unlucky one too: it takes the
    lowest mean and the largest spread that its runs leave plausible. And now and then a sample
    trains badly, so the lower tail is longer than a normal one however many runs there are. It is
    taken as Student's, in log odds, with few degrees of freedom.
    """

    def __init__(self, baseline: Sequence[float], false_alarm_rate: float) -> None:
        self.mean, self.sd = fmean(baseline), stdev(baseline)
        self.false_alarm_rate = false_alarm_rate
        odds, runs = _log_odds(baseline), len(baseline)
        sd = max(odds.std(ddof=1), 10.0**-_DIGITS)
        lowest = fmean(odds) - stats.t.ppf(_PLAUSIBLE, runs - 1) * sd / np.sqrt(runs)
        self._spread = sd * np.sqrt((runs - 1) / stats.chi2.isf(_PLAUSIBLE, runs - 1))
        self._clean = _TAIL_DEGREES, lowest, self._spread
        self._bound = stats.t.ppf(false_alarm_rate ** (1 / SAMPLES), *self._clean)

    @property
    def threshold(self) -> float:
        """It sounds if both samples read below this AUC."""
        return float(special.expit(self._bound))

    @property
    def resolution(self) -> float:
        """The loss of AUC that it catches at least 95 times in 100."""
        caught = self._bound - stats.norm.ppf(_CONFIDENCE ** (1 / SAMPLES)) * self._spread
        return self.mean - float(special.expit(caught))

    def chance(self, reading: float) -> float:
        """That the better of a clean run's samples reads this low."""
        return float(stats.t.cdf(_log_odds(reading), *self._clean)) ** SAMPLES

    def judge(self, readings: Sequence[float]) -> Result:
        measured, limit = (
            float(surprise(p)) for p in (self.chance(max(readings)), self.false_alarm_rate)
        )
        aucs = " and ".join(f"{reading:.3f}" for reading in readings)
        detail = f"AUC {aucs} after the first {CANARY_FRAMES} frames and as many others; {self}"
        passed = measured <= limit
        return Result(
            CANARY, "run", "pass" if passed else "fail", measured, limit, SURPRISE, detail
        )

    def __str__(self) -> str:
        return (
            f"clean runs read {self.mean:.3f} ± {self.sd:.3f}, the alarm is at "
            f"{self.threshold:.3f}, and its resolution is {self.resolution:.3f}"
        )


def _log_odds(reading: float | Sequence[float]) -> Array:
    return np.asarray(special.logit(np.clip(reading, 10.0**-_DIGITS, 1 - 10.0**-_DIGITS)))
