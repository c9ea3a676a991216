"""Silhouettes and base colours, against Blender's own glTF importer and its Cycles renderer."""

import json
import shutil
import subprocess
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from model_files import samples, shared_models
from PIL import Image
from scipy.ndimage import binary_erosion, uniform_filter

from framegate.factory import load_config
from framegate.factory.assets.gltf.reading import GltfFile
from framegate.factory.assets.images import linear_from_srgb
from framegate.renderer import Program, Seeds, StreetRenderer
from framegate.renderer.data.library import Imported, Model

BLENDER = ("blender", "--background", "--python-exit-code", "1", "--python")
SIDE, FOV_DEG, GAMMA = 256, 30, 2.2
BEARINGS_DEG = (25, 215)
ACROSS_M, MIDDLE_M = 2.6, 5.5  # of the model's box: its diagonal, and its height above the ground
POSES = {"Knight.glb": "Running_A"}  # which are taken half way through

SETTINGS = {
    "camera": {"width": SIDE, "height": SIDE, "fov_deg": FOV_DEG, "height_m": 7, "samples": 1},
    **{f"camera.{angle}_deg": 0 for angle in ("yaw", "pitch", "roll")},
    "scene": {"camera_distance_m": 5, "aim_height_m": MIDDLE_M, "walls": 0, "shelves": 0},
    "scene.slope_deg": 0,
    "scene.things": {},
    "scene.things.mine": {"model": "mine", "along": 0.5, "across": 0.5},
    "look.light": {},
    "look.light.even": {"sun": 0, "sky": 0.7, "sky_blueness": 0, "gloss": 0, "fog_per_km": 0},
    "sensor": {"blur_px": 0, "noise": False, "auto_exposure": 0, "exposure": 1, "gamma": GAMMA},
    **{f"sensor.{effect}": 0 for effect in ("vignetting", "auto_white_balance")},
}


def whitened(content):
    """The same shape and holes, in plain white."""
    model, white = Model(*map(np.copy, content.model)), np.uint8([255, 255, 255, 0])
    model.materials["colour"], model.vertices["colour"][:, :3] = 1, 255
    return Imported(model, {name: image | white for name, image in content.textures.items()})


def our_views(asset):
    """From each bearing: the mask, the linear base colour, and the eye from the model's middle.

    The base colour is the picture over that of a white copy in the same light.
    """
    program = load_config("yard", deepcopy(SETTINGS) | {"scene.assets.mine": asset}).program
    content, data = program.scene.assets["mine"].content, program.model_dump()
    scene = data["scene"]
    scene["things"]["mine"]["lift_m"] = MIDDLE_M - float(content.model.meshes["high"][0, 2]) / 2
    for scene["camera_bearing_deg"] in BEARINGS_DEG:
        frames = []
        for scene["assets"]["mine"]["content"] in (content, whitened(content)):
            frames.append(StreetRenderer(Program.model_validate(data)).render(Seeds(0, 0, 0)))
        frame, white = frames
        eye_m = frame.camera.world_from_camera[:3, 3] - (0, 0, MIDDLE_M)
        colour = (frame.image / np.maximum(white.image, 1)) ** GAMMA
        yield frame.instance > 0, colour, eye_m[[1, 2, 0]] / asset["unit_m"]


def box_of(path, animations):
    """Its middle and its diagonal, in the file. Only the camera is aimed by these."""
    file = GltfFile(path, (), 16)
    pose = next(file.poses(*file.animations(animations), 1)) if animations else file.rest()
    points = np.concatenate([part.corners[..., :3].reshape(-1, 3) for part in pose.parts])
    low, high = points.min(axis=0), points.max(axis=0)
    return (low + high) / 2, np.linalg.norm(high - low)


def pictures(files, folder, blender=BLENDER):
    """For each file and bearing: its name, our mask and colour, and Blender's."""
    listing, ours = [], {}
    for number, path in enumerate(files):
        animation = POSES.get(path.name)
        posed = {"animations": [animation], "poses": 1} if animation else {}
        middle, across = box_of(path, posed.get("animations"))
        asset, eyes = {"file": str(path), "label": "car", "unit_m": ACROSS_M / across} | posed, {}
        for view, (mask, colour, eye) in enumerate(our_views(asset)):
            out = str(folder / f"{number}-{view}.png")
            ours[out], eyes[out] = (path.name, (mask, colour)), list(eye)
        camera = {"middle": list(middle), "eyes": eyes, "side": SIDE, "fov_deg": FOV_DEG}
        listing.append({"file": str(path), "animation": animation} | camera)
    (folder / "views.json").write_text(json.dumps(listing))
    script = Path(__file__).with_name("blender_pictures.py")
    subprocess.run(
        [*blender, script, "--", folder / "views.json"], check=True, stdout=subprocess.DEVNULL
    )
    for out, (name, own) in ours.items():
        rgba = np.asarray(Image.open(out)) / 255
        yield name, own, (rgba[..., 3] > 0.5, linear_from_srgb(rgba[..., :3]))


def differences(one, other):
    """The masks' intersection over union, and the mean error inside both, in grey levels.

    Cycles takes one unfiltered texel for a pixel, so errors are taken over 3 x 3 pixels.
    """
    (mask, colour), (their_mask, their_colour) = one, other
    both, either = mask & their_mask, mask | their_mask
    inside = binary_erosion(both, np.ones((3, 3)))
    gaps = 255 * (colour ** (1 / GAMMA) - their_colour ** (1 / GAMMA))
    errors = abs(uniform_filter(gaps, (3, 3, 1))[inside])
    return both.sum() / either.sum() if either.any() else 1, errors.mean() if inside.any() else 0


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("blender"), reason="needs Blender")
def test_models_look_as_they_do_in_blender(tmp_path, test_data):
    files = [gltf.save(tmp_path / f"{name}.glb") for name, gltf in samples().items()]
    files += [file for file in shared_models(test_data) if file.suffix != ".obj"]
    seen = set()
    for name, ours, theirs in pictures(files, tmp_path):
        overlap, error = differences(ours, theirs)
        print(f"{name}: overlap {overlap:.4f}, error {error:.2f}")
        assert overlap > 0.995, name
        # The Gazebo models have photographs with several texels to a pixel.
        assert error < (8 if (test_data / "assets/gazebo" / name).exists() else 3), name
        seen |= {name} if ours[0].sum() > 200 else set()
    assert seen == {file.name for file in files}
