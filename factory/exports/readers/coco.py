"""Reads COCO files a record at a time."""

from collections.abc import Iterator
from itertools import groupby, repeat
from operator import itemgetter
from pathlib import Path
from typing import Any

import ijson
import numpy as np

from framegate.factory.exports.readers.found import Found, Thing, pixels_of, require
from framegate.renderer.frame import Array

Entry = dict[str, Any]


def read(folder: Path, split: str) -> Iterator[Found]:
    instances = folder / "annotations" / f"instances_{split}.json"
    people = instances.with_name(f"person_keypoints_{split}.json")
    names = {category["id"]: category["name"] for category in _list(instances, "categories")}
    poses = _by_image(people) if people.exists() else repeat(None)
    for (image, entries), posed in zip(_by_image(instances), poses, strict=people.exists()):
        pixels = pixels_of(folder / "images" / split / image["file_name"])
        things = {entry["id"]: _thing(entry, names, *pixels.shape[:2]) for entry in entries}
        if posed:
            require(posed[0] == image, f"{people.name} lists another image than {instances.name}")
            plain = {entry["id"]: entry for entry in entries}
            for entry in posed[1]:
                require(plain[entry["id"]].items() <= entry.items(), "the two files disagree")
                things[entry["id"]].columns["keypoints"] = _keypoints(entry)
        number, size = int(Path(image["file_name"]).stem), (image["width"], image["height"])
        found = Found(number, {"image": pixels}, list(things.values()), listed_size=size)
        found.scene_seed = int(image["scene_seed"])
        yield found


def _list(path: Path, key: str) -> Iterator[Entry]:
    with path.open("rb") as file:
        try:
            yield from ijson.items(file, f"{key}.item", use_float=True)
        except ijson.JSONError as error:
            raise ValueError(f"{path.name} is not JSON: {error}") from None


def _by_image(path: Path) -> Iterator[tuple[Entry, list[Entry]]]:
    """Ids must rise from 1, which shows that they are distinct without remembering them."""
    groups = groupby(_list(path, "annotations"), itemgetter("image_id"))
    waiting, last_image, last_entry = next(groups, None), 0, 0
    for image in _list(path, "images"):
        require(image["id"] > last_image, f"image id {image['id']} does not rise")
        last_image, entries = image["id"], []
        if waiting and waiting[0] == image["id"]:
            entries, waiting = list(waiting[1]), next(groups, None)
        for entry in entries:
            require(entry["id"] > last_entry, f"annotation id {entry['id']} does not rise from 1")
            last_entry = entry["id"]
        yield image, entries
    require(waiting is None, f"{path.name} has annotations of an image that it does not list")


def _thing(entry: Entry, names: dict[int, str], height: int, width: int) -> Thing:
    x, y, across, down = entry["bbox"]
    thing = Thing(
        [names[entry["category_id"]]], [x, y, x + across, y + down], entry["iscrowd"] == 1
    )
    thing.columns["pixels"], thing.within["keypoints"] = entry["area"], 0.005
    if rle := entry.get("segmentation"):
        counts = np.array(rle["counts"])
        whole = rle["size"] == [height, width] and counts.sum() == height * width
        require(whole, f"the mask of annotation {entry['id']} is not the size of its image")
        # The k-th pixel of the mask lies after k others of it, and after the gaps so far.
        gaps_before = np.repeat(np.cumsum(counts[::2])[: len(counts) // 2], counts[1::2])
        thing.mask = np.divmod(gaps_before + np.arange(len(gaps_before)), height)[::-1]
    return thing


def _keypoints(entry: Entry) -> Array:
    points = np.array(entry["keypoints"], float).reshape(17, 3)
    labelled = points[:, 2] > 0
    require(labelled.sum() == entry["num_keypoints"], "num_keypoints is miscounted")
    points[labelled, :2] -= 0.5
    return points
