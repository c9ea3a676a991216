import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import jaccard_score

from framegate.factory import generate, load_config, open_release
from framegate.factory.exam.segmentation.classes import taught_as
from framegate.factory.exam.segmentation.running import exam
from framegate.factory.run.workers import ONE_THREAD
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.segmentation.examples import IGNORED, Example, crops
from framegate.gate.segmentation.scores import confusion, score
from framegate.renderer.classes import CLASSES

CAMVID = [
    "sky",
    "building",
    "pole",
    "road",
    "pavement",
    "tree",
    "sign",
    "fence",
    "car",
    "pedestrian",
    "cyclist",
]


def test_classes_are_paired_by_name_then_by_what_holds_them():
    taught = taught_as(list(CLASSES), CAMVID, {"terrain": "ignore", "motorcycle": "cyclist"})
    assert [taught[name] for name in ("sidewalk", "wall", "traffic_light", "bus", "bicycle")] == [
        "pavement",
        "building",
        "sign",
        "car",
        "cyclist",
    ]
    assert [taught[name] for name in ("static", "terrain", "motorcycle")] == [None, None, "cyclist"]
    assert taught_as(["truck"], ["Car", "Truck"], {}) == {"truck": "Truck"}
    with pytest.raises(InputError, match="the exam has sky"):
        taught_as(list(CLASSES), CAMVID, {"bus": "coach"})


def test_iou_is_scikit_learns_over_the_classes_that_are_there():
    true, predicted = np.random.default_rng(0).integers([[3], [4]], size=(2, 500))
    counts = confusion(np.r_[true, IGNORED], np.r_[predicted, 0], 4)
    found = score(counts[None, None], ["one"], list("abcd"))
    assert found.miou == pytest.approx(
        jaccard_score(true, predicted, labels=range(3), average="macro")
    )
    assert found.by_class["d"] is None


@pytest.mark.parametrize("size", [(24, 96), (360, 640)])
def test_a_crops_mask_lies_on_its_image_and_rare_classes_come_often(size):
    mask = np.uint8(np.indices(size)[1] > size[1] / 3)
    mask[:12, :12] = 2
    example, rare = Example("", np.dstack([100 * mask] * 3), mask), 0
    for _, crop in zip(range(60), crops([example], np.random.default_rng(0)), strict=False):
        counted = crop.mask != IGNORED
        assert np.mean(abs(crop.image[::2, ::2, 0] / 100 - crop.mask)[counted] < 0.5) > 0.95
        rare += (crop.mask == 2).any()
    assert rare >= 5


def as_photographs(release, folder):
    for number, frame in enumerate(open_release(release)):
        Image.fromarray(frame.image).save(folder / f"{number % 2}_{number}.jpg")
        Image.fromarray(frame.semantic).save(folder / f"{number % 2}_{number}.png")
    classes = {7: "road", 8: "pavement", 11: "building", 23: "sky"}
    layout = {"image": {"files": "{drive}_{n}.jpg"}, "sequence": "{drive}"}
    layout["semantic"] = {"files": "{drive}_{n}.png", "classes": classes, "others": True}
    (folder / "layout.yaml").write_text(json.dumps(layout))
    return folder / "layout.yaml"


@pytest.mark.slow
def test_it_will_not_grade_on_what_it_trains_on(tilted_street, tmp_path):
    with pytest.raises(RefusedError, match="near copy"):
        exam(tilted_street, as_photographs(tilted_street, tmp_path))
    with pytest.raises(RefusedError, match="same image"):
        exam(tilted_street, tilted_street)


@pytest.mark.slow
def test_the_network_learns_and_is_compared_with_real_frames(tilted_street, tmp_path):
    config = load_config("street", {"camera.width": 320, "camera.height": 180}, frames=6)
    layout = as_photographs(generate(config, tmp_path / "other", workers=1).folder, tmp_path)
    options = ["--task", "segmentation", "--steps", "8", "--real-frames", "2", "--json"]
    options += ["--out", tmp_path / "exam.html", "--sheet", tmp_path / "worst.png"]
    command = [sys.executable, "-c", "from framegate.factory.cli import main; main()", "exam"]
    said = subprocess.check_output(
        [*command, tilted_street, "--on", layout, *options], env=os.environ | ONE_THREAD
    )
    result = json.loads(said)
    # Calling every pixel one class scores under 0.15 of four.
    assert min(result[name]["miou"] for name in ("release", "real", "few", "few_and_release")) > 0.3
    assert list(result["real"]["by_sequence"]) == ["0", "1"]
    assert "IoU by class" in (tmp_path / "exam.html").read_text()
    assert Image.open(tmp_path / "worst.png").height > 6 * 200
