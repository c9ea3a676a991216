"""Reads a COCO export a record at a time."""

from collections.abc import Iterator
from itertools import groupby, repeat
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers.found import Found, Thing, pixels_of, require
from framegate.factory.exports.readers.polygons import covered_pixels
from framegate.factory.exports.readers.tags import wrong_tags
from framegate.factory.formats import coco
from framegate.factory.formats.coco import Category, mask_pixels, read_each
from framegate.renderer.classes import STATES
from framegate.renderer.frame import Array

_GROUPS = {"outdoor": (19, 20), "vehicle": range(26, 34)}  # by class id


class Image(coco.Image):
    video_id: int | None = None
    frame_id: int | None = None
    tags: dict[str, Any]


class Grouped(Category):
    supercategory: str


class Annotation(coco.Annotation):
    track_id: int | None = None
    instance_id: int | None = None


def read(folder: Path, split: str) -> Iterator[Found]:
    instances = folder / "annotations" / f"instances_{split}.json"
    people = instances.with_name(f"person_keypoints_{split}.json")
    categories = list(read_each(instances, "categories", Grouped))
    names = {category.id: category.name for category in categories}
    videos = {video.id for video in read_each(instances, "videos", Category)}
    poses = _by_image(people) if people.exists() else repeat(None)
    for (image, entries), posed in zip(_by_image(instances), poses, strict=people.exists()):
        pixels = pixels_of(folder / "images" / split / image.file_name)
        things = {entry.id: _thing(entry, names, *pixels.shape[:2]) for entry in entries}
        if posed:
            require(posed[0] == image, f"{people.name} lists another image than {instances.name}")
            plain = {entry.id: entry for entry in entries}
            for entry in posed[1]:
                unposed = entry.model_copy(update={"keypoints": None, "num_keypoints": None})
                require(plain[entry.id] == unposed, "the two files disagree")
                things[entry.id].columns["keypoints"] = _keypoints(entry)
        number, size = int(Path(image.file_name).stem), (image.width or 0, image.height or 0)
        found = Found(number, {"image": pixels}, list(things.values()), listed_size=size)
        require(image.scene_seed is not None, f"{image.file_name} has no scene_seed")
        found.scene_seed = image.scene_seed
        require(image.video_id is None or str(image.video_id) in videos, "its video is not listed")
        found.more = {"place": (image.video_id, image.frame_id), "tags": image.tags}
        found.more |= {"categories": categories, "entries": entries}
        for entry in entries if image.video_id else ():
            require(entry.track_id == entry.instance_id, "an object has two track ids")
            clip, things[entry.id].columns["instance"] = divmod(entry.track_id or 0, 2**16)
            require(clip + 1 == image.video_id, f"track {entry.track_id} is another video's")
        yield found


def differences(found: Found, exported: Exported, plan: Plan) -> Iterator[str]:
    due = (exported.clip + 1, exported.step) if exported.rate_hz else (None, None)
    if found.more["place"] != due:
        yield f"its video_id and frame_id are {found.more['place']}, not {due}"
    yield from wrong_tags(found.more["tags"], exported)
    for category in found.more["categories"]:
        label = plan.classes.ids.get(category.name)
        group = next((name for name, ids in _GROUPS.items() if label in ids), "object")
        if category.supercategory != ("person" if category.name in plan.classes.posed else group):
            yield f"{category.name} has the supercategory {category.supercategory}"
    for entry in found.more["entries"]:
        as_runs = bool(entry.iscrowd) or plan.options.masks == "rle"
        if isinstance(entry.segmentation, list if as_runs else dict):
            yield f"annotation {entry.id} has the wrong kind of mask"


def _by_image(path: Path) -> Iterator[tuple[Image, list[Annotation]]]:
    """Ids must rise from 1, which shows that they are distinct without remembering them."""
    groups = groupby(read_each(path, "annotations", Annotation), attrgetter("image_id"))
    waiting, last_image, last_entry = next(groups, None), 0, 0
    for image in read_each(path, "images", Image):
        require(int(image.id) > last_image, f"image id {image.id} does not rise")
        last_image, entries = int(image.id), []
        if waiting and waiting[0] == image.id:
            entries, waiting = list(waiting[1]), next(groups, None)
        for number in (int(entry.id or 0) for entry in entries):
            require(number > last_entry, f"annotation id {number} does not rise from 1")
            last_entry = number
        yield image, entries
    require(waiting is None, f"{path.name} has annotations of an image that it does not list")


def _thing(entry: Annotation, names: dict[str, str], height: int, width: int) -> Thing:
    thing = Thing([names[entry.category_id]], list(entry.sides), bool(entry.iscrowd))
    thing.columns["pixels"], thing.within["keypoints"] = entry.area, 0.005
    if entry.attributes:
        thing.columns["state"] = STATES.index(entry.attributes["state"])
    if isinstance(entry.segmentation, list):
        polygons = [np.reshape(polygon, (-1, 2)) for polygon in entry.segmentation]
        thing.mask = covered_pixels(polygons, width, height)
    elif runs := entry.runs():
        whole = entry.segmentation["size"] == [height, width]
        require(whole, f"the mask of annotation {entry.id} is not the size of its image")
        thing.mask = mask_pixels(runs, width, height)
    return thing


def _keypoints(entry: Annotation) -> Array:
    points = np.array(entry.keypoints, float).reshape(17, 3)
    require((points[:, 2] > 0).sum() == entry.num_keypoints, "num_keypoints is miscounted")
    return points
