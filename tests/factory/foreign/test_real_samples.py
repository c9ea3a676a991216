"""Public samples of other generators' output, as they are, and faults reported in the field."""

import runpy
import shutil

import numpy as np
import pytest
from PIL import Image

from framegate.gate.checks.causes import cause_in

pytestmark = pytest.mark.slow

SYNTHIA = ["depth.meaning=planar", "depth.unit_m=0.01", "depth.empty=65535", "camera.fx_px=532.74"]


@pytest.mark.parametrize(
    ("name", "settings", "generator", "passes"),
    [
        ("tartanair", [], "TartanAir", {"flat", "precision", "reprojection", "flow", "warp"}),
        ("synthia", SYNTHIA, "an unknown generator", {"flat", "precision", "silhouette"}),
        ("nvisii", [], "NViSII", {"mask", "outline", "silhouette", "object-depth"}),
        ("shift_carla", [], "CARLA", {"flat", "ids", "empty", "mask", "label"}),
        ("unity_default", [], "Unity Perception (SOLO)", {"label", "mask", "camera"}),
        ("unity_solo", [], "Unity Perception (SOLO)", {"flat", "label", "mask", "outline"}),
    ],
)
def test_a_right_sample_is_recognised_and_passes(
    checked, test_data, name, settings, generator, passes
):
    found = checked(test_data / "foreign" / name, settings=settings)
    assert (found.described.generator, found.failed) == (generator, {})
    assert found.passed >= passes


@pytest.mark.parametrize(
    ("name", "settings", "clause", "says"),
    [
        ("bop", [], "outline", "Cause: it is off by -1 px in y"),
        ("replicator", [], "blank", "it is black"),
        ("blenderproc_rescaled", [], "flat", "Cause: planes are straight only once a constant"),
        ("blenderproc_normals", [], "unit-normals", "Cause: the normals are constant"),
        ("unity_solo", ["depth.meaning=planar"], "flat", "Cause: depth fits range, not planar z"),
        ("tartanair", ["depth.relative_step=0"], "precision", "a coarser type"),
        ("tartanair", ["camera.pose.axes=opencv"], "reprojection", "as in north-east-down"),
        ("tartanair", ["camera.pose.order=wxyz"], "reprojection", "fit with order: xyzw"),
        ("tartanair", ["camera.fov_deg=70"], "reprojection", "a focal length of 320"),
        ("tartanair", ["camera.pose.unit_m=0.1"], "reprojection", "scale is 10."),
        (
            "shift_carla",
            ["boxes.required_for=[person]", "boxes.min_pixels=30"],
            "label",
            "33 person",
        ),
    ],
)
def test_a_wrong_sample_is_refused_with_its_cause_first(
    checked, test_data, name, settings, clause, says
):
    first = checked(test_data / "foreign" / name, settings=settings).verdict.results[0]
    assert (first.clause, first.status) == (clause, "fail") and says in first.detail


def test_contradictory_readings_do_not_both_pass(checked, test_data):
    planar = checked(test_data / "foreign/nvisii", settings=["depth.meaning=planar"])
    assert "flat" not in planar.passed


def test_it_asks_for_what_no_file_says(command, test_data):
    status, said = command("check-folder", test_data / "foreign/synthia")
    assert status == 2 and "--set depth.meaning=" in said
    status, said = command("check-folder", test_data / "foreign/blenderproc_rescaled")
    assert status == 1 and "No file says:\n  the lens: add --set camera.fov_deg=" in said


@pytest.mark.parametrize(("name", "images"), [("nvisii", "*[0-9].png"), ("tartanair", "image*/*")])
@pytest.mark.parametrize(("x", "y"), [(1, 0), (0, -2), (-4, 0), (0, 4), (5, -3), (-8, 8)])
def test_a_shifted_image_is_named_with_its_direction_and_size(
    checked, test_data, tmp_path, name, images, x, y
):
    folder = shutil.copytree(
        test_data / "foreign" / name, tmp_path / name, copy_function=shutil.copyfile
    )
    for path in folder.glob(images):
        Image.fromarray(np.roll(np.asarray(Image.open(path)), (y, x), (0, 1))).save(
            path, compress_level=1
        )
    causes = [cause_in(detail) for detail in checked(folder).failed.values()]
    moves = [f"{-move:+d} px in {axis}" for move, axis in ((x, "x"), (y, "y")) if move]
    assert causes[0] and all(cause.count("px in") == len(moves) for cause in causes if cause)
    assert all(move in cause for move in moves for cause in causes if cause)


CAUSES = {
    "warped-image": "barrel lens distortion",
    "unapplied-lens": "distortion was not applied",
    "late-pose": "one step late",
    "long-depth": "depths times 0.9091",
    "see-through": "car 1 is missing from the depth",
    "stray-pixels": "car 5 has stray pixels",
    "negated-flow": "x is negated",
    "gamma-normals": "went through a display gamma",
    "default-intrinsics": "intrinsics are wrong",
}


@pytest.fixture(scope="module")
def recipes(test_data):
    script = runpy.run_path(test_data.parent / "faulty_folders.py")
    return script, [script["cast"](step) for step in range(4)]


@pytest.mark.parametrize(
    "name", ["clean", "clean-clip", "clean-no-ground", "clean-barrel", *CAUSES]
)
def test_a_fault_from_the_field_is_refused_with_its_cause_first(checked, recipes, tmp_path, name):
    (script, frames), (change, layout) = recipes, recipes[0]["RECIPES"][name]
    script["write"](
        tmp_path, [frame | change(frame, step) for step, frame in enumerate(frames)], layout
    )
    failed = list(checked(tmp_path).failed.values())
    assert CAUSES[name] in cause_in(failed[0]) if name in CAUSES else not failed


def test_a_car_that_is_missing_from_the_depth_shows_without_its_id(checked, recipes, tmp_path):
    script, _ = recipes
    frame, bare = (script["cast"](0, solids=script["SOLIDS"][:count]) for count in (1, 0))
    script["write"](tmp_path, [frame | {"z": bare["z"]}], {"instance": None, "boxes": None})
    assert "a car is missing from the depth" in checked(tmp_path).failed["object-depth"]
