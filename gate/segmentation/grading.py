"""Trains the network on a release, on real frames and on both, and grades each on the rest."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from framegate.gate.segmentation.examples import IGNORED, Example, spaced
from framegate.gate.segmentation.results import Mistake, Result
from framegate.gate.segmentation.scores import confusion, score
from framegate.gate.segmentation.settings import Settings
from framegate.gate.segmentation.training import precision, predict, train
from framegate.renderer.frame import Array

_MOST_FOLDS = 3
_WORST_FRAMES = 8


class Graded(NamedTuple):
    result: Result
    worst: list[Mistake]  # of the network that the release trained, with the first seed


class _Training(NamedTuple):
    name: str  # its field of `Result`
    sources: list[Sequence[Example]]
    graded_on: Sequence[Example]


def folds_of(examples: Sequence[Example]) -> list[set[str]]:
    """The sequences in a few groups of much the same size."""
    sizes = Counter(example.sequence for example in examples)
    folds: list[set[str]] = [set() for _ in range(min(len(sizes), _MOST_FOLDS))]
    for sequence, _ in sizes.most_common():
        min(folds, key=lambda fold: sum(sizes[name] for name in fold)).add(sequence)
    return folds


def _labels_in(examples: Sequence[Example]) -> set[int]:
    counts = sum(np.bincount(example.mask.ravel(), minlength=256) for example in examples)
    return set(np.flatnonzero(counts).tolist()) - {IGNORED}


@dataclass(frozen=True)
class Exam:
    rendered: Sequence[Example]
    real: Sequence[Example]
    classes: list[str]
    settings: Settings

    def _trainings(self) -> Iterator[_Training]:
        yield _Training("release", [self.rendered], self.real)
        folds = folds_of(self.real)
        for fold in folds if self.settings.baselines and len(folds) > 1 else ():
            own = [example for example in self.real if example.sequence in fold]
            others = [example for example in self.real if example.sequence not in fold]
            few = [others[place] for place in spaced(len(others), self.settings.real_frames)]
            yield _Training("real", [others], own)
            yield _Training("few", [few], own)
            yield _Training("few_and_release", [few, self.rendered], own)

    @property
    def steps(self) -> int:
        """Of all its trainings together."""
        return len([*self._trainings()]) * self.settings.seeds * self.settings.steps

    def grade(self, advance: Callable[[int], None]) -> Graded:
        settings, size = self.settings, len(self.classes)
        sequences = list(dict.fromkeys(example.sequence for example in self.real))
        counts, worst = dict[str, Array](), list[Mistake]()
        for name, sources, graded_on in self._trainings():
            counts.setdefault(name, np.zeros((settings.seeds, len(sequences), size, size)))
            for seed in range(settings.seeds):
                network = train(sources, size, settings.steps, seed, advance)
                for example in graded_on:
                    predicted = predict(network, example.image)
                    own = confusion(example.mask, predicted, size)
                    counts[name][seed, sequences.index(example.sequence)] += own
                    if (name, seed) == ("release", 0):
                        worst.append(Mistake(example, predicted, 1 - own.trace() / own.sum()))
                        worst = sorted(worst, key=lambda mistake: -mistake.wrong)[:_WORST_FRAMES]
        result = Result(
            settings=settings,
            precision=str(precision()).removeprefix("torch."),
            classes=self.classes,
            training_frames=len(self.rendered),
            exam_frames=len(self.real),
            untaught=[
                self.classes[n] for n in sorted(_labels_in(self.real) - _labels_in(self.rendered))
            ],
            **{name: score(own, sequences, self.classes) for name, own in counts.items()},
        )
        return Graded(result, worst)
