"""Clips: how things move, and that any step can be made by itself."""

import numpy as np
import pytest
from simple_streets import PLAIN_ROAD

from framegate.factory import load_config
from framegate.gate.provenance.digests import digests_of
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import CLASSES, STATES
from framegate.renderer.data.stack import Stack
from framegate.renderer.spec.constants import STOP_LINE_M
from framegate.renderer.spec.models import LANE_LINES

SMALL = {"camera.width": 160, "camera.height": 90, "rig.lidar.lidar.firings": 64}
ALONE = {"rig.right": None, "rig.lidar": None, "labels.flow": False}
_STRAIGHT = {"camera.speed_mps": 8, "camera.yaw_deg": 0, "camera.across": -0.4}
_IN_THE_LANE = {"side": "right", "across": 0.4}


def renderer_of(settings, config="drive"):
    return StreetRenderer(load_config(config, settings).program)


def street_with(things, settings):
    """A street that holds nothing else, for twelve seconds."""
    empty = {f"scene.things.{name}.count": 0 for name in load_config("drive").scene.things}
    own = {f"scene.things.{name}": population for name, population in things.items()}
    empty = {k: v for k, v in empty.items() if k.removesuffix(".count") not in own}
    clip = {"clip.length": 60, "clip.rate_hz": 5, "clip.turn": "straight", "scene.junction": 0}
    return renderer_of(SMALL | ALONE | _STRAIGHT | PLAIN_ROAD | empty | own | clip | settings)


def clip_of(renderer, seed=1, every=1):
    steps = renderer.program.steps
    return [renderer.render(Seeds(seed, seed, seed * steps + n)) for n in range(0, steps, every)]


def ego_of(frames):
    return np.concatenate([frame.record["ego"] for frame in frames])


def test_any_step_is_the_same_whatever_was_made_before():
    def digests(renderer, clip, step):
        frame = renderer.render(Seeds(clip, clip, 8 * clip + step))
        return np.ravel(digests_of(Stack.of([0], [frame]))).tolist()

    in_order, shuffled = (renderer_of(SMALL | {"clip.length": 8}) for _ in range(2))
    due = {(clip, step): digests(in_order, clip, step) for clip in (1, 2) for step in range(8)}
    for key in (2, 7), (1, 3), (1, 0), (2, 6), (2, 0), (1, 7):
        assert digests(shuffled, *key) == due[key]


def test_the_camera_drives_its_lane_with_pitch_and_bounce():
    bumps = {"clip.bounce_m": 0.02, "clip.pitch_deg": 0.5, "clip.bump_m": 9}
    ego = ego_of(clip_of(street_with({}, bumps)))
    x, y, z = ego["world_from_vehicle"][:, :3, 3].T
    assert ego["time_s"] == pytest.approx(np.arange(60) / 5)
    assert x == pytest.approx(8 * ego["time_s"]) and np.ptp(y) < 1e-9
    assert z == pytest.approx(0.02 * np.sin(2 * np.pi * x / 9), abs=1e-6)
    pitch_deg = np.degrees(np.arcsin(ego["world_from_vehicle"][:, 2, 0]))
    assert abs(pitch_deg).max() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(("turn", "heading_deg"), [("left", 90), ("right", -90), ("straight", 0)])
def test_the_camera_turns_into_the_side_road(turn, heading_deg):
    junction = {"scene.junction": 1, "scene.junction_at_m": 30, "scene.junction_width_m": 10}
    pose = ego_of(clip_of(street_with({}, junction | {"clip.turn": turn}), every=59))[-1]
    (x, y, _), ahead = pose["world_from_vehicle"][:3, 3], pose["world_from_vehicle"][:2, 0]
    assert np.degrees(np.arctan2(ahead[1], ahead[0])) == pytest.approx(heading_deg, abs=2)
    assert not heading_deg or (abs(x - 30) < 5 and y * np.sign(heading_deg) > 15)


def test_a_car_takes_the_side_road():
    car = {"model": "car", "count": 1, "zone": "road", "along_m": 10, "speed_mps": 6} | _IN_THE_LANE
    junction = {"scene.junction": 1, "scene.junction_at_m": 30, "camera.speed_mps": 0}
    frame = clip_of(street_with({"turning": car | {"turn": "left"}}, junction), every=59)[-1]
    assert frame.record["movers"]["velocity_mps"][0] == pytest.approx([0, 6, 0], abs=0.1)


def test_the_camera_follows_a_slower_car_at_a_distance():
    car = {"model": "car", "count": 1, "zone": "road", "along_m": 20} | _IN_THE_LANE
    renderer = street_with({"slow": car | {"speed_mps": 3}}, {})
    frames = clip_of(renderer, every=4)
    assert ego_of(frames)["velocity_mps"][[0, -1], 0] == pytest.approx([8, 3], abs=0.5)
    assert {(len(f.objects), f.objects["instance"][0]) for f in frames} == {(1, 1)}
    assert frames[-1].objects["velocity_mps"][0] == pytest.approx([3, 0, 0], abs=1e-5)
    assert 5 < min(frame.objects["range_m"][0] for frame in frames) < 15


def test_the_camera_waits_at_a_red_light_and_goes_on_at_green():
    red = {"model": "traffic_light", "count": 1, "along_m": 30, "across": 0.03, "variant": 0}
    frames = clip_of(street_with({"light": red | {"side": "right"}}, {}))
    ego, light = ego_of(frames), frames[0].objects
    meshes = [frame.record["movers"]["mesh"][0] for frame in frames]
    x, speed = ego["world_from_vehicle"][:, 0, 3], ego["velocity_mps"][:, 0]
    assert STATES[light["state"][0]] == "red" and np.flatnonzero(np.diff(meshes)).tolist() == [39]
    assert speed[39] == 0 and 24 < x[39] < 30 - STOP_LINE_M
    assert speed[-1] > 6


def test_someone_crosses_the_road_with_moving_limbs():
    walker = {"model": "person", "count": 1, "zone": "road", "along_m": 12, "speed_mps": 1.4}
    walker |= _IN_THE_LANE | {"heading_deg": 90, "posture": "walking"}
    frames = clip_of(street_with({"walker": walker}, {"camera.speed_mps": 0, "clip.length": 15}))
    people = np.concatenate([frame.objects for frame in frames])
    assert np.ptp(people["centre_m"][:, 1]) == pytest.approx(1.4 * 14 / 5, abs=0.3)
    stride_px = people["keypoints"][:, 15, 0] - people["keypoints"][:, 16, 0]
    assert (np.diff(np.sign(stride_px)) != 0).sum() >= 3


def test_a_wheel_rolls_so_its_top_goes_faster_than_the_car_and_its_foot_slower():
    car = {"model": "car", "count": 1, "zone": "road", "along_m": 6} | _IN_THE_LANE
    settings = {"camera.speed_mps": 0, "labels.flow": True}
    settings |= {"camera.width": 320, "camera.height": 240, "clip.length": 2, "clip.rate_hz": 100}
    frame = clip_of(street_with({"crossing": car | {"heading_deg": 90, "speed_mps": 2}}, settings))[
        0
    ]
    on_car = frame.semantic == CLASSES["car"]
    moved_m = -frame.flow[on_car, 0] * frame.depth_mm[on_car] / 1000 / frame.camera.intrinsics[0, 0]
    ratio = 100 * moved_m / frame.objects["velocity_mps"][0, 1]
    assert np.median(ratio) == pytest.approx(1, abs=0.02)
    assert ratio.min() < 0.2 and ratio.max() > 1.6


def test_exposure_lags_the_light_and_noise_is_fresh():
    def exposures(adapt_steps):
        frames = clip_of(renderer_of(SMALL | ALONE | {"clip.adapt_steps": adapt_steps}), seed=2)
        return np.log([frame.record["exposure"].view(np.float32)[:3].mean() for frame in frames])

    at_once, lagging = exposures(1), exposures(10)
    assert at_once[0] == lagging[0] and 0 < np.diff(lagging).std() < np.diff(at_once).std()

    one, other = clip_of(street_with({}, {"camera.speed_mps": 0, "clip.length": 2}))
    assert np.array_equal(one.depth_mm, other.depth_mm) and (one.image != other.image).mean() > 0.3


def test_lane_lines_lie_on_their_paint():
    own_class = {"classes.marking.models": ["markings"], "scene.centre_line": "solid"}
    renderer = street_with({}, own_class | {"camera.width": 640, "camera.height": 360})
    frame = renderer.render(Seeds(1, 1, 7))
    lanes = frame.record["lanes"]
    lanes = lanes[lanes["kind"] == LANE_LINES.index("solid_line")]
    near = lanes[(lanes["pixel"][:, 2] == 2) & (lanes["position_m"][:, 0] < 30)]
    columns, rows = np.round(near["pixel"][:, :2].T).astype(int)
    assert len(near) > 10
    assert (frame.semantic[rows, columns] == renderer.program.class_table.ids["marking"]).all()
