"""Flow, lidar and clips as `preview` and `show` draw them."""

import json

import numpy as np
import pytest
from PIL import Image

from framegate.factory import open_release
from framegate.factory.reports import drawing, lidar, motion, views
from framegate.renderer.frame import POINT, Camera, Frame, Sweep

SMALL = [f"--set={key}" for key in ("camera.width=64", "camera.height=36", "clip.length=3")]
DRIVE = "drive", *SMALL, "--set=rig.lidar.firings=32"


def test_flow_has_the_colours_of_middleburys_wheel():
    flow = np.zeros((1, 16, 2), np.float32)  # so that one pixel has the full colour
    flow[0, :5] = (1, 0), (0, 9), (-1, 0), (0, -1), (np.nan, 0)
    due = (255, 0, 0), (255, 233, 0), (0, 197, 255), (103, 0, 255), (0, 0, 0), (255, 255, 255)
    np.testing.assert_allclose(motion.flow_colours(flow)[0, :6], due, atol=1)


def test_a_lidar_point_is_drawn_where_the_camera_sees_it():
    points = np.zeros(2, POINT)
    points["position_m"], points["range_m"] = [(4, 1, 0), (-4, 1, 0)], 4  # one is behind
    world_from_camera, world_from_lidar = np.eye(4), np.eye(4)
    world_from_camera[:3, :3], world_from_lidar[2, 3] = [[0, 0, 1], [-1, 0, 0], [0, -1, 0]], 0.5
    camera = Camera(np.array([[16.0, 0, 15], [0, 16, 10], [0, 0, 1]]), world_from_camera)
    rig = {"top": Sweep(points, world_from_lidar)}
    frame = Frame(np.zeros((20, 30, 3), np.uint8), camera=camera, rig=rig)
    assert np.argwhere(np.array(lidar.lidar_layer(frame, (30, 20)))[..., 3]).tolist() == [[8, 11]]


def test_flows_differ_by_any_amount_and_agree_where_neither_has_one():
    one, other = np.array([[[np.nan, np.nan, 0.5, 1]], [[np.nan, 0, 0.25, 1]]], np.float32)
    assert drawing.difference_colours(one, other)[0, :, 0].tolist() == [0, 255, 255, 0]


@pytest.mark.filterwarnings("error")
def test_faulty_flow_points_and_lanes_draw_too(small_drive):
    frame = open_release(small_drive)[0]
    sweep = frame.rig["lidar"]
    for values in (
        frame.flow,
        sweep.points_m,
        sweep.points["range_m"],
        frame.record["lanes"]["pixel"],
    ):
        values[::3], values[1::3] = np.nan, np.inf
    layers = list(views.overlays({}, ()).values())
    drawn = [
        drawing.overlay(frame, (64, 36), layers),
        *views.rig_views(frame, (64, 36), layers).values(),
    ]
    assert [one.size for one in drawn] == [(64, 36)] * 3
    assert motion.occlusion_colours(np.array([200], np.uint8)).tolist() == [[255, 0, 0]]


@pytest.mark.parametrize(
    "name", ["a.webp", *(pytest.param(n, marks=pytest.mark.slow) for n in ("a.gif", "a.apng"))]
)
def test_a_preview_plays_a_clip_at_its_rate(cli, name):
    switches = "--flow", "--lidar", "--tracks", "--lanes", "--rig"
    assert cli("preview", *DRIVE, "--set=clip.rate_hz=5", "--out", name, *switches)[0] == 0
    with Image.open(name) as played:
        played.load()
        assert (played.n_frames, played.info["duration"]) == (3, 200)
        assert played.width > 3 * 640


@pytest.mark.parametrize(
    ("options", "message"),
    [("--out a.gif", "lab has none; name a .png"), ("--out a.png --lidar", "have no lidar")],
)
def test_a_preview_says_what_a_config_lacks(cli, tmp_path, options, message):
    status, _, errors = cli("preview", "lab", *options.split())
    assert status == 2 and message in errors and not any(tmp_path.iterdir())


def test_show_replays_a_clips_last_step_in_every_sensor(cli, small_drive):
    facts = json.loads(cli("show", small_drive, 5, "--out", "a.png", "--json")[1])
    assert (facts["clip"], facts["step"], facts["replay"]) == (1, 2, "its replay is identical")


@pytest.mark.slow
def test_generate_says_that_it_rounded_to_whole_clips(cli):
    out = cli("generate", *DRIVE, "--frames", 4, "--workers", 1, "--out", "run")[1]
    assert "The run has 2 clips of 3 steps. 4 frames were rounded up to whole clips." in out
