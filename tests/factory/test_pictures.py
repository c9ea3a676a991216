"""The user's photographs as surfaces, and panoramas as skies."""

import shutil

import cv2
import numpy as np
import OpenEXR
import pytest
from PIL import Image

from framegate.factory import generate, load_config, open_release, verify
from framegate.factory.pictures.panoramas import read_sky
from framegate.gate.errors import InputError
from framegate.renderer import Seeds, StreetRenderer

SMALL = {"camera.width": 96, "camera.height": 64, "frames": 12}
NEUTRAL = {"look.light.day.sun": 0, "look.light.day.sky_blueness": 0}
NEUTRAL |= {"look.light.day.sun_warmth": 0, "look.light.day.fog_per_km": 0}
NEUTRAL |= {"look.light.day.gloss": 0}


def radiance_of(tmp_path, settings, look_seed=2):
    (tmp_path / "bare.yaml").write_text("scene: {things: {}, centre_line: none}")
    renderer, kept = StreetRenderer(load_config(tmp_path / "bare.yaml", settings).program), []
    renderer.halos = lambda *given: kept.append(given[-1].copy())
    return renderer.render(Seeds(1, look_seed, 3)), kept[0]


def quarters(path, orientation=1):
    """Twice as wide as high: red at the top left, green at the top right, and blue below."""
    pixels = np.zeros((64, 128, 3), np.uint8)
    pixels[:32, :64, 0] = pixels[:32, 64:, 1] = pixels[32:, :, 2] = 188  # half of white, in light
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(pixels, orientation == 6)).save(path, exif=exif)
    return str(path)


def panorama(path, sun=2000.0):
    """Grey, with a sun 30 degrees up, and a red patch 90 degrees to the sun's left."""
    pixels = np.full((180, 360, 3), 2.0, np.float32)
    pixels[60, 200], pixels[65:75, 105:115] = 2 + sun * 100, (4, 1, 1)
    if path.suffix == ".exr":
        OpenEXR.File({}, {"RGB": pixels}).write(str(path))
    else:
        cv2.imwrite(str(path), pixels[..., ::-1])
    return str(path)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_photograph_lies_on_the_road_at_its_size_and_in_its_own_colours(tmp_path, orientation):
    photos = {"file": quarters(tmp_path / "road.png", orientation), "width_m": 4}
    above = {"camera.pitch_deg": 90, "camera.height_m": 5, "camera.across": 0}
    above["scene.behind"] = False  # so that the road starts a whole number of photos back
    settings = SMALL | NEUTRAL | above | {"look.paints.road.photos": photos}
    frame, radiance = radiance_of(tmp_path, settings)
    x, y, _, _ = np.moveaxis(
        np.dstack([frame.points_m(), np.ones((64, 96))]) @ frame.camera.world_from_camera.T, 2, 0
    )
    inside = (abs(x % 2 - 1) < 0.8) & (abs(y % 1 - 0.5) < 0.3)
    due = np.eye(3)[np.where(y % 2 < 1, 2, x % 4 > 2)] * 0.503 * 0.45 * 2.5 / 3
    np.testing.assert_allclose(radiance[inside], due[inside], atol=0.003)


def test_a_photograph_stands_upright_on_a_wall(tmp_path):
    photos = {"file": quarters(tmp_path / "wall.png"), "width_m": 4}
    yard = {"scene.world": "yard", "scene.walls": 1, "scene.camera_distance_m": 0}
    yard |= {"scene.length_m": 8, "scene.camera_aims": 0, "camera.height_m": 1}
    (tmp_path / "yard.yaml").write_text("scene: {things: {}}")
    settings = SMALL | NEUTRAL | yard | {"look.paints.wall.photos": photos}
    frame = StreetRenderer(load_config(tmp_path / "yard.yaml", settings).program).render(
        Seeds(1, 2, 3)
    )
    assert frame.image[42, 60].argmax() == 2 != frame.image[22, 60].argmax()


def test_each_photograph_of_a_folder_is_drawn(tmp_path):
    (tmp_path / "roads").mkdir()
    for colour in ("red", "lime", "blue"):
        Image.new("RGB", (8, 8), colour).save(tmp_path / f"roads/{colour}.jpg")
    photos = {"file": str(tmp_path / "roads"), "width_m": 1, "mirrored": True}
    renderer = StreetRenderer(load_config("lab", {"look.paints.road.photos": photos}).program)
    frames = [renderer.render(Seeds(1, seed, 3)) for seed in range(20)]
    assert {f.image[f.semantic == 7].mean(axis=0).argmax() for f in frames} == {0, 1, 2}


@pytest.mark.parametrize("name", ["sky.hdr", "sky.exr"])
def test_a_panorama_gives_its_sun_and_turns_with_it(tmp_path, name):
    sky = {"look.light.day.picture.file": panorama(tmp_path / name), "look.light.day.fog_per_km": 0}
    light = load_config("lab", sky).look.light["day"]
    assert light.sun_elevation_deg.low == 29.5
    # The sun's irradiance against the sky's: a pixel of one square degree, at that height.
    ratio = 2e5 * np.radians(1) ** 2 * np.cos(np.radians(29.5)) / (2 * np.pi)
    assert light.sun.low / (light.sky.low * 2.5 / 3) == pytest.approx(ratio, rel=0.01)
    assert light.sun_warmth.low == light.sky_blueness.low == 0

    aimed = {"look.light.day.sun_azimuth_deg": -90, "camera.pitch_deg": -20}
    radiance = radiance_of(tmp_path, SMALL | sky | aimed)[1] / (light.sky.low * 2.5 / 3)
    np.testing.assert_allclose(radiance[32, 48], (2, 0.5, 0.5), rtol=0.03)
    np.testing.assert_allclose(radiance[20, 20], 1, rtol=0.03)


def test_the_shared_panoramas_read_as_opencv_reads_them(test_data):
    for path in (test_data / "materials/skies").glob("*.hdr"):
        due = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)[:256, :, ::-1]
        np.testing.assert_array_equal(read_sky(path), due)


@pytest.mark.slow
def test_a_release_passes_replays_without_the_files_and_knows_when_they_change(tmp_path):
    (tmp_path / "in").mkdir()
    quarters(tmp_path / "in/road.png")
    panorama(tmp_path / "in/sky.hdr")
    (config := tmp_path / "in/mine.yaml").write_text(
        "extends: street\nseed: 1\nframes: 12\ncamera: {width: 96, height: 64}\nlook:\n"
        "  light: {noon: {picture: {file: sky.hdr}, sky: {uniform: [0.2, 0.4]}}}\n  paints:\n"
        "    road: {photos: {file: road.png, width_m: 3, mirrored: true}}\n"
        "    wall: {photos: {file: '*.png', width_m: 2}, pattern: {choice: {photo: 1, brick: 1}}}\n"
    )
    generate(config, tmp_path / "out", workers=1)
    assert str(tmp_path) not in (tmp_path / "out/run.json").read_text()
    assert len(open_release(tmp_path / "out")) == 12
    Image.new("RGB", (8, 8)).save(tmp_path / "in/road.png")
    with pytest.raises(InputError, match=r"look\.paints\.road\.photos\.digests"):
        generate(config, tmp_path / "out", workers=1)
    shutil.rmtree(tmp_path / "in")
    assert verify(tmp_path / "out", replay="all").passed


def cut_short(path):
    path.write_bytes(path.read_bytes()[:400])


@pytest.mark.parametrize(
    ("spoil", "says"),
    [
        (lambda path: path.unlink(), "No such file"),
        (lambda path: path.write_text("hello"), "not a Radiance picture"),
        (cut_short, "cut short"),
        (lambda path: cv2.imwrite(str(path), np.ones((9, 9, 3), "f4")), "twice as wide"),
        (lambda path: cv2.imwrite(str(path), np.zeros((8, 16, 3), "f4")), "black"),
        (lambda path: path.write_text("#?RGBE\n\n-Y 99999 +X 199998\n"), "limit of 8,192"),
    ],
)
def test_a_panorama_that_cannot_be_used_says_why(tmp_path, spoil, says):
    file = panorama(tmp_path / "sky.hdr")
    spoil(tmp_path / "sky.hdr")
    with pytest.raises(InputError, match=rf"look\.light\.day\.picture\.file.*{says}"):
        load_config("lab", {"look.light.day.picture.file": file})


def test_keys_that_a_picture_contradicts_are_refused(tmp_path):
    sky = {"look.light.day.picture.file": panorama(tmp_path / "sky.hdr")}
    with pytest.raises(InputError, match="sun_elevation_deg: comes from the picture"):
        load_config("lab", sky | {"look.light.day.sun_elevation_deg": 10})
    with pytest.raises(InputError, match="photo needs `photos"):
        load_config("lab", ["look.paints.road.pattern=photo"])
    photos = {"file": quarters(tmp_path / "road.png"), "width_m": 1}
    with pytest.raises(InputError, match="its pattern is never photo"):
        load_config("lab", {"look.paints.road": {"photos": photos, "pattern": "asphalt"}})
