"""Scenes with a known answer, and the kernels against slow, obvious twins."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from framegate.factory import load_config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import CLASSES, KEYPOINTS, ROAD, SKY, TERRAIN
from framegate.renderer.data.library import CUT_OUT
from framegate.renderer.data.packed import textures_of
from framegate.renderer.spec.constants import DECAL_BIAS, NEAR_M

SEEDS = Seeds(1, 2, 3)
LINEAR = {"noise": False, "gamma": 1, "blur_px": 0, "auto_exposure": 0, "exposure": 1}


def world_rays(frame):
    rows, columns = np.indices(frame.semantic.shape)
    pose = frame.camera.world_from_camera
    return pose[:3, 3], frame.camera.rays(columns, rows) @ pose[:3, :3].T


def test_the_camera_follows_the_stated_conventions(renderer_of):
    camera = {"yaw_deg": 20, "pitch_deg": 10, "roll_deg": 5, "across": 0.5, "fov_deg": 90}
    seen = renderer_of(camera=camera).render(SEEDS).camera
    ahead = Rotation.from_euler("ZYX", [20, 10, 5], degrees=True).as_matrix()
    np.testing.assert_allclose(seen.intrinsics, [[48, 0, 47.5], [0, 48, 31.5], [0, 0, 1]])
    np.testing.assert_allclose(seen.world_from_camera[:3, 3], [0, 2, 1.4], atol=1e-6)
    np.testing.assert_allclose(seen.world_from_camera[:3, :3], ahead[:, [1, 2, 0]] * [-1, -1, 1])
    assert seen.world_from_camera[2, 2] < 0 < seen.world_from_camera[1, 2]  # down, and to the left


def test_ground_depth_is_the_ray_meeting_the_plane(renderer_of):
    camera = {"pitch_deg": 7, "roll_deg": -9, "fx_px": 70, "fy_px": 90, "cx_px": 40, "cy_px": 25}
    frame = renderer_of(camera=camera, labels={"range_map": True, "normals": True}).render(SEEDS)
    eye, rays = world_rays(frame)
    flat = np.isin(frame.semantic, (ROAD, TERRAIN))
    depth_mm = -1000 * eye[2] / rays[flat][:, 2]
    assert flat.sum() > 2000
    assert abs(frame.depth_mm[flat] - depth_mm).max() <= 0.5001
    assert abs(frame.range_mm[flat] - depth_mm * np.linalg.norm(rays[flat], axis=1)).max() <= 0.5001
    assert (frame.normal[flat] == np.rint(127 * frame.camera.world_from_camera[2, :3])).all()
    assert (frame.semantic[rays[..., 2] >= 0] == SKY).all()


def test_a_pole_casts_the_shadow_that_the_sun_implies(renderer_of):
    """Seen from above, with the sun at 45 degrees on the left, shadow runs right for its height."""
    pole = {"model": "pole", "zone": "road", "across": 0, "along_m": 3, "girth": 3, "variant": 0}
    renderer = renderer_of(
        camera={"height_m": 20, "pitch_deg": 90, "across": 0, "width": 200, "height": 120},
        scene={"road_width_m": 40, "centre_line": "none", "things": {"pole": pole}},
        look={
            "light": {"day": {"sun_azimuth_deg": 90, "sun_warmth": 0, "sky": 0.0001, "gloss": 0}},
            "paints": {"road": {"saturation": 0, "value": 0.8}},
        },
        sensor=LINEAR,
    )
    frame = renderer.render(SEEDS)
    height = renderer.packed.meshes["high"][frame.record["instances"]["mesh"][-1], 2]
    eye, rays = world_rays(frame)
    points = eye + rays * frame.depth_mm[..., None] / 1000
    road, grey = frame.semantic == ROAD, frame.image[..., 1]
    assert np.median(grey[road]) == pytest.approx(255 * 0.8**2 * 0.8 * np.sqrt(0.5), abs=2.5)
    shadow = points[road & (grey < 40)]
    assert shadow[:, 1].min() == pytest.approx(-height, abs=0.3)
    assert shadow[:, 1].max() < 0.3
    assert abs(shadow[:, 0] - 3).max() < 0.4


def cast_every_ray(frame, renderer):
    """Each ray against each triangle, by solving for the point where it meets the plane."""
    eye, rays = world_rays(frame)
    packed, images = renderer.packed, list(textures_of(renderer.library).values())
    order = np.full(frame.semantic.shape, np.inf)
    depth, label, ids = np.zeros(order.shape), np.full(order.shape, SKY), np.zeros(order.shape)
    for instance in frame.record["instances"]:
        mesh, level = packed.meshes[instance["mesh"]], instance["level"]
        points = packed.vertices["position"][mesh["first_vertex"][level] :]
        points, to_world = points[: mesh["vertex_count"][level]], instance["world_from_mesh"]
        points = points @ to_world[:, :3].T + to_world[:, 3] - eye
        for triangle in packed.triangles[mesh["first_triangle"][level] :][
            : mesh["triangle_count"][level]
        ]:
            a, b, c = points[triangle["corners"]]
            if abs(volume := np.linalg.det([a, b, c])) < 1e-12 or (
                volume > 0 and not triangle["two_sided"]
            ):
                continue
            weights = rays @ np.linalg.inv([a, b, c])
            t = 1 / weights.sum(axis=2)
            rank = t / (1 + DECAL_BIAS * mesh["layer"])
            nearer = (weights >= 0).all(axis=2) & (t >= NEAR_M) & (rank <= order)
            if triangle["see_through"] & CUT_OUT and nearer.any():
                uvs = packed.vertices["uv"][mesh["first_vertex"][level] + triangle["corners"]]
                material = packed.materials[triangle["material"]]
                u, v = (weights[nearer] * t[nearer][:, None] @ uvs).T
                alpha = images[material["texture"]][..., 3].astype(float)
                at = np.array([v, u]) * len(alpha) - 0.5
                nearer[nearer] = map_coordinates(alpha, at, order=1, mode="grid-wrap") > 127.5
            order, depth = np.where(nearer, rank, order), np.where(nearer, t, depth)
            label[nearer], ids[nearer] = mesh["label"], instance["instance"]
    return depth, label, ids


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "lens"),
    [
        ("street", "pinhole"),
        ("yard", "pinhole"),
        ("street", "fisheye"),
        ("yard", "equirectangular"),
    ],
)
def test_the_rasteriser_agrees_with_every_ray_against_every_triangle(name, lens):
    camera = {"width": 48, "height": 27, "fov_deg": 60 if lens == "pinhole" else 200}
    settings = {"camera": camera | {"lens": {"model": lens}}}
    renderer = StreetRenderer(
        load_config(
            name, settings | {"scene.behind": False} if name == "street" else settings
        ).program
    )
    frame = renderer.render(Seeds(1, 0, 0))
    assert (frame.camera.rays(0, 13)[2] < 0) == (lens != "pinhole")
    depth, label, ids = cast_every_ray(frame, renderer)
    assert len(np.unique(label)) > 3
    assert (frame.semantic == label).all()
    assert (frame.instance == ids).all()
    assert abs(frame.distance_mm - 1000 * depth).max() <= 0.5001


def test_the_near_plane_cuts_away_what_is_closer(renderer_of):
    renderer = renderer_of(camera={"height_m": 0.2, "fov_deg": 150, "width": 32, "height": 64})
    frame = renderer.render(SEEDS)
    depth, label, _ = cast_every_ray(frame, renderer)
    assert (frame.semantic[-1] == SKY).all()
    assert (frame.semantic == label).all()
    assert abs(frame.distance_mm - 1000 * depth).max() <= 0.5001


def test_an_object_is_described_as_if_nothing_hid_it(renderer_of):
    on_road = {"zone": "road", "across": 0, "side": "right", "variant": 0}
    person = on_road | {"along_m": 12, "heading_deg": 180, "age": "adult", "posture": "standing"}
    car = on_road | {"model": "car", "along_m": 9, "scale": 0.8}
    camera = {"width": 320, "height": 200, "across": 0, "height_m": 1.6}
    alone = renderer_of(camera=camera, scene={"things": {"p": person}}).render(SEEDS)
    behind = renderer_of(camera=camera, scene={"things": {"p": person, "car": car}}).render(SEEDS)
    whole = alone.objects[0]
    hidden = behind.objects[behind.objects["label"] == CLASSES["person"]][0]
    assert hidden["amodal_pixels"] == whole["pixels"] == np.count_nonzero(alone.instance)
    assert hidden["visible_fraction"] == pytest.approx(hidden["pixels"] / whole["pixels"])
    assert 0 < hidden["visible_fraction"] < 0.5
    assert abs(hidden["amodal_box"] - whole["box"]).max() <= 1
    assert 1.6 < whole["size_m"][2] < 1.85
    joints, covered = (
        dict(zip(KEYPOINTS, row["keypoints"], strict=True)) for row in (whole, hidden)
    )
    assert joints["left_shoulder"][0] > joints["right_shoulder"][0]  # it faces the camera
    assert joints["nose"][1] < joints["left_hip"][1] < joints["left_ankle"][1]
    assert [covered["nose"][2], covered["left_knee"][2], joints["left_knee"][2]] == [2, 1, 2]
