"""Intersection over union, from counts of pixels by their true class and their predicted one."""

from collections.abc import Sequence
from statistics import fmean, stdev

import numpy as np
from pydantic import BaseModel

from framegate.gate.segmentation.examples import IGNORED
from framegate.renderer.frame import Array


class Score(BaseModel):
    """Of one way to train. A sequence's mIoU is the mean over the classes that it shows."""

    miou: float  # the mean over sequences, and then over seeds
    sd: float | None  # over seeds
    by_seed: list[float]
    by_sequence: dict[str, float]
    by_class: dict[str, float | None]  # over all sequences together; None if none shows it
    confusions: list[list[float]]  # of each true class's pixels, the share taken for each class


def confusion(mask: Array, predicted: Array, classes: int) -> Array:
    counted = mask != IGNORED
    pairs = mask[counted].astype(int) * classes + predicted[counted]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


def ious(counts: Array) -> Array:
    """(..., classes), NaN for a class that is not there."""
    right, true = counts.diagonal(axis1=-2, axis2=-1), counts.sum(axis=-1)
    return np.asarray(right / np.where(true, true + counts.sum(axis=-2) - right, np.nan))


def score(counts: Array, sequences: Sequence[str], classes: Sequence[str]) -> Score:
    """`counts` are (seeds, sequences, classes, classes)."""
    mious, pooled = np.nanmean(ious(counts), axis=2), counts.sum(axis=(0, 1))
    by_seed, by_class = mious.mean(axis=1).tolist(), ious(counts.sum(axis=1)).mean(axis=0).tolist()
    return Score(
        miou=fmean(by_seed),
        sd=stdev(by_seed) if by_seed[1:] else None,
        by_seed=by_seed,
        by_sequence=dict(zip(sequences, mious.mean(axis=0).tolist(), strict=True)),
        by_class={
            name: None if np.isnan(iou) else iou
            for name, iou in zip(classes, by_class, strict=True)
        },
        confusions=(pooled / pooled.sum(axis=1, keepdims=True).clip(1)).tolist(),
    )
