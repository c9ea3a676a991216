"""COCO: boxes and masks in one file a split, and people's keypoints in another."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.writers.outlines import outlines
from framegate.factory.exports.writers.samples import Label, Sample, made
from framegate.renderer.classes import Classes
from framegate.renderer.frame import Array

Entry = dict[str, Any]

_TRACKS_IN_A_CLIP = 2**16
# COCO's own, by class id.
_SUPERCATEGORIES = {19: "outdoor", 20: "outdoor"} | dict.fromkeys(range(26, 34), "vehicle")
_SKELETON = [
    [16, 14], [14, 12], [17, 15], [15, 13], [12, 13], [6, 12], [7, 13], [6, 7], [6, 8], [7, 9],
    [8, 10], [9, 11], [2, 3], [1, 2], [1, 3], [2, 4], [3, 5], [4, 6], [5, 7],
]  # fmt: skip


def write(folder: Path, plan: Plan, split: str, samples: Iterable[Sample]) -> None:
    images, annotations = made(folder / "images" / split), made(folder / "annotations")
    categories = [
        {"id": n, "name": name, "supercategory": supercategory_of(name, plan.classes)}
        for n, name in enumerate(plan.options.classes, 1)
    ]
    joints = {"keypoints": plan.classes.keypoints, "skeleton": _SKELETON}
    with_joints = plan.classes.posed
    people = [category | joints for category in categories if category["name"] in with_joints]
    ids = count(1)  # pycocotools takes id 0 for "no match"
    with ExitStack() as files:
        add = files.enter_context(
            _document(annotations / f"instances_{split}.json", plan, categories)
        )
        add_people = None
        if people and "objects.keypoints" in plan.provides:
            path = annotations / f"person_keypoints_{split}.json"
            add_people = files.enter_context(_document(path, plan, people))
        for sample in samples:
            image = image_entry(sample)
            (images / image["file_name"]).write_bytes(sample.png())
            entries = [
                (label, entry | {"id": next(ids)}) for label, entry in annotate(sample, plan)
            ]
            add(image, [entry for _, entry in entries])
            if add_people:
                posed = [
                    entry | pose_of(label) for label, entry in entries if label.name in with_joints
                ]
                add_people(image, posed)


def supercategory_of(name: str, classes: Classes) -> str:
    return "person" if name in classes.posed else _SUPERCATEGORIES.get(classes.ids[name], "object")


def image_entry(sample: Sample) -> Entry:
    entry = {
        "id": sample.number + 1,
        "file_name": f"{sample.name}.png",
        "width": sample.width,
        "height": sample.height,
        "scene_seed": str(sample.scene_seed),  # as text, since a double would round it
        "tags": sample.tags,
    }
    if sample.exported.rate_hz:
        entry |= {"video_id": sample.exported.clip + 1, "frame_id": sample.exported.step}
    return entry


def annotate(sample: Sample, plan: Plan) -> list[tuple[Label, Entry]]:
    entries = []
    for label in sample.labels:
        left, top, right, bottom = label.box
        entry = {
            "image_id": sample.number + 1,
            "category_id": label.class_index + 1,
            "bbox": [left, top, right - left, bottom - top],
            "area": int(label.row["pixels"]),
            "iscrowd": int(label.ignored),
        }
        if sample.exported.rate_hz:  # TAO's name and CocoVID's; no two videos may share one
            track = sample.exported.clip * _TRACKS_IN_A_CLIP + int(label.row["instance"])
            entry |= {"track_id": track, "instance_id": track}
        if label.state:
            entry["attributes"] = {"state": label.state}
        if (instance := sample.frame.instance) is not None:
            if label.ignored or plan.options.masks == "rle":  # as COCO's own crowds are
                entry["segmentation"] = {
                    "size": [*instance.shape],
                    "counts": _runs(instance, label),
                }
            else:
                entry["segmentation"] = [
                    p.ravel().tolist() for p in outlines(sample.mask_of(label))
                ]
        entries.append((label, entry))
    return entries


def _runs(instance: Array, label: Label) -> list[int]:
    """Lengths of runs down the columns, outside the mask and inside it in turn."""
    left, _, right, _ = label.row["box"].tolist()
    inside = (instance[:, left:right] == label.row["instance"]).ravel("F")
    changes = np.flatnonzero(np.diff(inside, prepend=False, append=False)) + left * len(instance)
    runs: list[int] = np.diff(changes, prepend=0, append=instance.size).tolist()
    return runs if runs[-1] else runs[:-1]


def pose_of(label: Label) -> Entry:
    """In pixel indices, as in COCO: unlike a box's, the first pixel's centre is (0, 0)."""
    points = [
        [round(x, 2), round(y, 2), int(flag)] if flag else [0, 0, 0]
        for x, y, flag in label.row["keypoints"].tolist()
    ]
    flat = [value for point in points for value in point]
    return {"keypoints": flat, "num_keypoints": sum(point[2] > 0 for point in points)}


@contextmanager
def _document(
    path: Path, plan: Plan, categories: list[Entry]
) -> Iterator[Callable[[Entry, list[Entry]], None]]:
    """Gives a function that adds an image and its annotations. Neither list is held in memory."""
    licences = sorted({source.licence for source in plan.sources if source.licence})
    head = {
        "info": {"description": "Synthetic frames made and gated by framegate"},
        "licenses": [{"id": n, "name": name} for n, name in enumerate(licences, 1)],
        "categories": categories,
    }
    with path.open("w") as images, tempfile.TemporaryFile("w+", dir=path.parent) as annotations:
        separators = {images: "\n", annotations: "\n"}
        videos: set[int] = set()

        def add(image: Entry, entries: list[Entry]) -> None:
            if "video_id" in image:
                videos.add(image["video_id"])
            for file, entry in [(images, image), *((annotations, entry) for entry in entries)]:
                file.write(separators[file] + json.dumps(entry, separators=(",", ":")))
                separators[file] = ",\n"

        images.write(json.dumps(head).removesuffix("}") + ',\n"images": [')
        yield add
        images.write('\n],\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, images)
        listed = [{"id": video, "name": f"{video - 1:06d}"} for video in sorted(videos)]
        images.write(f'\n],\n"videos": {json.dumps(listed)}}}\n' if videos else "\n]}\n")
