"""One clip, saved as each generator's own writer would save it, needs no layout."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from framegate.factory import export, load_config
from framegate.factory.run.seeding import plan_rows
from framegate.gate.errors import InputError
from framegate.renderer import StreetRenderer

pytestmark = pytest.mark.slow

WIDTH, HEIGHT, OPENGL = 320, 180, [1, -1, -1, 1]
IN_MOTION = {"flat", "silhouette", "reprojection", "flow", "warp"}


@pytest.fixture(scope="module")
def clip():
    settings = {
        "camera.width": WIDTH,
        "camera.height": HEIGHT,
        "camera.fov_deg": 90,
        "clip.length": 3,
        "camera.speed_mps": 12,
        "clip.rate_hz": 5,
    }
    config = load_config(
        "drive", settings | {"labels.normals": True, "rig.lidar": None}, frames=3, seed=3
    )
    renderer = StreetRenderer(config.program)
    return [renderer.render(seeds) for seeds in plan_rows(config, 0, 3).seeds()]


def save(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".json":
        path.write_text(json.dumps(values, default=np.ndarray.tolist))
    elif path.suffix == ".npy":
        np.save(path, values)
    elif values.dtype == np.uint16 and values.ndim == 3:
        cv2.imwrite(path, values[..., ::-1])
    else:
        Image.fromarray(values).save(path)


def metres(frame, empty):
    return np.float32(np.where(frame.depth_mm > 0, frame.depth_mm / 1000, empty))


def world_normals(frame):
    return frame.normal / 127 @ frame.camera.world_from_camera[:3, :3].T


def test_kubric(checked, clip, tmp_path):
    flows = np.nan_to_num([frame.flow[..., ::-1] for frame in clip]).clip(-200, 200)
    low, high = float(flows.min()), float(flows.max())
    for step, frame in enumerate(clip):
        maps = {
            "rgba_{:05}.png": np.dstack([frame.image, frame.semantic | 255]),
            "depth_{:05}.tiff": np.float32(
                np.nan_to_num(np.linalg.norm(frame.points_m(), axis=2), nan=1e10)
            ),
            "segmentation_{:05}.png": np.uint8(frame.instance),
            "normal_{:05}.png": np.uint16((world_normals(frame).clip(-1, 1) + 1) * 65535 / 2),
            "forward_flow_{:05}.png": np.pad(
                np.uint16((flows[step] - low) * 65535 / (high - low)), [(0, 0), (0, 0), (0, 1)]
            ),
        }
        for name, values in maps.items():
            save(tmp_path / "video" / name.format(step), values)
    poses = np.array([frame.camera.world_from_camera * OPENGL for frame in clip])
    camera = {
        "K": [[0.5, 0, -0.5], [0, -0.5 * WIDTH / HEIGHT, -0.5], [0, 0, -1]],
        "positions": poses[:, :3, 3],
        "quaternions": np.roll(Rotation.from_matrix(poses[:, :3, :3]).as_quat(), 1, axis=1),
    }
    save(tmp_path / "video/metadata.json", {"camera": camera})
    save(tmp_path / "video/data_ranges.json", {"forward_flow": {"min": low, "max": high}})
    found = checked(tmp_path)
    assert (found.described.generator, found.failed) == ("Kubric", {})
    assert found.passed >= IN_MOTION | {"normals", "tracks"}


def test_tartanairs_first_version_with_its_right_camera(checked, clip, tmp_path):
    root = tmp_path / "town/Easy/P000"
    for side in "left", "right":
        lines = []
        for step, frame in enumerate(f if side == "left" else f.rig["right"] for f in clip):
            save(root / f"image_{side}/{step:06}_{side}.png", frame.image)
            depth = np.float32(np.float16(metres(frame, 10_000)))
            save(root / f"depth_{side}/{step:06}_{side}_depth.npy", depth)
            pose = np.diag([1, -1, -1]) @ frame.camera.world_from_camera[:3, [2, 0, 1, 3]]
            lines.append([*pose[:, 3], *Rotation.from_matrix(pose[:, :3]).as_quat()])
        np.savetxt(root / f"pose_{side}.txt", lines)
    for step, frame in enumerate(clip[:-1]):
        save(root / f"flow/{step:06}_{step + 1:06}_flow.npy", frame.flow)
    found = checked(tmp_path)
    assert (found.described.generator, found.failed) == ("TartanAir", {})
    assert found.passed >= IN_MOTION | {"stereo", "rig-depth"}


def test_replicator_with_a_folder_for_each_annotator(checked, clip, tmp_path):
    colours = np.random.default_rng(0).integers(1, 256, (2**16, 4), np.uint8)
    colours[0], fields = 0, ["semanticId", "x_min", "y_min", "x_max", "y_max"]
    for step, frame in enumerate(clip):
        things = frame.objects[frame.objects["pixels"] > 0]
        rows = [(thing["label"], *(thing["box"] - [0, 0, 1, 1])) for thing in things]
        camera = {
            "cameraModel": "pinhole",
            "cameraProjection": np.diag([1, WIDTH / HEIGHT, 0, 0]).ravel(),
            "cameraViewTransform": np.linalg.inv(frame.camera.world_from_camera * OPENGL).T.ravel(),
            "metersPerSceneUnit": 1.0,
        }
        files = {
            "rgb/rgb_{:04}.png": frame.image,
            "distance_to_image_plane/distance_to_image_plane_{:04}.npy": metres(frame, np.inf),
            "normals/normals_{:04}.png": np.uint8((world_normals(frame).clip(-1, 1) + 1) * 127.5),
            "instance_segmentation/instance_segmentation_{:04}.png": colours[frame.instance],
            "instance_segmentation/instance_segmentation_mapping_{:04}.json": {
                "(0, 0, 0, 0)": "BACKGROUND"
            },
            "bounding_box_2d_tight/bounding_box_2d_tight_{:04}.npy": np.array(
                rows, [(f, "i4") for f in fields]
            ),
            "bounding_box_2d_tight/bounding_box_2d_tight_labels_{:04}.json": {
                n: {"class": "thing"} for n in range(40)
            },
            "camera_params/camera_params_{:04}.json": camera,
        }
        for name, values in files.items():
            save(tmp_path / "RenderProduct" / name.format(step), values)
    found = checked(tmp_path)
    assert (found.described.generator, found.failed) == ("Omniverse Replicator", {})
    assert found.passed >= {"flat", "label", "mask", "normals", "camera"}


def test_carla_under_the_users_own_names_and_a_leak(checked, clip, tmp_path):
    tags = np.full(256, 29, np.uint8)
    tags[[7, 8, 23, 24, 26]] = 1, 2, 11, 12, 14
    for step, frame in enumerate(clip):
        packed = np.rint(np.minimum(metres(frame, 1000) / 1000.0, 1) * (2**24 - 1)).astype("<u4")
        maps = {
            "rgb": frame.image,
            "depth": packed[..., None].view("u1") | np.uint8([0, 0, 0, 255]),
        }
        maps["semseg"] = tags[frame.semantic][..., None] * np.uint8([1, 0, 0])
        for name, values in maps.items():
            save(
                tmp_path
                / f"{'val' if step else 'train'}/Town0{step + 1}/cam_{name}/{7 * step:06}.png",
                values,
            )
    found = checked(tmp_path)
    assert (found.described.generator, found.failed) == ("CARLA", {})
    assert found.passed >= {"flat", "ids", "empty", "mask", "near-copy"}
    assert found.verdict.splits == {"train": 1, "val": 2}
    assert "camera.fov_deg" in found.described.unstated[0]
    assert not any(
        "fov_deg" in text
        for text in checked(tmp_path, settings=["camera.fov_deg=90"]).described.unstated
    )


@pytest.mark.parametrize(
    ("kind", "passes"),
    [
        ("coco", {"label", "mask"}),
        ("yolo", {"boxes"}),
        ("yolo-segment", {"boxes", "mask"}),
        ("yolo-pose", {"boxes"}),
        ("cityscapes", {"ids", "mask"}),
        ("kitti", {"flat", "stereo", "lidar"}),
        ("kitti-stereo", {"flat", "stereo"}),
        ("kitti-flow", {"warp"}),
        ("mot", {"tracks", "boxes"}),
    ],
)
def test_our_own_exports(checked, short_drive, tmp_path, kind, passes):
    export([short_drive], kind, tmp_path / kind)
    found = checked(tmp_path / kind)
    assert found.failed == {} and found.passed >= passes


def test_the_layout_that_it_used_gives_the_same_verdict(command, short_drive, tmp_path):
    export([short_drive], "kitti", tmp_path / "kitti")
    status, said = command("check-folder", tmp_path / "kitti", "--out", tmp_path / "out")
    assert status == 0 and "key: P2" in said and "Not checked:" in said
    first = json.loads((tmp_path / "out/verdict.json").read_text())
    again = json.loads(command("check-folder", tmp_path / "out/layout.yaml", "--json")[1])
    assert again["results"] == first["results"]


def test_what_it_cannot_recognise_is_said(checked, short_drive, tmp_path):
    with pytest.raises(InputError, match="Write a layout"):
        checked(tmp_path)
    with pytest.raises(InputError, match="framegate verify"):
        checked(short_drive)
