"""Each lens against OpenCV or its published formula, and the lenses that a config refuses."""

import numpy as np
import pytest
from published_lenses import published

from framegate.factory import load_config
from framegate.gate.errors import InputError
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import SKY, UNLABELLED
from framegate.renderer.data.lens import Lens

BROWN = [
    -0.3,
    0.1,
    0.001,
    -0.002,
    -0.01,
    0.02,
    0.01,
    0.003,
    0.001,
    0.002,
    -0.001,
    0.001,
    0.01,
    -0.02,
]
LENSES = [
    ("pinhole", [], 100),
    *(("opencv", BROWN[:count], 90) for count in (4, 5, 8, 12, 14)),
    ("fisheye", [0.05, -0.01, 0.002, -0.0001], 220),
    ("woodscape", [1, -0.094, 0.142, -0.021], 190),
    ("mei", [2.2134, 0.0168, 1.6549, 0.0004, 0.0004], 190),
    ("mei", [0.8], 170),
    ("eucm", [0.63, 1.04], 190),
    ("double_sphere", [-0.17, 0.59], 220),
    ("equirectangular", [], 360),
]


def config_of(model, coefficients, fov_deg, **lens):
    lens |= {"model": model, "coefficients": coefficients}
    return load_config(
        "lab", {"camera": {"width": 96, "height": 64, "fov_deg": fov_deg, "lens": lens}}
    )


@pytest.mark.parametrize(("model", "coefficients", "fov_deg"), LENSES)
def test_a_frames_points_project_onto_their_own_pixels(model, coefficients, fov_deg):
    frame = StreetRenderer(config_of(model, coefficients, fov_deg).program).render(Seeds(1, 2, 3))
    points, hit = frame.points_m(), ~np.isin(frame.semantic, (SKY, UNLABELLED))
    assert np.isnan(points[~hit]).all()
    pixels = np.argwhere(hit)[:, ::-1]
    np.testing.assert_allclose(frame.camera.project(points[hit]), pixels, atol=1e-9)
    np.testing.assert_allclose(published(frame.camera.lens, points[hit]), pixels, atol=1e-9)

    in_world = (
        points @ frame.camera.world_from_camera[:3, :3].T + frame.camera.world_from_camera[:3, 3]
    )
    assert abs(in_world[frame.semantic == 7][:, 2]).max() < 0.001
    is_wide = model not in ("pinhole", "opencv")
    assert (frame.depth_mm is None, frame.range_mm is None) == (is_wide, not is_wide)


@pytest.mark.parametrize(("model", "coefficients", "fov_deg"), LENSES)
def test_the_field_of_view_is_the_angle_between_the_side_edges(model, coefficients, fov_deg):
    lens = config_of(model, coefficients, fov_deg).camera.lens_of()
    x, _, z = lens.rays(np.array([-0.5, 95.5]), 31.5).T
    assert np.degrees(abs(np.arctan2(x, z)).sum()) == pytest.approx(fov_deg, abs=0.1)


@pytest.mark.parametrize("lens", [{"circle_deg": 150}, {}])
def test_outside_the_image_circle_all_is_black_and_unlabelled(lens):
    """Without a declared circle, this model's own horizon makes one."""
    program = config_of("double_sphere", [-0.17, 0.59], 230, **lens).program
    frame = StreetRenderer(program).render(Seeds(1, 2, 3))
    rays = frame.camera.rays(*np.indices((64, 96))[::-1])
    outside = np.isnan(rays[..., 0])
    assert outside[0, 0] and not outside[32, 48]
    assert ((frame.semantic == UNLABELLED) == outside).all()
    assert not frame.image[outside].any() and not frame.range_mm[outside].any()
    assert np.degrees(np.arccos(np.nanmin(rays[..., 2]))) == pytest.approx(
        75 if lens else 125, abs=2
    )


def test_a_point_beyond_the_fold_has_no_pixel_though_the_formula_gives_it_one():
    lens = config_of("opencv", [-0.2, 0, 0, 0], 50).camera.lens_of()
    far_out = np.array([[2.2, 0, 1]])
    assert 0 < published(lens, far_out)[0, 0] < 96
    assert np.isnan(lens.project(far_out)).all()


def test_drawn_values_give_each_scene_its_own_lens_and_constants_stay_exact():
    lens = {"model": "opencv", "coefficients": [{"uniform": [-0.2, -0.1]}, 0.1, 0, 0]}
    camera = {"fx_px": {"uniform": [80, 90]}, "cx_px": 47.123456789, "lens": lens}
    renderer = StreetRenderer(load_config("lab", {"camera": camera}).program)
    one, sibling, other = (renderer.render(Seeds(*s)) for s in ((1, 1, 1), (1, 2, 2), (2, 1, 1)))
    assert one.camera.lens.key == sibling.camera.lens.key != other.camera.lens.key
    drawn = one.record["camera"][0]
    assert one.camera.intrinsics[0].tolist() == [drawn["fx_px"], 0, 47.123456789]
    assert one.camera.coefficients.tolist() == [drawn["k1"], 0.1, 0, 0]


def test_the_resolution_is_finest_at_the_edge_of_a_pinhole():
    lens = Lens.of(500, 500, 500, 0)
    assert lens.px_per_radian(1001, 1) == pytest.approx(500 / np.cos(np.pi / 4) ** 2)


def opencv(*coefficients):
    return {"lens": {"model": "opencv", "coefficients": list(coefficients)}}


@pytest.mark.parametrize(
    ("camera", "says"),
    [
        ({"lens": {"model": "fish"}}, "camera.lens.model: 'fish' is not one of pinhole, opencv"),
        ({"lens": {"coefficients": [1]}}, "pinhole has none"),
        (opencv(0.1, 0, 0), r"opencv has 4 or 5 or 8 or 12 or 14 \(k1, k2, p1"),
        (opencv(0.1, "a", 0, 0), "camera.lens.coefficients.1: needs a number"),
        ({"k1": -0.3}, "camera.k1: unknown key; write lens: {model: opencv"),
        ({"fov_deg": 190}, "camera.fov_deg: .* add lens: {model: fisheye}"),
        (
            opencv(-0.9, 0, 0, 0) | {"fx_px": 80},
            "coefficients: with k1 = -0.9, the picture folds over",
        ),
        (
            opencv(0, -2, 0, 0) | {"fov_deg": 90},
            "fov_deg: with k2 = -2, the lens ends or folds over",
        ),
        (opencv({"uniform": [-0.9, 0]}, 0, 0, 0) | {"fx_px": 80}, "k1 = -0.9, the picture folds"),
        (opencv(0, 0, 0.4, 0) | {"fx_px": 60}, "p1 = 0.4, the picture folds"),
        ({"lens": {"model": "fisheye", "coefficients": [-0.3, 0, 0, 0]}, "fx_px": 40}, "k1 = -0.3"),
        ({"lens": {"model": "fisheye"}, "fx_px": 1.8}, "camera.fx_px: .* it is in pixels"),
    ],
)
def test_a_lens_that_cannot_be_drawn_is_refused_by_name(camera, says):
    with pytest.raises(InputError, match=says):
        load_config("lab", {"camera": camera})


def test_an_image_circle_inside_the_fold_makes_it_harmless():
    camera = opencv(-0.9, 0, 0, 0) | {"fx_px": 80}
    camera["lens"]["circle_deg"] = 50
    assert load_config("lab", {"camera": camera}).camera.lens.circle_deg == 50
