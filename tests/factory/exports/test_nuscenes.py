"""nuScenes, opened by nuscenes-devkit."""

import json

import numpy as np
import pytest
from scipy.spatial import KDTree

from framegate.factory import export
from framegate.factory.exports.options import Options
from framegate.factory.exports.unseen import UnseenObjects
from framegate.factory.store.release import Release
from framegate.renderer import Frame


@pytest.fixture(scope="module")
def dataset(driven):
    from nuscenes.nuscenes import NuScenes

    return NuScenes("v1.0-train", str(driven("nuscenes")), verbose=False)


def on_their_masks(dataset, frames, channel):
    """Whether each object's point that the devkit puts in the image is on that object there."""
    landed = []
    for sample, frame in zip(dataset.sample, frames, strict=True):
        tokens = sample["data"]["LIDAR_TOP"], sample["data"][channel]
        pixels, depths, _ = dataset.explorer.map_pointcloud_to_image(*tokens)
        seen, sweep = (
            frame if channel == "CAM_FRONT" else frame.rig[channel[4:].lower()],
            frame.rig["lidar"],
        )
        # The devkit drops points without saying which, so each is found again by its place.
        moved = np.linalg.solve(seen.camera.world_from_camera, sweep.world_from_sensor)
        places = sweep.points_m @ moved[:3, :3].T + moved[:3, 3]
        gaps, which = KDTree(places).query(
            (np.linalg.solve(seen.camera.intrinsics, pixels) * depths).T
        )
        assert gaps.max() < 0.001
        (columns, rows), ids = np.rint(pixels[:2]).astype(int), sweep.points["instance"][which]
        landed += [*(seen.instance[rows, columns] == ids)[ids > 0]]
    return landed


@pytest.mark.slow
@pytest.mark.parametrize("channel", ["CAM_FRONT", "CAM_RIGHT", "CAM_REAR"])
def test_points_that_the_devkit_projects_land_on_their_objects_masks(dataset, steps, channel):
    landed = on_their_masks(dataset, steps.values(), channel)
    # The rear camera has few pixels, and the lidar passes it half a turn before and after the step.
    assert len(landed) > 500 and np.mean(landed) > (0.8 if channel == "CAM_REAR" else 0.9)


@pytest.mark.slow
def test_every_object_that_the_lidar_hits_has_a_box_round_its_points(dataset, steps):
    from nuscenes.utils.data_classes import LidarPointCloud
    from nuscenes.utils.geometry_utils import points_in_box

    inside, beside = [], 0
    for sample, frame in zip(dataset.sample, steps.values(), strict=True):
        path, boxes, _ = dataset.get_sample_data(sample["data"]["LIDAR_TOP"])
        points, ids = (
            LidarPointCloud.from_file(path).points[:3],
            frame.rig["lidar"].points["instance"],
        )
        entries = [dataset.get("sample_annotation", box.token) for box in boxes]
        assert sum(entry["num_lidar_pts"] for entry in entries) == np.count_nonzero(ids)
        cameras = frame, frame.rig["right"], frame.rig["rear"]
        listed = np.concatenate([camera.objects["instance"] for camera in cameras])
        for box, entry in zip(boxes, entries, strict=True):
            track = dataset.get("instance", entry["instance_token"])["track_id"]
            # What moves is met early or late in the sweep, so its points are carried back.
            speed = np.linalg.norm(np.nan_to_num(dataset.box_velocity(box.token)))
            times_s = frame.rig["lidar"].points["time_s"][ids == track]
            moved = np.outer(box.rotation_matrix[:, 0], speed * times_s)
            box.wlh += 0.2  # for noise
            inside += [*points_in_box(box, points[:, ids == track] - moved)]
            beside += track not in listed
    assert beside > 5 and len(inside) > 1000 and np.mean(inside) > 0.99


@pytest.mark.slow
def test_the_devkit_finds_the_releases_velocities_and_the_lidars_classes(dataset, steps):
    speeds = []
    for sample, frame in zip(dataset.sample, steps.values(), strict=True):
        rows = {row["instance"]: row for row in frame.objects}
        for entry in (dataset.get("sample_annotation", token) for token in sample["anns"]):
            row = rows.get(dataset.get("instance", entry["instance_token"])["track_id"])
            if row is not None and entry["class"] == "car" and entry["prev"] and entry["next"]:
                velocity = dataset.box_velocity(entry["token"])
                assert velocity[:2] == pytest.approx(row["velocity_mps"][:2], abs=0.3)
                speeds.append(np.linalg.norm(velocity))
        name = dataset.get("lidarseg", sample["data"]["LIDAR_TOP"])["filename"]
        indices, labels = (
            np.fromfile(f"{dataset.dataroot}/{name}", np.uint8),
            frame.rig["lidar"].points["label"],
        )
        for category, label in {"flat.driveable_surface": 7, "vehicle.car": 26}.items():
            assert np.array_equal(
                indices == dataset.lidarseg_name2idx_mapping[category], labels == label
            )
    assert min(speeds) == 0 and max(speeds) > 2


@pytest.mark.slow
def test_the_devkits_detection_benchmark_scores_the_truth_at_one(dataset, tmp_path):
    from nuscenes.eval.detection.config import config_factory
    from nuscenes.eval.detection.evaluate import DetectionEval
    from nuscenes.eval.detection.utils import category_to_detection_name

    results = {sample["token"]: [] for sample in dataset.sample}
    for entry in dataset.sample_annotation:
        if (name := category_to_detection_name(entry["category_name"])) and entry["num_lidar_pts"]:
            state = dataset.get("attribute", *entry["attribute_tokens"])["name"]
            guess = {key: entry[key] for key in ("sample_token", "translation", "size", "rotation")}
            guess |= {"detection_name": name, "detection_score": 1.0, "attribute_name": state}
            results[entry["sample_token"]].append(guess | {"velocity": [0, 0]})
    (path := tmp_path / "results.json").write_text(json.dumps({"meta": {}, "results": results}))
    config = config_factory("detection_cvpr_2019")
    metrics, _ = DetectionEval(dataset, config, str(path), "all", str(tmp_path), False).evaluate()
    for name in ("car", "pedestrian", "bicycle"):
        assert metrics.mean_dist_aps[name] == pytest.approx(1)


def test_boxes_made_from_the_record_are_those_that_the_renderer_gives(short_drive, steps):
    for frame in steps.values():
        made = UnseenObjects(Release(short_drive))(Frame(record=frame.record), frame.objects[:0])
        made, due = made[np.isin(made["instance"], frame.objects["instance"])], frame.objects
        for name in ("instance", "label", "state", "rides", "base_width_m", "velocity_mps"):
            assert np.allclose(made[name], due[name], atol=1e-4)
        assert abs((made["heading_deg"] - due["heading_deg"] + 180) % 360 - 180).max() < 1e-3
        rigid = ~np.isin(due["label"], (24, 25))  # people move their limbs
        for name in ("centre_m", "size_m"):
            errors_m = abs(made[name] - due[name]).max(axis=1)
            assert errors_m[rigid].max() < 0.05 and errors_m.max() < 0.8


def test_a_class_with_no_category_is_named(short_drive, tmp_path):
    options = Options(rename={"car": "automobile", "traffic_sign": "barrier"})
    (note,) = export(short_drive, "nuscenes", tmp_path / "out", options)["notes"]
    entries = json.loads((tmp_path / "out/v1.0-train/sample_annotation.json").read_text())
    assert "static.other: automobile." in note and "barrier" in {e["class"] for e in entries}
