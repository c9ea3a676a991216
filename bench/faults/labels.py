"""A likely slip in each of the richer labels."""

from typing import Any

import numpy as np

from framegate.bench.faults import parts
from framegate.bench.faults.injection import Suite

LABELS = Suite()


@LABELS.spoils()
def clipped_amodal_box(frame: Any) -> None:
    """Amodal boxes stop at the image's border."""
    frame.objects["amodal_box"] = parts.clipped(frame.objects["amodal_box"], frame)


@LABELS.spoils()
def modal_amodal_box(frame: Any) -> None:
    """The amodal box of a partly hidden object is its visible one."""
    objects = frame.objects
    partly = (objects["pixels"] > 0) & (objects["pixels"] < objects["amodal_pixels"])
    objects["amodal_box"][partly] = objects["box"][partly]


@LABELS.spoils()
def fraction_by_boxes(frame: Any) -> None:
    """The visible fraction is a ratio of boxes, not of pixels."""
    boxes = np.array([frame.objects["box"], parts.clipped(frame.objects["amodal_box"], frame)])
    seen, whole = np.prod(boxes[..., 2:] - boxes[..., :2], axis=-1)
    frame.objects["visible_fraction"] = seen / whole


@LABELS.spoils()
def nothing_hidden(frame: Any) -> None:
    """Amodal pixels are counted with the occluders in place, so visible fractions are 1."""
    seen = frame.objects["pixels"] > 0
    frame.objects["amodal_pixels"][seen] = frame.objects["pixels"][seen]
    frame.objects["visible_fraction"][seen] = 1


@LABELS.spoils()
def no_truncation(frame: Any) -> None:
    """Truncation is always 0."""
    frame.objects["truncation"] = 0


@LABELS.spoils()
def turned_3d_box(frame: Any) -> None:
    """Length and width are exchanged."""
    frame.objects["size_m"] = frame.objects["size_m"][:, [1, 0, 2]]


@LABELS.spoils()
def backward_3d_box(frame: Any) -> None:
    """Headings point backwards, which leaves each box where it was."""
    frame.objects["heading_deg"] = frame.objects["heading_deg"] % 360 - 180


@LABELS.spoils()
def transposed_rotation(frame: Any) -> None:
    """Each rotation takes the world to the object, and not the object to the world."""
    frame.objects["rotation"] = frame.objects["rotation"].swapaxes(1, 2).copy()


@LABELS.spoils()
def half_extent(frame: Any) -> None:
    """Extents are measured from the centre."""
    frame.objects["extent_m"] /= 2


@LABELS.spoils()
def swapped_keypoints(frame: Any) -> None:
    """Left and right joints are exchanged."""
    partners = [0, *(joint + 1 if joint % 2 else joint - 1 for joint in range(1, 17))]
    frame.objects["keypoints"] = frame.objects["keypoints"][:, partners]


@LABELS.spoils()
def unhidden_keypoints(frame: Any) -> None:
    """Hidden joints are flagged as visible."""
    flags = frame.objects["keypoints"][..., 2]
    flags[flags == 1] = 2


@LABELS.spoils(settings={"labels.normals": True})
def mirrored_normals(frame: Any) -> None:
    """Normals have x to the left, which hardly changes the road's."""
    frame.normal[..., 0] *= -1


@LABELS.spoils(settings={"labels.range_map": True})
def range_is_depth(frame: Any) -> None:
    """The range map holds planar depth."""
    frame.range_mm = frame.distance_mm
