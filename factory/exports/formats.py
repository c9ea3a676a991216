"""The formats: how each is written and read, what it needs of a release, and what it holds."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from framegate.factory.exports.plan import Exported, Plan
from framegate.factory.exports.readers import cityscapes as cityscapes_reader
from framegate.factory.exports.readers import coco as coco_reader
from framegate.factory.exports.readers import kitti as kitti_reader
from framegate.factory.exports.readers import kitti_2015 as kitti_2015_reader
from framegate.factory.exports.readers import mot as mot_reader
from framegate.factory.exports.readers import nuscenes as nuscenes_reader
from framegate.factory.exports.readers import nuscenes_comparison
from framegate.factory.exports.readers import webdataset as webdataset_reader
from framegate.factory.exports.readers import yolo as yolo_reader
from framegate.factory.exports.readers.found import Found
from framegate.factory.exports.writers import (
    cityscapes,
    coco,
    kitti,
    kitti_2015,
    mot,
    nuscenes,
    webdataset,
    yolo,
)
from framegate.factory.exports.writers.samples import Sample
from framegate.factory.formats.cityscapes import FIRST_WITH_INSTANCES
from framegate.renderer.classes import Classes

_SOLID = ("centre_m", "size_m", "heading_deg", "truncation", "visible_fraction")


@dataclass(frozen=True)
class Format:
    write: Callable[[Path, Plan, str, Iterable[Sample]], None]
    read: Callable[[Path, str], Iterator[Found]]
    needs: tuple[str, ...]  # of every release
    holds: tuple[str, ...] = ()  # besides images and boxes, where the releases have it
    # In the image, the default first. With none, it lists what any of the sensors sees.
    boxes: tuple[Literal["visible", "amodal"], ...] = ("visible", "amodal")
    labels: Callable[[Classes, str], bool] = lambda *_: True  # whether it labels a class by default
    can_ignore: bool = True  # whether it lists regions to ignore
    min_pixels: int | None = None  # the default, if not the release's own threshold
    only_pinholes: bool = False  # it describes the camera, and has no place for distortion
    pairs: bool = False  # these three are as in `Plan`
    boxes_3d: bool = False
    hidden: bool = False
    # What else differs from the release, in the parts that only this format has.
    differences: Callable[[Found, Exported, Plan], Iterable[str]] = lambda *_: ()
    notes: Callable[[Plan], Iterable[str]] = lambda _: ()  # on what it had to choose or leave out
    sensors: Literal["camera", "pair", "pair and lidars", "all"] = "camera"  # those that it holds


FORMATS = {
    "coco": Format(
        coco.write,
        coco_reader.read,
        ("objects",),
        ("masks", "objects.keypoints", "objects.state", "scene_seed"),
        differences=coco_reader.differences,
    ),
    # Whatever YOLO does not label is learnt as background.
    "yolo": Format(
        yolo.write_boxes, yolo_reader.read_boxes, ("objects",), can_ignore=False, min_pixels=1
    ),
    "yolo-segment": Format(
        yolo.write_segments,
        yolo_reader.read_segments,
        needs=("objects", "instance"),
        holds=("masks",),
        boxes=("visible",),
        can_ignore=False,
        min_pixels=1,
    ),
    "yolo-pose": Format(
        yolo.write_poses,
        yolo_reader.read_poses,
        needs=("objects", "objects.keypoints"),
        holds=("objects.keypoints",),
        labels=lambda classes, name: name in classes.posed,
        can_ignore=False,
        min_pixels=1,
    ),
    "kitti": Format(
        kitti.write,
        kitti_reader.read,
        needs=("camera", "objects", *(f"objects.{column}" for column in _SOLID)),
        holds=("depth_mm", "camera.intrinsics"),
        boxes=("amodal", "visible"),
        only_pinholes=True,
        boxes_3d=True,
        differences=kitti_reader.differences,
        notes=kitti.notes,
        sensors="pair and lidars",
    ),
    "kitti-stereo": Format(
        kitti_2015.write_stereo,
        kitti_2015_reader.read_stereo,
        needs=("rig", "camera", "depth_mm", "instance", "objects"),
        holds=("masks", "camera.intrinsics"),
        boxes=("visible",),
        can_ignore=False,
        min_pixels=1,
        only_pinholes=True,
        differences=kitti_2015_reader.stereo_differences,
        sensors="pair",
    ),
    "kitti-flow": Format(
        kitti_2015.write_flow,
        kitti_2015_reader.read_flow,
        needs=("clips", "flow", "occlusion", "camera", "depth_mm", "instance", "objects"),
        holds=("masks", "camera.intrinsics"),
        boxes=("visible",),
        can_ignore=False,
        min_pixels=1,
        only_pinholes=True,
        pairs=True,
        differences=kitti_2015_reader.flow_differences,
        sensors="pair",
    ),
    "mot": Format(
        mot.write,
        mot_reader.read,
        needs=("clips", "objects", "objects.visible_fraction", "objects.amodal_pixels"),
        boxes=("amodal", "visible"),
        hidden=True,
        differences=mot_reader.differences,
    ),
    "nuscenes": Format(
        nuscenes.write,
        nuscenes_reader.read,
        needs=("lidar", "record.ego", "camera", "objects", "objects.rides"),
        boxes=(),
        can_ignore=False,
        only_pinholes=True,
        boxes_3d=True,
        differences=nuscenes_comparison.differences,
        notes=nuscenes.notes,
        sensors="all",
    ),
    "cityscapes": Format(
        cityscapes.write,
        cityscapes_reader.read,
        needs=("semantic", "instance", "objects"),
        holds=("semantic", "masks"),
        boxes=("visible",),
        # Its scripts fail on an instance of a class that has none in Cityscapes.
        labels=lambda classes, name: classes.ids[name] >= FIRST_WITH_INSTANCES,
        can_ignore=False,
        differences=cityscapes_reader.differences,
        notes=cityscapes.notes,
        sensors="pair",
    ),
    "webdataset": Format(
        webdataset.write,
        webdataset_reader.read,
        needs=(),
        holds=(
            *("outputs", "objects.keypoints", "camera.intrinsics", "camera.world_from_camera"),
            *("camera.coefficients", "camera.lens", "objects.state"),
        ),
        differences=webdataset_reader.differences,
        sensors="all",
    ),
}
