"""An exam of a release on disk."""

import logging
import os
from pathlib import Path

from framegate.factory.exam.sets import ExamSet, first_pictures
from framegate.factory.protocol.labbook import LabBook
from framegate.factory.store.frames import open_release
from framegate.gate.errors import InputError
from framegate.gate.exam.grading import Exam, Unit, sit_exam

_log = logging.getLogger("framegate")


def exam(
    release: str | os.PathLike[str],
    on: str | os.PathLike[str],
    *,
    split: str = "train",
    on_split: str | None = None,
    images: Path | None = None,
    detections: Path | None = None,
    by: Unit | None = None,
) -> Exam:
    """Train the fixed detector on a release's `split`, and grade it on a COCO file or a release."""
    frames = open_release(release, split)
    settings = LabBook(frames.release).protocol.exam
    exam_set = ExamSet.open(Path(on), settings.max_frames, split=on_split, images=images)
    found = None
    if detections is not None:
        if exam_set.photographs is None:
            raise InputError("--detections needs the image ids of a COCO file: export the release")
        found = exam_set.photographs.detections(detections)
    exam_set = exam_set.traced_to(frames.release)
    exam_set.refuse_overlap(frames.manifests())
    training, _ = first_pictures(frames, settings.max_frames)
    _log.info("Training on %d frames, to grade on %d.", len(training), len(exam_set.pictures))
    return sit_exam(
        exam_set.watching(training), exam_set.pictures, settings, by=by, detections=found
    )
