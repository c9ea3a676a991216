"""KITTI's object benchmark, read with the formulas of the toolkits that train on it."""

import itertools

import numpy as np
import pytest
from PIL import Image

from framegate.factory import export, generate, load_config, open_release
from framegate.factory.exports.options import Options
from framegate.gate.errors import InputError
from framegate.renderer.classes import CLASSES


def calibration(folder, number):
    """P2, P3, R0_rect and Tr_velo_to_cam, by their lines."""
    lines = (folder / f"training/calib/{number:06d}.txt").read_text().splitlines()
    return [np.array(line.split(" ")[1:], float).reshape(3, -1) for line in lines[2:6]]


def labels(folder, number):
    """Each labelled row's type, 2D box, size, and its corners as the devkit builds them."""
    for line in (folder / f"training/label_2/{number:06d}.txt").read_text().splitlines():
        kind, *fields = line.split()
        height, width, length, *foot, turn = map(float, fields[7:])
        cos, sin = np.cos(turn), np.sin(turn)
        from_box = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
        sides = (-length / 2, length / 2), (0, -height), (-width / 2, width / 2)
        if kind != "DontCare":
            corners = np.array(list(itertools.product(*sides))) @ from_box.T + foot
            yield kind, np.array(fields[3:7], float), (length, width, height), corners


def cloud_in_the_camera(folder, number):
    _, _, rectify, to_camera = calibration(folder, number)
    cloud = np.fromfile(folder / f"training/velodyne/{number:06d}.bin", np.float32).reshape(-1, 4)
    return (cloud[:, :3] @ to_camera[:, :3].T + to_camera[:, 3]) @ rectify.T


def outside_by(points, corners):
    edges = corners[[4, 2, 1]] - corners[0]
    lengths = np.linalg.norm(edges, axis=1)
    along = (points - corners[0]) @ edges.T / lengths
    return np.maximum(-along, along - lengths).max(axis=1)


@pytest.fixture(scope="module")
def level(tilted_street, tmp_path_factory):
    folder = tmp_path_factory.mktemp("level") / "kitti"
    export(tilted_street, "kitti", folder, Options(level_boxes=True))
    return folder


def test_lifting_by_the_entries_of_p2_finds_each_centre_under_a_tilted_camera(exported, train):
    errors_m = []
    for number, frame in train.items():
        p2 = calibration(exported("kitti"), number)[0]
        pose = frame.camera.world_from_camera
        centres = (frame.objects["centre_m"] - pose[:3, 3]) @ pose[:3, :3]
        for kind, _, _, corners in labels(exported("kitti"), number):
            if kind != "Cyclist":
                x, y, z = p2 @ [*corners.mean(axis=0), 1]
                lifted = (x - p2[0, 2] * z) / p2[0, 0], (y - p2[1, 2] * z) / p2[1, 1], z
                errors_m.append(np.linalg.norm(centres - lifted, axis=1).min())
    assert len(errors_m) > 20 and max(errors_m) < 0.001


def test_level_boxes_projected_through_the_calibration_land_on_their_2d_boxes(level, train):
    overlaps = []
    for number in train:
        for kind, box, _, corners in labels(level, number):
            points = np.insert(corners, 3, 1, axis=1) @ calibration(level, number)[0].T
            if points[:, 2].min() < 0.1:
                continue
            pixels = np.clip(points[:, :2] / points[:, 2:], 0, [319, 179])
            low, high = pixels.min(axis=0), pixels.max(axis=0)
            if kind == "Car":
                overlaps.append(np.prod(box[2:] - box[:2]) / np.prod(high - low))
            elif kind != "Truck" and kind != "Misc":  # whose mirrors stick out
                assert (low <= box[:2] + 0.51).all() and (high >= box[2:] - 0.51).all()
    assert len(overlaps) > 5
    assert 0.7 < np.median(overlaps) < 1  # KITTI's own bar; a car does not fill its box's corners


def test_depth_lifts_each_pedestrians_pixels_into_the_level_box(level, train):
    checked = 0
    for number, frame in train.items():
        depth = np.asarray(Image.open(level / f"training/depth_2/{number:06d}.png")) / 256
        assert not depth[frame.depth_mm > 256_000].any()
        people = frame.objects[frame.objects["visible"] & (frame.objects["label"] == 24)]
        boxes = [corners for kind, *_, corners in labels(level, number) if kind == "Pedestrian"]
        for row, corners in zip(people, boxes, strict=True):
            ys, xs = np.nonzero(frame.instance == row["instance"])
            rays = [xs, ys, np.ones_like(xs)] * depth[ys, xs]
            points = np.linalg.solve(calibration(level, number)[0][:, :3], rays).T
            assert outside_by(points, corners).max() < 0.05
            checked += 1
    assert checked > 3 and any((frame.depth_mm > 256_000).any() for frame in train.values())


def test_every_listed_frame_has_its_files_where_the_toolkits_look(tilted_street, tmp_path):
    summary = export(
        tilted_street, "kitti", tmp_path / "out", Options(min_height_px=999, ignore_regions=False)
    )
    assert "sampled from the depth maps" in summary["notes"][0]
    for split, part in {"train": "training", "val": "training", "test": "testing"}.items():
        names = (tmp_path / f"out/ImageSets/{split}.txt").read_text().split()
        assert names
        for name in names:
            files = {path.parent.name: path for path in tmp_path.glob(f"out/{part}/*/{name}.*")}
            assert set(files) == {"image_2", "label_2", "calib", "velodyne", "depth_2"}
            assert files["label_2"].read_text().startswith("DontCare ")


def test_cars_have_no_mirrors_and_cyclists_have_their_bicycles(short_drive, steps, tmp_path):
    export(short_drive, "kitti", tmp_path / "out", Options(min_pixels=1))
    sizes = {"Car": [], "Cyclist": []}
    for number in steps:
        for kind, _, size, _ in labels(tmp_path / "out", number):
            sizes.get(kind, []).append(size)
    rows = np.concatenate([frame.objects for frame in steps.values()])
    cars = rows[(rows["pixels"] > 0) & (rows["label"] == CLASSES["car"])]
    narrower_m = cars["size_m"][:, 1] - np.array(sizes["Car"])[:, 1]
    assert len(cars) > 5 and narrower_m.min() > 0.1 and narrower_m.max() < 0.45
    assert sizes["Cyclist"] and all(1.5 < length < 2.1 for length, _, _ in sizes["Cyclist"])


def test_the_lidars_points_on_a_car_are_in_its_box_and_p3_gives_the_disparity(driven, steps):
    outside_m = []
    for number, frame in steps.items():
        points, hit = cloud_in_the_camera(driven("kitti"), number), frame.rig["lidar"].points
        cars = frame.objects[frame.objects["visible"] & (frame.objects["label"] == CLASSES["car"])]
        boxes = [corners for kind, *_, corners in labels(driven("kitti"), number) if kind == "Car"]
        for row, corners in zip(cars, boxes, strict=True):
            outside_m += [*outside_by(points[hit["instance"] == row["instance"]], corners)]
        p2, p3, *_ = calibration(driven("kitti"), number)
        point = [*frame.points_m()[-1, 0], 1]
        shift = (p2 @ point - p3 @ point)[0] / point[2]
        assert shift == pytest.approx(frame.disparity("right")[-1, 0], abs=1e-3)
    assert len(outside_m) > 500 and np.mean(np.array(outside_m) < 0.1) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("mount", [{"pitch_deg": 90, "height_m": 20}, {"roll_deg": 180}])
def test_a_camera_that_looks_down_or_is_upside_down_needs_level_boxes(tmp_path, mount):
    camera = {f"camera.{key}": v for key, v in (mount | {"height": 96, "fov_deg": 100}).items()}
    run = generate(
        load_config("lab", camera, frames=30, seed=1), tmp_path / "run", workers=1
    ).folder
    with pytest.raises(InputError, match=r"tilted by \d+ degrees.*--level-boxes"):
        export(run, "kitti", tmp_path / "out")
    summary = export(run, "kitti", tmp_path / "out", Options(min_pixels=1, level_boxes=True))
    shown = sum((frame.objects["pixels"] > 0).sum() for frame in open_release(run))
    assert sum(summary["labelled"].values()) == shown > 5
