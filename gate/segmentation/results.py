"""What the segmentation exam finds."""

from typing import NamedTuple

from pydantic import BaseModel

from framegate.gate.segmentation.examples import Example
from framegate.gate.segmentation.scores import Score
from framegate.gate.segmentation.settings import Settings
from framegate.renderer.frame import Array


class Result(BaseModel):
    settings: Settings
    precision: str  # of the network's arithmetic
    classes: list[str]
    training_frames: int
    exam_frames: int
    untaught: list[str]  # classes that the exam shows and the release does not
    release: Score
    real: Score | None = None  # trained on the other sequences
    few: Score | None = None  # on a few frames of those
    few_and_release: Score | None = None


class Mistake(NamedTuple):
    example: Example
    predicted: Array
    wrong: float  # the share of its labelled pixels
