import numpy as np
import pytest

from framegate.gate.clause import Declared
from framegate.gate.clauses import FOR_ALL_FRAMES
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import ROAD, SIDEWALK, SKY
from framegate.renderer.spec.program import Program

PROGRAM = Program(camera={"width": 96, "height": 48})
DECLARED = Declared(PROGRAM.provides(), PROGRAM)


def failures(results):
    return {name: result for name, result in results.items() if result.status == "fail"}


def test_every_law_measures_and_passes_a_right_frame(boards, judge):
    results = judge(FOR_ALL_FRAMES, DECLARED, [boards(PROGRAM)])
    assert {result.status for result in results.values()} == {"pass"}
    assert results["ground"].measured > 0.9  # the tolerance is the rounding, and no more


def test_no_camera_or_size_raises_a_false_alarm(boards, judge):
    rng = np.random.default_rng(0)
    for _ in range(60):
        width, height = rng.choice([1, 2, 7, 64], 2).tolist()
        lens = {"width": width, "height": height, "fov_deg": float(rng.choice([1, 60, 150]))}
        program = Program(camera=lens)
        poses = rng.uniform([-90, -180, -180, 0.2], [90, 180, 180, 3], (6, 4)).tolist()
        poses += [[0, 0, 0, 0.2], [90, 0, 0, 0.2], [-90, 0, 0, 100], [1, 0, 0, 100]]
        frames = [boards(program, *pose) for pose in poses]
        assert not failures(judge(FOR_ALL_FRAMES, Declared(program.provides(), program), frames))


def put(name, where, value):
    return lambda frame: getattr(frame, name).__setitem__(where, value)


def add(name, where, value):
    return lambda frame: put(name, where, getattr(frame, name)[where] + value)(frame)


def scale_camera(name, where, factor):
    def spoil(frame):
        getattr(frame.camera, name)[where] *= factor

    return spoil


@pytest.mark.parametrize(
    ("spoil", "clause", "says"),
    [
        (add("depth_mm", (47, 3), 2), "ground", "road at (3, 47)"),
        (put("depth_mm", (27, 61), 60_000), "ground", "below the ground"),
        (put("semantic", (20, 61), SIDEWALK), "ground", "above the ground"),
        (put("semantic", (2, 5), ROAD), "horizon", "road at (5, 2)"),
        (put("semantic", (24, 5), SKY), "horizon", "sky at (5, 24)"),
        (put("depth_mm", (0, 9), 5000), "empty", "a depth of 5 m"),
        (put("depth_mm", (40, 9), 0), "empty", "no depth"),
        (put("semantic", (40, 9), 9), "ids", "(9, 40)"),
        (put("instance", (40, 9), 77), "label", "id 77 at (9, 40)"),
        (put("semantic", (40, 9), 26), "label", "car at (9, 40) has no instance id"),
        (put("semantic", (27, 61), 26), "label", "1 pixels of another class"),
        (add("objects", "box", [0, 0, 1, 0]), "label", "its mask's is"),
        (add("objects", "pixels", 1), "label", "counts"),
        (put("objects", "visible", True), "label", "threshold is 20"),
        (put("objects", "instance", [1, 2, 3, 1]), "label", "shares its id"),
        (scale_camera("intrinsics", (0, 0), 1.001), "camera", "not the declared fx 83.1384"),
        (scale_camera("world_from_camera", np.s_[:3, 0], -1), "camera", "mirrored"),
        (scale_camera("world_from_camera", np.s_[:3, :3], 1.001), "camera", "not rigid"),
        (scale_camera("world_from_camera", (0, 3), np.nan), "camera", "not finite"),
    ],
)
def test_one_wrong_value_fails_its_frame_alone(boards, judge, spoil, clause, says):
    frames = [boards(PROGRAM) for _ in range(3)]
    spoil(frames[1])
    result = judge(FOR_ALL_FRAMES, DECLARED, frames)[clause]
    assert (result.status, result.frames) == ("fail", [1])
    assert says in result.detail


def test_rays_a_hundredth_of_a_pixel_off_fail(boards, judge):
    assert "ground" in failures(judge(FOR_ALL_FRAMES, DECLARED, [boards(PROGRAM, offset=0.01)]))


def test_a_promised_map_that_is_missing_fails(boards, judge):
    frame = boards(PROGRAM)
    frame.depth_mm = None
    assert set(failures(judge(FOR_ALL_FRAMES, DECLARED, [frame]))) == {"ground", "empty"}


@pytest.mark.parametrize("across", [-1, 1])
def test_a_kerb_seen_edge_on_is_not_drawn(judge, across):
    lens = {"width": 97, "height": 48, "across": across, "pitch_deg": {"uniform": [-2, 10]}}
    program = Program(camera=lens, scene={"things": {}, "road_width_m": {"uniform": [6, 9]}})
    renderer = StreetRenderer(program)
    frames = [renderer.render(Seeds(n, n, n)) for n in range(40)]
    assert not failures(judge(FOR_ALL_FRAMES, Declared(program.provides(), program), frames))
