"""Flow, disparity and lidar points, against what OpenCV finds in the images alone."""

import cv2
import numpy as np
import pytest

from framegate.factory import load_config
from framegate.gate.layout.proposed import columns_of
from framegate.gate.layout.relief import surface_at
from framegate.gate.layout.worlds.streets.plan import plan_of
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import ROAD, SKY
from framegate.renderer.data.outputs import HIDDEN, NO_STEP, VISIBLE


@pytest.fixture(scope="module")
def pairs():
    """Two steps from each of six clips of `drive`, on a dry road."""
    renderer = StreetRenderer(load_config("drive", {"look.light.noon.weight": 1e6}).program)
    return [[renderer.render(Seeds(n, n, 20 * n + step)) for step in (5, 6)] for n in range(6)]


def grey(frame):
    return cv2.cvtColor(frame.image, cv2.COLOR_RGB2GRAY)


def warped(values, flow, how=cv2.INTER_LINEAR):
    rows, columns = np.indices(flow.shape[:2], np.float32)
    return cv2.remap(values, columns + flow[..., 0], rows + flow[..., 1], how)


def errors(one, other, flow):
    """In grey levels, less what the change of exposure explains."""
    smooth = [cv2.GaussianBlur(grey(frame).astype("f4"), (0, 0), 1) for frame in (one, other)]
    back = warped(smooth[1], flow)
    return abs(back * np.median((smooth[0] + 1)[back > 0] / (back[back > 0] + 1)) - smooth[0])


def test_warping_by_either_flow_gives_this_image_where_nothing_is_occluded(pairs):
    for now, later in pairs:
        for one, other, flow, occlusion in (
            (now, later, now.flow, now.occlusion),
            (later, now, later.flow_backward, later.occlusion_backward),
        ):
            seen, off = occlusion == VISIBLE, errors(one, other, flow)
            assert np.median(off[seen]) < 4
            assert off[seen].mean() < errors(one, other, -flow)[seen].mean() / 2
            assert off[occlusion == HIDDEN].mean() > 2 * off[seen].mean()
            ids = warped(other.instance, flow, cv2.INTER_NEAREST)
            assert (ids == one.instance)[seen].mean() > 0.995


def test_a_clips_ends_have_flow_and_no_occlusion():
    settings = {"camera.width": 64, "camera.height": 36, "clip.length": 1, "rig.lidar": None}
    frame = StreetRenderer(load_config("drive", settings).program).render(Seeds(1, 1, 1))
    assert (frame.occlusion == NO_STEP).all() and (frame.occlusion_backward == NO_STEP).all()
    assert (frame.flow[-1, :, 1] > 0).all() and (frame.flow_backward[-1, :, 1] < 0).all()


def test_dis_finds_the_flow_to_a_median_of_under_a_pixel(pairs):
    dis = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    off = [dis.calc(grey(now), grey(later), None) - now.flow for now, later in pairs]
    seen = [now.occlusion == VISIBLE for now, _ in pairs]
    assert np.median(np.linalg.norm(off, axis=3)[np.array(seen)]) < 1


def test_sgbm_finds_the_disparity_to_a_median_of_under_a_pixel(pairs):
    sgbm = cv2.StereoSGBM_create(0, 96, 5, P1=200, P2=800, uniquenessRatio=10)
    for frame, _ in pairs:
        found = sgbm.compute(grey(frame), grey(frame.rig["right"])) / 16
        both = (found >= 0) & (frame.semantic != SKY)
        assert both.mean() > 0.3
        assert np.median(abs(found - frame.disparity("right"))[both]) < 1


def test_a_moving_lidars_points_lie_on_the_road_and_on_the_cameras_masks(pairs):
    for frame, _ in pairs:
        sweep, camera = frame.rig["lidar"], frame.camera
        points = np.column_stack([sweep.points_m, np.ones(len(sweep.points))])
        world = points @ sweep.world_from_sensor.T
        road, scene = world[sweep.points["label"] == ROAD], columns_of(frame.record["scene"])
        ground = surface_at(plan_of(scene)["relief"], road[:, 0], road[:, 1])
        assert abs(road[:, 2] - ground.height_m).max() < 0.04
        seen = (world @ np.linalg.inv(camera.world_from_camera).T)[:, :3]
        ahead = seen[:, 2] > 1
        columns, rows = np.round(camera.project(seen[ahead])).astype(int).T
        inside = (columns >= 0) & (columns < 640) & (rows >= 0) & (rows < 360)
        labels = frame.semantic[rows[inside], columns[inside]]
        assert (labels == sweep.points["label"][ahead][inside]).mean() > 0.9
