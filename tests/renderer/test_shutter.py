"""Rolling shutter and motion blur, against still frames of the scene at each instant."""

import numpy as np
import pytest

from framegate.renderer import Seeds

SEEDS = Seeds(1, 2, 3)
LINEAR = {"noise": False, "gamma": 1, "blur_px": 0, "auto_exposure": 0, "exposure": 0.5}
FLAT_LIGHT = {"light": {"day": {"sun": 0, "contact": 0, "gloss": 0, "fog_per_km": 0}}}


def person(along_m, **keys):
    place = {"zone": "road", "side": "right", "across": 0.9, "along_m": along_m, "variant": 0}
    return {"things": {"one": place | keys}}


@pytest.mark.parametrize("lens", ["pinhole", "fisheye"])
@pytest.mark.parametrize("readout_ms", [64, -64])
def test_each_row_is_that_of_a_still_frame_at_its_own_instant(renderer_of, lens, readout_ms):
    camera = {"height": 65, "lens": {"model": lens}, "fov_deg": 110}
    motion = {"speed_mps": 8, "turn_deg_per_s": 125, "readout_ms": readout_ms}
    sign = {"model": "island_sign", "scale": 2}  # which has one level of detail
    scene = person(4, speed_mps=-23.25, **sign)
    rolling = renderer_of(camera=camera | motion, scene=scene).render(SEEDS)
    for row in (30, 32, 36, 39):
        time_s = readout_ms / 1000 * (row - 32) / 64
        turned, nearer = camera | {"yaw_deg": 125 * time_s}, person(4 - 31.25 * time_s, **sign)
        still = renderer_of(camera=turned, scene=nearer).render(SEEDS)
        assert rolling.instance[row].any()
        assert (rolling.instance[row] == still.instance[row]).all()
        assert (
            abs(rolling.distance_mm[row] - still.distance_mm[row].astype(int))[
                still.instance[row] > 0
            ].max()
            <= 1
        )
        if row == 32:
            assert (rolling.camera.world_from_camera == still.camera.world_from_camera).all()
            assert (rolling.objects["centre_m"] == still.objects["centre_m"]).all()


def test_boxes_and_keypoints_lean_with_the_mask(renderer_of):
    camera = {"width": 400, "height": 300, "turn_deg_per_s": 180, "readout_ms": 100, "yaw_deg": -15}
    frame = renderer_of(camera=camera, scene=person(4, heading_deg=180)).render(SEEDS)
    still = renderer_of(camera=camera | {"readout_ms": 0}, scene=person(4, heading_deg=180)).render(
        SEEDS
    )
    joints, upright = frame.objects["keypoints"][0], still.objects["keypoints"][0]
    columns, rows = np.rint(joints[:, :2]).astype(int).T
    assert (frame.instance[rows, columns] == 1).sum() >= 15  # an ear may just miss
    assert (joints[15:, 0] - upright[15:, 0] > 30).all()  # the ankles are seen late
    assert abs(frame.objects["amodal_box"] - frame.objects["box"]).max() <= 1


def test_motion_blur_is_the_mean_over_the_exposure_and_the_labels_are_of_its_middle(renderer_of):
    def frame(camera, **sensor):
        made = renderer_of(camera=camera, scene=person(5), look=FLAT_LIGHT, sensor=LINEAR | sensor)
        return made.render(SEEDS)

    blurred = frame({"turn_deg_per_s": 100}, exposure_ms=50, instants=5)
    stills = [frame({"yaw_deg": degrees}) for degrees in (-2, -1, 0, 1, 2)]
    assert abs(blurred.image - np.mean([still.image for still in stills], axis=0)).max() <= 1
    assert abs(blurred.image - stills[2].image.astype(int)).max() > 10
    assert (blurred.depth_mm == stills[2].depth_mm).all()
    assert blurred.objects.tobytes() == stills[2].objects.tobytes()


def test_a_car_that_keeps_pace_stays_sharp_while_the_road_blurs(renderer_of):
    def frame(speed):
        car = person(7, model="car", across=0.3, speed_mps=speed) | {
            "crossing": 1,
            "crossing_at_m": 5,
        }
        sensor = LINEAR | {"exposure_ms": 30}
        made = renderer_of(
            camera={"speed_mps": speed, "samples": 1}, scene=car, look=FLAT_LIGHT, sensor=sensor
        )
        return made.render(SEEDS)

    moving, parked = frame(20), frame(0)
    off = abs(moving.image.astype(int) - parked.image).max(axis=2)
    assert off[parked.instance > 0].max() <= 1 < 5 < off.max()
