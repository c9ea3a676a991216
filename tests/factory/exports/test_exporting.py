import errno
import json
import shutil
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from toy_runs import toy
from toys import Toy, frame_number
from typer.testing import CliRunner

from framegate.factory import export, generate, load_config, open_release
from framegate.factory.cli.app import build_app
from framegate.factory.exports import exporting
from framegate.factory.exports.options import Options
from framegate.factory.exports.planning import plan_export
from framegate.factory.exports.writers import yolo
from framegate.factory.protocol.amending import amend_run
from framegate.gate.errors import InputError, RefusedError, UnfinishedError
from framegate.renderer import StreetRenderer


def lab(folder, seed=1, renderer=None, **settings):
    config = load_config("lab", {"batch_size": 10} | settings, frames=30, seed=seed)
    return generate(config, folder, workers=1, renderer=renderer, keep_going=True).folder


def annotations(folder):
    return json.loads((folder / "annotations/instances_train.json").read_text())["annotations"]


def test_the_command_applies_every_option(tilted_street, train, tmp_path):
    options = "--classes car,person --boxes amodal --min-height 12 --min-visibility 0.6 "
    options += "--min-pixels 1 --no-ignore-regions --format coco --json"
    arguments = ["export", str(tilted_street), "--out", str(tmp_path / "out"), *options.split()]
    result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
    rows = np.concatenate([frame.objects for frame in train.values()])
    boxes = np.clip(rows["amodal_box"], 0, [320, 180, 320, 180])
    boxes[:, 2:] -= boxes[:, :2]
    tests = [np.isin(rows["label"], (24, 26)), boxes[:, 3] >= 12, rows["visible_fraction"] >= 0.6]
    kept = np.all(tests, axis=0)
    assert all(not test.all() for test in tests) and kept.sum() > 10
    assert [(entry["category_id"], entry["bbox"]) for entry in annotations(tmp_path / "out")] == [
        ({26: 1, 24: 2}[label], box.tolist())
        for label, box in zip(rows["label"][kept], boxes[kept], strict=True)
    ]
    assert json.loads(result.stdout) == json.loads((tmp_path / "out/export.json").read_text())


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("voc", {}, "one of coco"),
        ("coco", {"classes": ("pedestrian",)}, "not one of person"),
        ("coco", {"classes": ("car", "car")}, "only once"),
        ("coco", {"min_visibility": 50}, "from 0 to 1"),
        ("coco", {"min_visibility": float("nan")}, "from 0 to 1"),
        ("coco", {"min_height_px": -1}, "0 or more"),
        ("coco", {"boxes": "full"}, "visible or amodal"),
        ("cityscapes", {"boxes": "amodal"}, "visible pixels only"),
        ("coco", {"level_boxes": True}, "is for kitti"),
        ("coco", {"camera": "right"}, "only the main one"),
        ("nuscenes", {"min_pixels": 5}, "--min-pixels does not apply"),
        ("nuscenes", {}, "has no lidar.*Generate it with `rig: .lidar"),
        ("mot", {}, "has no clips.*a `clip` section"),
        ("kitti-flow", {}, "has no clips, flow"),
        ("kitti-stereo", {}, "has no rig.*left_m"),
    ],
)
def test_bad_options_are_named(tilted_street, tmp_path, format, options, message):
    with pytest.raises(InputError, match=message):
        export(tilted_street, format, tmp_path / "out", Options(**options))
    assert not list(tmp_path.iterdir())


def test_nothing_is_written_over_or_into_a_release(tilted_street, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for out in (tmp_path, tmp_path / "notes.txt", tmp_path / "notes.txt/a", tilted_street / "yolo"):
        with pytest.raises(InputError, match="--out"):
            export(tilted_street, "yolo", out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("effect", "error"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), UnfinishedError),
        (KeyboardInterrupt, KeyboardInterrupt),
        (lambda label, sample: (0.5, 0.5, 0.1, 0.1), RefusedError),
    ],
)
def test_an_export_that_fails_leaves_nothing(tilted_street, tmp_path, effect, error):
    with patch.object(yolo, "place_of", side_effect=effect), pytest.raises(error):
        export(tilted_street, "yolo", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_frames_that_do_not_match_their_digests_are_refused(tmp_path):
    one, other = lab(tmp_path / "one"), lab(tmp_path / "other", **{"sensor.blur_px": 0.9})
    name = "released/batch-000000000010/train.parquet"
    shutil.copy(other / name, one / name)
    with pytest.raises(RefusedError, match="does not match its digests"):
        export(one, "yolo", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
@pytest.mark.parametrize("format", ["coco", "yolo", "kitti", "cityscapes", "webdataset"])
def test_two_releases_join_and_the_same_export_has_the_same_bytes(tmp_path, format):
    releases = [lab(tmp_path / "one"), lab(tmp_path / "two", 2, **{"camera.width": 64})]
    summary, _ = (export(releases, format, tmp_path / name) for name in "ab")
    assert sum(summary["splits"].values()) == 60
    assert [release["offset"] for release in summary["releases"]] == [0, 30]
    a, b = ([p.read_bytes() for p in sorted(tmp_path.glob(f"{name}/**/*.*"))] for name in "ab")
    assert a == b


def test_releases_that_leak_or_repeat_each_other_are_refused(tmp_path):
    one = toy(tmp_path / "one", renderer="toys:Unmoved").folder
    resplit = toy(tmp_path / "two", {"splits": {"test": 1}}, renderer="toys:Unmoved").folder
    with pytest.raises(RefusedError, match=r"train of .*one shares images with test of .*two"):
        export([one, resplit], "coco", tmp_path / "out")
    with pytest.raises(InputError, match="the same run"):
        export([one, one], "coco", tmp_path / "out")


class WrongOnce(Toy):
    """In frame 25 the road's depth is 10 cm out."""

    def render(self, seeds):
        frame = super().render(seeds)
        frame.depth_mm[-1] += 100 * (frame_number(seeds) == 25)
        return frame


def test_a_partial_export_records_what_it_leaves_out(tmp_path):
    run = toy(tmp_path / "run", renderer=WrongOnce, keep_going=True).folder
    shutil.rmtree(run / "released/batch-000000000040")
    with pytest.raises(InputError, match="--partial"):
        export(run, "yolo", tmp_path / "out")
    (release,) = export(run, "yolo", tmp_path / "out", partial=True)["releases"]
    assert release["left_out"] == [
        {"first": 20, "stop": 40, "why": "refused by ground"},
        {"first": 40, "stop": 50, "why": "not released"},
    ]
    assert sorted(int(path.stem) for path in tmp_path.glob("out/images/*/*")) == list(range(20))


@pytest.mark.slow
def test_a_partial_export_follows_the_amendments(tmp_path):
    run = toy(tmp_path / "run", renderer=WrongOnce, keep_going=True).folder
    for name, tolerance, frames in ("looser", 20, 50), ("tighter", 1.5, 30):
        amend_run(run, {"ground": tolerance}, "a test", WrongOnce)
        assert export(run, "yolo", tmp_path / name, partial=True)["releases"][0]["frames"] == frames


class ImagesOnly(StreetRenderer):
    provides = ("image",)


def test_a_format_names_the_labels_that_a_plug_in_does_not_give(tmp_path):
    run = lab(tmp_path / "run", renderer=ImagesOnly)
    with pytest.raises(InputError, match="has no objects"):
        export(run, "coco", tmp_path / "out")
    assert sum(export(run, "webdataset", tmp_path / "out")["splits"].values()) == 30


def test_yolo_never_validates_on_its_training_frames(tmp_path, caplog):
    export(lab(tmp_path / "run", splits={"train": 1}), "yolo", tmp_path / "out")
    assert "val: images/val\n" in (tmp_path / "out/data.yaml").read_text()
    assert "no split for `val`" in caplog.text


def edit(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new))


def shift(path):
    Image.fromarray(np.roll(Image.open(path), 1, axis=1)).save(path)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def nudge(column):
    def change(path):
        rows = [line.split() for line in path.read_text().splitlines()]
        for row in rows:
            row[column] = str(float(row[column]) + (1 if column == 2 else 0.02))
        path.write_text("".join(" ".join(row) + "\n" for row in rows))

    return change


def each_annotation(key, change):
    def rewrite(path):
        data = json.loads(path.read_text())
        data["annotations"] = [entry | {key: change(entry[key])} for entry in data["annotations"]]
        path.write_text(json.dumps(data))

    return rewrite


def one_row_down(rle):
    if isinstance(rle, list):
        return [[value + at % 2 for at, value in enumerate(polygon)] for polygon in rle]
    first, *middle, last = rle["counts"]
    return rle | {"counts": [first + 1, *middle, last - 1]}


@pytest.mark.parametrize(
    ("format", "pattern", "spoil"),
    [
        ("coco", "annotations/*_test.json", cut),
        ("coco", "annotations/*_test.json", each_annotation("id", lambda n: n - 1)),
        ("coco", "annotations/*_test.json", each_annotation("segmentation", one_row_down)),
        ("coco", "annotations/*_test.json", edit(b'"iscrowd":0', b'"iscrowd":1')),
        ("coco", "annotations/person*", each_annotation("keypoints", lambda k: k[3:] + k[:3])),
        ("coco", "annotations/person*", lambda path: path.unlink()),
        ("yolo", "data.yaml", edit(b'"person", "rider"', b'"rider", "person"')),
        ("yolo", "images/test/*", shift),
        ("yolo", "images/test/*", lambda path: path.unlink()),
        ("yolo", "labels/test/*", lambda path: path.write_text(path.read_text() * 2)),
        *(("kitti", "training/label_2/*", nudge(column)) for column in (1, 2, 3, 8, 10, 12, 14)),
        ("kitti", "training/depth_2/*", shift),
        ("kitti", "training/velodyne/*", lambda path: path.write_bytes(path.read_bytes()[:-16])),
        ("kitti", "testing/label_2/*", lambda path: path.write_text("")),
        ("kitti", "training/calib/*", edit(b"e+02", b"e+03")),
        ("cityscapes", "gtFine/test/*/*instanceIds.png", shift),
        ("cityscapes", "gtFine/test/*/*labelTrainIds.png", shift),
        ("webdataset", "test-*.tar", cut),
        ("webdataset", "test-*.tar", edit(b"'<u4'", b"'>u4'")),
    ],
)
def test_reading_back_finds_a_spoilt_export(
    tilted_street, exported, tmp_path, format, pattern, spoil
):
    folder = shutil.copytree(exported(format), tmp_path / "copy")
    for path in folder.glob(pattern):
        spoil(path)
    plan = plan_export(tilted_street, format, Options())
    assert next(exporting.read_back(folder, format, plan, lambda more: None), None)


def swap_with_next(path):
    other = path.with_name(path.name.replace("_10", "_11"))
    first = path.read_bytes()
    path.write_bytes(other.read_bytes())
    other.write_bytes(first)


def each_record(key, change):
    def rewrite(path):
        records = json.loads(path.read_text())
        path.write_text(json.dumps([record | {key: change(record[key])} for record in records]))

    return rewrite


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "pattern", "spoil"),
    [
        ("coco", "annotations/*", each_annotation("track_id", lambda n: n + 1)),
        ("coco", "annotations/*", edit(b'"frame_id":1', b'"frame_id":2')),
        ("webdataset", "*.tar", edit(b'"step":1', b'"step":2')),
        ("webdataset", "*.tar", edit(b"'ring'", b"'beam'")),
        ("mot", "*/*/seqinfo.ini", edit(b"frameRate=10", b"frameRate=30")),
        ("mot", "*/*/seqinfo.ini", edit(b"seqLength=3", b"seqLength=2")),
        ("mot", "*/*/seqinfo.ini", edit(b"[Sequence]", b"")),
        ("mot", "*/*/gt/gt.txt", edit(b",0,8,", b",0,1,")),
        ("mot", "seqmaps/*", edit(b"name\n", b"")),
        ("kitti", "training/image_3/*", shift),
        ("kitti-stereo", "*/*/*/disp_*_1/*", shift),
        ("kitti-stereo", "*/*/*/obj_map/*", shift),
        ("kitti-stereo", "*/*/*/disp_noc_0/*", lambda path: path.unlink()),
        ("kitti-flow", "*/*/*/image_2/*_10.png", swap_with_next),
        ("kitti-flow", "*/*/*/image_3/*_11.png", shift),
        ("kitti-flow", "*/*/*/flow_noc/*", cut),
        ("nuscenes", "*/ego_pose.json", each_record("translation", lambda place: place[::-1])),
        ("nuscenes", "*/sample_annotation.json", each_record("prev", lambda _: "")),
        ("nuscenes", "*/sample_annotation.json", each_record("num_lidar_pts", lambda n: n + 1)),
        ("nuscenes", "*/sample_annotation.json", each_record("visibility_token", lambda _: "4")),
        ("nuscenes", "*/sample_annotation.json", each_record("attribute_tokens", lambda _: [])),
        ("nuscenes", "*/sample.json", each_record("timestamp", lambda us: us // 1000)),
        ("nuscenes", "lidarseg/*/*", lambda path: path.write_bytes(path.read_bytes()[::-1])),
        ("nuscenes", "samples/CAM_REAR/*", shift),
    ],
)
def test_reading_back_finds_a_spoilt_drive(short_drive, driven, tmp_path, format, pattern, spoil):
    folder = shutil.copytree(driven(format), tmp_path / "copy")
    for path in list(folder.glob(pattern)):
        spoil(path)
    plan = plan_export(short_drive, format, Options())
    assert next(exporting.read_back(folder, format, plan, lambda more: None), None)


def test_yolo_labels_every_object_that_shows_a_pixel_even_from_a_drone(tmp_path):
    drone = {"camera.height_m": 40, "camera.pitch_deg": 50, "camera.width": 320}
    run = generate(load_config("street", drone, frames=3), tmp_path / "run", workers=1).folder
    objects = np.concatenate([frame.objects for frame in open_release(run)])
    assert objects["visible"].sum() < 0.8 * (objects["pixels"] > 0).sum()
    for name, options, due in [
        ("default", Options(), objects["pixels"] > 0),
        ("asked", Options(min_pixels=50), objects["visible"]),
    ]:
        export(run, "yolo", tmp_path / name, options)
        labels = "".join(path.read_text() for path in tmp_path.glob(f"{name}/labels/*/*.txt"))
        assert len(labels.splitlines()) == due.sum()
