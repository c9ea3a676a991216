"""Reads both sides, shows that they share no picture, and grades."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import numpy as np

from framegate.factory.exam.segmentation import reading
from framegate.factory.exam.segmentation.classes import taught_as
from framegate.factory.exam.sets import ExamSet
from framegate.factory.foreign.check import Progress
from framegate.factory.store.frames import open_release
from framegate.gate.errors import InputError
from framegate.gate.exam.pictures import Picture
from framegate.gate.segmentation.examples import IGNORED, Example
from framegate.gate.segmentation.results import Mistake, Result
from framegate.gate.segmentation.settings import Settings


class Report(NamedTuple):
    result: Result
    worst: list[Mistake]
    taught_as: dict[str, str | None]  # by each class of the release


def _picture(example: Example) -> Picture:
    height, width = example.mask.shape
    return Picture(example.name, width, height, lambda: example.image, [], 0)


def exam(
    release: str | os.PathLike[str],
    on: str | os.PathLike[str],
    settings: Settings = Settings(),  # noqa: B008 (it is frozen)
    *,
    split: str = "train",
    on_split: str | None = None,
    rename: Mapping[str, str] | None = None,
    progress: Progress = lambda _: nullcontext(lambda _: None),
) -> Report:
    """Fine-tune the fixed network on a release's `split`, and grade it on a layout or a release."""
    try:
        from framegate.gate.segmentation.grading import Exam
    except ModuleNotFoundError as error:
        raise InputError(
            f"this exam needs {error.name}; install framegate with its `torch` extra"
        ) from None

    frames, path = open_release(release, split), Path(on)
    is_release = (path / "run.json").exists()
    if on_split is not None and not is_release:
        raise InputError(f"{path}: only a release has splits")
    real = (
        reading.of_release(open_release(path, on_split)) if is_release else reading.of_layout(path)
    )
    taught = taught_as(list(frames.classes.values()), real.classes, rename or {})
    pictures, digests = list(map(_picture, real.examples)), np.array(real.image_digests, np.uint64)
    exam_set = ExamSet(path, pictures, digests, real.scene_seeds).with_thumbnails()
    exam_set.refuse_overlap(frames.manifests())
    rendered = list(reading.rendered(frames, taught, real.classes))
    for picture in exam_set.watching(list(map(_picture, rendered))):
        picture.pixels()
    if all((example.mask == IGNORED).all() for example in rendered):
        raise InputError(f"{release}: its frames show none of {', '.join(real.classes)}")
    sitting = Exam(rendered, real.examples, real.classes, settings)
    with progress(sitting.steps) as advance:
        return Report(*sitting.grade(advance), taught)
