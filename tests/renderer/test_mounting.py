"""Where the camera stands, what is there to see, and the vehicle that carries it."""

import numpy as np
import pytest
from PIL import Image
from simple_streets import PLAIN_ROAD

from framegate.factory import load_config
from framegate.gate.errors import InputError
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import CLASSES, EGO_VEHICLE, SIDEWALK

SMALL = {"width": 96, "height": 54}


def frames_of(count=24, **camera):
    renderer = StreetRenderer(
        load_config("street", PLAIN_ROAD | {"camera": SMALL | camera}).program
    )
    return [renderer.render(Seeds(seed, seed, seed)) for seed in range(count)]


def share_of(name, frames):
    return np.mean([frame.semantic == CLASSES[name] for frame in frames])


def test_behind_the_camera_there_is_as_much_street_as_ahead():
    ahead, behind = frames_of(yaw_deg=0), frames_of(yaw_deg=180)
    assert share_of("building", behind) > 0.7 * share_of("building", ahead) > 0.1
    assert sum(len(f.objects) for f in behind) > 0.7 * sum(len(f.objects) for f in ahead)
    # What is ahead does not depend on where the camera looks.
    things = ahead[0].record["things"]
    assert behind[0].record["things"][: len(things)].tobytes() == things.tobytes()


@pytest.mark.parametrize(
    "camera", [{"yaw_deg": 90}, {"yaw_deg": -90, "across": 1.5}, {"pitch_deg": 90, "height_m": 20}]
)
def test_there_are_people_and_cars_beside_the_camera_and_under_it(camera):
    frames = frames_of(**camera)
    assert share_of("person", frames) > 0 < share_of("car", frames)
    assert sum(len(frame.objects) > 0 for frame in frames) >= len(frames) / 2


def test_the_street_goes_on_behind_only_where_that_can_be_seen_or_is_asked_for():
    assert not any(load_config(name).scene.behind for name in ("street", "lab", "dashcam"))
    assert load_config("fisheye").scene.behind
    assert load_config("street", {"scene.behind": True}).scene.behind
    assert not load_config("fisheye", {"scene.behind": False}).scene.behind


def test_across_goes_on_over_the_pavement():
    for frame in frames_of(4, across=-1.5, pitch_deg=90, height_m=0.5):
        scene = frame.record["scene"][0]
        due = -(scene["road_width_m"] + scene["pavement_width_m"]) / 2
        assert frame.camera.world_from_camera[1, 3] == pytest.approx(due)
        assert frame.semantic[27, 48] == SIDEWALK


def test_a_bonnet_hides_what_is_behind_it_which_still_counts_as_amodal():
    for bare, carried in zip(
        frames_of(4), frames_of(4, ego={"shape": "bonnet", "lower_deg": -11}), strict=True
    ):
        ego = carried.semantic == EGO_VEHICLE
        assert ego[-1, 48] and not ego[:20].any()
        assert (carried.instance == bare.instance * ~ego).all()
        assert 0 < carried.depth_mm[ego].min() < carried.depth_mm[ego].max() < 2200
        assert (carried.objects["amodal_pixels"] == bare.objects["amodal_pixels"]).all()


def mask_file(path, mode="L", size=(192, 108)):
    """The lowest third, as one of the ways in which people save a mask."""
    own = np.zeros(size[::-1], np.uint8)
    own[2 * size[1] // 3 :] = 1
    pixels = {
        "ones": own,
        "L": 255 * own,
        "RGBA": np.dstack([0 * own] * 3 + [255 * own]),
        "1": own > 0,
        "16": own.astype(np.uint16) * 65535,
    }
    Image.fromarray(pixels[mode]).save(path)
    return str(path)


@pytest.mark.parametrize(
    ("name", "mode"),
    [*(("a.png", mode) for mode in ("L", "ones", "RGBA", "1", "16")), ("a.jpg", "L")],
)
def test_a_mask_is_scaled_to_the_picture_and_has_no_depth(tmp_path, name, mode):
    (frame,) = frames_of(1, ego={"mask": mask_file(tmp_path / name, mode)})
    assert ((frame.semantic == EGO_VEHICLE) == (np.arange(54) >= 36)[:, None]).all()
    assert np.isnan(frame.points_m()[36:]).all() and frame.image[36:].any()


def test_a_mask_replaces_an_inherited_shape_and_null_removes_either(tmp_path):
    ego = load_config("dashcam", {"camera.ego.mask": mask_file(tmp_path / "a.png")}).camera.ego
    assert (ego.shape, ego.mask, ego.runs) == (None, None, f"{640 * 240} {640 * 120}")
    assert load_config("dashcam", ["camera.ego=null"]).camera.ego is None


def test_a_mask_that_cannot_be_meant_is_refused(tmp_path):
    Image.new("L", (96, 54)).save(tmp_path / "black.png")
    (tmp_path / "text.png").write_text("no picture")
    for path, says in {
        mask_file(tmp_path / "square.png", size=(50, 50)): "50x50, which has another shape",
        tmp_path / "black.png": "all of one colour",
        tmp_path / "text.png": "cannot identify",
        tmp_path / "none.png": "No such file",
    }.items():
        with pytest.raises(InputError, match=f"camera.ego.mask: cannot use .*{says}"):
            frames_of(1, ego={"mask": str(path)})
