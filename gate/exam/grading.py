"""The exam: train the fixed detector on one set of pictures and grade it on another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from framegate.gate.errors import InputError
from framegate.gate.exam.detections import score_detections
from framegate.gate.exam.pictures import WINDOW_HEIGHT_PX, Picture
from framegate.gate.exam.rates import (
    FALSE_ALARM_RATES,
    Curve,
    Scored,
    threshold_at,
)
from framegate.gate.exam.results import Counts, Estimate, ExamResult, Grade, Part, Transfer
from framegate.gate.exam.samples import Detector, Samples
from framegate.gate.exam.settings import ExamSettings
from framegate.gate.exam.strips import StripDetector
from framegate.gate.exam.windows import WindowDetector
from framegate.gate.numeric.bootstrap import middle_95, resampled_weights
from framegate.renderer.frame import Array

Unit = Literal["frame", "sequence"]

_FOLDS = 5
_CURVE_RATES = np.geomspace(0.001, 10**-0.25, 23)
_FEWEST_SCENES = 5  # of each kind, so that every fold has one
_ENOUGH_SEQUENCES = 10  # fewer give a bootstrap too little to draw from


class TooFewError(InputError):
    """A set lacks people, or anything else."""


@dataclass(frozen=True)
class Exam:
    """The figures, and the scores behind them."""

    result: ExamResult
    pictures: Sequence[Picture]
    samples: Samples
    scores: Array  # of the samples, averaged over the seeds


def detector_for(pictures: Sequence[Picture], settings: ExamSettings) -> Detector:
    """The detector that fits these pictures' size."""
    if len({picture.scored_whole for picture in pictures}) > 1:
        small, large = (pick(pictures, key=lambda picture: picture.height) for pick in (min, max))
        raise InputError(
            f"{small.name} is {small.width}x{small.height} and {large.name} is "
            f"{large.width}x{large.height}. Frames under {WINDOW_HEIGHT_PX} rows are scored whole "
            "and the others by windows, so one detector cannot take both."
        )
    return StripDetector(settings) if pictures[0].scored_whole else WindowDetector(settings)


def samples_of(pictures: Sequence[Picture], settings: ExamSettings, *, training: bool) -> Samples:
    """The samples of a set, which must hold both answers."""
    side, fewest = ("training", _FEWEST_SCENES) if training else ("exam", 1)
    peopled = {picture.scene for picture in pictures if len(picture.boxes(settings)[0])}
    if len(peopled) < fewest:
        raise TooFewError(
            f"The {side} set has {len(peopled)} scenes with a pedestrian who counts, and needs "
            f"{fewest}. In large frames that is one at least {settings.min_height_px} px tall and "
            f"{settings.min_visible_fraction:.0%} in view."
        )
    samples = detector_for(pictures, settings).samples(pictures, training=training)
    empty = {pictures[position].scene for position in samples.picture[~samples.person]}
    if len(empty) < fewest:
        raise TooFewError(
            f"The {side} set has {len(empty)} scenes with anything but people to score, and needs "
            f"{fewest}: false alarms cannot be counted."
        )
    return samples


def sit_exam(
    training: Sequence[Picture],
    pictures: Sequence[Picture],
    settings: ExamSettings,
    *,
    by: Unit | None = None,
    detections: Sequence[Array] | None = None,
) -> Exam:
    """Grade on `pictures` the detector trained on `training`, and the user's `detections`."""
    detector = detector_for([*training, *pictures], settings)
    by = _unit(pictures, by)
    samples = samples_of(pictures, settings, training=False)
    lessons = samples_of(training, settings, training=True)

    answers, own_answers = [], []
    fold = _folds(training, lessons)
    for seed in range(settings.seeds):
        scorer = detector.fit(lessons.take(fold != seed))
        unseen = lessons.take(fold == seed)
        answers.append(Scored(scorer(samples.features), samples.person, samples.picture))
        own_answers.append(Scored(scorer(unseen.features), unseen.person, unseen.picture))

    grader = _Grader(pictures, samples, settings, by)
    trained, resampled = grader.grade(answers)
    result = ExamResult(
        detector=detector.name,
        settings=settings,
        training=_counts(training, lessons),
        exam=_counts(pictures, samples),
        intervals_by=by,
        trained=trained,
        own_threshold=[_transfer(own_answers, answers, rate) for rate in FALSE_ALARM_RATES],
    )
    if (real := _leave_a_sequence_out(detector, pictures, samples)) is not None:
        result.real_trained, real_resampled = grader.grade([real])
        if real_miss := result.real_trained.miss_at_1.value:
            ratios = resampled[:, -1] / np.maximum(real_resampled[:, -1], 1 / samples.person.sum())
            result.miss_ratio = Estimate.of(
                [trained.miss_at_1.value / real_miss], middle_95(ratios)
            )
    if detections is not None:
        theirs = score_detections(detections, pictures, samples, settings)
        result.detections, _ = grader.grade([theirs])
    return Exam(result, pictures, samples, np.mean([a.scores for a in answers], axis=0))


def _unit(pictures: Sequence[Picture], asked: Unit | None) -> Unit:
    sequences = {picture.sequence for picture in pictures}
    if asked == "sequence" and (None in sequences or len(sequences) < 2):
        raise InputError(
            "--by sequence needs a `sequence` on every image, and two or more of them."
        )
    return asked or ("sequence" if len(sequences) >= _ENOUGH_SEQUENCES else "frame")


def _folds(pictures: Sequence[Picture], samples: Samples) -> Array:
    """Deal the scenes into folds, those with people first so that every fold has both kinds."""
    scenes = np.array([picture.scene for picture in pictures], np.uint64)[samples.picture]
    _, scene = np.unique(scenes, return_inverse=True)
    people = np.bincount(scene, samples.person) / np.bincount(scene)
    return np.asarray(np.argsort(np.argsort(people, kind="stable"))[scene] % _FOLDS)


def _leave_a_sequence_out(
    detector: Detector, pictures: Sequence[Picture], samples: Samples
) -> Scored | None:
    """Score each sequence by the detector trained on the others; past ten, a tenth at a time."""
    names, sequence = np.unique([p.sequence or "" for p in pictures], return_inverse=True)
    if len(names) < 2:
        return None
    fold = sequence % _ENOUGH_SEQUENCES
    scores = np.zeros(len(samples.person))
    for left_out in np.unique(fold):
        rows = fold[samples.picture] == left_out
        others = samples.take(~rows)
        if others.person.all() or not others.person.any():
            return None
        scores[rows] = detector.fit(others)(samples.features[rows])
    return Scored(scores, samples.person, samples.picture)


def _counts(pictures: Sequence[Picture], samples: Samples) -> Counts:
    people = int(samples.person.sum())
    return Counts(frames=len(pictures), people=people, background=len(samples.person) - people)


def _transfer(own: list[Scored], exam: list[Scored], rate: float) -> Transfer:
    """What becomes of a threshold that is set on unseen frames of the training set."""
    outcomes = []
    for at_home, away in zip(own, exam, strict=True):
        threshold = threshold_at(at_home, rate)
        outcomes.append(
            [
                np.mean(at_home.scores[at_home.person] <= threshold),
                np.mean(away.scores[~away.person] > threshold),
                np.mean(away.scores[away.person] <= threshold),
            ]
        )
    own_miss, false_alarms, miss = np.mean(outcomes, axis=0).tolist()
    return Transfer(set_at=rate, own_miss=own_miss, false_alarms=false_alarms, miss=miss)


class _Grader:
    """Grades several detectors on the same resamples, so that they can be compared in pairs."""

    def __init__(
        self, pictures: Sequence[Picture], samples: Samples, settings: ExamSettings, by: Unit
    ) -> None:
        sequences = np.array([picture.sequence or "" for picture in pictures])
        scenes = np.array([picture.scene for picture in pictures], np.uint64)
        self._units = sequences if by == "sequence" else scenes
        self._resamples = settings.resamples
        box = samples.box[samples.person]
        height = box[:, 3] - box[:, 1]
        least = settings.min_height_px
        edges = [0, 8, 12, 16] if pictures[0].scored_whole else [least, least * 5 // 4, least * 2]
        self._sizes = {
            f"{low} to {high - 1} px": (low <= height) & (height < high)
            for low, high in pairwise(edges)
        } | {f"{edges[-1]} px and over": height >= edges[-1]}
        sequence = sequences[samples.picture[samples.person]]
        self._sequences = {name: sequence == name for name in np.unique(sequence).tolist() if name}

    def grade(self, seeds: list[Scored]) -> tuple[Grade, Array]:
        """The grade, and the rates on each resample."""
        curves = [Curve(scored) for scored in seeds]
        once = np.ones(len(self._units))
        resampled = np.array(
            [
                np.mean([curve.rates(weights) for curve in curves], axis=0)
                for weights in resampled_weights(self._units, self._resamples)
            ]
        )
        by_seed = np.array([curve.rates(once) for curve in curves])
        auc, miss_at_10, miss_at_1 = map(Estimate.of, by_seed.T.tolist(), middle_95(resampled).T)

        def parts(groups: dict[str, Array]) -> list[Part]:
            return [
                Part(
                    name, int(who.sum()), *np.mean([c.rates(once, who) for c in curves], 0).tolist()
                )
                for name, who in groups.items()
                if who.any()
            ]

        misses = np.mean([curve.misses(_CURVE_RATES) for curve in curves], axis=0)
        trade = list(zip(_CURVE_RATES.tolist(), misses.tolist(), strict=True))
        sizes, sequences = parts(self._sizes), parts(self._sequences)
        return Grade(auc, miss_at_10, miss_at_1, sizes, sequences, trade), resampled
