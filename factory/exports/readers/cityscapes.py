"""Reads a Cityscapes folder."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import value_indices

from framegate.factory.exports.readers.found import Found, Thing, numbers_in, pixels_of, require
from framegate.renderer.classes import CLASS_NAMES

_PREFIX = "framegate_000000_"
_TRAIN_IDS = {
    "road": 0, "sidewalk": 1, "building": 2, "wall": 3, "fence": 4, "pole": 5, "traffic_light": 6,
    "traffic_sign": 7, "vegetation": 8, "terrain": 9, "sky": 10, "person": 11, "rider": 12,
    "car": 13, "truck": 14, "bus": 15, "motorcycle": 17, "bicycle": 18,
}  # fmt: skip


def read(folder: Path, split: str) -> Iterator[Found]:
    if split == "validation" and not (folder / "gtFine" / split).exists():
        split = "val"
    images, truth = (folder / kind / split / "framegate" for kind in ("leftImg8bit", "gtFine"))
    train_ids = np.array([_TRAIN_IDS.get(CLASS_NAMES.get(label, ""), 255) for label in range(256)])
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
            things.append(Thing([CLASS_NAMES[value // 1000]], box, mask=(rows, columns)))
        image = pixels_of(images / f"{stem}_leftImg8bit.png")
        yield Found(number, {"image": image, "semantic": labels}, things)
