"""glTF's materials against closed forms, and through the gate with each kind of camera."""

import numpy as np
import pytest

from framegate.factory import generate, load_config
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import CLASSES
from framegate.renderer.data.archives import digest_of
from framegate.renderer.data.library import ONE_SIDED, REVERSED_BACK, Imported
from framegate.renderer.models.packing import pack
from framegate.renderer.models.shapes import Map, Material, Mesh, Pbr, Shape

SEEDS = Seeds(1, 2, 3)
WHOLE = ((0, 1), (1, 1), (1, 0), (0, 0))


def texture(*rgba, side=16):
    return np.broadcast_to(np.uint8(rgba), (side, side, 4)).copy()


def rough(seed, low=0):
    return np.random.default_rng(seed).integers(low, 256, (32, 32, 4), np.uint8)


BARS = texture(200, 200, 200, 0)
BARS[:, :4, 3] = 255  # the left quarter is solid
TEXTURES = {
    "bars": BARS,
    "leaning": texture(218, 128, 218, 255),  # 45 degrees to the right
    "rising": texture(128, 218, 218, 255),
    "red": texture(255, 0, 0, 255),
    "noise": rough(1),
    "bumps": np.maximum(rough(2, 64), np.uint8([0, 0, 200, 255])),
}


def card(shape, material, x=0.0, repeats=1, sides=REVERSED_BACK, colours=1.0, half=1.0):
    """Upright, 2 m high, and facing +x."""
    corners = [(x, -half, 0), (x, half, 0), (x, half, 2), (x, -half, 2)]
    uvs = np.multiply(WHOLE, repeats)
    shape.add(corners, (1, 0, 0), uvs, [(0, 1, 2), (0, 2, 3)], material, sides, colours)
    return shape


def with_model(shape, base, settings, monkeypatch):
    model = pack([[Mesh("unlabelled", [shape] * 3)]])
    content = Imported(model, {str(name): TEXTURES[name] for name in model.textures})
    monkeypatch.setattr("framegate.factory.assets.importing.import_asset", lambda *_: content)
    asset = {"file": "mine.glb", "label": "car", "height_m": 2}
    config = load_config(base, {"scene.assets.mine": asset} | settings)
    assert config.scene.assets["mine"].digest == digest_of(model)
    return config


@pytest.fixture
def facing(tmp_path, monkeypatch):
    """Gives a frame and its radiance. The model is 4 m ahead, and 2 m spans 50 pixels."""
    (tmp_path / "base.yaml").write_text(
        "camera: {width: 80, height: 80, fx_px: 100, height_m: 1, across: 0}\n"
        "scene: {things: {it: {model: mine, zone: road, side: right, across: 0, along_m: 4}}}\n"
        "look: {light: {day: {fog_per_km: 0, contact: 0, sun_azimuth_deg: 180}}}\n"
    )

    def render(shape, **light):
        settings = {"scene.things.it.heading_deg": light.pop("heading_deg", 180)}
        settings |= {f"look.light.day.{key}": value for key, value in light.items()}
        config = with_model(shape, tmp_path / "base.yaml", settings, monkeypatch)
        renderer, kept = StreetRenderer(config.program), []
        renderer.halos = lambda *given: kept.append(given[-1].copy())
        return renderer.render(SEEDS), kept[0]

    return render


def plain(colour=(0.5, 0.5, 0.5), texture=None, **pbr):
    return Material(colour, texture=texture, pbr=Pbr(**pbr))


def test_a_cut_out_has_holes_in_masks_depth_and_colour(facing):
    frame, radiance = facing(card(Shape(), plain(texture="bars", cutoff=0.5), repeats=2), sun=0)
    whole, _ = facing(card(Shape(), plain(texture="bars"), repeats=2), sun=0)
    none, behind = facing(card(Shape(), plain(), x=0, half=0.001), sun=0)
    assert whole.objects["pixels"] == 2500
    assert frame.objects["pixels"] == frame.objects["amodal_pixels"] == 2 * 6 * 50
    assert np.flatnonzero(frame.instance[40]).tolist() == [*range(15, 21), *range(40, 46)]
    holes = np.s_[16:64, 24:36]
    np.testing.assert_array_equal(frame.depth_mm[holes], none.depth_mm[holes])
    np.testing.assert_array_equal(radiance[holes], behind[holes])


def test_a_cut_out_casts_the_shadow_of_its_solid_part_and_glass_casts_none(facing):
    sun = {"sun_azimuth_deg": 0, "sun_elevation_deg": 30, "shadow_blur_m": 0.01, "sun": 2}

    def shaded(material):
        radiance = facing(card(Shape(), material), **sun)[1][72, :, 1]  # the road before it
        return radiance < 0.5 * radiance[0]

    solid = shaded(plain()).sum()
    assert solid == pytest.approx(65, abs=2)
    assert shaded(plain(texture="bars", cutoff=0.5)).sum() == pytest.approx(solid / 4, abs=2)
    assert not shaded(plain(opacity=0.5)).any()


def test_glass_shows_what_is_behind_it_and_is_labelled_as_its_object(facing):
    def pane(material):
        return facing(card(card(Shape(), plain((0.8, 0.4, 0.2)), x=-0.5), material), sun=0)

    solid, covering = pane(plain((0.1, 0.1, 0.6)))
    behind = facing(card(Shape(), plain((0.8, 0.4, 0.2))), sun=0)[1][40, 40]
    frame, radiance = pane(plain((0.1, 0.1, 0.6), opacity=0.25))
    np.testing.assert_allclose(radiance[40, 40], 0.25 * covering[40, 40] + 0.75 * behind, 1e-5)
    np.testing.assert_array_equal(frame.depth_mm, solid.depth_mm)
    assert frame.semantic[40, 40] == CLASSES["car"]
    tinted = pane(plain((0.1, 0.1, 0.6), opacity=1, transmission=1))[1]
    np.testing.assert_allclose(tinted[40, 40], behind * (0.1, 0.1, 0.6), 1e-5)


def test_vertex_colours_are_blended_as_linear_light(facing):
    white = facing(card(Shape(), plain()), sun=0)[1]
    ends = [(1, 0, 0, 1), (0, 0, 1, 1), (0, 0, 1, 1), (1, 0, 0, 1)]
    shares = facing(card(Shape(), plain(), colours=ends), sun=0)[1][40, 20:60] / white[40, 20:60]
    blue = (np.arange(20, 60) - 14.5) / 50
    np.testing.assert_allclose(shares, np.column_stack([1 - blue, 0 * blue, blue]), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "azimuth_deg", "elevation_deg", "cosine"),
    [("leaning", -135, 1, 1), ("leaning", 135, 1, 0), ("rising", 180, 45, 1)],
)
def test_a_normal_map_points_to_its_images_right_and_top(
    facing, name, azimuth_deg, elevation_deg, cosine
):
    light = {"sun_azimuth_deg": azimuth_deg, "sun_elevation_deg": elevation_deg}
    light |= {"sun": 1, "sun_warmth": 0, "sky": 0.0001}
    radiance = facing(card(Shape(), plain((1, 1, 1), normal=Map(name))), **light)[1]
    assert radiance[40, 40, 1] == pytest.approx(cosine, abs=0.07)  # with the ground's bounce


def test_a_back_is_lit_as_a_front_is_or_not_drawn(facing):
    front = facing(card(Shape(), plain()))[1][40, 40]
    np.testing.assert_allclose(
        facing(card(Shape(), plain()), heading_deg=0)[1][40, 40], front, 1e-5
    )
    assert not facing(card(Shape(), plain(), sides=ONE_SIDED), heading_deg=0)[0].instance.any()


def test_emission_shows_in_the_dark_and_polished_metal_mirrors_the_sky(facing):
    glowing = plain(emissive=(0.5, 0.5, 0.5), emission=Map("red"))
    dark = facing(card(Shape(), glowing), sun=0, sky=0.0001)[1][40, 40]
    np.testing.assert_allclose(dark, (0.5, 0, 0), atol=1e-3)
    gold = plain((1, 0.5, 0), metallic=1, roughness=0)
    mirrored = facing(card(Shape(), gold), sun=0, sky_blueness=0, sun_warmth=0, gloss=0)[1]
    assert mirrored[20, 40, 0] > 2 * mirrored[60, 40, 0]  # the sky above, and the ground below
    np.testing.assert_allclose(mirrored[20, 40] / mirrored[20, 40, 0], (1, 0.5, 0), atol=1e-5)


def everything():
    turned = ((0.0, 3.0, 0.1), (-2.0, 0.5, 0.0))
    maps = {"normal": Map("bumps", turned), "metallic_roughness": Map("noise"), "normal_scale": 0.7}
    maps |= {"emission": Map("noise", turned), "emissive": (0.1, 0.2, 0.0), "metallic": 0.9}
    colours = np.random.default_rng(3).uniform(0.3, 1, (4, 4))
    shape = card(Shape(), plain(texture="noise", cutoff=0.4, **maps), -0.6, 1.5, colours=colours)
    card(shape, plain(texture="bars", cutoff=0.5)._replace(paint="vehicle"), 0.0, 7)
    glass = plain(texture="noise", cutoff=0.1, opacity=0.8, transmission=0.6, roughness=0.2, **maps)
    return card(shape, glass, 0.6, colours=colours)


@pytest.mark.parametrize("base", ["street", pytest.param("dashcam", marks=pytest.mark.slow)])
def test_the_gate_agrees_on_every_kind_of_material(tmp_path, monkeypatch, base):
    things = {"count": 12, "model": "mine", "zone": "road", "along_m": {"uniform": [3, 20]}}
    things |= {"heading_deg": {"uniform": [-180, 180]}, "girth": {"uniform": [0.5, 1.2]}}
    settings = {"scene.things.all_mine": things, "frames": 16, "labels.normals": True}
    settings |= {"camera.width": 160, "camera.height": 90, "camera.fov_deg": 90, "seed": 1}
    config = with_model(everything(), base, settings, monkeypatch)
    assert generate(config, tmp_path / "out", workers=1).passed
