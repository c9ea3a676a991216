"""A chessboard is rendered through a lens, and OpenCV calibrates from the images alone."""

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

from framegate.factory import load_config
from framegate.renderer import Seeds, StreetRenderer

CORNERS, VIEWS, FOCAL_PX = (9, 6), 48, 420.0


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """Upright, with a white margin of one square. Each square is its own pair of triangles."""
    squares = np.pad(
        np.indices((CORNERS[0] + 1, CORNERS[1] + 1)).sum(axis=0) % 2, 1, constant_values=1
    )
    parts = []
    for white in (0, 1):
        corners = np.argwhere(squares == white)[:, None] + [(0, 0), (1, 0), (1, 1), (0, 1)]
        vertices = np.pad(corners.reshape(-1, 2), [(0, 0), (0, 1)])
        faces = (4 * np.arange(len(corners))[:, None, None] + [(0, 1, 2), (0, 2, 3)]).reshape(-1, 3)
        paint = Image.new("L", (1, 1), 230 if white else 40)
        visual = trimesh.visual.TextureVisuals(np.zeros((len(vertices), 2)), image=paint)
        parts.append(trimesh.Trimesh(vertices, faces, visual=visual, process=False))
    trimesh.Scene(parts).export(path := tmp_path_factory.mktemp("board") / "board.glb")
    return str(path)


def within(degrees, of=0):
    return {"uniform": [of - degrees, of + degrees]}


def corners_seen(board, lens, off_axis_deg):
    aim = {"yaw_deg": within(off_axis_deg), "pitch_deg": within(0.6 * off_axis_deg)}
    tilts = {"heading_deg": within(35, 180), "pitch_deg": within(35), "roll_deg": within(20)}
    target = {"model": "chessboard", "along": 0.5, "across": 0.5, "lift_m": 3} | tilts
    settings = {
        "camera": {"width": 800, "height": 600, "fx_px": FOCAL_PX, "lens": lens, "height_m": 3.5},
        "scene": {"camera_distance_m": 1.7, "camera_bearing_deg": 180, "aim_height_m": 3.5},
        **{f"camera.{key}": value for key, value in aim.items()},
        **dict.fromkeys(("scene.slope_deg", "scene.walls", "scene.shelves"), 0),
        "scene.assets.chessboard": {"file": board, "label": "static", "height_m": 1.1},
        "scene.things": {},
        "scene.things.target": target,
        "look.light": {},
        "look.light.even": {"sun": 0, "gloss": 0, "contact": 0},
        "sensor": {"gamma": 1, "blur_px": 0.8, "auto_exposure": 0, "exposure": 10},
    }
    renderer, found = StreetRenderer(load_config("yard", settings).program), []
    for seed in range(VIEWS):
        grey = cv2.cvtColor(renderer.render(Seeds(seed, 0, seed)).image, cv2.COLOR_RGB2GRAY)
        whole, corners = cv2.findChessboardCorners(grey, CORNERS)
        if whole:
            until = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 50, 1e-3
            found.append(cv2.cornerSubPix(grey, corners, (8, 8), (-1, -1), until).reshape(1, -1, 2))
    on_board = np.pad(np.indices(CORNERS).T.reshape(1, -1, 2), [(0, 0), (0, 0), (0, 1)])

    def arguments(views):
        return [on_board.astype(np.float32)] * len(views), views, (800, 600), None, None

    # As in any calibration, a view in which the detector slipped off a corner is left out.
    errors_px = cv2.calibrateCameraExtended(*arguments(found))[-1].ravel()
    kept = [
        view for view, px in zip(found, errors_px, strict=True) if px < 3 * np.median(errors_px)
    ]
    assert len(kept) >= VIEWS / 2
    return arguments(kept)


def check(error_px, matrix, coefficients, k1):
    print(error_px, matrix, coefficients)
    assert error_px < 0.2
    assert matrix.diagonal()[:2] == pytest.approx(FOCAL_PX, rel=0.002)
    assert matrix[:2, 2] == pytest.approx((399.5, 299.5), abs=0.4)
    assert coefficients.flat[0] == pytest.approx(k1, abs=0.005)


@pytest.mark.slow
def test_calibrate_camera_gives_the_lens_back(board):
    lens = {"model": "opencv", "coefficients": [-0.28, 0.09, 0.001, -0.002, 0]}
    check(*cv2.calibrateCamera(*corners_seen(board, lens, 25))[:3], k1=-0.28)


@pytest.mark.slow
def test_fisheye_calibrate_gives_the_lens_back(board):
    lens = {"model": "fisheye", "coefficients": [0.05, -0.01, 0.002, 0]}
    flags = cv2.CALIB_RECOMPUTE_EXTRINSIC | cv2.CALIB_FIX_SKEW
    check(*cv2.fisheye.calibrate(*corners_seen(board, lens, 28), flags=flags)[:3], k1=0.05)
