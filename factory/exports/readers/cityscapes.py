"""Reads a Cityscapes folder."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import value_indices

from framegate.factory.exports.readers.found import Found, Thing, numbers_in, pixels_of, require

_PREFIX = "framegate_000000_"
# Cityscapes' label ids, in the order of their training ids. Other classes follow them.
_TRAINED = (7, 8, 11, 12, 13, 17, *range(19, 29), 31, 32, 33)


def read(folder: Path, split: str) -> Iterator[Found]:
    if split == "validation" and not (folder / "gtFine" / split).exists():
        split = "val"
    images, truth = (folder / kind / split / "framegate" for kind in ("leftImg8bit", "gtFine"))
    class_ids = json.loads((folder / "export.json").read_bytes())["class_ids"]
    names, train_ids = {label: name for name, label in class_ids.items()}, np.full(256, 255)
    for train_id, label in enumerate([*_TRAINED, *sorted(set(names) - set(range(34)))]):
        train_ids[label] = train_id
    for number in numbers_in(images, _PREFIX, "_leftImg8bit.png"):
        stem = f"{_PREFIX}{number:06d}"
        labels, trained, ids = (
            pixels_of(truth / f"{stem}_gtFine_{kind}Ids.png")
            for kind in ("label", "labelTrain", "instance")
        )
        require((train_ids[labels] == trained).all(), "its training ids are not its labels'")
        counted = ids >= 1000
        require((np.where(counted, ids // 1000, ids) == labels).all(), "an id has another class")
        things = []
        for value, (rows, columns) in value_indices(ids * counted, ignore_value=0).items():
            box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            things.append(Thing([names[value // 1000]], box, mask=(rows, columns)))
        image = pixels_of(images / f"{stem}_leftImg8bit.png")
        yield Found(number, {"image": image, "semantic": labels}, things)
