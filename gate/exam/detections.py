"""Puts another detector's boxes on the exam's scale."""

from collections.abc import Sequence

import numpy as np

from framegate.gate.exam.pictures import Picture, shared_area
from framegate.gate.exam.rates import Scored
from framegate.gate.exam.samples import Samples
from framegate.gate.exam.settings import ExamSettings
from framegate.renderer.frame import Array

_OVERLAP = 0.5
_SHORTEST_FALSE_BOX = 0.8  # of the least height that counts, as in the Caltech benchmark


def score_detections(
    detections: Sequence[Array],
    pictures: Sequence[Picture],
    samples: Samples,
    settings: ExamSettings,
) -> Scored:
    """Score the samples' people by each picture's rows of (left, top, right, bottom, score).

    A whole frame gets its best score. In a large frame each false box is one false alarm, out of
    as many chances as the exam has background windows.
    """
    if pictures[0].scored_whole:
        best = np.array([found[:, 4].max(initial=-np.inf) for found in detections])
        return Scored(best[samples.picture], samples.person, samples.picture)
    matched = [_match(*pair, settings) for pair in zip(detections, pictures, strict=True)]
    hits, false = (np.concatenate(column) for column in zip(*matched, strict=True))
    owners = np.repeat(np.arange(len(pictures)), [len(scores) for _, scores in matched])
    chances = samples.picture[~samples.person]
    kept = np.argsort(-false)[: len(chances)]
    unused = np.random.default_rng(0).permutation(chances)[len(kept) :]
    scores = np.concatenate([hits, false[kept], np.full(len(unused), -np.inf)])
    picture = np.concatenate([samples.picture[samples.person], owners[kept], unused])
    return Scored(scores, np.arange(len(scores)) < len(hits), picture)


def _match(found: Array, picture: Picture, settings: ExamSettings) -> tuple[Array, Array]:
    """The score that each person is found at, and the scores of the false boxes, by COCO's rule."""
    people, ignored = picture.boxes(settings)
    found = found[np.argsort(-found[:, 4], kind="stable")]
    boxes, scores = found[:, :4], found[:, 4]
    common = shared_area(boxes, people)
    overlaps = common / (_area(boxes)[:, None] + _area(people) - common)
    excused = (shared_area(boxes, ignored) >= _OVERLAP * _area(boxes)[:, None]).any(axis=1)
    excused |= boxes[:, 3] - boxes[:, 1] < _SHORTEST_FALSE_BOX * settings.min_height_px
    hits = np.full(len(people), -np.inf)
    for row, overlap in enumerate(overlaps):
        free = np.where(np.isinf(hits), overlap, 0)
        if free.max(initial=0) >= _OVERLAP:
            hits[free.argmax()], excused[row] = scores[row], True
    return hits, scores[~excused]


def _area(boxes: Array) -> Array:
    return np.asarray((boxes[:, 2:] - boxes[:, :2]).prod(axis=1))
