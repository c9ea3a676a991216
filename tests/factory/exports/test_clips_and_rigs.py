"""What every format does with a release that has clips and a rig."""

import json
from unittest.mock import patch

import numpy as np
import pytest
import webdataset
from PIL import Image
from pycocotools.coco import COCO
from typer.testing import CliRunner

from framegate.factory import export, generate, load_config
from framegate.factory.cli.app import build_app
from framegate.factory.exports.formats import FORMATS
from framegate.factory.exports.options import Options
from framegate.factory.exports.sources import Source
from framegate.gate.errors import InputError


def samples(folder):
    paths = sorted(map(str, folder.glob("train-*.tar")))
    return list(webdataset.WebDataset(paths, shardshuffle=False).decode("rgb8"))


def test_coco_has_videos_and_a_track_id_for_each_object_of_each(driven, steps):
    truth, tracks = COCO(driven("coco") / "annotations/instances_train.json"), set()
    for number, frame in steps.items():
        image, rows = truth.imgs[number + 1], frame.objects[frame.objects["pixels"] > 0]
        assert (image["video_id"], image["frame_id"]) == (number - number % 3 + 1, number % 3)
        for row, entry in zip(rows, truth.imgToAnns[number + 1], strict=True):
            tracks.add((entry["track_id"], (image["video_id"], row["instance"])))
    assert len(tracks) == len(dict(tracks)) == len({own for _, own in tracks}) < len(truth.anns)
    videos = {video["id"] for video in truth.dataset["videos"]}
    assert videos == {image["video_id"] for image in truth.imgs.values()}


def test_webdataset_carries_the_flow_the_rig_and_the_ego_pose(driven, steps):
    for sample, (number, frame) in zip(samples(driven("webdataset")), steps.items(), strict=True):
        labels, ego = sample["json"], frame.record["ego"][0]
        assert labels["clip"] + labels["step"] == number
        assert labels["ego"]["world_from_vehicle"] == ego["world_from_vehicle"].tolist()
        assert np.array_equal(sample["flow_backward.npy"], frame.flow_backward, equal_nan=True)
        assert np.array_equal(sample["rig.right.png"], frame.rig["right"].image)
        assert np.array_equal(sample["rig.rear.depth_mm.npy"], frame.rig["rear"].depth_mm)
        assert np.array_equal(sample["rig.lidar.points.npy"], frame.rig["lidar"].points)
        assert len(sample["lanes.npy"]) == len(frame.record["lanes"])


def test_renaming_reaches_the_rigs_cameras_and_lidar(short_drive, steps, tmp_path):
    lights = {f"traffic_light.{state}": "lit" for state in ("red", "amber", "green")}
    options = Options(rename={"car": "truck", "sidewalk": "road"} | lights)
    ids = export(short_drive, "webdataset", tmp_path / "out", options)["class_ids"]
    new = np.arange(256)
    new[[26, 8, 19]] = 27, 7, ids["lit"]
    for sample, frame in zip(samples(tmp_path / "out"), steps.values(), strict=True):
        assert np.array_equal(sample["rig.right.semantic.npy"], new[frame.rig["right"].semantic])
        labels = frame.rig["lidar"].points["label"]
        assert {8, 26} <= set(labels)
        assert np.array_equal(sample["rig.lidar.points.npy"]["label"], new[labels])
        assert 26 not in [row["label"] for row in sample["json"]["rig"]["right"]["objects"]]


def test_the_command_exports_a_rig_camera_and_says_what_it_leaves_out(short_drive, steps, tmp_path):
    arguments = f"export {short_drive} --format kitti --camera rear --out {tmp_path}/out"
    result = CliRunner().invoke(build_app(), arguments.split(), catch_exceptions=False)
    assert "not in this export: right." in result.stdout
    for number, frame in steps.items():
        image = Image.open(tmp_path / f"out/training/image_2/{number:06d}.png")
        assert np.array_equal(image, frame.rig["rear"].image)
    with pytest.raises(InputError, match="no such camera; it has rear, right"):
        export(short_drive, "coco", tmp_path / "none", Options(camera="lidar"))


def test_a_withheld_step_cuts_a_sequence_and_has_no_pair_across_it(short_drive, steps, tmp_path):
    first = min(steps)
    with patch.object(Source, "_in_two_splits", np.array([first + 1])):
        summaries = {
            n: export(short_drive, n, tmp_path / n) for n in ("mot", "kitti-flow", "nuscenes")
        }
    sequences = (tmp_path / "mot/seqmaps/framegate-train.txt").read_text().split()
    assert sequences[1:3] == [f"{first:06d}", f"{first + 2:06d}"]
    flows = sorted(tmp_path.glob("kitti-flow/train/*/*/flow_occ/*"))
    assert len(flows) == summaries["kitti-flow"]["splits"]["train"] == len(steps) // 3 * 2 - 2
    one, other, *_ = json.loads((tmp_path / "nuscenes/v1.0-train/sample.json").read_text())
    assert (one["next"], other["timestamp"] - one["timestamp"]) == (other["token"], 200_000)


@pytest.fixture(scope="module")
def other_drive(tmp_path_factory):
    """One clip of another length, with a fisheye and a second lidar, and no rear camera."""
    settings = {"camera.width": 128, "camera.height": 48, "clip.length": 2, "batch_size": 2}
    lidar = {"beams": 8, "firings": 64}
    settings |= {"rig.lidar.lidar": lidar, "rig.top": {"yaw_deg": 90, "up_m": 1, "lidar": lidar}}
    lens = {"model": "fisheye", "coefficients": [0, 0, 0, 0]}
    settings["rig.wide"] = {"camera": {"width": 48, "height": 48, "lens": lens}}
    config = load_config("drive", settings, frames=2, seed=5)
    return generate(config, tmp_path_factory.mktemp("other") / "drive", workers=1).folder


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
def test_drives_with_different_rigs_join_and_give_the_same_bytes(
    short_drive, other_drive, tmp_path, format
):
    summary, _ = (export([other_drive, short_drive], format, tmp_path / name) for name in "ab")
    assert sum(summary["splits"].values()) == (7 if format == "kitti-flow" else 11)
    assert "rear" in summary["notes"][-1] and "top, wide" in summary["notes"][-1]
    a, b = (
        [p.read_bytes() for p in sorted(tmp_path.glob(f"{name}/**/*.???*")) if p.is_file()]
        for name in "ab"
    )
    assert a == b


@pytest.mark.slow
def test_nuscenes_has_every_lidar_and_says_that_it_leaves_out_a_fisheye(other_drive, tmp_path):
    (note,) = export(other_drive, "nuscenes", tmp_path / "out")["notes"]
    channels = sorted(path.name for path in tmp_path.glob("out/samples/*"))
    assert channels == ["CAM_FRONT", "CAM_RIGHT", "LIDAR_LIDAR", "LIDAR_TOP"] and "wide" in note
