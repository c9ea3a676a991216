"""AUC and miss rates."""

from typing import NamedTuple

import numpy as np

from framegate.renderer.frame import Array

FALSE_ALARM_RATES = (0.1, 0.01)


class Scored(NamedTuple):
    """A detector's answers. Minus infinity is no answer at all."""

    scores: Array
    person: Array  # bool
    picture: Array


class Curve:
    """The trade of misses against false alarms, sorted once so that resamples are cheap."""

    def __init__(self, scored: Scored) -> None:
        scores, person, picture = scored
        order = np.argsort(-scores[~person])
        background = -scores[~person][order]
        self._background_pictures, self._people_pictures = picture[~person][order], picture[person]
        self._beaten_by = np.searchsorted(background, -scores[person], "left")
        self._matched_by = np.searchsorted(background, -scores[person], "right")

    def misses(self, rates: Array) -> Array:
        """The miss rate at each of these false-alarm rates."""
        to_find = self._matched_by / len(self._background_pictures)
        return np.asarray(np.mean(to_find > rates[:, None], axis=1))

    def rates(self, weights: Array, people: Array | slice = slice(None)) -> Array:
        """AUC, then the miss rate at each false-alarm rate, with a weight for each picture.

        `people` picks some of the people, and leaves the thresholds where they are. With no people
        or no background the answers are NaN.
        """
        alarms = np.concatenate([[0], np.cumsum(weights[self._background_pictures])])
        weight = weights[self._people_pictures[people]]
        if not (alarms[-1] and weight.any()):
            return np.full(1 + len(FALSE_ALARM_RATES), np.nan)
        above = alarms[self._beaten_by[people]] / alarms[-1]
        to_find = alarms[self._matched_by[people]] / alarms[-1]
        each = [1 - (above + to_find) / 2, *(to_find > rate for rate in FALSE_ALARM_RATES)]
        return np.asarray(np.array(each) @ weight / weight.sum())


def threshold_at(scored: Scored, false_alarm_rate: float) -> float:
    """The lowest score that no more than this share of the background exceeds."""
    background = np.sort(scored.scores[~scored.person])[::-1]
    return float(background[int(false_alarm_rate * len(background))])
