"""`make test-detectron2` installs Detectron2 in an environment of its own, and runs this."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

pytestmark = [pytest.mark.slow, pytest.mark.detectron2]


@pytest.fixture(scope="module")
def loaded(exported, train, tmp_path_factory):
    """For a dataset, each frame with the labels that Detectron2 trains on."""
    if not (python := os.environ.get("FRAMEGATE_TEST_DETECTRON2")):
        pytest.skip("set FRAMEGATE_TEST_DETECTRON2 to a Python that has Detectron2")
    out, script = tmp_path_factory.mktemp("detectron2") / "found", "detectron2_loading.py"
    environment = {"DETECTRON2_DATASETS": str(exported("cityscapes").parent), "PYTHONPATH": ""}
    command = [python, Path(__file__).with_name(script), exported("coco"), out]
    subprocess.run(command, env=os.environ | environment, check=True)
    found = json.loads(out.read_text())
    assert all(len(images) == len(train) for images in found.values())
    return {
        name: [(train[int(re.findall(r"\d{6}", file)[-1])], each) for file, each in images.items()]
        for name, images in found.items()
    }


def mask_of(frame, row):
    return set(np.flatnonzero(frame.instance == row["instance"]).tolist())


def test_coco_gives_the_boxes_and_masks_exactly(loaded):
    for frame, labels in loaded["coco"]:
        rows = frame.objects[frame.objects["visible"]]
        assert labels["boxes"] == rows["box"].tolist()
        assert list(map(set, labels["masks"])) == [mask_of(frame, row) for row in rows]


def test_keypoints_arrive_in_the_boxes_coordinates(loaded):
    found, due = [], []
    for frame, labels in loaded["keypoints"]:
        rows = frame.objects[frame.objects["visible"] & np.isin(frame.objects["label"], (24, 25))]
        found += labels.get("keypoints", [])
        due += list(rows["keypoints"] + (rows["keypoints"][..., 2:] > 0) * [0.5, 0.5, 0])
    assert len(due) > 10 and np.allclose(found, due, atol=0.0051)


def test_cityscapes_gives_every_object_and_class(loaded):
    """Detectron2 rounds a polygon's corners and fills its holes: the median overlap is 0.986."""
    overlaps = []
    for frame, labels in loaded["cityscapes"]:
        rows = frame.objects[frame.objects["visible"] & (frame.objects["label"] >= 24)]
        assert len(labels["masks"]) == len(rows)
        for due in (mask_of(frame, row) for row in rows):
            overlaps.append(max(len(due & {*m}) / len(due | {*m}) for m in labels["masks"]))
    assert np.median(overlaps) > 0.95
    for frame, labels in loaded["semantic"]:
        assert np.array_equal(np.equal(labels["semantic"], 0), frame.semantic == 7)
