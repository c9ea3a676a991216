"""Frames that this project did not render."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from framegate.factory import open_release
from framegate.factory.foreign import layouts
from framegate.factory.foreign.cameras import mounted

EXAMPLES = Path(__file__).parents[3] / "examples"
GEOMETRY = ["ground", "horizon", "flat", "precision", "clipping", "mask", "outline", "silhouette"]
WIDTH, HEIGHT = 200, 120
POSES = [mounted(2, 14, 25), mounted(3, 20, -15)]
CUBES = [(6, -1.2), (8, 1.5), (12, 0)]


def shipped(kind):
    return YAML(typ="safe").load(Path(layouts.__file__).with_name(f"{kind}.yaml"))


def own_pose(axes):
    return {"files": "{frame}.npz", "key": "pose", "axes": axes}


@pytest.fixture
def shift(test_data):
    """The shipped CARLA layout, with SHIFT's own paths and its older classes."""
    layout = shipped("carla") | {"root": str(test_data / "foreign/shift_carla")}
    layout["image"]["files"] = "{view}/img/{drive}/{frame}_img_{view}.jpg"
    layout["depth"]["files"] = "{view}/depth/{drive}/{frame}_depth_{view}.png"
    layout["semantic"]["files"] = "{view}/semseg/{drive}/{frame}_semseg_{view}.png"
    classes = {4: "person", 6: "road_line", 7: "road", 10: "vehicle", 13: "sky"}
    layout["semantic"] |= {"classes": classes, "others": True}
    return layout


def test_shift_passes_its_geometry(check, shift):
    assert check(shift, require=GEOMETRY).failed == {}


def test_shift_declared_as_range_is_refused(check, shift):
    shift["depth"]["meaning"] = "range"
    assert "depth fits planar z, not range" in check(shift).failed["flat"]


@pytest.mark.parametrize("focal_px", [608, 672])
def test_shift_with_a_focal_length_5_percent_off_is_refused(check, shift, focal_px):
    shift["camera"] = {"fx_px": focal_px, "height_m": 1.6}
    fitted = re.search(r"a focal length of (\S+) px", check(shift).failed["ground"])
    assert float(fitted[1]) == pytest.approx(640, rel=0.01)


def test_shift_has_people_with_no_box(check, shift):
    boxes = {
        "format": "scalabel",
        "files": "{view}/det_2d.json",
        "classes": {"pedestrian": "person"},
    }
    found = check(shift | {"boxes": boxes | {"min_pixels": 30}})
    assert [flaw.file.split("/")[0] for flaw in found.flaws] == ["left_90"]
    assert "33 person pixels at (969, 399) are in no box" in found.failed["label"]


@pytest.mark.slow
def test_the_mujoco_example_makes_a_release_whose_frames_pass_as_a_folder(check, tmp_path):
    pytest.importorskip("mujoco")
    command = "from framegate.factory.cli import main; main()"
    arguments = "generate mujoco_lot.yaml --renderer mujoco_lot:Lot --frames 6 --workers 1 --out"
    subprocess.run(
        [sys.executable, "-B", "-c", command, *arguments.split(), tmp_path / "lot"],
        cwd=EXAMPLES,
        env={"MUJOCO_GL": "egl"} | os.environ,
        check=True,
    )
    for number, frame in enumerate(open_release(tmp_path / "lot")):
        arrays = {name: getattr(frame, name) for name in ("image", "depth_mm", "semantic")}
        np.savez(tmp_path / f"{number}.npz", pose=frame.camera.world_from_camera, **arrays)
    layout = {
        "image": {"files": "{frame}.npz", "key": "image"},
        "depth": {"files": "{frame}.npz", "key": "depth_mm", "unit_m": 0.001, "meaning": "planar"},
        "semantic": {"files": "{frame}.npz", "key": "semantic"},
        "camera": {"fov_deg": 70, "pose": own_pose("opencv")},
        "ground": {"classes": ["road"]},
    }
    layout["semantic"]["classes"] = {7: "road", 23: "sky", 26: "car"}
    found = check(layout, require=[*GEOMETRY, "empty", "offset"])
    assert (found.failed, found.verdict.stop) == ({}, 6)


def test_pybullet_samples_at_the_corner(check, tmp_path):
    bullet = pytest.importorskip("pybullet")
    client = bullet.connect(bullet.DIRECT)
    for number, (x, y) in enumerate([(0, 0), *CUBES]):
        size, z = ([0.5] * 3, 0.5) if number else ([20, 20, 0.5], -0.5)
        colour = [0.25 * number, 0.8, 1 - 0.3 * number, 1]
        shape = bullet.createVisualShape(bullet.GEOM_BOX, halfExtents=size, rgbaColor=colour)
        bullet.createMultiBody(
            baseVisualShapeIndex=shape, basePosition=[x + 21 * (not number), y, z]
        )
    lens = bullet.computeProjectionMatrixFOV(45, WIDTH / HEIGHT, 0.5, 100)
    for number, pose in enumerate(POSES):
        view = np.linalg.inv(pose * [1, -1, -1, 1])
        maps = bullet.getCameraImage(WIDTH, HEIGHT, view.T.ravel(), lens)[2:]
        image, depth, bodies = (np.reshape(m, (HEIGHT, WIDTH, -1)) for m in maps)
        arrays = {"image": image, "depth": np.float32(depth), "bodies": bodies, "pose": view}
        np.savez(tmp_path / f"{number}.npz", **arrays)
    bullet.disconnect(client)
    depth = {"key": "depth", "meaning": "buffer", "near_m": 0.5, "far_m": 100}
    classes = {-1: "sky", 0: "floor", 1: "near", 2: "middle", 3: "far"}
    layout = {
        "image": {"files": "{frame}.npz", "key": "image"},
        "depth": {"files": "{frame}.npz", **depth},
        "semantic": {"files": "{frame}.npz", "key": "bodies", "classes": classes},
        "camera": {"fov_y_deg": 45, "pose": own_pose("opengl") | {"maps": "camera_from_world"}},
        "ground": {"classes": ["floor"]},
    }
    says = "half a pixel off in x and y (-0.5, +0.5), at each pixel's bottom left corner"
    assert says in check(layout).failed["ground"]
    layout["camera"]["samples_at"] = "bottom_left"
    assert check(layout, require=GEOMETRY).failed == {}


def test_mitsuba_depth_is_range(check, tmp_path):
    mitsuba = pytest.importorskip("mitsuba")
    mitsuba.set_variant("scalar_rgb")
    move = mitsuba.ScalarTransform4f
    shapes = {"floor": {"type": "rectangle", "to_world": move().scale(30)}}
    for x, y in CUBES:
        shapes[f"at_{x}"] = {"type": "cube", "to_world": move().translate([x, y, 0.5]).scale(0.5)}
    film = {"type": "hdrfilm", "width": WIDTH, "height": HEIGHT, "rfilter": {"type": "box"}}
    for number, pose in enumerate(POSES):
        sensor = {
            "type": "perspective",
            "fov": 60,
            "near_clip": 1e-4,
            "to_world": move((pose * [-1, -1, 1, 1]).tolist()),
            "film": film,
            "sampler": {"type": "stratified", "sample_count": 1, "jitter": False},
        }
        scene = {"type": "scene", "integrator": {"type": "depth"}, "sensor": sensor, **shapes}
        depth = mitsuba.render(mitsuba.load_dict(scene))
        mitsuba.Bitmap(depth).write(str(tmp_path / f"{number}.exr"))
    depth = {"files": "{frame}.exr", "channels": "R", "meaning": "planar"}
    layout = {"depth": depth, "camera": {"fov_deg": 60}}
    found = check(layout)
    assert "depth fits range, not planar z" in found.failed["flat"]
    assert found.results["flat"].frames == [0, 1]
    depth["meaning"] = "range"
    assert check(layout, require=["flat", "precision"]).failed == {}


@pytest.mark.slow
def test_blender_passes_under_the_shipped_layout(check, tmp_path):
    if not (blender := shutil.which("blender")):
        pytest.skip("needs Blender on the PATH")
    script = Path(__file__).with_name("blender_scene.py")
    options = ["--background", "--factory-startup", "--threads", "1", "--python-exit-code", "1"]
    command = [blender, *options, "--python", script, "--", tmp_path]
    subprocess.run(command, check=True, env={"PATH": os.defpath})
    layout, passes = shipped("blender"), json.loads((tmp_path / ".passes.json").read_text())
    layout["instance"]["key"] = passes["object"]
    assert check(layout, require=GEOMETRY[2:]).failed == {}
    classes = {0: "sky", 1: "floor", 2: "thing"}
    layout["semantic"] = {"files": "{frame}.exr", "key": passes["material"], "classes": classes}
    layout["camera"]["pose"] = {"files": "{frame}.json", "key": "matrix_world", "axes": "opengl"}
    layout["normal"] = {"files": "{frame}.exr", "key": "ViewLayer.Normal", "axes": "world"}
    layout["flow"] = {
        "files": "{frame}.exr",
        "key": "ViewLayer.Vector",
        "y": "up",
        "to": "previous",
    }
    layout |= {"ground": {"classes": ["floor"]}, "sequence": "all", "tracks": True}
    moving = ["reprojection", "flow", "tracks", "normals", "unit-normals", "object-depth"]
    assert check(layout, require=[*GEOMETRY, "empty", *moving]).failed == {}
    layout["flow"]["y"] = "down"
    assert "y is negated" in check(layout).failed["flow"]
