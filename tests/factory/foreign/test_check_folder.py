import json
import shutil

import cv2
import h5py
import numpy as np
import OpenEXR
import pytest
from PIL import Image
from pycocotools import mask as coco_masks
from scipy.spatial.transform import Rotation

from framegate.bench.folder.plain import layout_of, write_frame, write_layout
from framegate.factory import generate, load_config
from framegate.factory.foreign.check import CLAUSES
from framegate.factory.foreign.patterns import Pattern
from framegate.factory.store.files import read_json
from framegate.gate.errors import InputError
from framegate.gate.verdict import Verdict
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import BUILT_IN_CLASSES

SETTINGS = ["camera.width=128", "camera.height=64", "scene.things.pedestrians.count=2"]
PROGRAM = load_config("lab", SETTINGS).program
STEMS = [f"{'train' if n < 3 else 'test'}/{n:06d}_{n}" for n in range(4)]


@pytest.fixture(scope="module")
def frames():
    renderer = StreetRenderer(PROGRAM)
    return [renderer.render(Seeds(n, n, n)) for n in range(4)]


@pytest.fixture
def layout(tmp_path, frames):
    for number, frame in enumerate(frames):
        write_frame(tmp_path, BUILT_IN_CLASSES, frame, number, STEMS[number].split("/")[0], number)
    return layout_of(PROGRAM)


def tree(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_right_folder_passes_and_is_read_back_exactly(check, layout, frames):
    found = check(layout)
    assert found.failed == {}
    assert list(found.results) == CLAUSES
    skipped = {name: r.detail for name, r in found.results.items() if r.status == "skipped"}
    assert skipped["range"] == "needs 3D boxes, in the `kitti` format"
    assert skipped["sky"] == "needs `sky.blue_over_red`"
    assert skipped["flow"] == "needs `sequence`; `flow`"
    assert found.passed >= {"ground", "flat", "label", "mask", "outline", "noise", "near-copy"}
    read = found.folder.read(found.entries[1])
    for name in "image", "depth_mm", "instance", "semantic":
        assert np.array_equal(getattr(read, name), getattr(frames[0], name))


def test_the_command_writes_its_files_and_changes_nothing(
    command, layout, tmp_path_factory, tmp_path
):
    Image.new("RGB", (128, 64)).save(tmp_path / f"{STEMS[1]}.image.png")
    (tmp_path / "train/<b>notes").touch()
    path, out = write_layout(tmp_path, layout), tmp_path_factory.mktemp("out")
    before = tree(tmp_path)
    for _ in range(2):  # the second check replaces the first
        status, said = command("check-folder", path, "--out", out)
    assert (status, tree(tmp_path)) == (1, before)
    assert f"{STEMS[1]}.image.png: the image is (0, 0, 0) all over" in said
    assert (out / "failing.txt").read_text() == f"{STEMS[1]}.image.png\n"
    assert "blank" in [r.clause for r in read_json(out / "verdict.json", Verdict).failures]
    page = (out / "report.html").read_text()
    assert "&lt;b&gt;notes" in page and "data:image/webp" in page
    assert json.loads(command("check-folder", path, "--json")[1])["unread"] == ["train/<b>notes"]
    status, said = command("check-folder", path, "--out", tmp_path / "train")
    assert (status, tree(tmp_path)) == (2, before)


@pytest.mark.slow
def test_workers_do_not_change_the_verdict(check, layout, tmp_path, frames):
    for number in range(4, 54):
        write_frame(tmp_path, BUILT_IN_CLASSES, frames[number % 3], number, "train", number)
    one, two = check(layout), check(layout, workers=2)
    assert (one.verdict, one.flaws) == (two.verdict, two.flaws)
    assert len(one.results["dup"].frames) == 50


def resize(path):
    Image.open(path).resize((64, 32), Image.Resampling.NEAREST).save(path)


@pytest.mark.parametrize(
    ("suffix", "damage", "says"),
    [
        ("depth.png", lambda path: path.unlink(), "has no depth file: {} is missing"),
        ("json", lambda path: path.unlink(), "{} is missing"),
        ("image.png", lambda path: path.unlink(), "has no image file to go with it"),
        ("image.png", resize, "{} is 64x32, but most frames are 128x64"),
        ("id.png", resize, "{} is 64x32, but its frame is 128x64"),
        (
            "txt",
            lambda path: path.write_text("9 0.5 0.5 1 1"),
            "class 9, which is not in boxes.names",
        ),
        ("txt", lambda path: path.write_text("0 nan 0.5 1 1"), "box with the sides [nan"),
    ],
)
def test_a_wrong_file_is_named_and_the_rest_are_judged(
    check, layout, tmp_path, suffix, damage, says
):
    damage(tmp_path / (name := f"{STEMS[1]}.{suffix}"))
    found = check(layout)
    assert list(found.failed) == ["files"]
    assert says.format(name) in str(found.flaws[0])
    assert found.results["ground"].status == "pass"


@pytest.mark.parametrize(
    ("suffix", "damage", "says"),
    [
        ("image.png", lambda p: p.write_bytes(p.read_bytes()[:900]), "cannot be read"),
        ("class.png", lambda path: path.write_bytes(b""), "cannot be read"),
        ("depth.png", lambda p: Image.new("L", (128, 64)).save(p), "has one channel"),
        ("txt", lambda path: path.write_text("0 0.5 0.5"), "line 1 is no yolo row"),
        ("json", lambda path: path.write_text('{"k": [1]}'), "has 1 numbers where"),
        ("json", lambda path: path.write_text('{"a": 1}'), "has no 'k'; it holds a"),
    ],
)
def test_a_file_that_cannot_be_read_gives_no_verdict(
    command, layout, tmp_path, suffix, damage, says
):
    damage(tmp_path / (name := f"{STEMS[1]}.{suffix}"))
    status, said = command("check-folder", write_layout(tmp_path, layout))
    assert status == 2 and f"{name} {says}" in said and "Refused" not in said


@pytest.mark.parametrize(
    ("keys", "value", "says"),
    [
        ("depth.files", "{frame}.exr", r"layout.yaml:1: depth.files: {frame}.exr matches no file"),
        ("depth.files", "/data/{frame}.png", "needs a path from `root`"),
        ("depth.files", "{a}/{b}.depth.png", "shares no field"),
        ("depth.meanign", "range", "did you mean meaning"),
        ("depth.meaning", "buffer", "needs near_m"),
        ("ground.classes", ["street"], "'street' is not a name in semantic.classes"),
        ("camera.fov_deg", 60, "exactly one of"),
        ("lineage", "{drive}", "{drive} is not a field of image.files"),
        ("waive", ["flatt"], "did you mean flat"),
        ("root", "nowhere", "is not a folder"),
    ],
)
def test_a_bad_layout_is_refused_by_its_key(check, layout, keys, value, says):
    section, _, key = keys.rpartition(".")
    (layout[section] if section else layout)[key] = value
    with pytest.raises(InputError, match=says):
        check(layout)


def test_a_skipped_clause_that_is_required_is_no_pass(check, layout):
    assert check(layout, require=["sky", "flat"]).failed == {
        "required": "sky must run, but could not"
    }
    with pytest.raises(InputError, match="did you mean ground"):
        check(layout, require=["grund"])


def test_a_check_in_which_nothing_ran_is_no_pass(check, tmp_path):
    np.save(tmp_path / "0.npy", np.ones((4, 4)))
    found = check({"depth": {"files": "*.npy", "meaning": "planar"}})
    assert found.failed == {"required": "no clause could run, and that is no pass"}


def test_a_layout_can_loosen_or_waive_a_clause(check, layout):
    layout["camera"]["origin"] = "corner"
    assert "ground" in check(layout).failed
    assert "ground" not in check(layout | {"tolerances": {"ground": 10}}).failed
    assert check(layout | {"waive": ["ground"]}).results["ground"].status == "skipped"


def test_leaks_across_splits_are_named(check, layout, tmp_path):
    for path in tmp_path.glob(f"{STEMS[0]}.*"):
        shutil.copy(path, tmp_path / "test" / path.name.replace("000000", "000009"))
    copy = tmp_path / "test/000009_0.image.png"
    Image.open(copy).save(copy, "JPEG", quality=85)
    for name in "instance", "boxes", "sensor":
        del layout[name]
    failed = check(layout).failed
    assert set(failed) == {"lineage", "near-copy"}
    assert "is a near-copy of test/000009_0.image.png (test)" in failed["near-copy"]


def test_splits_come_from_globs_or_lists(check, layout, tmp_path):
    del layout["split"]
    assert check(layout | {"splits": {"a": ["train/*"], "b": ["test/*"]}}).verdict.splits == {
        "a": 3,
        "b": 1,
    }
    assert (
        "is in none of the splits" in check(layout | {"splits": {"a": ["train/*"]}}).failed["files"]
    )
    (tmp_path / "fit.list").write_text("".join(f"{stem}.image.png\r\n" for stem in STEMS))
    (tmp_path / "val.list").write_text("000001_1.image\n")
    assert "is in fit and val" in check(layout | {"split_lists": "{split}.list"}).failed["files"]


def save_exr(path, values):
    OpenEXR.File({}, {"Z": np.ascontiguousarray(values)}).write(str(path))


def save_hdf5(path, values):
    with h5py.File(path, "w") as file:
        file["depth"] = values


def save_picture(path, values):
    Image.fromarray(values).save(path)


def z_buffer(metres):
    return np.float32((1 / 0.5 - 1 / np.where(metres > 0, metres, 5000)) / (1 / 0.5 - 1 / 5000))


@pytest.mark.parametrize(
    ("suffix", "save", "encode", "keys"),
    [
        ("exr", save_exr, lambda m: np.float32(np.where(m > 0, m, 1e10)), {"empty": 1e10}),
        ("exr", save_exr, np.float16, {"key": "Z"}),
        ("h5", save_hdf5, lambda m: np.where(m > 0, m * 100, np.inf), {"unit_m": 0.01}),
        ("npy", np.save, lambda m: m[::-1], {"rows": "bottom_first"}),
        ("npy", np.save, z_buffer, {"meaning": "buffer", "near_m": 0.5, "far_m": 5000}),
        ("npy", np.save, lambda m: 1 / np.where(m > 0, m, np.inf), {"meaning": "inverse"}),
        ("png", save_picture, lambda m: np.uint16(np.rint(m * 16)), {"unit_m": 1 / 16}),
        ("tif", save_picture, np.float32, {}),
        ("pfm", lambda path, m: cv2.imwrite(path, m), np.float32, {}),
        (
            "png",
            lambda path, m: cv2.imwrite(path, m),
            lambda m: np.uint16(np.dstack([np.rint(m * 16)] * 3)),
            {"unit_m": 1 / 16},
        ),
        (
            "png",
            lambda path, m: cv2.imwrite(path, m),
            lambda m: np.float32(m)[..., None].view("u1"),
            {"channels": "BGRA", "packed": "float32"},
        ),
        ("npy", np.save, lambda m: np.where(m > 0, m, -np.finfo("f4").max).astype("f4")[None], {}),
        (
            "npy",
            np.save,
            lambda m: 64 / np.tan(np.pi / 6) / 2 / np.where(m > 0, m, np.inf),
            {"meaning": "disparity", "baseline_m": 0.5},
        ),
    ],
)
def test_each_depth_encoding_passes_at_its_own_precision(
    check, layout, frames, tmp_path, suffix, save, encode, keys
):
    for stem, frame in zip(STEMS, frames, strict=True):
        save(tmp_path / f"{stem}.z.{suffix}", encode(frame.depth_mm / 1000))
    layout["depth"] = {
        "files": f"{{split}}/{{frame}}_{{scene}}.z.{suffix}",
        "meaning": "planar",
    } | keys
    is_coarse = encode(np.ones((1, 1))).itemsize == 2  # so small a picture then shows no bend
    assert check(layout, require=["ground", "empty", *["flat"] * (not is_coarse)]).failed == {}


def test_an_undeclared_empty_value_is_named(check, tmp_path):
    np.save(tmp_path / "0.npy", np.full((4, 4), 1e10))
    assert (
        "depth.empty" in check({"depth": {"files": "*.npy", "meaning": "planar"}}).failed["files"]
    )


def test_colour_coded_masks_and_jpeg_images_pass(check, layout, frames, tmp_path):
    palette = np.random.default_rng(0).integers(256, size=(256, 3), dtype=np.uint8)
    for stem, frame in zip(STEMS, frames, strict=True):
        Image.fromarray(frame.image).save(tmp_path / f"{stem}.image.png", "JPEG", quality=60)
        Image.fromarray(palette[frame.instance]).save(tmp_path / f"{stem}.id.png")
        classes = Image.fromarray(frame.semantic)
        classes.putpalette(palette.tobytes())
        classes.save(tmp_path / f"{stem}.class.png")
    colours = [f"#{colour.tobytes().hex()}" for colour in palette]
    layout["semantic"]["classes"] = {
        colours[label]: name for label, name in BUILT_IN_CLASSES.names.items()
    }
    layout["instance"]["background"] = colours[:1]
    found = check(layout, require=["ids", "label", "ground", "mask"])
    assert found.failed == {}
    assert found.results["noise"].detail == "needs images that are not JPEG"
    mask = tmp_path / f"{STEMS[0]}.class.png"
    Image.open(mask).convert("RGB").rotate(0.3, Image.Resampling.BILINEAR).save(mask)
    assert "are of no known class" in check(layout).failed["ids"]


@pytest.mark.parametrize(
    ("keys", "their_world", "their_camera"),
    [
        ({"axes": "opengl"}, np.eye(3), np.diag([1, -1, -1])),
        ({"axes": "opengl", "up": "y"}, [[0, -1, 0], [0, 0, 1], [-1, 0, 0]], np.diag([1, -1, -1])),
        ({"axes": "unity"}, [[0, -1, 0], [0, 0, 1], [1, 0, 0]], np.diag([1, -1, 1])),
        ({"axes": "unreal"}, np.diag([1, -1, 1]), [[0, 1, 0], [0, 0, -1], [1, 0, 0]]),
        ({"axes": "ned"}, np.diag([1, -1, -1]), [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
        ({"axes": "flu"}, np.eye(3), [[0, -1, 0], [0, 0, -1], [1, 0, 0]]),
    ],
)
def test_each_pose_convention(check, layout, frames, tmp_path, keys, their_world, their_camera):
    for stem, frame in zip(STEMS, frames, strict=True):
        pose = frame.camera.world_from_camera
        turn = Rotation.from_matrix(their_world @ pose[:3, :3] @ their_camera)
        held = {
            "at": (100 * (their_world @ pose[:3, 3])).tolist(),
            "q": np.roll(turn.as_quat(), 1).tolist(),
        }
        (tmp_path / f"{stem}.json").write_text(
            json.dumps({"eyes": [held], "k": frame.camera.intrinsics.tolist()})
        )
    spec = {"position": "eyes.0.at", "quaternion": "eyes.0.q", "order": "wxyz", "unit_m": 0.01}
    layout["camera"]["pose"] = {"files": layout.pop("sensor")["frame_gain"]["files"]} | spec | keys
    assert check(layout, require=["ground"]).failed == {}


def test_with_only_a_height_the_tilt_comes_from_the_ground(check, layout, frames, tmp_path):
    del layout["camera"]["pose"]
    layout["camera"]["height_m"] = frames[3].camera.world_from_camera[2, 3]
    assert check(layout).results["ground"].frames == [1, 2, 3]  # all but test/, which sorts first


@pytest.fixture
def coco(layout, frames, tmp_path):
    data = {"images": [], "annotations": []}
    data["categories"] = [
        {"id": label, "name": name} for label, name in BUILT_IN_CLASSES.names.items()
    ]
    for number, (stem, frame) in enumerate(zip(STEMS, frames, strict=True)):
        data["images"].append(
            {"id": number, "file_name": f"{stem}.image.png", "width": 128, "height": 64}
        )
        for thing in frame.objects[frame.objects["pixels"] > 0]:
            runs = coco_masks.encode(np.asfortranarray(frame.instance == thing["instance"]))
            row = {"image_id": number, "category_id": int(thing["label"])}
            row |= {"bbox": coco_masks.toBbox(runs).tolist()}
            data["annotations"].append(row | {"segmentation": {"counts": runs["counts"].decode()}})
    layout["boxes"] = {"format": "coco", "files": "coco.json"}
    return data


@pytest.mark.parametrize("masks", ["own", "coco", "classes only"])
@pytest.mark.parametrize(
    ("spoil", "clause"),
    [
        (lambda data: None, None),
        (lambda data: data["annotations"][0]["bbox"].__setitem__(3, 64), "label"),
        (lambda data: data["annotations"][0].update(category_id=28), "label"),
        (lambda data: data["annotations"].pop(0), "label"),
        (lambda data: data["images"][0].update(width=64, height=128), "files"),
        (lambda data: data["images"].append({"id": 9, "file_name": "gone.png"}), "files"),
    ],
)
def test_coco_boxes_against_masks(check, layout, coco, tmp_path, masks, spoil, clause):
    spoil(coco)
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    if masks != "own":
        del layout["instance"]
        layout["boxes"]["masks"] = masks == "coco"
    assert set(check(layout).failed) - {"boxes"} == {clause} - {None}


def test_kitti_boxes_in_the_wrong_axes_fail_range(check, layout, frames, tmp_path):
    def write(order):
        for stem, frame in zip(STEMS, frames, strict=True):
            pose, lines = frame.camera.world_from_camera, []
            for thing in frame.objects[frame.objects["visible"]]:
                foot = (thing["centre_m"] - pose[:3, 3]) @ pose[:3, :3] + [
                    0,
                    thing["size_m"][2] / 2,
                    0,
                ]
                numbers = [0, 0, 0, *thing["box"], *thing["size_m"][::-1], *foot[order], 0]
                lines.append(" ".join([BUILT_IN_CLASSES.names[thing["label"]], *map(str, numbers)]))
            (tmp_path / f"{stem}.txt").write_text("\n".join(lines))

    layout["boxes"]["format"] = "kitti"
    write([0, 1, 2])
    assert check(layout, require=["range"]).failed == {}
    write([2, 0, 1])
    assert list(check(layout).failed) == ["range"]


def test_the_layouts_for_our_own_exports_pass(command, tmp_path):
    config = load_config("lab", [*SETTINGS, "splits={train: 0.5, test: 0.5}"], frames=12)
    generate(config, tmp_path / "release", workers=1)
    for kind in "coco", "yolo", "kitti", "cityscapes":
        assert (
            command("export", tmp_path / "release", "--format", kind, "--out", tmp_path / kind)[0]
            == 0
        )
        (path := tmp_path / kind / "layout.yaml").write_text(
            command("check-folder", "--init", kind)[1]
        )
        status, said = command("check-folder", path, "--require", "near-copy")
        assert status == 0 and "Passed: 12 frames" in said, said


def test_the_layouts_for_carla_and_blenderproc_read_their_files(check, command, frames, tmp_path):
    frame, tags = frames[0], np.zeros(256, np.uint8)
    tags[[7, 8, 23, 24]] = 1, 2, 11, 12
    metres = np.where(frame.depth_mm > 0, frame.depth_mm / 1000, 1e10)
    packed = np.rint(np.minimum(metres / 1000, 1) * (2**24 - 1)).astype("<u4")
    maps = {"rgb": frame.image, "depth": packed.view("u1").reshape(64, 128, 4)}
    maps["semantic"] = np.dstack([tags[frame.semantic], *np.zeros((2, 64, 128), "u1")])
    for name, pixels in maps.items():
        (tmp_path / name).mkdir()
        Image.fromarray(pixels).save(tmp_path / name / "000100.png")
    height = f"height_m: {frame.camera.world_from_camera[2, 3]}"
    text = command("check-folder", "--init", "carla")[1].replace("fov_deg: 90", "fov_deg: 60")
    assert check(text.replace("height_m: 1.6", height), require=["ground", "ids"]).failed == {}
    with h5py.File(tmp_path / "0.hdf5", "w") as file:
        file["colors"], file["depth"] = frame.image, np.float32(metres)
        file["category_id_segmaps"], file["instance_segmaps"] = np.int64(
            [frame.semantic, frame.instance]
        )
    text = command("check-folder", "--init", "blenderproc")[1]
    assert check(text, require=["flat", "mask", "outline"]).failed == {}


def test_patterns_hold_repeated_fields_and_skip_hidden_files(tmp_path):
    for name in "a/x/1_a.png", "a/1_a.png", "a/x/2_b.png", "a/x/._1_a.png", "[b]/1_[b].png":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = Pattern("{view}/**/*_{view}.png").find(tmp_path)
    assert sorted(found) == ["[b]/1_[b].png", "a/1_a.png", "a/x/1_a.png"]
    assert list(Pattern("[b]/{frame}.png").find(tmp_path)) == ["[b]/1_[b].png"]
