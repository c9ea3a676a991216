"""Each format, opened by the tool that people use for it."""

import json
import shutil

import numpy as np
import pytest
import supervision
import webdataset
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from ruamel.yaml import YAML
from scipy.ndimage import binary_dilation, label

from framegate.factory import export, open_release
from framegate.factory.exports.options import Options
from framegate.factory.exports.writers import webdataset as shards
from framegate.renderer.classes import BUILT_IN_CLASSES


def visible(frame):
    return frame.objects[frame.objects["visible"]]


@pytest.mark.parametrize("kind", ["bbox", "segm", "keypoints"])
def test_pycocotools_scores_the_truth_against_itself_at_one(exported, kind):
    file = "person_keypoints" if kind == "keypoints" else "instances"
    truth = COCO(exported("coco") / f"annotations/{file}_train.json")
    guesses = [
        {key: entry[key] for key in ("image_id", "category_id")}
        | {"score": 1.0}
        | ({"segmentation": truth.annToRLE(entry)} if kind == "segm" else {kind: entry[kind]})
        for entry in truth.anns.values()
        if not entry["iscrowd"] and entry.get("num_keypoints", 1)
    ]
    scoring = COCOeval(truth, truth.loadRes(guesses), kind)
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert len(guesses) > 10
    assert scoring.stats[0] == pytest.approx(1)


def test_pycocotools_decodes_the_masks_boxes_and_keypoints_of_the_release(exported, train):
    truth = COCO(exported("coco") / "annotations/instances_train.json")
    people = COCO(exported("coco") / "annotations/person_keypoints_train.json")
    on_the_body = []
    for number, frame in train.items():
        rows = frame.objects[frame.objects["pixels"] > 0]
        for row, entry in zip(rows, truth.imgToAnns[number + 1], strict=True):
            mask = truth.annToMask(entry)
            ys, xs = np.nonzero(mask)
            assert np.array_equal(mask, frame.instance == row["instance"])
            assert entry["bbox"] == [xs.min(), ys.min(), np.ptp(xs) + 1, np.ptp(ys) + 1]
            assert truth.cats[entry["category_id"]]["name"] == BUILT_IN_CLASSES.names[row["label"]]
            assert entry["iscrowd"] == (not row["visible"])
            if entry["id"] in people.anns and row["visible"]:
                points = np.reshape(people.anns[entry["id"]]["keypoints"], (17, 3))
                on_the_body += [mask[round(y), round(x)] for x, y, flag in points[5:] if flag == 2]
    assert np.mean(on_the_body) > 0.9


def test_supervision_loads_yolo_and_coco_with_the_same_boxes(exported, train):
    yolo, coco = exported("yolo"), exported("coco")
    datasets = [
        supervision.DetectionDataset.from_yolo(
            *(str(yolo / name) for name in ("images/train", "labels/train", "data.yaml"))
        ),
        supervision.DetectionDataset.from_coco(
            str(coco / "images/train"), str(coco / "annotations/instances_train.json")
        ),
    ]
    for dataset in datasets:
        assert len(dataset) == len(train)
        for path, found in dataset.annotations.items():
            objects = train[int(path[-10:-4])].objects
            due = objects[objects["pixels"] > 0]  # labelled in YOLO; in COCO, that or ignored
            assert np.allclose(found.xyxy, due["box"], atol=1e-3)
            names = [dataset.classes[index] for index in found.class_id]
            assert names == [BUILT_IN_CLASSES.names[value] for value in due["label"]]
    assert (yolo / "data.yaml").read_text().splitlines()[:3] == [
        "train: images/train",
        "val: images/validation",
        "test: images/test",
    ]


def test_coco_has_polygons_unless_asked_and_supercategories(exported, tilted_street, tmp_path):
    export(tilted_street, "coco", tmp_path / "rle", Options(masks="rle"))
    usual, runs = (
        COCO(f / "annotations/instances_train.json") for f in (exported("coco"), tmp_path / "rle")
    )
    for entry, other in zip(usual.anns.values(), runs.anns.values(), strict=True):
        assert isinstance(entry["segmentation"], dict if entry["iscrowd"] else list)
        assert "counts" in other["segmentation"]
        assert np.array_equal(usual.annToMask(entry), runs.annToMask(other))
    vehicles = usual.loadCats(usual.getCatIds(supNms=["vehicle"]))
    assert [c["name"] for c in vehicles] == ["car", "truck", "bus", "motorcycle", "bicycle"]


def test_supervision_loads_yolo_outlines_from_a_folder_that_has_moved(exported, train, tmp_path):
    """It fills them with OpenCV, which adds the pixels that an outline touches."""
    moved = shutil.copytree(exported("yolo-segment"), tmp_path / "elsewhere")
    images = str(moved / YAML().load(moved / "data.yaml")["train"])
    dataset = supervision.DetectionDataset.from_yolo(
        images, images.replace("/images/", "/labels/"), str(moved / "data.yaml"), force_masks=True
    )
    assert len(dataset) == len(train)
    for path, found in dataset.annotations.items():
        frame = train[int(path[-10:-4])]
        due = frame.objects[frame.objects["pixels"] > 0]
        assert np.allclose(found.xyxy, due["box"], atol=1e-3)
        for mask, row in zip(found.mask, due, strict=True):
            own = frame.instance == row["instance"]
            assert mask[own].all()
            if label(own)[1] == 1:
                assert not mask[~binary_dilation(own, np.ones((3, 3)))].any()


def test_yolo_poses_are_cocos_in_the_boxes_coordinates(exported, train):
    data = YAML(typ="safe").load(exported("yolo-pose") / "data.yaml")
    assert (data["names"], data["kpt_shape"]) == (["person", "rider"], [17, 3])
    assert data["flip_idx"] == [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]
    people = COCO(exported("coco") / "annotations/person_keypoints_train.json")
    for number in train:
        text = (exported("yolo-pose") / f"labels/train/{number:06d}.txt").read_text()
        for line, entry in zip(text.splitlines(), people.imgToAnns[number + 1], strict=True):
            points, due = (
                np.array(line.split()[5:], float).reshape(17, 3),
                np.reshape(entry["keypoints"], (17, 3)),
            )
            assert ((points[:, :2] >= 0) & (points[:, :2] <= 1)).all()
            assert np.allclose(
                points * (320, 180, 1), due + (due[:, 2:] > 0) * [0.5, 0.5, 0], atol=0.0051
            )


@pytest.mark.slow
def test_torchvision_opens_coco_with_exact_masks_and_kitti(exported, train, tmp_path):
    from torchvision import datasets

    coco = exported("coco")
    dataset = datasets.CocoDetection(
        coco / "images/train", coco / "annotations/instances_train.json"
    )
    dataset = datasets.wrap_dataset_for_transforms_v2(dataset, ("boxes", "masks", "labels"))
    for (image, target), frame in zip(dataset, train.values(), strict=True):
        rows = frame.objects[frame.objects["pixels"] > 0]
        assert np.array_equal(image, frame.image) and np.array_equal(target["boxes"], rows["box"])
        assert np.array_equal(target["masks"], frame.instance == rows["instance"][:, None, None])

    shutil.copytree(exported("kitti"), tmp_path / "Kitti/raw")
    types = {row["type"] for _, rows in datasets.Kitti(tmp_path) for row in rows}
    assert types >= {"Car", "Pedestrian"}


def test_webdataset_decodes_every_shard(tilted_street, train, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 2**20)
    export(tilted_street, "webdataset", tmp_path / "out")
    paths = sorted(map(str, tmp_path.glob("out/train-*.tar")))
    samples = list(webdataset.WebDataset(paths, shardshuffle=False).decode("rgb8"))
    assert len(paths) > 1
    assert [int(sample["__key__"]) for sample in samples] == list(train)
    for sample, frame in zip(samples, train.values(), strict=True):
        assert np.array_equal(sample["png"], frame.image)
        for name in ("depth_mm", "instance", "semantic"):
            assert np.array_equal(sample[f"{name}.npy"], getattr(frame, name))
        targets = [row for row in sample["json"]["objects"] if not row["ignored"]]
        assert [row["xyxy"] for row in targets] == visible(frame)["box"].tolist()
        assert all(
            BUILT_IN_CLASSES.countable[row["class_index"]] == row["class"] for row in targets
        )


def test_cityscapes_ids_follow_its_rule(exported, train):
    folder = exported("cityscapes")
    assert sorted(path.name for path in (folder / "gtFine").iterdir()) == ["test", "train", "val"]
    for number, frame in train.items():
        stem = folder / f"gtFine/train/framegate/framegate_000000_{number:06d}_gtFine"
        labels, trained, ids = (
            np.asarray(Image.open(f"{stem}_{kind}Ids.png"))
            for kind in ("label", "labelTrain", "instance")
        )
        assert np.array_equal(labels, frame.semantic)
        assert set(trained[labels == 7]) == {0} and set(trained[labels == 26]) <= {13}
        for row in frame.objects[frame.objects["pixels"] > 0]:
            (value,) = set(ids[frame.instance == row["instance"]].tolist())
            assert (value // 1000 if row["visible"] and row["label"] >= 24 else value) == row[
                "label"
            ]
        assert len(set(ids[ids >= 1000])) == sum(visible(frame)["label"] >= 24)


def test_no_licence_is_stamped_unless_the_config_gave_one(exported):
    data = json.loads((exported("coco") / "annotations/instances_test.json").read_text())
    assert data["licenses"] == []


def test_each_coco_image_has_its_frames_scene_seed(exported, tilted_street):
    coco = json.loads((exported("coco") / "annotations/instances_train.json").read_text())
    rows = open_release(tilted_street, "train").manifest.to_pylist()
    due = {row["frame"] + 1: str(row["scene_seed"]) for row in rows}
    assert {image["id"]: image["scene_seed"] for image in coco["images"]} == due
