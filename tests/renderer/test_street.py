"""The street's roads and light, in scenes with a known answer."""

import numpy as np
import pytest

from framegate.factory import generate, load_config
from framegate.gate.errors import InputError
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import CLASSES, ROAD, SIDEWALK, SKY
from framegate.renderer.spec.distributions import ROAD_TYPES

SEEDS = Seeds(1, 2, 3)
LINEAR = {"noise": False, "gamma": 1, "blur_px": 0, "auto_exposure": 0, "exposure": 1}
FROM_ABOVE = {"height_m": 100, "pitch_deg": 90, "across": 0, "width": 200, "height": 200}
FROM_ABOVE |= {"fov_deg": 90}
CAR = {"model": "car", "zone": "road", "side": "right", "across": 0.5, "variant": 0}


def in_world(frame, label):
    pose = frame.camera.world_from_camera
    return frame.points_m()[frame.semantic == label] @ pose[:3, :3].T + pose[:3, 3]


def ego_of(renderer):
    steps = renderer.program.steps
    return np.concatenate([renderer.render(Seeds(1, 1, n)).record["ego"] for n in range(steps)])


@pytest.mark.parametrize("left", [1, -1])
def test_a_bend_is_an_arc_of_the_drawn_radius(renderer_of, left):
    bend = {"bend_deg": 90 * left, "bend_at_m": 10, "bend_radius_m": 50, "things": {}}
    x, y, _ = in_world(renderer_of(camera=FROM_ABOVE, scene=bend).render(SEEDS), ROAD).T
    radii = np.hypot(x - 10, left * y - 50)[(x > 10) & (left * y < 50)]
    assert (radii.min(), radii.max()) == pytest.approx((46, 54), abs=0.1)
    assert abs(x[left * y > 50] - 60).max() == pytest.approx(4, abs=1)


def test_the_road_climbs_and_falls_away_from_its_crown(renderer_of):
    scene = {"grade": 0.1, "climb_at_m": 10, "camber": 0.03, "centre_line": "none"}
    x, y, z = in_world(renderer_of(camera=FROM_ABOVE, scene=scene).render(SEEDS), ROAD).T
    climb = z - 0.03 * (4 - abs(y))
    assert abs(climb[x < 10]).max() < 0.002
    assert abs(climb - 0.1 * (x - 25))[x > 40].max() < 0.002


def test_a_car_tilts_with_the_road_and_a_person_stands_upright(renderer_of):
    things = {"car": CAR | {"along_m": 50}, "walker": {"along_m": 50, "age": "adult"}}
    scene = {"grade": 0.1, "climb_at_m": 5, "things": things}
    instances = renderer_of(scene=scene).render(SEEDS).record["instances"]
    car, walker = instances["world_from_mesh"][instances["owner"] > 0]
    assert car[2, 0] / car[0, 0] == pytest.approx(0.1) and car[2, 3] == pytest.approx(3)
    assert car[:, :3] @ car[:, :3].T == pytest.approx(np.eye(3))
    assert walker[:, 2] == pytest.approx([0, 0, 1]) and walker[2, 3] == pytest.approx(3.12)


@pytest.mark.parametrize(("hand", "way"), [("right", 1), ("left", -1)])
def test_traffic_keeps_to_its_hand_and_houses_face_the_road(renderer_of, hand, way):
    house = {"model": "shed", "zone": "frontage", "side": "right", "along_m": 30}
    scene = {"drives_on": hand, "things": {"car": CAR | {"along_m": 20}, "house": house}}
    frame = renderer_of(scene=scene).render(SEEDS)
    car, house = frame.record["proposals"]["world_from_mesh"]
    assert (car[0, 0], house[0, 0]) == (way, 1) and car[1, 3] < 0
    assert frame.camera.world_from_camera[1, 3] == pytest.approx(-1.6 * way)


def test_a_roundabout_leaves_a_lane_round_its_island(renderer_of):
    scene = {"junction": 1, "roundabout": 1, "junction_at_m": 30}
    camera = FROM_ABOVE | {"width": 400, "height": 400}
    x, y, _ = in_world(renderer_of(camera=camera, scene=scene).render(SEEDS), SIDEWALK).T
    radii, island = np.sort(np.hypot(x - 30, y)), 18 * np.sqrt(2) - 14 - 6
    gap = np.diff(radii).argmax()
    assert radii[gap : gap + 2] == pytest.approx([island, island + 6], abs=0.3)


def test_a_parked_row_leaves_the_crossing_and_the_junction_clear(renderer_of):
    row = CAR | {"count": 12, "row_from_m": 3, "along_m": 0.5, "across": 1}
    scene = {"junction": 1, "junction_at_m": 40, "crossing": 1, "things": {"row": row}}
    x = in_world(renderer_of(camera=FROM_ABOVE, scene=scene).render(SEEDS), CLASSES["car"])[:, 0]
    assert x.min() < 12 and x.max() > 50
    assert abs(x - 15).min() > 2 and abs(x - 40).min() > 7


def test_what_is_too_wide_for_the_inside_of_a_bend_is_left_out_and_passes(tmp_path):
    wood = {"model": "wood", "zone": "backland", "along_m": 40, "scale": 4}
    wood |= {"count": 3, "tries": 1, "beside": 1, "side": {"choice": {"left": 3, "right": 1}}}
    bend = {"scene.bend_deg": 90, "scene.bend_radius_m": 30, "scene.bend_at_m": 0}
    config = load_config("lab", bend | {"scene.things.wood": wood}, frames=4)
    assert generate(config, tmp_path, workers=1).passed


def test_draws_follow_the_type_of_road():
    renderer = StreetRenderer(load_config("street").program)
    drawn = np.concatenate([renderer.scene(np.uint64(n)).record["scene"] for n in range(200)])
    on_motorway = drawn["road_type"] == ROAD_TYPES.index("motorway")
    assert len(set(drawn["road_type"])) == len(ROAD_TYPES)
    assert (
        drawn["road_width_m"][on_motorway].min() >= 24 > drawn["road_width_m"][~on_motorway].max()
    )


@pytest.mark.parametrize(
    ("key", "cases", "says"),
    [
        ("scene.grade", {"town": 0}, "lacks suburb"),
        ("scene.grade", {"tonw": 0, "other": 0}, "'tonw' is not one of"),
        ("scene.grade", {"town": 1, "other": 0}, "must lie from"),
        ("scene.roadside", {"town": "gravel", "other": "grass"}, "'gravel' is not one of"),
        ("scene.road_type", {"other": "town"}, "is for the other keys"),
        ("sensor.gain", {"other": 1}, "is for the other keys"),
        ("camera.fov_deg", {"other": 60}, "is for the other keys"),
    ],
)
def test_a_wrong_table_of_road_types_is_refused(key, cases, says):
    with pytest.raises(InputError, match=says):
        load_config("street", {key: {"by_road_type": cases}})


def test_the_skyline_closes_the_view_all_round(renderer_of):
    camera = {"lens": {"model": "equirectangular"}, "width": 720, "height": 360}
    frame = renderer_of(camera=camera, scene={"skyline": "woods"}).render(SEEDS)
    assert not (frame.semantic[179] == SKY).any()


def test_the_camera_follows_a_bend_up_a_hill(renderer_of):
    scene = {"bend_deg": 60, "bend_radius_m": 40, "grade": 0.08, "climb_at_m": 0}
    clip = {"length": 12, "rate_hz": 1, "bounce_m": 0, "pitch_deg": 0}
    ego = ego_of(renderer_of(camera={"speed_mps": 10}, scene=scene, clip=clip))
    (x, y, z), ahead = ego["world_from_vehicle"][-1, :3, 3], ego["world_from_vehicle"][-1, :3, 0]
    assert np.degrees(np.arctan2(ahead[1], ahead[0])) == pytest.approx(60, abs=0.5)
    assert (x - 30) * np.sin(np.pi / 3) - (y - 40) / 2 == pytest.approx(41.6, abs=0.1)
    assert z == pytest.approx(0.08 * (x - 15)) and ahead[2] == pytest.approx(0.04, abs=0.002)


def test_the_camera_goes_round_a_roundabout(renderer_of):
    scene = {"junction": 1, "roundabout": 1, "junction_at_m": 30}
    ego = ego_of(
        renderer_of(camera={"speed_mps": 8}, scene=scene, clip={"length": 28, "rate_hz": 2})
    )
    x, y, z = ego["world_from_vehicle"][:, :3, 3].T
    assert np.hypot(x - 30, y).min() > 6.4 and abs(z).max() < 0.02
    assert x[-1] > 60 and y[-1] == pytest.approx(-1.6, abs=0.3)


def lit(renderer_of, things, camera, **light):
    look = {"light": {"day": {"sun": 0, "fog_per_km": 0, "gloss": 0} | light}}
    scene = {"things": things, "centre_line": "none"}
    return renderer_of(camera=camera, scene=scene, look=look, sensor=LINEAR).render(SEEDS)


def test_buildings_hide_the_sky_from_the_road_and_send_some_light_on(renderer_of):
    rows = {"count": 12, "model": "office", "zone": "frontage", "row_from_m": -30, "along_m": 0}
    frames = [
        lit(renderer_of, {"rows": rows | {"across": 0}}, {}, sky=2, occlusion=level, bounce=bounce)
        for level, bounce in ((0, 0), (1, 0.6), (1, 0))
    ]
    open_sky, bounced, hidden = (f.image[-10:][f.semantic[-10:] == ROAD].mean() for f in frames)
    assert 0.8 * open_sky > bounced > hidden > 0.2 * open_sky


def test_a_lamp_casts_a_shadow_away_from_itself(renderer_of):
    lamp = {"model": "street_lamp", "along_m": 0, "across": 0, "side": "right", "variant": 0}
    things = {"lamp": lamp, "van": CAR | {"model": "van", "along_m": 6}}
    camera = FROM_ABOVE | {"height_m": 20}
    frame = lit(renderer_of, things, camera, sky=0.0001, lamps=3, contact=0)
    x, y, _ = in_world(frame, ROAD).T
    grey, in_line = frame.image[frame.semantic == ROAD][:, 0], abs(y + 1.5) < 0.4
    assert (
        grey[in_line & (abs(x - 9.3) < 0.2)].max() == 0 < grey[in_line & (abs(x + 9.3) < 0.2)].min()
    )


@pytest.mark.parametrize("speed_mps", [0, 5])
def test_only_a_vehicle_with_a_speed_lights_the_road_ahead_of_it(renderer_of, speed_mps):
    car, camera = CAR | {"along_m": 0, "speed_mps": speed_mps}, FROM_ABOVE | {"height_m": 20}
    frame = lit(renderer_of, {"car": car}, camera, sky=0.0001, headlamps=1)
    x, grey = in_world(frame, ROAD)[:, 0], frame.image[frame.semantic == ROAD][:, 0]
    assert grey[x < 0].max() == 0 and (grey[x > 3].max() > 20) == bool(speed_mps)


def test_a_wet_road_shows_a_car_upside_down(renderer_of):
    camera, car = (
        {"width": 320, "height": 180},
        CAR | {"model": "van", "along_m": 12, "across": 0.3},
    )
    bare, wet = (
        lit(renderer_of, things, camera, wetness=1, contact=0) for things in ({}, {"c": car})
    )
    left, top, right, bottom = wet.objects["box"][0]
    darker = (bare.image.astype(int) - wet.image)[bottom:, :, 1] > 3
    rows, columns = np.nonzero(darker)
    assert left - 4 <= columns.min() and columns.max() <= right + 4
    assert 0.6 * (bottom - top) < rows.max() < bottom - top  # it fades as the ray steepens


def test_the_sun_shows_where_it_is_drawn(renderer_of):
    sun = {"sun": 0.1, "sun_azimuth_deg": 10, "sun_elevation_deg": 8, "sky": 0.01}
    frame = lit(renderer_of, {}, {"width": 320, "height": 180}, **sun)
    row, column = np.argwhere(frame.image[..., 1] == 255).mean(axis=0)
    x, y, z = frame.camera.world_from_camera[:3, :3] @ frame.camera.rays(column, row)
    angles = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
    assert angles == pytest.approx([10, 8], abs=0.2)


def test_the_streets_night_is_much_darker_than_its_noon():
    def mean_grey(light):
        small = {"camera.width": 96, "camera.height": 54, f"look.light.{light}.weight": 1e6}
        renderer = StreetRenderer(load_config("street", small).program)
        return np.mean([renderer.render(Seeds(n, n, n)).image for n in range(30)])

    assert mean_grey("night") < 0.5 * mean_grey("noon")


def test_two_cars_of_one_shape_have_their_own_plates(renderer_of):
    camera, look = (
        {"width": 320, "height": 180},
        {"paints": {"sheet": {"variant": {"uniform": [0, 1]}}}},
    )
    scene = {"things": {"car": CAR | {"along_m": 5}}}
    renderer = renderer_of(camera=camera, scene=scene, look=look, sensor=LINEAR)
    one, other = (renderer.render(Seeds(1, seed, 1)) for seed in (1, 2))
    changed = (one.image != other.image).any(axis=2)
    assert changed.sum() > 100 and (one.instance[changed] > 0).mean() > 0.99
