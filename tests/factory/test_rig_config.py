"""What a rig's sensors inherit, and how their entries may be written."""

import json

import numpy as np
import pytest
from PIL import Image

from framegate.factory import load_config
from framegate.gate.errors import InputError

MAIN = """\
extends: street
camera: {width: 320, height: 180, fov_deg: 70, samples: 1, height_m: 1.5, ego: {shape: bonnet}}
sensor: {blur_px: 0.8, gamma: 2}
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text, *settings):
        (tmp_path / "rig.yaml").write_text(MAIN + text)
        return load_config(tmp_path / "rig.yaml", settings)

    return loaded


def test_a_camera_inherits_all_but_the_placing_and_the_ego_vehicle(load):
    config = load("rig: {side: {camera: {width: 160}, sensor: {gamma: 2.4}}}", "camera.height=90")
    camera, sensor = config.rig["side"].camera, config.rig["side"].sensor
    assert (camera.width, camera.height, camera.fov_deg, camera.samples) == (160, 90, 70, 1)
    assert (camera.ego, camera.height_m.low) == (None, 1.4)
    assert (sensor.blur_px.low, sensor.gamma != config.sensor.gamma) == (0.8, True)


def test_another_way_to_say_a_thing_replaces_the_inherited_one(load):
    fisheye = "camera.lens={model: fisheye, coefficients: [0.01, 0, 0, 0]}"
    text = "rig: {a: {camera: {fx_px: 300}}, b: {camera: {lens: {model: pinhole}}}}"
    rig = load(text, fisheye).rig
    assert (rig["a"].camera.fov_deg, rig["a"].camera.lens.coefficients) == (None, (0.01, 0, 0, 0))
    assert rig["b"].camera.lens.coefficients == ()
    assert load(text, "rig.a.camera.fov_deg=50").rig["a"].camera.fx_px is None


def test_null_removes_a_part_or_an_entry(load):
    text = "rig: {a: {camera: {width: 64}, sensor: {}}, b: {lidar: {}}, c: {}}"
    rig = load(text, "rig.a.camera=null", "rig.a.sensor=null", "rig.b.lidar=null", "rig.c=null").rig
    assert [(m.camera, m.sensor, m.lidar) for m in rig.values()] == [(None, None, None)] * 2


def test_a_lidar_may_be_written_flat(load):
    rig = load("rig: {lidar: {up_m: 0.3}, top: {beams: 16, rate_hz: 20}}").rig
    assert (rig["lidar"].lidar.beams, rig["top"].lidar.rate_hz) == (32, 20)
    lidar = load_config("drive", ["rig.lidar.beams=16"]).rig["lidar"].lidar
    assert (lidar.beams, lidar.elevations_deg) == (16, (-24.8, 2))


def test_a_loaded_rig_loads_again_as_itself(load, tmp_path):
    Image.fromarray(np.arange(18 * 32).reshape(18, 32) >= 16 * 32).save(tmp_path / "mask.png")
    config = load(
        "rig:\n  plain: {left_m: 1}\n  lidar: {}\n"
        "  wide: {camera: {fx_px: 90, lens: {model: fisheye}, ego: {mask: mask.png}}, sensor: {}}"
    )
    assert config.rig["wide"].camera.ego.covered(180, 320).sum() == 20 * 320
    (tmp_path / "mask.png").unlink()
    (tmp_path / "again.json").write_text(json.dumps(config.model_dump(mode="json")))
    assert load_config(tmp_path / "again.json").model_dump() == config.model_dump()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("a:\n    camera: {width: 0}", r":6: rig.a.camera.width: should be greater"),
        ("a:\n    camera: {yaw_deg: 9}", r":6: rig.a.camera.yaw_deg: is for the main camera"),
        ("a:\n    fov_deg: 90", r":6: rig.a.fov_deg: .* did you mean rig.a.camera.fov_deg"),
        ("a:\n    rate_hz: 20", r":6: rig.a.rate_hz: .* did you mean rig.a.lidar.rate_hz"),
        ("a:\n    lidar:", r":6: rig.a.lidar: is empty, .* `lidar: \{\}`"),
        ("a:\n    camera: wide", r":6: rig.a.camera: needs `key: value` lines"),
        ("a:\n    camera: {ego: {mask: no.png}}", r":6: rig.a.camera.ego.mask: cannot use"),
        ("lidar:\n    beams: 0", r":6: rig.lidar.lidar.beams: should be greater"),
        ("lidar:\n    beams: 8\n    lidar: {beams: 4}", r":6: rig.lidar.beams: duplicate key"),
    ],
)
def test_a_mistake_is_named_by_line_and_key(load, entry, message):
    with pytest.raises(InputError, match=f"rig.yaml{message}"):
        load(f"rig:\n  {entry}")


@pytest.mark.parametrize(
    "settings",
    [
        {"rig.low.up_m": -1.5},
        {"rig.low.ahead_m": 3, "camera.pitch_deg": {"uniform": [0, 40]}},
        {"rig.low.up_m": 2, "camera.roll_deg": {"uniform": [90, 180]}},
    ],
)
def test_a_sensor_that_can_sink_into_the_ground_is_refused(settings):
    with pytest.raises(InputError, match=r"rig\.low: can come under"):
        load_config("street", settings)
