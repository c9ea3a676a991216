"""What the writers are given: frames with their objects chosen, and the files that they share."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from framegate.factory.exports.options import Options
from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.writers import tags
from framegate.factory.exports.writers.road_users import road_users, sightings
from framegate.factory.store import png
from framegate.renderer.frame import Array, Frame


class Label(NamedTuple):
    name: str  # of its class
    class_index: int  # among those exported, from 0
    box: list[int]  # left, top, right, bottom; half-open and inside the image
    ignored: bool  # it misses a minimum, so it is neither a target nor background
    row: Any  # of `Frame.objects`
    state: str | None  # what a traffic light shows


class Sample(NamedTuple):
    number: int
    frame: Frame
    scene_seed: int
    width: int
    height: int
    labels: list[Label]
    exported: Exported

    @property
    def name(self) -> str:
        return f"{self.number:06d}"

    @property
    def targets(self) -> list[Label]:
        return [label for label in self.labels if not label.ignored]

    @property
    def tags(self) -> dict[str, Any]:
        return tags.tags_of(self.exported)

    def mask_of(self, label: Label) -> Array:
        return np.asarray(self.frame.instance == label.row["instance"])

    def png(self) -> bytes:
        return png_of(self.frame)


def png_of(frame: Frame) -> bytes:
    assert frame.image is not None
    return png.encode(frame.image[None])[0]


def sample_of(exported: Exported, plan: Plan, counts: Counter[str]) -> Sample:
    """`counts` gains each object, under its class or under why it is not labelled."""
    frame = exported.frame
    assert frame.image is not None
    height, width = frame.image.shape[:2]
    labels = []
    if frame.objects is not None:
        objects = road_users(exported, plan.options) if plan.boxes_3d else frame.objects
        if plan.options.boxes:
            labels = list(_in_the_image(objects, exported, (width, height), plan, counts))
        else:
            labels = list(_in_the_world(objects, exported, plan.options, counts))
    return Sample(exported.number, frame, exported.scene_seed, width, height, labels, exported)


def _in_the_world(
    objects: Array, exported: Exported, options: Options, counts: Counter[str]
) -> Iterator[Label]:
    """Those that any sensor sees. They have no box in an image."""
    for row, sighting in zip(objects, sightings(exported.frame, objects), strict=True):
        name = exported.classes.names.get(int(row["label"]), "")
        if name not in options.classes:
            counts["of other classes"] += 1
        elif not (sighting.pixels or sighting.points):
            counts["seen by no sensor"] += 1
        else:
            counts[name] += 1
            yield Label(name, options.classes.index(name), [], False, row, None)


def _in_the_image(
    objects: Array, exported: Exported, size: tuple[int, int], plan: Plan, counts: Counter[str]
) -> Iterator[Label]:
    options = plan.options
    if exported.unseen is not None:
        objects = objects[objects["amodal_pixels"] > 0]
    boxes = objects["amodal_box" if options.boxes == "amodal" else "box"]
    if options.boxes == "amodal":
        boxes = np.clip(boxes, 0, [*size, *size])
    enough = boxes[:, 3] - boxes[:, 1] >= options.min_height_px
    if options.min_visibility:
        enough &= objects["visible_fraction"] >= np.float32(options.min_visibility)
    if options.min_pixels is not None:
        enough &= objects["pixels"] >= options.min_pixels
    elif "visible" in (objects.dtype.names or ()):
        enough &= objects["visible"]
    for row, box, kept in zip(objects, boxes.tolist(), enough.tolist(), strict=True):
        name = exported.classes.names.get(int(row["label"]), "")
        if name not in options.classes:
            counts["of other classes"] += 1
        elif not (row["pixels"] or plan.hidden):
            counts["wholly hidden"] += 1
        else:
            counts[name if kept else "below a minimum"] += 1
            if kept or options.ignore_regions:
                lit = "state" in row.dtype.names and 0 < row["state"] < len(exported.classes.states)
                state = exported.classes.states[row["state"]] if lit else None
                yield Label(name, options.classes.index(name), box, not kept, row, state)


def made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def save_map(path: Path, values: Array) -> None:
    """An 8-bit or 16-bit greyscale PNG."""
    Image.fromarray(values).save(path, compress_level=1)
