"""A Cityscapes export, opened by Cityscapes' own scripts and by torchvision."""

import copy
import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from framegate.factory import export, generate, load_config
from framegate.factory.exports.options import Options
from framegate.factory.formats.cityscapes import LABELS


def file_of(folder, kind, number, ending):
    return folder / kind / f"train/framegate/framegate_000000_{number:06d}_{kind}{ending}"


def test_the_table_of_labels_is_cityscapes_own():
    from cityscapesscripts.helpers.labels import labels

    assert {label.id: (label.name, label.color) for label in labels if label.id >= 0} == LABELS


def test_its_scripts_paint_the_maps_from_the_polygons(exported, train):
    from cityscapesscripts.helpers.annotation import Annotation
    from cityscapesscripts.preparation.json2instanceImg import createInstanceImage
    from cityscapesscripts.preparation.json2labelImg import createLabelImage

    for number, frame in train.items():
        annotation = Annotation()
        annotation.fromJsonFile(file_of(exported("cityscapes"), "gtFine", number, "_polygons.json"))
        ids = np.asarray(
            Image.open(file_of(exported("cityscapes"), "gtFine", number, "_instanceIds.png"))
        )
        painted = np.asarray(createInstanceImage(annotation, "ids"))
        stuff = ids < 1000
        assert np.array_equal(painted[stuff], ids[stuff])
        assert np.array_equal(
            np.asarray(createLabelImage(annotation, "ids"))[stuff], frame.semantic[stuff]
        )
        assert len(np.unique(painted)) == len(np.unique(ids))
        for value in np.unique(ids[~stuff]):
            assert np.bincount(painted[ids == value]).argmax() // 1000 == value // 1000


@pytest.mark.slow
def test_its_scripts_score_the_truth_against_itself_at_one(exported, tmp_path, monkeypatch):
    from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as scoring

    monkeypatch.setattr(np, "in1d", np.isin, raising=False)  # which numpy 2.4 removed
    truth = sorted(map(str, exported("cityscapes").glob("gtFine/train/*/*_labelIds.png")))
    settings = copy.copy(scoring.args)
    settings.quiet, settings.exportFile = True, str(tmp_path / "scores.json")
    scores = scoring.evaluateImgLists(truth, truth, settings)
    assert scores["averageScoreClasses"] == scores["averageScoreInstClasses"] == 1


@pytest.mark.parametrize("rig", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_disparity_and_the_camera_put_the_road_under_the_vehicle(request, rig):
    """By the formulas of Cityscapes' documents. Disparity is within 1/512 px, and depth 1 mm."""
    folder = request.getfixturevalue("driven" if rig else "exported")("cityscapes")
    for number, frame in request.getfixturevalue("steps" if rig else "train").items():
        camera = json.loads(file_of(folder, "camera", number, ".json").read_text())
        lens, placed = camera["intrinsic"], camera["extrinsic"]
        coded = np.asarray(Image.open(file_of(folder, "disparity", number, ".png")), float)
        rows, columns = np.nonzero((frame.semantic == 7) & (coded > 256))
        disparity = (coded[rows, columns] - 1) / 256
        ahead = placed["baseline"] * lens["fx"] / disparity
        left, up = (lens["u0"] - columns) / lens["fx"], (lens["v0"] - rows) / lens["fy"]
        turned = Rotation.from_euler("ZYX", [placed[n] for n in ("yaw", "pitch", "roll")])
        points = turned.apply(ahead[:, None] * np.column_stack([np.ones(len(up)), left, up]))
        points += [placed[axis] for axis in "xyz"]
        up_m = frame.camera.world_from_camera[2]
        under = [0, 0, 1, up_m[3] - frame.record["camera"]["height_m"][0]]
        upward = frame.record["ego"]["world_from_vehicle"][0, 2] if rig else np.array(under)
        road_m = frame.points_m()[rows, columns] @ up_m[:3] + up_m[3]
        within_m = abs(road_m - up_m[3]) / 512 / disparity + 0.001
        off_m = points @ upward[:3] + upward[3] - road_m
        assert len(rows) > 100 and (abs(off_m) < within_m).mean() > 0.99
        assert file_of(folder, "rightImg8bit", number, ".png").exists() == rig


@pytest.mark.slow
def test_torchvision_opens_every_kind_of_target(exported, train, tmp_path):
    from torchvision.datasets import Cityscapes

    moved = shutil.copytree(exported("cityscapes"), tmp_path / "moved")
    kinds = ["instance", "semantic", "polygon", "color"]
    dataset = Cityscapes(moved, "train", target_type=kinds)
    colours = np.array([label.color for label in Cityscapes.classes if label.id >= 0])
    assert len(dataset) == len(train) and len(Cityscapes(moved, "val")) > 0
    for path, (image, (ids, labels, polygons, colour)) in zip(dataset.images, dataset, strict=True):
        frame = train[int(path.split("_")[-2])]
        assert np.array_equal(image, frame.image) and np.array_equal(labels, frame.semantic)
        assert np.array_equal(colour.convert("RGB"), colours[frame.semantic])
        assert (polygons["imgWidth"], polygons["imgHeight"]) == ids.size


@pytest.mark.slow
@pytest.mark.parametrize("name", ["yard", "fisheye"])
def test_any_view_or_lens_and_a_name_that_cityscapes_uses_otherwise(name, tmp_path):
    settings = {"camera.width": 96, "camera.height": 96, "splits": {"train": 1}}
    run = generate(load_config(name, settings, frames=4), tmp_path / "run", workers=1).folder
    options = Options(rename={"traffic_light.red": "trailer"})
    notes = " ".join(export(run, "cityscapes", tmp_path / "out", options)["notes"])
    assert "lack trailer" in notes
    assert ("no pinhole" in notes) == (name == "fisheye") != (tmp_path / "out/camera").exists()
