"""Cityscapes: label ids, training ids and instance ids, as PNGs."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.writers.samples import Sample, made, save_map
from framegate.gate.errors import InputError
from framegate.renderer.frame import Array

_CITY = "framegate"
_TRAINED = [7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33]
_PER_CLASS = 1000
_LAST_WITH_INSTANCES = 2**16 // _PER_CLASS - 1  # in a PNG of 16 bits


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    images, truth = (
        made(folder / kind / plan.short_name(split) / _CITY) for kind in ("leftImg8bit", "gtFine")
    )
    trained = [*_TRAINED, *(label for label in plan.classes.names if label > _TRAINED[-1])]
    train_ids = np.full(256, 255, np.uint8)
    train_ids[trained] = range(len(trained))
    for name in plan.options.classes:
        if (label := plan.classes.ids[name]) > _LAST_WITH_INSTANCES:
            raise InputError(
                f"Cityscapes can number instances only of ids up to {_LAST_WITH_INSTANCES}, and "
                f"{name} is {label}; leave it out of --classes, or use another format"
            )
    for sample in samples:
        stem, frame = f"{_CITY}_000000_{sample.name}", sample.frame
        assert frame.semantic is not None and frame.instance is not None
        (images / f"{stem}_leftImg8bit.png").write_bytes(sample.png())
        ids = _instance_ids(sample)[frame.instance]
        maps = {
            "labelIds": frame.semantic,
            "labelTrainIds": train_ids[frame.semantic],
            "instanceIds": np.where(ids > 0, ids, frame.semantic),  # a bare class is a group
        }
        for name, values in maps.items():
            save_map(truth / f"{stem}_gtFine_{name}.png", values)


def _instance_ids(sample: Sample) -> Array:
    """By the frame's own instance id; 0 for what is not labelled."""
    ids, seen = np.zeros(2**16, np.uint16), Counter[str]()
    for label in sample.targets:
        if seen[label.name] == _PER_CLASS:
            raise InputError(
                f"frame {sample.number} has over {_PER_CLASS} objects of class {label.name}, which "
                "Cityscapes cannot number; raise --min-pixels or use another format"
            )
        ids[label.row["instance"]] = int(label.row["label"]) * _PER_CLASS + seen[label.name]
        seen[label.name] += 1
    return ids
