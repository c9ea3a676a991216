"""The formats: how each is written and read, what it needs of a release, and what it holds."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from framegate.factory.exports.plan import Plan
from framegate.factory.exports.readers import cityscapes as cityscapes_reader
from framegate.factory.exports.readers import coco as coco_reader
from framegate.factory.exports.readers import kitti as kitti_reader
from framegate.factory.exports.readers import webdataset as webdataset_reader
from framegate.factory.exports.readers import yolo as yolo_reader
from framegate.factory.exports.readers.found import Found
from framegate.factory.exports.writers import cityscapes, coco, kitti, webdataset, yolo
from framegate.factory.exports.writers.samples import Sample

_SOLID = ("centre_m", "size_m", "heading_deg", "truncation", "visible_fraction")


@dataclass(frozen=True)
class Format:
    write: Callable[[Path, Plan, str, Iterable[Sample]], None]
    read: Callable[[Path, str], Iterator[Found]]
    needs: tuple[str, ...]  # of every release
    holds: tuple[str, ...] = ()  # besides images and boxes, where the releases have it
    boxes: tuple[Literal["visible", "amodal"], ...] = ("visible", "amodal")  # the default first
    can_ignore: bool = True  # whether it lists regions to ignore
    min_pixels: int | None = None  # the default, if not the release's own threshold
    only_pinholes: bool = False  # it describes the camera, and has no place for distortion


FORMATS = {
    "coco": Format(
        coco.write,
        coco_reader.read,
        ("objects",),
        ("masks", "objects.keypoints", "objects.state", "scene_seed"),
    ),
    # Whatever YOLO does not label is learnt as background.
    "yolo": Format(yolo.write, yolo_reader.read, ("objects",), can_ignore=False, min_pixels=1),
    "kitti": Format(
        kitti.write,
        kitti_reader.read,
        needs=("camera", "objects", *(f"objects.{column}" for column in _SOLID)),
        holds=("depth_mm", "camera.intrinsics"),
        boxes=("amodal", "visible"),
        only_pinholes=True,
    ),
    "cityscapes": Format(
        cityscapes.write,
        cityscapes_reader.read,
        needs=("semantic", "instance", "objects"),
        holds=("semantic", "masks"),
        boxes=("visible",),
        can_ignore=False,
    ),
    "webdataset": Format(
        webdataset.write,
        webdataset_reader.read,
        needs=(),
        holds=(
            *("outputs", "objects.keypoints", "camera.intrinsics", "camera.world_from_camera"),
            *("camera.coefficients", "camera.lens", "objects.state"),
        ),
    ),
}
