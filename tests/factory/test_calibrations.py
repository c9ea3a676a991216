"""Calibration files as their tools write them."""

import json
import struct

import cv2
import numpy as np
import pytest
from published_lenses import published

from framegate.factory import generate, load_config, open_release, verify
from framegate.gate.errors import InputError
from framegate.renderer import Program

K = np.array([[500.5, 0, 322.25], [0, 498, 237.5], [0, 0, 1]])
D = np.array([[-0.2, 0.05, 0.001, -0.002, 0.01]])
VGA = {"width": 640, "height": 480}


def camera_of(path, name=None, size=None, **keys):
    calibration = {"file": str(path), "name": name, "size": size}
    return load_config("street", {"camera": {"calibration": calibration} | keys}).camera


def numbers_of(camera):
    intrinsics = camera.fx_px, camera.fy_px, camera.cx_px, camera.cy_px
    return camera.lens.model, camera.width, camera.height, *intrinsics, *camera.lens.coefficients


NUSCENES = {"name": "1d31c729b073425e8e0202c5c6e66ee1", "size": [1600, 900]}
# How each is asked for, and then its model, size, fx, cy and last coefficient, as it has them.
REAL = [
    (
        "basalt_double_sphere.json",
        {"name": "cam0"},
        "double_sphere",
        512,
        158.2860,
        256.8894,
        0.59312,
    ),
    ("basalt_double_sphere.json", {"name": 1}, "double_sphere", 512, 157.9183, 255.0249, 0.59255),
    ("colmap_80_cameras.txt", {"name": 2}, "pinhole", 1080, 1820.2354, 959.5, None),
    ("kalibr_equidistant_tumvi.yaml", {"name": "cam0"}, "fisheye", 512, 190.9785, 256.8974, 0.0002),
    (
        "kalibr_equidistant_tumvi.yaml",
        {"name": "cam1"},
        "fisheye",
        512,
        190.4424,
        254.9172,
        0.00033,
    ),
    ("kalibr_radtan.yaml", {}, "opencv", 1280, 863.7280, 385.5291, 0.00057),
    ("kitti_calib_cam_to_cam.txt", {"name": "K_00"}, "opencv", 1392, 984.2439, 233.1966, -0.07234),
    ("kitti_calib_cam_to_cam.txt", {"name": "P_rect_02"}, "pinhole", 1242, 721.5377, 172.854, None),
    (
        "kitti_object_000000.txt",
        {"name": "P2", "width": 1224, "height": 370},
        "pinhole",
        1224,
        707.0493,
        180.5066,
        None,
    ),
    ("mei_euroc_cam0.yaml", {}, "mei", 752, 2138.7619, 248.2764, 0.00067),
    ("nuscenes_calibrated_sensor.json", NUSCENES, "pinhole", 1600, 1266.4172, 491.5071, None),
    (
        "opencv_fisheye_front.yaml",
        {"lens": {"model": "fisheye"}},
        "fisheye",
        960,
        302.4531,
        331.1998,
        0.00841,
    ),
    (
        "opencv_intrinsics.yml",
        {"name": "M1", "lens": {"circle_deg": 71}} | VGA,
        "opencv",
        640,
        534.8033,
        240.6618,
        0,
    ),
    (
        "opencv_intrinsics.yml",
        {"name": "M2", "lens": {"circle_deg": 87}} | VGA,
        "opencv",
        640,
        534.8033,
        242.0532,
        0,
    ),
    ("opencv_left_intrinsics.yml", {}, "opencv", 640, 535.9157, 235.5708, 0.23839),
    ("ros_rational8.ini", {}, "opencv", 640, 369.3446, 203.5925, 0),
    ("ros_usb_cam.yaml", {}, "opencv", 640, 438.7834, 243.7384, 0),
    ("ros_usb_cam.yaml", {"name": "rectified"}, "pinhole", 640, 393.6538, 241.0909, None),
    ("woodscape_front.json", {}, "woodscape", 1280, 339.749, 479.407, -7.201 / 339.749),
]


@pytest.mark.parametrize(("file", "asked", "model", "width", "fx", "cy", "last"), REAL)
def test_a_real_file_projects_as_published_over_its_whole_picture(
    test_data, file, asked, model, width, fx, cy, last
):
    camera = camera_of(test_data / "calibrations" / file, **asked)
    assert (camera.lens.model, camera.width) == (model, width)
    assert (camera.fx_px, camera.cy_px) == pytest.approx((fx, cy), abs=1e-4)
    assert (None, *camera.lens.coefficients)[-1] == pytest.approx(last, abs=1e-5)
    sides = (np.linspace(0, side - 1, 150) for side in (camera.width, camera.height))
    pixels, lens = np.dstack(np.meshgrid(*sides)).reshape(-1, 2), camera.lens_of()
    rays = lens.rays(*pixels.T)
    lit = ~np.isnan(rays[:, 0])
    assert lit.mean() > (0.9 if "circle_deg" in asked.get("lens", {}) else 0.985)
    assert lit.all() or camera.lens.circle_deg or model == "double_sphere"
    assert abs(published(lens, 3 * rays[lit]) - pixels[lit]).max() < 1e-6
    assert abs(lens.project(3 * rays[lit]) - pixels[lit]).max() < 1e-6


@pytest.mark.parametrize(
    ("file", "asked", "says"),
    [
        (
            "opencv_fisheye_front.yaml",
            {},
            "does not say which lens model .* lens: {model: fisheye}",
        ),
        ("opencv_intrinsics.yml", {}, "several cameras; give as `name` one of M1, M2"),
        ("opencv_intrinsics.yml", {"name": "M1"}, "does not say what size"),
        (
            "opencv_intrinsics.yml",
            {"name": 1, "width": 320, "height": 240},
            "far from the middle of 320x240",
        ),
        ("opencv_intrinsics.yml", {"name": 1} | VGA, "k2 = -1.03547, the picture folds over"),
        ("kitti_calib_cam_to_cam.txt", {"name": 2}, "several cameras; .* K_02, P_rect_02"),
        ("kalibr_radtan.yaml", {"name": "cam1"}, "has no camera 'cam1'; .* cam0"),
        ("nuscenes_calibrated_sensor.json", {"name": "CAM_FRONT"}, "2 calibrations; .* token"),
        ("nuscenes_sensor.json", {}, "name calibrated_sensor.json"),
        ("ros_usb_cam.yaml", {"lens": {"model": "fisheye"}}, "is fisheye, but .* is for opencv"),
        ("ros_usb_cam.yaml", {"fx_px": 400}, "camera.fx_px: comes from the calibration"),
        ("ros_usb_cam.yaml", {"size": [320, 240]}, "is for 640x480; to scale it"),
    ],
)
def test_what_a_file_leaves_open_is_asked_for(test_data, file, asked, says):
    with pytest.raises(InputError, match=says):
        camera_of(test_data / "calibrations" / file, **asked)


def write_with_opencv(path, **entries):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in entries.items():
        storage.write(key, value)
    storage.release()
    return path


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize(
    "entries",
    [
        {
            "image_width": 640,
            "image_height": 480,
            "camera_matrix": K,
            "distortion_coefficients": D.T,
        },
        {"imageSize": np.array([640, 480]).astype(np.int32), "cameraMatrix": K, "distCoeffs": D},
        {"width": 640, "height": 480, "K": K, "D": D, "R": np.eye(3), "note": "left: wide"},
    ],
)
def test_what_opencv_writes_is_read_under_its_usual_names(tmp_path, suffix, entries):
    camera = camera_of(write_with_opencv(tmp_path / f"a.{suffix}", **entries))
    assert numbers_of(camera) == ("opencv", 640, 480, 500.5, 498, 322.25, 237.5, *D[0])


def kalibr(model, intrinsics, distortion="none", coefficients=()):
    keys = {"camera_model": model, "intrinsics": intrinsics, "resolution": [640, 480]}
    return json.dumps(
        {"cam0": keys | {"distortion_model": distortion, "distortion_coeffs": coefficients}}
    )


def basalt(kind, **keys):
    lens = {"camera_type": kind, "intrinsics": {"fx": 300, "fy": 301, "cx": 320, "cy": 240} | keys}
    return json.dumps({"value0": {"intrinsics": [lens], "resolution": [[640, 480]]}})


FOUR = [300, 301, 320, 240]
ROS = """
image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [300, 0, 320, 0, 301, 240, 0, 0, 1]}
distortion_model: %s
distortion_coefficients: {rows: 1, cols: 5, data: %s}
"""
INI = """# oST version 5.0 parameters
[image]
width
640
height
480
[narrow_stereo]
camera matrix
300 0 320
0 301 240
0 0 1
distortion
0.1 0.2 0 0 0
"""
KANNALA_BRANDT = """%YAML:1.0
---
model_type: KANNALA_BRANDT
image_width: 640
image_height: 480
projection_parameters: {k2: 0.1, k3: 0.2, k4: 0, k5: 0, mu: 300, mv: 301, u0: 320, v0: 240}
"""
EUROC = """sensor_type: camera
resolution: [640, 480]
camera_model: pinhole
intrinsics: [300, 301, 320, 240] #fu, fv, cu, cv
distortion_model: radial-tangential
distortion_coefficients: [0.1, 0.2, 0, 0]
"""
OTHERS = [
    (EUROC, "opencv", [0.1, 0.2, 0, 0]),
    (kalibr("omni", [0.9, *FOUR], "radtan", [0.1, 0.2, 0, 0]), "mei", [0.9, 0.1, 0.2, 0, 0]),
    (kalibr("ds", [-0.2, 0.6, *FOUR]), "double_sphere", [-0.2, 0.6]),
    (kalibr("eucm", [0.6, 1.1, *FOUR]), "eucm", [0.6, 1.1]),
    (kalibr("pinhole", FOUR), "pinhole", []),
    (basalt("kb4", k1=0.1, k2=0.2, k3=0, k4=0), "fisheye", [0.1, 0.2, 0, 0]),
    (basalt("ucm", alpha=0.6), "eucm", [0.6, 1]),
    (ROS % ("equidistant", [0.1, 0.2, 0, 0, 0]), "fisheye", [0.1, 0.2, 0, 0]),
    (ROS % ("plumb_bob", [0, 0, 0, 0, 0]), "pinhole", []),
    (INI, "opencv", [0.1, 0.2, 0, 0, 0]),
    (KANNALA_BRANDT, "fisheye", [0.1, 0.2, 0, 0]),
    (
        "# cameras\n7 OPENCV_FISHEYE 640 480 300 301 320.5 240.5 0.1 0.2 0 0\n",
        "fisheye",
        [0.1, 0.2, 0, 0],
    ),
]


@pytest.mark.parametrize(("text", "model", "coefficients"), OTHERS, ids=range(len(OTHERS)))
@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_other_cameras_of_the_same_formats(tmp_path, text, model, coefficients, saved):
    (tmp_path / "camera").write_text(text, **saved)
    assert numbers_of(camera_of(tmp_path / "camera")) == (model, 640, 480, *FOUR, *coefficients)


def test_colmaps_binary_form_is_read_past_a_camera_that_cannot_be_drawn(tmp_path):
    field_of_view = struct.pack("<IIQQ5d", 1, 7, 640, 480, 300, 300, 320, 240, 0.9)
    radial = struct.pack("<IIQQ4d", 2, 2, 640, 480, 300, 320, 240, 0.1)
    (path := tmp_path / "cameras.bin").write_bytes(struct.pack("<Q", 2) + field_of_view + radial)
    assert numbers_of(camera_of(path, 2)) == (
        "opencv",
        640,
        480,
        300,
        300,
        319.5,
        239.5,
        0.1,
        0,
        0,
        0,
    )
    with pytest.raises(InputError, match="camera 1: its lens model is 'FOV', and framegate draws"):
        camera_of(path, 1)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "holds no camera as OpenCV"),
        (b"\xff\xd8\xff\xe0", "is not UTF-8 text"),
        (b"<opencv_storage><a></opencv_storage>", "mismatched tag"),
        (b"[" * 100_000, "not as its format has it"),
        (b"a: 1\n" * 300_000, "over the limit of 1 MB"),
        (b"K: [500, 0, 320, 0, 500, 240, 0, 0, 1]", "no distortion_coefficients"),
        (b"K: [500, 2, 320, 0, 500, 240, 0, 0, 1]", "a skew of 2"),
        (b"K: [500, 0, 0, 0, 500, 0, 320, 240, 1]", "is not .*fx, 0, cx"),
        (b"K: [.nan, 0, 320, 0, 500, 240, 0, 0, 1]", "no finite number"),
        (b"cam0: {camera_model: pinhole}", "it has no 'intrinsics'"),
        (b"1 PINHOLE 640 480 500 320 240", "has 4 parameters, not 3"),
    ],
    ids=range(11),
)
def test_a_file_that_is_no_calibration_is_refused_with_the_cause(tmp_path, content, says):
    (tmp_path / "camera").write_bytes(content)
    with pytest.raises(InputError, match=f"camera.calibration.file: camera: .*{says}"):
        camera_of(tmp_path / "camera")


@pytest.mark.parametrize("size", [{"width": 160}, {"height": 120}, {"width": 1280, "height": 720}])
def test_another_size_keeps_every_direction_at_its_place_in_the_picture(tmp_path, size):
    path = write_with_opencv(tmp_path / "a.yml", K=K, D=D)
    whole, scaled = camera_of(path, **VGA), camera_of(path, size=[640, 480], **size)
    assert (scaled.width, scaled.height) == ((160, 120) if len(size) == 1 else (1280, 720))
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (20, 3)) + (0, 0, 2)
    shares = [(c.lens_of().project(points) + 0.5) / (c.width, c.height) for c in (whole, scaled)]
    np.testing.assert_allclose(*shares, atol=1e-12)


@pytest.mark.slow
def test_a_run_keeps_the_values_and_needs_the_files_no_more(tmp_path):
    (own := tmp_path / "own").mkdir()
    write_with_opencv(own / "front.xml", K=K, D=D, **VGA)
    cv2.imwrite(str(own / "car.png"), np.tri(48, 64, -30, np.uint8))
    camera = "{calibration: {file: front.xml}, width: 64, ego: {mask: car.png}}"
    (own / "mine.yaml").write_text(f"extends: dashcam\nframes: 6\ncamera: {camera}")
    folder = generate(own / "mine.yaml", tmp_path / "run", workers=1).folder
    for path in own.iterdir():
        path.unlink()
    assert verify(folder, workers=1).replayed == 6
    assert str(own) not in (folder / "run.json").read_text()
    camera = open_release(folder)[0].camera
    assert (camera.model.name, camera.coefficients.tolist()) == ("opencv", D[0].tolist())
    assert camera.intrinsics[0, 0] == pytest.approx(50.05)


def test_settings_in_any_order_scale_a_calibration_and_null_gives_it_up(tmp_path):
    path = write_with_opencv(tmp_path / "a.yml", K=K, D=D, **VGA)
    settings = ["camera.width=320", f"camera.calibration.file={path}"]
    assert load_config("street", settings).camera == load_config("street", settings[::-1]).camera
    (tmp_path / "mine.yaml").write_text("camera: {calibration: {file: a.yml}}")
    assert load_config(tmp_path / "mine.yaml", ["camera.calibration=null"]).camera.fx_px is None
    with pytest.raises(ValueError, match="get the program from load_config"):
        Program(camera={"calibration": {"file": str(path)}})
