"""Reads a Cityscapes folder."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.ndimage import value_indices

from framegate.factory.exports.readers.found import Found, Thing, numbers_in, pixels_of, require

_PREFIX = "framegate_000000_"
# Cityscapes' label ids, in the order of their training ids.
_TRAINED = {
    7: "road", 8: "sidewalk", 11: "building", 12: "wall", 13: "fence", 17: "pole",
    19: "traffic_light", 20: "traffic_sign", 21: "vegetation", 22: "terrain", 23: "sky",
    24: "person", 25: "rider", 26: "car", 27: "truck", 28: "bus", 31: "train", 32: "motorcycle",
    33: "bicycle",
}  # fmt: skip


def read(folder: Path, split: str) -> Iterator[Found]:
    if split == "validation" and not (folder / "gtFine" / split).exists():
        split = "val"
    images, truth = (folder / kind / split / "framegate" for kind in ("leftImg8bit", "gtFine"))
    train_ids = np.full(256, 255)
    train_ids[list(_TRAINED)] = range(len(_TRAINED))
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
            name = _TRAINED.get(value // 1000)  # if it has none, the label ids are its witness
            things.append(Thing([name] if name else None, box, mask=(rows, columns)))
        image = pixels_of(images / f"{stem}_leftImg8bit.png")
        yield Found(number, {"image": image, "semantic": labels}, things)
