"""The yard against known answers."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from framegate.factory import load_config
from framegate.gate.errors import InputError
from framegate.renderer import Program, Seeds, StreetRenderer
from framegate.renderer.classes import CLASSES


def rendered(camera=None, look=None, **scene):
    camera = {"width": 161, "height": 121, "height_m": 6} | (camera or {})
    sections = {
        "camera": camera,
        "scene": {"world": "yard", "things": {}} | scene,
        "look": look or {},
    }
    return StreetRenderer(Program.model_validate(sections)).render(Seeds(1, 2, 3))


def points_of(frame):
    rows, columns = np.indices(frame.depth_mm.shape)
    pose, seen = frame.camera.world_from_camera, frame.camera.rays(columns, rows)
    return seen * frame.depth_mm[..., None] / 1000 @ pose[:3, :3].T + pose[:3, 3]


def test_the_ground_rises_as_declared_and_the_camera_looks_at_its_middle():
    frame = rendered(slope_deg=20, uphill_deg=90, camera_bearing_deg=200, aim_height_m=0)
    points, floor = points_of(frame), frame.semantic == CLASSES["road"]
    assert abs(points[floor, 2] - points[floor, 1] * np.tan(np.radians(20))).max() < 1e-3
    assert 9.5 < abs(points[floor, :2]).max() <= 10.001
    assert abs(points[60, 80]).max() < 1e-3


def test_a_camera_that_does_not_aim_keeps_its_own_angles():
    camera = {"yaw_deg": 30, "pitch_deg": 90}
    pose = rendered(
        camera, camera_aims=0, camera_distance_m=4, camera_bearing_deg=90
    ).camera.world_from_camera
    np.testing.assert_allclose(pose[:3, 3], [0, 4, 6], atol=1e-12)
    np.testing.assert_allclose(pose[:3, 2], [0, 0, -1], atol=1e-12)


def test_a_tilted_thing_has_its_own_box_and_an_upright_one_that_holds_it():
    turn = {"heading_deg": 40, "pitch_deg": -25, "roll_deg": 70}
    frame = rendered(things={"car": {"model": "car", "along": 0.5, "across": 0.5, **turn}})
    (car,) = frame.objects
    expected = Rotation.from_euler("ZYX", list(turn.values()), degrees=True).as_matrix()
    np.testing.assert_allclose(car["rotation"], expected, atol=1e-6)
    assert car["heading_deg"] == pytest.approx(40)
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * car["extent_m"] @ expected.T
    level = Rotation.from_euler("z", -40, degrees=True).apply(corners)
    np.testing.assert_allclose(np.ptp(level, axis=0), car["size_m"], atol=1e-5)
    assert points_of(frame)[frame.instance > 0, 2].min() == pytest.approx(0, abs=0.15)


def test_things_rest_on_shelves_and_one_too_tall_for_its_shelf_is_left_out():
    def on(shelf, scale):
        return {
            "model": "bicycle",
            "zone": "shelves",
            "shelf": shelf,
            "scale": scale,
            "heading_deg": 90,
        }

    things = {"low": on(0, 0.7), "tall": on(0, 1), "top": on(1, 1)}
    frame = rendered(shelves=2, shelf_gap_m=0.9, camera_distance_m=25, things=things)
    feet = frame.objects["centre_m"][:, 2] - frame.objects["size_m"][:, 2] / 2
    assert feet == pytest.approx([0.9, 1.8], abs=0.05)


def test_a_hill_hides_a_sun_that_is_behind_it():
    def brightest(azimuth):
        light = {"day": {"sun_elevation_deg": 10, "sun_azimuth_deg": azimuth, "sun": 5}}
        pole = {"model": "pole", "girth": 3, "along": 0.5, "across": 0.5, "leans": 0}
        frame = rendered(
            look={"light": light}, slope_deg=25, camera_bearing_deg=azimuth, things={"pole": pole}
        )
        shown = np.median(frame.image[frame.semantic == CLASSES["pole"], 1] / 255) ** 2.2
        return shown / frame.record["exposure"]["level"][0, 1]

    assert brightest(180) > 5 * brightest(0)


@pytest.mark.parametrize(
    ("name", "setting", "says"),
    [
        ("yard", "scene.road_width_m=8", "scene.road_width_m: unknown key"),
        ("yard", "scene.things.cars.rol_deg=8", "did you mean roll_deg"),
        ("yard", "camera.across=0", "is for a street"),
        ("lab", "scene.slope_deg=8", "scene.slope_deg: unknown key"),
        ("lab", "scene.world=os", "'os' is not one of street, yard"),
    ],
)
def test_a_key_of_another_world_is_refused(name, setting, says):
    with pytest.raises(InputError, match=says):
        load_config(name, [setting])
