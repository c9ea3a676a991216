"""Run by a Python that has Detectron2: loads exports with its defaults, and trains a step on each.

Saves each image's boxes, masks and keypoints as its data mapper gives them.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from detectron2.config import get_cfg
from detectron2.data import DatasetCatalog, DatasetMapper
from detectron2.data.datasets import register_coco_instances
from detectron2.data.datasets.builtin_meta import _get_builtin_metadata
from detectron2.modeling import build_model
from detectron2.structures import BitMasks
from detectron2.utils.events import EventStorage


def loaded(name, keypoints=False):
    config = get_cfg()
    config.DATASETS.TRAIN = [name]
    config.MODEL.DEVICE, config.MODEL.MASK_ON, config.MODEL.KEYPOINT_ON = "cpu", True, keypoints
    config.MODEL.RESNETS.NORM, config.MODEL.ROI_HEADS.BATCH_SIZE_PER_IMAGE = "BN", 8
    config.INPUT.MIN_SIZE_TRAIN, config.INPUT.RANDOM_FLIP = (0,), "none"
    samples = list(map(DatasetMapper(config), DatasetCatalog.get(name)))
    found = {sample["file_name"]: labels_of(sample) for sample in samples}
    if "instances" in samples[0] and not keypoints:
        with EventStorage():
            losses = build_model(config)([max(samples, key=lambda s: len(s["instances"]))])
        assert torch.isfinite(sum(losses.values())) and "loss_mask" in losses
    return found


def labels_of(sample):
    if "sem_seg" in sample:
        return {"semantic": sample["sem_seg"].tolist()}
    objects = sample["instances"]
    labels = {"boxes": objects.gt_boxes.tensor.tolist(), "masks": []}
    if len(objects):
        masks = BitMasks.from_polygon_masks(objects.gt_masks, *objects.image_size).tensor
        labels["masks"] = [np.flatnonzero(mask.numpy()).tolist() for mask in masks]
    if objects.has("gt_keypoints"):
        labels["keypoints"] = objects.gt_keypoints.tensor.tolist()
    return labels


if __name__ == "__main__":
    coco, out = sys.argv[1:]
    for file, known in (
        ("instances", {}),
        ("person_keypoints", _get_builtin_metadata("coco_person")),
    ):
        known.pop("thing_classes", None)
        register_coco_instances(
            file, known, f"{coco}/annotations/{file}_train.json", f"{coco}/images/train"
        )
    found = {
        "coco": loaded("instances"),
        "keypoints": loaded("person_keypoints", keypoints=True),
        "cityscapes": loaded("cityscapes_fine_instance_seg_train"),
        "semantic": loaded("cityscapes_fine_sem_seg_train"),
    }
    Path(out).write_text(json.dumps(found))
