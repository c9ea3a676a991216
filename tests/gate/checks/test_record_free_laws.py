import copy
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from framegate.factory import load_config
from framegate.factory.run.seeding import plan_rows
from framegate.gate.checks import copies
from framegate.gate.checks.alignment.overlay import Outline
from framegate.gate.checks.alignment.rivals import Overlay
from framegate.gate.checks.assumptions import Sensor, of_a_built_in_world
from framegate.gate.clause import Declared, Precision
from framegate.gate.clauses import FOR_ALL_FRAMES, WITHOUT_A_RECORD, clauses_for
from framegate.renderer import Frame, Seeds, StreetRenderer
from framegate.renderer.classes import BUILT_IN_CLASSES
from framegate.renderer.data.lens import Lens
from framegate.renderer.data.stack import Stack
from framegate.renderer.frame import Camera

CLAUSES = {clause.name: clause for clause in FOR_ALL_FRAMES + WITHOUT_A_RECORD}
SETTINGS = [
    "camera.width=192",
    "camera.height=96",
    "sensor.gain=4",
    "scene.things.pedestrians.count=3",
]
PROGRAM = load_config(
    "lab", [*SETTINGS, "look.light.day.sky_blueness=1", "look.light.day.sun_warmth=0"]
).program
DECLARED = Declared(
    PROGRAM.provides() - {"record"},
    PROGRAM,
    stated_assumptions=replace(of_a_built_in_world(BUILT_IN_CLASSES), sky_blue_over_red=(1, 3)),
    sensor=Sensor((4, 4), (4000, 4000), (8, 8), 2.2),
)


@pytest.fixture(scope="module")
def clean():
    renderer = StreetRenderer(PROGRAM)
    return [replace(renderer.render(Seeds(n, n, n)), record=None) for n in range(8)]


@pytest.fixture
def frames(clean):
    return copy.deepcopy(clean)


def test_every_law_measures_and_passes_clean_frames(frames, judge):
    results = judge(list(CLAUSES.values()), DECLARED, frames)
    unpassed = {name: result.status for name, result in results.items() if result.status != "pass"}
    assert unpassed == {"object-image": "skipped"}  # the people are too small


@pytest.mark.parametrize("size", [(1, 1), (2, 9), (40, 3), (7, 7), (8, 8)])
def test_tiny_frames_are_skipped_or_pass(judge, size):
    program = load_config("lab", [f"camera.width={size[0]}", f"camera.height={size[1]}"]).program
    renderer = StreetRenderer(program)
    frames = [replace(renderer.render(Seeds(n, n, n)), record=None) for n in range(4)]
    declared = replace(DECLARED, program=program, sensor=DECLARED.sensor._replace(gain=(1, 4)))
    results = judge(list(CLAUSES.values()), declared, frames)
    assert [result for result in results.values() if result.status == "fail"] == []


def lengths(frame):
    rows, columns = np.indices(frame.depth_mm.shape)
    return np.linalg.norm(frame.camera.rays(columns, rows), axis=-1)


def change(name, how):
    def spoil(frame):
        held = getattr(frame, name)
        new = np.asarray(how(held, frame))
        setattr(frame, name, (np.rint(new) if new.dtype.kind == "f" else new).astype(held.dtype))

    return spoil


def upside_down(frame):
    frame.depth_mm, frame.semantic = frame.depth_mm[::-1], frame.semantic[::-1]


def lens(where, factor=1, plus=0):
    def spoil(frame):
        frame.camera.intrinsics[where] = frame.camera.intrinsics[where] * factor + plus

    return spoil


def opengl_pose(frame):
    frame.camera.world_from_camera *= [1, -1, -1, 1]


def inverted_pose(frame):
    frame.camera.world_from_camera = np.linalg.inv(frame.camera.world_from_camera)


def shrunk_boxes(frame):
    frame.objects["size_m"] /= 2


def moved_boxes(by):
    def spoil(frame):
        frame.objects["box"] += by

    return spoil


def longer_range(frame):
    frame.objects["range_m"] += 0.1


def smoothed(mask, _):
    return Image.fromarray(mask.astype(np.float32) * 40).rotate(
        0.1, Image.Resampling.BILINEAR, translate=(0.4, 0.4)
    )


def noisier(image, _):
    return np.clip(image + np.random.default_rng(0).normal(0, 4, image.shape), 0, 255)


def z_buffer(depth, _):
    return np.where(depth > 0, 60_000 * (1 - 2000 / np.maximum(depth, 2000)), 0)


@pytest.mark.parametrize(
    ("clause", "spoil", "says"),
    [
        ("flat", change("depth_mm", lambda d, f: d * lengths(f)), "depth fits range, not planar z"),
        ("flat", change("depth_mm", lambda d, f: d / lengths(f)), "planar z twice"),
        ("flat", change("depth_mm", z_buffer), "z-buffer"),
        ("ground", change("depth_mm", lambda d, f: d * lengths(f)), "depth fits range"),
        ("ground", change("depth_mm", lambda d, _: d * 10), "depths times 0.1 would fit"),
        ("ground", upside_down, "rows are bottom first"),
        ("ground", opengl_pose, "OpenGL"),
        ("ground", inverted_pose, "the pose is inverted"),
        ("ground", lens(np.s_[[0, 1], [0, 1]], 1.05), "a focal length of 166.3 px would fit"),
        ("ground", lens(np.s_[:2, 2], plus=-0.5), "half a pixel off in x and y"),
        ("precision", change("depth_mm", lambda d, _: d // 256 * 256), "steps of 256 mm"),
        ("precision", change("depth_mm", lambda d, _: np.float16(d / 1e3).astype(float) * 1e3), ""),
        ("clipping", change("depth_mm", lambda d, _: np.minimum(d, 12_000)), "clamped at 12 m"),
        ("boxes", moved_boxes([192, 0, 192, 0]), "leaves the 192x96 image"),
        ("boxes", moved_boxes([192, 0, 0, 0]), "has no area"),
        ("range", shrunk_boxes, "from the centre of its 3D box"),
        ("range", longer_range, "has range_m"),
        ("mask", change("semantic", lambda m, _: np.roll(m, 2, 1)), "off by +2 px in x"),
        ("mask", change("semantic", lambda m, _: np.roll(m, -2, 0)), "off by -2 px in y"),
        ("mask", change("image", lambda m, _: m[::-1]), "rows are bottom first"),
        ("outline", change("depth_mm", lambda m, _: np.roll(m, 1, 1)), "off by -1 px in x"),
        ("blend", change("instance", smoothed), "anti-aliased"),
        ("blank", change("image", lambda m, _: m * 0), "(0, 0, 0) all over"),
        ("blank", change("depth_mm", lambda m, _: m * 0), "depth map is empty"),
        ("sky", change("image", lambda m, _: m[..., ::-1]), "red and blue are swapped"),
        ("noise", change("image", lambda m, _: 255 * (m / 255) ** (1 / 2.2)), "times the least"),
        ("noise", change("image", noisier), "times the most"),
    ],
)
def test_a_fault_fails_its_frame_alone_and_is_diagnosed(frames, judge, clause, spoil, says):
    spoil(frames[2])
    result = judge([CLAUSES[clause]], DECLARED, frames[:4])[clause]
    assert (result.status, result.frames) == ("fail", [2])
    assert says in result.detail


@pytest.mark.parametrize(("clause", "name"), [("mask", "image"), ("silhouette", "depth_mm")])
def test_a_mirrored_map_is_diagnosed(frames, judge, clause, name):
    """Not in every small frame: the horizon and the kerbs fit either way."""
    setattr(frames[3], name, getattr(frames[3], name)[:, ::-1])
    result = judge([CLAUSES[clause]], DECLARED, frames[:4])[clause]
    assert (result.status, result.frames) == ("fail", [3]) and "mirrored" in result.detail


def test_an_image_from_the_next_frame_is_traced_to_it(frames, judge):
    frames[2].image = frames[3].image
    assert "that of frame 3 does" in judge([CLAUSES["mask"]], DECLARED, frames)["mask"].detail


def test_half_a_pixel_between_image_and_masks_shows_when_pooled(frames, judge):
    for frame in frames:
        frame.image = ndimage.shift(frame.image, (0.5, 0.5, 0), order=1, mode="nearest")
    result = judge([CLAUSES["offset"]], DECLARED, frames * 4)["offset"]
    assert result.status == "fail"
    assert "half a pixel off in x and y" in result.detail


@pytest.mark.parametrize("covered", [0.3, 0.45, 0.55])
def test_a_level_horizon_inside_a_pixel_is_no_offset(judge, covered):
    light = np.r_[np.ones(20), covered, np.zeros(20)][:, None, None] * np.ones((400, 3))
    image = np.uint8(255 * light ** (1 / 2.2))
    frame = Frame(image, semantic=np.uint8(light[..., 0] > 0.5))
    declared = Declared(frozenset({"image", "semantic"}))
    results = judge([CLAUSES["mask"], CLAUSES["offset"]], declared, [frame] * 30)
    assert [result.status for result in results.values()] == ["skipped", "skipped"]


def test_images_that_have_nothing_to_do_with_the_masks_fail(frames, judge):
    rng = np.random.default_rng(0)
    unrelated = [
        replace(f, image=rng.integers(256, size=f.image.shape, dtype="u1")) for f in frames * 2
    ]
    assert "no trace" in judge([CLAUSES["offset"]], DECLARED, unrelated)["offset"].detail


def test_missing_read_noise_shows_when_pooled(frames, judge):
    declared = replace(DECLARED, sensor=DECLARED.sensor._replace(read_noise_e=(10, 10)))
    assert judge([CLAUSES["pool"]], declared, frames)["pool"].status == "fail"


@pytest.mark.parametrize(
    ("store", "says"),
    [(lambda d: np.minimum(d, 65_535), "the most that the file can hold"), (np.uint16, "wraps")],
)
def test_sixteen_bits_of_millimetres_overflow(boards, judge, store, says):
    program = load_config("lab", ["camera.width=200", "camera.height=100"]).program
    frame = boards(program, pitch=10, height=10)
    frame.depth_mm = store(frame.depth_mm).astype(np.uint32)
    declared = Declared(frozenset({"depth_mm"}), precision=Precision(depth_top_mm=65_535))
    assert says in judge([CLAUSES["clipping"]], declared, [frame])["clipping"].detail


def test_a_plateau_that_rounding_makes_is_not_clipping(boards, judge):
    frame = boards(PROGRAM)
    frame.depth_mm[:] = np.rint(4116 + 0.2 * np.arange(PROGRAM.camera.width))
    assert len(np.unique(frame.semantic[:, 0])) == 2
    assert judge([CLAUSES["clipping"]], DECLARED, [frame])["clipping"].status == "pass"


def test_a_wall_that_faces_the_camera_is_not_clipping(boards, judge):
    frame = boards(PROGRAM, pitch=0, roll=0)
    wall = (frame.depth_mm == 0) | (frame.depth_mm > 20_000)
    frame.depth_mm[wall], frame.semantic[wall] = 20_000, 12
    results = judge([CLAUSES["clipping"], CLAUSES["precision"], CLAUSES["flat"]], DECLARED, [frame])
    assert {result.status for result in results.values()} == {"pass"}


def test_near_copies_are_found_across_splits_only(frames):
    frames[5].image = (frames[0].image * 0.7 + 20).astype(np.uint8)  # another exposure
    frames[6].depth_mm, frames[6].instance = frames[1].depth_mm, frames[1].instance  # a sibling
    frames[3].image = frames[2].image
    prints = copies.prints_of(Stack.of(range(8), frames))
    assert copies.near_copies(prints, np.arange(8) // 4) == [(5, 0), (6, 1)]
    assert copies.repeats(prints) == [(3, 2)]


@pytest.mark.parametrize("size", [(1, 1), (2, 9), (5, 4), (12, 8)])
def test_tiny_clips_are_skipped_or_pass(judge, size):
    settings = {"camera.width": size[0], "camera.height": size[1], "clip.length": 2}
    settings |= {"labels.flow": True, "labels.normals": True, "rig.right.left_m": -0.5}
    config = load_config("lab", settings, frames=2)
    renderer = StreetRenderer(config.program)
    frames = [replace(renderer.render(s), record=None) for s in plan_rows(config, 0, 2).seeds()]
    provides = config.program.provides() - {"record"}
    declared = Declared(provides, config.program, numbering=config.numbering)
    results = judge(clauses_for(declared), declared, frames)
    assert "warp" in results and [r for r in results.values() if r.status == "fail"] == []


def test_a_scene_of_one_curved_surface_is_no_bent_plane(judge):
    rng, frames = np.random.default_rng(1), []
    for number in range(24):
        camera, away_m = (
            Camera(Lens.of(300, 300, 159.5, 119.5).intrinsics, np.eye(4)),
            rng.uniform(1, 15),
        )
        rays = camera.rays(*np.mgrid[:240, :320][::-1]) * [1, number % 2, 1]  # a cylinder or a ball
        squares, radius = np.square(rays).sum(axis=2), rng.uniform(0.1, 0.9)
        inside = 1 - squares * (1 - radius**2)
        depth_m = away_m * (1 - np.sqrt(inside.clip(0))) / squares * (inside > 0)
        frames.append(Frame(depth_mm=np.uint32(np.rint(1000 * depth_m)), camera=camera))
    declared = Declared(frozenset({"depth_mm", "intrinsics"}))
    assert judge([CLAUSES["flat"]], declared, frames)["flat"].status != "fail"


@pytest.mark.parametrize(("corner_px", "is_refused"), [(0, False), (49, True)])
def test_a_region_is_misplaced_only_on_more_than_one_straight_line(corner_px, is_refused):
    """A kerb that does not show, with paint 8 px beside it; and the same round a corner."""
    edges, contrast = np.zeros((2, 2, 180, 600), np.float32)
    edges[1, 10, 10:190], edges[0, 11 : 11 + corner_px, 190] = 1, 1
    contrast += np.roll(abs(edges), (8, 8), (1, 2))
    rivals = list(Overlay(Outline.of(edges), contrast, "image").partial_rivals())
    assert ["(8 px left) and -8 px in y" in rival.says for rival in rivals] == [True] * is_refused
