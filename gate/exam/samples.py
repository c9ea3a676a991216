"""What a detector is trained and graded on, and what every detector does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sklearn.linear_model import LogisticRegression

from framegate.gate.exam.pictures import Picture
from framegate.gate.exam.settings import ExamSettings
from framegate.renderer.frame import Array


class Samples(NamedTuple):
    """Windows, or whole frames. Each array has a row for each."""

    features: Array
    person: Array  # bool
    box: Array  # (n, 4); of a whole frame, its tallest person or zeros
    picture: Array  # the position of its picture in the set
    brightness: Array  # mean grey level

    def take(self, rows: Array) -> "Samples":
        return Samples(*(column[rows] for column in self))


# From features to log odds that there is a person.
Scorer = Callable[[Array], Array]


class Detector(Protocol):
    @property
    def name(self) -> str: ...

    def samples(self, pictures: Sequence[Picture], *, training: bool) -> Samples: ...

    def fit(self, samples: Samples) -> Scorer: ...


@dataclass(frozen=True)
class Linear:
    """A fitted logistic regression, with people and background weighing the same."""

    weights: Array
    bias: float

    @classmethod
    def fit(cls, features: Array, person: Array, settings: ExamSettings) -> "Linear":
        model = LogisticRegression(
            C=settings.inverse_penalty, class_weight="balanced", max_iter=1000
        ).fit(features, person)
        return cls(model.coef_[0], float(model.intercept_[0]))

    def __call__(self, features: Array) -> Array:
        scores: Array = features @ self.weights + self.bias
        return scores
