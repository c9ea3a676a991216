"""The optics, the raw sensor and the image processor, against scipy, OpenCV and closed forms."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from framegate.gate.witness.processor import developed
from framegate.renderer import Seeds
from framegate.renderer.numeric.draws import Sampler
from framegate.renderer.record import sensor_table
from framegate.renderer.sensor.metering import meter
from framegate.renderer.sensor.processor import ImageProcessor
from framegate.renderer.sensor.stage import SensorStage
from framegate.renderer.spec.constants import RAW_BLACK, RAW_WHITE
from framegate.renderer.spec.sensor import COLOUR_FILTERS, SensorSection

LINEAR = {"noise": False, "gamma": 1, "blur_px": 0, "auto_exposure": 0, "exposure": 1}
RANDOM = np.random.default_rng(0).random((20, 30, 3), np.float32)
FULL = RAW_WHITE - RAW_BLACK


def capture(radiance, seed=0, **settings):
    """What the sensor reads, and the image."""
    section, seed = SensorSection(**LINEAR | settings), np.uint64(seed)
    draws = Sampler(sensor_table(section)).one_of_each(seed)
    stage = SensorStage(section, *radiance.shape[1::-1])
    radiance = np.array(radiance, np.float32, order="C")
    values, _ = stage(radiance, draws, seed, meter(radiance, np.zeros((0, 0), bool)))
    return values, ImageProcessor(section)(values, draws[0]) if section.raw_output else values


def test_blur_vignetting_and_gamma_agree_with_scipy():
    image, _ = capture(RANDOM, blur_px=1.2, vignetting=0.4, gamma=2.2)
    rows, columns = np.indices((20, 30))
    fall = 1 - 0.4 * ((columns - 14.5) ** 2 + (rows - 9.5) ** 2) / (15**2 + 10**2)
    blurred = gaussian_filter(RANDOM, 1.2, mode="nearest", radius=4, axes=(0, 1))
    assert abs(image - 255 * (blurred * fall[..., None]) ** (1 / 2.2)).max() < 0.52


def test_lateral_colour_magnifies_red_and_shrinks_blue():
    image, _ = capture(RANDOM, lateral_colour_px=2)
    middle, shrink = np.array([9.5, 14.5])[:, None, None], 2 / np.hypot(15, 10)
    for channel, factor in enumerate((1 - shrink, 1, 1 + shrink)):
        sources = middle + (np.indices((20, 30)) - middle) * factor
        due = map_coordinates(RANDOM[..., channel], sources, order=1, mode="nearest")
        assert abs(image[..., channel] - 255 * due).max() < 0.52


WHOLE_CHAIN = {"colour_filter": "rggb", "sharpening": 2, "saturation": 1.5, "jpeg_quality": 40}


@pytest.mark.parametrize("settings", [{}, WHOLE_CHAIN, {"colour_filter": "mono"}])
def test_photon_transfer_recovers_the_gain_and_the_read_noise(settings):
    """EMVA 1288: temporal variance from pairs of flat fields, against the mean."""
    sensor = {"noise": True, "gain": 3, "full_well_e": 1500, "read_noise_e": 5} | settings
    black, full = (RAW_BLACK, FULL) if settings else (0, 255)
    means, variances = [], []
    for level in np.linspace(0.08, 0.7, 12):
        flat = np.full((400, 400, 3), level)
        one, other = (capture(flat, 1000 * level + n, **sensor)[0].astype(float) for n in (0, 1))
        means.append((one + other).mean() / 2 - black)
        variances.append((one - other).var() / 2)
    gain, floor = np.polyfit(means, variances, 1, w=1 / np.array(variances))
    assert gain == pytest.approx(full * 3 / 1500, rel=0.01)
    assert np.sqrt(floor - 1 / 12) / gain == pytest.approx(5, rel=0.03)


@pytest.mark.parametrize("square", COLOUR_FILTERS[2:])
def test_a_bayer_filter_is_named_as_opencv_names_it_and_demosaics_a_ramp_exactly(square):
    ramp = np.tensordot(np.moveaxis(np.indices((20, 30)), 0, 2), [[9, 2, 0], [1, 7, -4]], 1) + 120
    ramp = ramp / 512
    raw, image = capture(ramp, colour_filter=square)
    by_opencv = cv2.demosaicing(raw, getattr(cv2, f"COLOR_Bayer{square.upper()}2RGB"))
    inner = np.s_[2:-2, 2:-2]
    assert abs(by_opencv - (RAW_BLACK + FULL * ramp))[inner].max() <= 1
    assert abs(image - 255 * ramp)[inner].max() < 0.7


def test_a_monochrome_camera_gives_grey_whatever_the_processor_does():
    tinted = {"colour_matrix": [[2, 0, 0], [0, 1, 0], [0, 0, 1]], "red_gain": 2}
    raw, image = capture(RANDOM, **WHOLE_CHAIN | tinted | {"colour_filter": "mono"})
    assert (image == image[..., :1]).all()
    assert abs((raw - RAW_BLACK) / FULL - cv2.cvtColor(RANDOM, cv2.COLOR_RGB2GRAY)).max() < 0.003


def test_the_matrix_the_tone_curve_and_sharpening_do_what_they_say():
    matrix = np.array([[1.3, -0.2, -0.1], [-0.1, 1.2, -0.1], [0, 0.4, 0.6]])
    curve = [0, 0.1, 0.7, 0.9]
    _, image = capture(
        RANDOM / 2 + 0.2, colour_matrix=matrix.tolist(), tone_curve=curve, gamma=2.2, sharpening=0.5
    )
    toned = np.interp(((RANDOM / 2 + 0.2) @ matrix.T) ** (1 / 2.2), np.linspace(0, 1, 4), curve)
    soft = cv2.GaussianBlur(toned, (3, 3), 0, borderType=cv2.BORDER_REPLICATE)
    assert abs(image - 255 * (toned + 0.5 * (toned - soft)).clip(0, 1)).max() < 1.5
    assert np.ptp(capture(RANDOM, saturation=0)[1], axis=2).max() == 0


def test_jpeg_is_what_opencv_makes_at_that_quality():
    plain = capture(RANDOM, tone_curve=[0, 1])[1]
    file = cv2.imencode(".jpg", plain[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    assert (capture(RANDOM, jpeg_quality=60)[1] == cv2.imdecode(file, 1)[..., ::-1]).all()


@pytest.mark.parametrize("seed", range(40))
def test_the_gates_twin_agrees_on_any_raw_values_and_size(seed):
    random = np.random.default_rng(seed)
    section = SensorSection(
        colour_filter=COLOUR_FILTERS[seed % 6],
        colour_matrix=random.uniform(-8, 8, (3, 3)).round(1).tolist() if seed % 5 else None,
        saturation=random.choice([0.5, 3]),
        tone_curve=random.random(random.integers(2, 9)).round(2).tolist(),
        sharpening={"uniform": [0, 4]},
        gamma=random.uniform(1, 3),
    )
    shape = *random.integers(1, 9, 2), 3 if section.raw_output == "raw_rgb" else 1
    raw = random.integers(RAW_WHITE + 1, size=shape, dtype=np.uint16)
    drawn = Sampler(sensor_table(section)).one_of_each(np.uint64(seed))[0]
    image = ImageProcessor(section)(raw if shape[2] == 3 else raw[..., 0], drawn)
    assert (image == developed(section, drawn, raw)).all()


def test_a_halo_holds_its_share_of_the_suns_light_unless_the_sun_is_hidden(renderer_of):
    sun = {"light": {"day": {"sun": 0.002, "sun_azimuth_deg": 0, "sun_elevation_deg": 10}}}
    camera = {"width": 400, "height": 300, "pitch_deg": -10}

    def scattered(**things):
        sensors = (
            LINEAR | {"bloom": bloom, "exposure": 0.2, "saturation": 0} for bloom in (0, 0.3)
        )
        made = (
            renderer_of(camera=camera, look=sun, scene={"things": things}, sensor=s)
            for s in sensors
        )
        without, with_ = (
            each.render(Seeds(1, 2, 3)).raw_rgb[..., 1].astype(float) for each in made
        )
        return (with_ - without) / FULL / 0.2

    halo = scattered()
    assert np.unravel_index(halo.argmax(), halo.shape)[0] in (149, 150)
    assert halo.sum() / 500**2 == pytest.approx(0.3 * 0.002, rel=0.04)
    in_the_way = {
        "model": "bus",
        "zone": "road",
        "along_m": 10,
        "across": 0.2,
        "side": "right",
        "scale": 1.3,
    }
    assert not scattered(bus=in_the_way).any()
