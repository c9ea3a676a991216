"""Faults that live in an exporter, where only reading the export back can find them.

Each patches one function of a real writer. The readers are told nothing.
"""

import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.ndimage import binary_fill_holes

from framegate.factory.exports.exporting import read_back, write_export
from framegate.factory.exports.formats import FORMATS
from framegate.factory.exports.options import Options
from framegate.factory.exports.planning import plan_export
from framegate.factory.exports.sources import open_sources
from framegate.factory.exports.writers import (
    cityscapes,
    cityscapes_camera,
    coco,
    kitti,
    kitti_2015,
    mot,
    nuscenes,
    tags,
    yolo,
)
from framegate.factory.exports.writers.disparity import disparity_of
from framegate.factory.exports.writers.kitti import label_text
from framegate.factory.exports.writers.outlines import outlines
from framegate.factory.exports.writers.samples import Sample, png_of
from framegate.renderer.frame import Array, Frame


@dataclass(frozen=True)
class ExportFault:
    name: str
    about: str
    format: str
    writer: ModuleType
    function: str
    spoil: Callable[..., Any]  # from that function's result and arguments to its wrong result

    def injected(self, on_change: Callable[[], None]) -> Any:
        """A context in which the writer has this fault."""
        right = getattr(self.writer, self.function)

        def wrong(*arguments: Any, **options: Any) -> Any:
            due = right(*arguments, **options)
            if not _same(spoilt := self.spoil(due, *arguments), due):
                on_change()
            return spoilt

        return patch.object(self.writer, self.function, wrong)


def _same(one: Any, other: Any) -> bool:
    try:
        np.testing.assert_equal(one, other)
    except AssertionError:
        return False
    return True


def _tilt_in_p2(matrices: dict[str, Array], *_: Any) -> dict[str, Array]:
    camera_from_level = np.eye(4)
    camera_from_level[:3, :3] = matrices["Tr_velo_to_cam"][:, [1, 2, 0]] * [-1, -1, 1]
    return matrices | {"P2": matrices["P2"] @ camera_from_level}


def _with_own_boxes(names: tuple[str, ...], _: str, sample: Sample, pose: Array) -> str:
    """KITTI's labels, if these classes kept the 3D boxes that the release gives them."""
    assert sample.frame.objects is not None
    own, labels = {int(row["instance"]): row for row in sample.frame.objects}, []
    for label in sample.labels:
        row = label.row.copy()
        for column in ("centre_m", "size_m") if label.name in names else ():
            row[column] = own.get(int(row["instance"]), row)[column]
        labels.append(label._replace(row=row))
    return label_text(sample._replace(labels=labels), pose)


def _negated_in_x(coded: Array, *_: Any) -> Array:
    return np.dstack([-coded[..., 0], coded[..., 1:]])


def _keypoints_moved(pose: dict[str, Any], *_: Any) -> dict[str, Any]:
    points = np.reshape(pose["keypoints"], (-1, 3)).astype(float)
    points[points[:, 2] > 0, :2] += 0.5
    return pose | {"keypoints": points.ravel().tolist()}


def _pitch_negated(camera: dict[str, Any], *_: Any) -> dict[str, Any]:
    return camera | {"extrinsic": camera["extrinsic"] | {"pitch": -camera["extrinsic"]["pitch"]}}


EXPORT_FAULTS = (
    ExportFault(
        "dropped-class",
        "The first class is taken for background and loses its annotations.",
        "coco",
        coco,
        "annotate",
        lambda entries, *_: [(label, entry) for label, entry in entries if label.class_index],
    ),
    ExportFault(
        "swapped-size",
        "COCO's width and height are exchanged.",
        "coco",
        coco,
        "image_entry",
        lambda image, *_: image | {"width": image["height"], "height": image["width"]},
    ),
    ExportFault(
        "rounded-seed",
        "COCO's scene seeds pass through a double.",
        "coco",
        coco,
        "image_entry",
        lambda image, *_: image | {"scene_seed": f"{float(image['scene_seed']):.0f}"},
    ),
    ExportFault(
        "yolo-corner",
        "YOLO rows hold the corner, not the centre.",
        "yolo",
        yolo,
        "place_of",
        lambda box, *_: (box[0] - box[2] / 2, box[1] - box[3] / 2, *box[2:]),
    ),
    ExportFault(
        "kitti-axes",
        "Locations are (forward, right, up), not (right, down, forward).",
        "kitti",
        kitti,
        "location_of",
        lambda place, *_: [place[2], place[0], -place[1]],
    ),
    ExportFault(
        "kitti-tilt",
        "P2 holds the camera's tilt, though the labels are in its own frame.",
        "kitti",
        kitti,
        "calibration_of",
        _tilt_in_p2,
    ),
    ExportFault(
        "kitti-cloud",
        "The points in velodyne/ have y to the right.",
        "kitti",
        kitti,
        "cloud_of",
        lambda cloud, *_: cloud * np.array([1, -1, 1, 1], "f4"),
    ),
    ExportFault(
        "with-mirrors",
        "A vehicle's width includes its wing mirrors.",
        "kitti",
        kitti,
        "label_text",
        partial(_with_own_boxes, ("car", "truck", "bus")),
    ),
    ExportFault(
        "no-bicycle",
        "A cyclist's 3D box holds the rider alone.",
        "kitti",
        kitti,
        "label_text",
        partial(_with_own_boxes, ("rider",)),
    ),
    ExportFault(
        "mot-from-zero",
        "MOTChallenge's boxes count their pixels from 0.",
        "mot",
        mot,
        "row_of",
        lambda row, *_: (*row[:2], row[2] - 1, row[3] - 1, *row[4:]),
    ),
    ExportFault(
        "mot-visibility",
        "The share that is hidden stands for the share that shows.",
        "mot",
        mot,
        "row_of",
        lambda row, *_: (*row[:8], 1 - row[8]),
    ),
    ExportFault(
        "disparity-scale",
        "Disparity is stored in 255ths of a pixel.",
        "kitti-stereo",
        kitti_2015,
        "in_256ths",
        lambda steps, _: steps - steps // 256,
    ),
    ExportFault(
        "nothing-occluded",
        "disp_noc keeps what the other camera cannot see.",
        "kitti-stereo",
        kitti_2015,
        "shows_on_the_right",
        lambda shows, *_: np.ones_like(shows),
    ),
    ExportFault(
        "flow-mirrored",
        "The stored flow is negated in x.",
        "kitti-flow",
        kitti_2015,
        "coded_flow",
        _negated_in_x,
    ),
    ExportFault(
        "flow-as-bgr",
        "The flow's channels are in OpenCV's order.",
        "kitti-flow",
        kitti_2015,
        "coded_flow",
        lambda coded, _: coded[..., ::-1],
    ),
    ExportFault(
        "stale-disparity",
        "The next step's disparity is the present one's.",
        "kitti-flow",
        kitti_2015,
        "next_disparity",
        lambda _, frame, __, baseline_m: disparity_of(frame, baseline_m),
    ),
    ExportFault(
        "scalar-last",
        "nuScenes' poses have their quaternions as x, y, z, w.",
        "nuscenes",
        nuscenes,
        "pose_of",
        lambda pose, _: pose | {"rotation": [*pose["rotation"][1:], pose["rotation"][0]]},
    ),
    ExportFault(
        "length-first",
        "nuScenes' sizes are length, width, height.",
        "nuscenes",
        nuscenes,
        "box_of",
        lambda box, _: box | {"size": [box["size"][n] for n in (1, 0, 2)]},
    ),
    ExportFault(
        "lidar-unturned",
        "The points keep x ahead, though their calibration has it to the right.",
        "nuscenes",
        nuscenes,
        "cloud_of",
        lambda cloud, sweep: np.column_stack([sweep.points_m, cloud[:, 3:]]),
    ),
    ExportFault(
        "filled-holes",
        "COCO's polygons go round the outside alone.",
        "coco",
        coco,
        "outlines",
        lambda _, mask: outlines(binary_fill_holes(mask)),
    ),
    ExportFault(
        "keypoint-half-pixel",
        "COCO's keypoints have the half pixel that its consumers add.",
        "coco",
        coco,
        "pose_of",
        _keypoints_moved,
    ),
    ExportFault(
        "one-supercategory",
        "Every class is filed under person.",
        "coco",
        coco,
        "supercategory_of",
        lambda *_: "person",
    ),
    ExportFault(
        "stale-tags",
        "Each image is tagged as the frame before it.",
        "yolo",
        tags,
        "tags_of",
        lambda found, _: found | {"source_frame": found["source_frame"] - 1},
    ),
    ExportFault(
        "largest-piece",
        "An object that is cut in pieces keeps only one.",
        "yolo-segment",
        yolo,
        "joined",
        lambda _, pieces: max(pieces, key=len),
    ),
    ExportFault(
        "pose-flags",
        "YOLO's hidden keypoints are flagged as visible.",
        "yolo-pose",
        yolo,
        "pose_of",
        lambda row, *_: [2 if at > 4 and at % 3 == 0 and v else v for at, v in enumerate(row)],
    ),
    ExportFault(
        "no-flip",
        "flip_idx leaves left and right as they are.",
        "yolo-pose",
        yolo,
        "mirrored",
        lambda order, _: sorted(order),
    ),
    ExportFault(
        "polygons-on-edges",
        "Cityscapes' polygons follow the pixels' edges, as COCO's do.",
        "cityscapes",
        cityscapes,
        "outlines",
        lambda _, mask: outlines(mask),
    ),
    ExportFault(
        "colours-as-bgr",
        "Cityscapes' colours are in OpenCV's order.",
        "cityscapes",
        cityscapes,
        "colours_of",
        lambda colours, *_: colours[..., [2, 1, 0, 3]],
    ),
    ExportFault(
        "right-mirrored",
        "Cityscapes' right image is mirrored.",
        "cityscapes",
        cityscapes,
        "png_of",
        lambda _, frame: png_of(Frame(frame.image[:, ::-1].copy())),
    ),
    ExportFault(
        "pitch-up",
        "Cityscapes' pitch is positive upwards.",
        "cityscapes",
        cityscapes_camera,
        "calibration_of",
        _pitch_negated,
    ),
    ExportFault(
        "disparity-offset",
        "Cityscapes' disparity lacks the 1 that is added to it.",
        "cityscapes",
        cityscapes_camera,
        "coded_disparity",
        lambda steps, *_: steps - (steps > 0),
    ),
)


class ExportTrial(NamedTuple):
    """Frames are given by their place in the order of writing."""

    touched: set[int]  # those of which the fault changed what was written
    flagged: set[int]  # those that differ when read back
    evidence: str  # the first difference; empty if there is none


def try_export(release: Path, format: str, fault: ExportFault | None = None) -> ExportTrial:
    """Export a sealed release with a fault, or with none, and read all of it back.

    A fault has no effect on a release that lacks what its format needs.
    """
    if not open_sources([release], None, partial=False)[0].provides >= set(FORMATS[format].needs):
        return ExportTrial(set(), set(), "")
    plan = plan_export(release, format, Options())
    changes, findings, evidence = _Marks(), _Marks(), ""
    with tempfile.TemporaryDirectory() as folder:
        with fault.injected(changes.mark) if fault else nullcontext():
            write_export(Path(folder), format, plan, changes.advance)
        for error in read_back(Path(folder), format, plan, findings.advance):
            findings.mark()
            evidence = evidence or f"{error.where}: {error.problem}"
    return ExportTrial(changes.marked, findings.marked, evidence)


@dataclass
class _Marks:
    """Follows an export's progress, to tell in which frames something happened."""

    position: int = 0
    marked: set[int] = field(default_factory=set)

    def advance(self, more: int) -> None:
        self.position += more

    def mark(self) -> None:
        self.marked.add(self.position)
