import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from toy_runs import flip_a_bit

from framegate.factory import export, generate, load_config, open_release
from framegate.factory.exam.coco import Photographs
from framegate.factory.exam.sets import ExamSet, first_pictures
from framegate.factory.exam.sitting import exam
from framegate.factory.formats.tables import read_table
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.exam.grading import sit_exam
from framegate.gate.exam.settings import ExamSettings

# Near people in frames just large enough to be scored by windows.
CLOSE = {
    "camera.width": 192,
    "camera.height": 96,
    "scene.things.pedestrians.along_m": {"uniform": [5, 6.5]},
}


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exam")
    generate(load_config("lab", {"siblings": 2}, frames=400, seed=1), folder / "lab", workers=1)
    config = load_config("lab", CLOSE | {"splits": {"train": 0.6, "test": 0.4}}, frames=100)
    generate(config, folder / "close", workers=1)
    return folder


def photograph(release, split, folder, suffix=".png", **saving):
    """A split as someone's photographs: the COCO file's path, and its content."""
    coco = {"images": [], "annotations": [], "categories": [{"id": 7, "name": "Person"}]}
    for number, frame in enumerate(open_release(release, split)):
        Image.fromarray(frame.image).save(folder / f"{number}{suffix}", **saving)
        height, width, _ = frame.image.shape
        image = {"id": number, "file_name": f"{number}{suffix}", "width": width, "height": height}
        coco["images"].append(image | {"sequence": f"<drive {number % 2}>"})
        for row in frame.objects[(frame.objects["label"] == 24) & frame.objects["visible"]]:
            left, top, right, bottom = row["box"].tolist()
            box = [left, top, right - left, bottom - top]
            coco["annotations"].append({"image_id": float(number), "category_id": "7", "bbox": box})
    (folder / "people.json").write_text(json.dumps(coco))
    return folder / "people.json", coco


@pytest.mark.slow
def test_trained_on_real_frames_the_detector_misses_under_35_percent(test_data):
    pictures = Photographs(test_data / "camvid/people.json", 4000).pictures
    result = sit_exam(pictures[:40], pictures, ExamSettings(seeds=1, resamples=100)).result
    assert result.exam.people == 406
    assert result.real_trained.miss_at_1.value < 0.35


def test_the_exam_reads_the_frames_that_open_release_gives(releases):
    frames = open_release(releases / "lab", "train")
    pictures, digests = first_pictures(frames, 50)
    assert digests.tolist() == frames.manifest["image_digest"].to_pylist()[:50]
    for picture, frame in zip(pictures, frames[:50], strict=True):
        assert np.array_equal(picture.pixels(), frame.image)


def test_small_frames_are_scored_whole_and_their_table_feeds_a_study(cli, releases, lab_target):
    options = ("--json", "--table", "scenes.csv", "--sheet", "worst.png")
    status, out, _ = cli("exam", lab_target, "--on", releases / "lab", *options)
    result = json.loads(out)
    assert (status, result["detector"], result["real_trained"]) == (0, "whole frames", None)
    auc = result["trained"]["auc"]
    assert 0.75 < auc["interval"][0] < auc["value"] < auc["interval"][1]
    assert len(set(auc["by_seed"])) == 3
    assert sum(part["people"] for part in result["trained"]["by_size"]) == result["exam"]["people"]
    assert Image.open("worst.png").height > 500

    assert 180 < read_table(Path("scenes.csv"), ["first", "second"]).rows <= 200
    passes = ("--first", "first", "--second", "second", "--inputs", "height_px", "--json")
    assert (
        json.loads(cli("study", "persistence", "scenes.csv", *passes)[1])["reading"] == "persistent"
    )


def test_photographs_with_sequences_and_the_users_detections(cli, releases, tmp_path):
    path, coco = photograph(releases / "close", "test", tmp_path)
    half = [label | {"score": 1} for label in coco["annotations"] if label["image_id"] % 2]
    (tmp_path / "found.json").write_text(json.dumps(half))
    command = ("exam", releases / "close", "--on", path, "--detections", "found.json")
    result = json.loads(cli(*command, "--json", "--by", "sequence")[1])
    assert (result["detector"], result["intervals_by"]) == ("windows", "sequence")
    assert min(result[name]["auc"]["value"] for name in ("trained", "real_trained")) > 0.9
    assert [part["miss_at_1"] for part in result["detections"]["by_sequence"]] == [1, 0]
    assert result["own_threshold"][0]["false_alarms"] == pytest.approx(0.1, abs=0.05)

    status, out, _ = cli(*command, "--out", "exam.html")
    assert (status, "<drive 1>" in out) == (0, True)
    assert "&lt;drive 1&gt;" in (tmp_path / "exam.html").read_text()


@pytest.mark.slow
def test_an_export_of_the_test_split_is_an_exam_set_and_of_the_training_split_is_not(cli, releases):
    assert cli("export", releases / "close", "--format", "coco", "--out", "coco")[0] == 0
    command = ("exam", releases / "close", "--on")
    assert cli(*command, "coco/annotations/instances_test.json")[0] == 0
    status, _, errors = cli(*command, "coco/annotations/instances_train.json")
    assert (status, "has the same image as frame" in errors) == (1, True)


@pytest.mark.parametrize("quality", [30, 95])
@pytest.mark.parametrize("name", ["close", "lab"])
def test_training_frames_saved_again_as_jpeg_are_refused(releases, tmp_path, name, quality):
    path, _ = photograph(releases / name, "train", tmp_path, ".jpg", quality=quality)
    with pytest.raises(RefusedError, match="is a near copy of frame"):
        exam(releases / name, path)


def test_other_small_frames_saved_as_jpeg_are_graded(releases, tmp_path):
    path, _ = photograph(releases / "lab", "test", tmp_path, ".jpg")
    assert exam(releases / "lab", path).result.exam.people > 10


def test_an_export_of_the_training_scenes_in_another_light_is_refused(releases, tmp_path):
    darker = load_config("lab", {"look.light.day.sun": 0, "siblings": 2}, frames=200, seed=1)
    export(generate(darker, tmp_path / "darker", workers=1).folder, "coco", tmp_path / "coco")
    with pytest.raises(RefusedError, match="has the same scene as"):
        exam(releases / "lab", tmp_path / "coco/annotations/instances_train.json")
    unseen = tmp_path / "coco/annotations/instances_test.json"
    assert exam(releases / "lab", unseen).result.exam.people > 5
    unseen.write_text(unseen.read_text().replace("scene_seed", "lost"))
    with pytest.raises(InputError, match="exported from darker and has no `scene_seed`"):
        exam(releases / "lab", unseen)


@pytest.mark.slow
def test_an_export_without_scene_seeds_is_traced_by_its_summary(releases, lab_target, tmp_path):
    export([lab_target, releases / "lab"], "coco", tmp_path / "coco")
    path = tmp_path / "coco/annotations/instances_train.json"
    coco = json.loads(path.read_text())
    for image in coco["images"]:
        if image["id"] > 400:
            del image["scene_seed"]
        file = tmp_path / "coco/images/train" / image["file_name"]
        ImageOps.invert(Image.open(file)).save(file)
    path.write_text(json.dumps(coco))
    with pytest.raises(RefusedError, match=r"000(4|5|6|7)\d\d.png has the same scene as"):
        exam(releases / "lab", path)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_photograph_is_turned_upright_as_its_exif_tag_says(releases, tmp_path, orientation):
    path, coco = photograph(releases / "close", "test", tmp_path)
    upright, tags = np.array(Image.open(tmp_path / "0.png")), Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    # From EXIF's table: where the stored picture's first row and first column lie when upright.
    mirrored, upside_down = orientation in (2, 3, 6, 7), orientation in (3, 4, 7, 8)
    stored = upright[:: -1 if upside_down else 1, :: -1 if mirrored else 1]
    stored = stored.swapaxes(0, 1) if orientation > 4 else stored
    Image.fromarray(stored).save(tmp_path / "0.png", exif=tags)
    assert np.array_equal(Photographs(path, 100).pictures[0].pixels(), upright)
    if orientation > 4:
        coco["images"][0] |= {"width": 96, "height": 192}
        path.write_text(json.dumps(coco))
        with pytest.raises(InputError, match="is 192x96 once its EXIF tag turns it upright"):
            ExamSet.open(path, 100)


def test_a_sequence_spelt_in_two_ways_is_one(releases, tmp_path):
    path, coco = photograph(releases / "close", "test", tmp_path)
    coco["images"][2]["sequence"] = "<DRIVE 0> "
    path.write_text(json.dumps(coco))
    assert {p.sequence for p in Photographs(path, 100).pictures} == {"<drive 0>", "<drive 1>"}


def test_a_file_name_is_no_formula_in_a_csv_table(cli, releases, tmp_path):
    path, coco = photograph(releases / "close", "test", tmp_path)
    names = ["=1+1.png", "+1.png", "-1.png", "@a.png", " =2.png"]
    for image, name in zip(coco["images"], names, strict=False):
        (tmp_path / image["file_name"]).rename(tmp_path / name)
        image["file_name"] = name
    path.write_text(json.dumps(coco))
    assert cli("exam", releases / "close", "--on", path, "--table", "scenes.csv")[0] == 0
    with (tmp_path / "scenes.csv").open(newline="") as file:
        cells = [row["scene"] for row in csv.DictReader(file)]
    assert cells[:6] == [*(f"'{name}" for name in names), "5.png"]


def test_the_same_scenes_in_another_light_are_refused(releases, tmp_path):
    darker = load_config("lab", {"sensor.exposure": 0.05, "siblings": 2}, frames=20, seed=1)
    generate(darker, tmp_path / "darker", workers=1)
    with pytest.raises(RefusedError, match="has the same scene as"):
        exam(releases / "lab", tmp_path / "darker")
    with pytest.raises(RefusedError, match="has the same image as"):
        exam(releases / "lab", releases / "lab")
    assert exam(releases / "lab", releases / "lab", on_split="test").result.exam.people > 10


def test_a_damaged_or_unsuitable_release_is_refused(releases, lab_target, tmp_path):
    with pytest.raises(InputError, match="one detector cannot take both"):
        exam(releases / "close", lab_target)
    damaged = shutil.copytree(releases / "lab", tmp_path / "lab")
    flip_a_bit(next(damaged.glob("released/*/train.parquet")))
    with pytest.raises(RefusedError, match=r"train\.parquet: is altered"):
        exam(damaged, lab_target)


@pytest.mark.parametrize(
    ("section", "change", "message"),
    [
        ("categories", {"name": "car"}, "no category named person"),
        ("images", {"id": 1}, "more than one image has the id 1"),
        ("images", {"file_name": "gone.png"}, "gone.png is not in"),
        ("images", {"file_name": "people.json"}, "cannot be read as an image"),
        ("images", {"width": 100}, "is 192x96, and its labels are for 100x96"),
        ("images", {"sequence": None}, "has no `sequence`"),
        ("annotations", {"image_id": 999}, "annotations.0: no image"),
        ("annotations", {"category_id": 1}, "no category has the id 1"),
        ("annotations", {"bbox": [1, 2, -3, 4]}, "annotations.0.bbox: has a width"),
        ("annotations", {"visible_fraction": float("nan")}, "annotations.0.visible_fraction"),
        ("annotations", {"visible_fraction": 70}, "annotations.0.visible_fraction"),
    ],
)
def test_a_bad_coco_file_is_refused_with_the_cause(releases, tmp_path, section, change, message):
    path, coco = photograph(releases / "close", "test", tmp_path)
    coco[section][0] |= change
    path.write_text(json.dumps(coco))
    with pytest.raises(InputError, match=message):
        ExamSet.open(path, 100)
