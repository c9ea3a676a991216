"""A config's own classes, from the file to every export."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from ruamel.yaml import YAML

from framegate.factory import export, generate, load_config, open_release
from framegate.factory.exports.options import Options
from framegate.gate.errors import InputError
from framegate.renderer import Seeds, StreetRenderer

CONFIG = """\
frames: 6
splits: {train: 1}
classes:
  cone: {}
  rubble: {kind: stuff, id: 60}
  lane_marking: {models: [markings]}
  cover: {models: [manhole]}
  worker: {models: [person]}
camera: {width: 320, height: 180, across: 0, pitch_deg: 5}
labels: {visible_min_pixels: 1}
scene:
  crossing: 1
  crossing_at_m: 7
  assets:
    cone: {file: cone.obj, label: cone, height_m: 0.7}
    heap: {file: cone.obj, label: rubble, height_m: 0.4}
  things:
    cones: {count: 2, model: cone, zone: road, along_m: {uniform: [9, 14]}}
    heaps: {model: heap, zone: road, along_m: 15}
    covers: {model: manhole, zone: road, along_m: 4.5, across: 0.3}
    lights: {count: 3, model: traffic_light, side: right, along_m: {uniform: [14, 22]}}
    signs: {model: sign, side: left, along_m: 15, heading_deg: 180}
    people: {model: person, side: left, along_m: 18}
    vans: {model: {choice: {car: 1, truck: 1}}, zone: road, along_m: 30}
"""
CONE = "v 1 0 0\nv -1 0 1\nv -1 0 -1\nv 0 3 0\nf 1 4 2\nf 2 4 3\nf 3 4 1\n"
IDS = {"cone": 34, "cover": 35, "lane_marking": 36, "worker": 37, "rubble": 60}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    (folder / "cone.obj").write_text(CONE)
    (folder / "mine.yaml").write_text(CONFIG)
    return folder / "mine.yaml"


@pytest.fixture(scope="module")
def release(config):
    return generate(config, config.with_name("out"), workers=1).folder


def names_of(frames):
    return [frames.classes[row["label"]] for f in frames for row in f.objects if row["pixels"]]


def test_objects_have_rows_and_stuff_has_only_pixels(release):
    frames = open_release(release)
    assert {name: label for label, name in frames.classes.items() if label > 33} == IDS
    assert set(IDS.values()) <= set(np.unique([frame.semantic for frame in frames]))
    named = set(names_of(frames))
    assert named >= {"cone", "cover", "worker", "traffic_light", "traffic_sign"}
    assert not named & {"rubble", "lane_marking", "person"}
    marked = frames[0].semantic == IDS["lane_marking"]
    assert frames[0].image[marked].mean() > 1.5 * frames[0].image[frames[0].semantic == 7].mean()


def test_a_lights_state_is_the_colour_that_it_shows():
    near = {"model": "traffic_light", "zone": "road", "side": "right", "across": 0, "along_m": 4}
    settings = {"scene.things": {}, "scene.things.light": near, "camera.height_m": 2.9}
    settings |= {"camera.width": 64, "camera.height": 64, "camera.across": 0}
    settings |= {"look.light.day.sun": 0, "look.light.day.sky": 0.01, "sensor.auto_exposure": 0}
    renderer, hues = StreetRenderer(load_config("lab", settings).program), {}
    for seed in range(12):
        frame = renderer.render(Seeds(seed, 1, 1))
        red, green, _ = frame.image[frame.instance > 0].max(axis=0).astype(float)
        hue = "green" if green > red else "amber" if green > red / 2 else "red"
        hues.setdefault(int(frame.objects["state"][0]), set()).add(hue)
    assert hues == {1: {"red"}, 2: {"amber"}, 3: {"green"}}


def test_they_reach_every_export_by_name(release, tmp_path):
    for name in ("coco", "yolo", "kitti", "cityscapes", "webdataset"):
        summary = export(release, name, tmp_path / name)
        assert summary["labelled"]["cone"] == names_of(open_release(release)).count("cone") > 0
    coco = COCO(tmp_path / "coco/annotations/instances_train.json")
    assert coco.getAnnIds(catIds=coco.getCatIds("cone"))
    lights = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds("traffic_light")))
    assert {light["attributes"]["state"] for light in lights} == {"red", "amber", "green"}
    posed = COCO(tmp_path / "coco/annotations/person_keypoints_train.json")
    assert posed.loadAnns(posed.getAnnIds(catIds=posed.getCatIds("worker")))[0]["num_keypoints"]
    names = YAML().load(tmp_path / "yolo/data.yaml")["names"]
    assert names[6:] == ["bicycle", "traffic_light", "traffic_sign", "cone", "cover", "worker"]
    assert "\ncone " in "\n" + (tmp_path / "kitti/training/label_2/000000.txt").read_text()
    trained = np.array(Image.open(min((tmp_path / "cityscapes").rglob("*TrainIds.png"))))
    assert set(trained[open_release(release)[0].semantic == IDS["lane_marking"]]) == {21}


def test_an_export_merges_and_renames_classes_in_boxes_and_masks(release, tmp_path):
    rename = {"car": "vehicle", "truck": "vehicle", "lane_marking": "road", "cone": "pylon"}
    rename["traffic_light.red"] = "red_light"
    options = Options(("vehicle", "pylon", "red_light", "traffic_light"), rename=rename)
    summary = export(release, "cityscapes", tmp_path / "out", options)
    frames, ids = open_release(release), summary["class_ids"]
    named = names_of(frames)
    red = sum(((f.objects["state"] == 1) & (f.objects["pixels"] > 0)).sum() for f in frames)
    assert summary["labelled"] == {
        "vehicle": named.count("car") + named.count("truck"),
        "pylon": named.count("cone"),
        "red_light": red,
        "traffic_light": named.count("traffic_light") - red,
    }
    assert (ids["vehicle"], ids["pylon"], "truck" in ids) == (26, 34, False)
    for frame, path in zip(frames, sorted((tmp_path / "out").rglob("*labelIds.png")), strict=True):
        labels, stored = np.array(Image.open(path)), frame.semantic
        assert ((labels == 7) == np.isin(stored, (7, 36))).all()
        assert ((labels == 26) == np.isin(stored, (26, 27))).all()
        reds = frame.objects["instance"][frame.objects["state"] == 1]
        assert ((labels == ids["red_light"]) == np.isin(frame.instance, reds)).all()


def test_releases_that_number_their_classes_differently_are_joined_by_name(
    config, release, tmp_path
):
    other = load_config(config, ["classes.barrel={}"], frames=1)
    assert other.class_table.ids["cone"] == 35
    generate(other, tmp_path / "other", workers=1)
    export([release, tmp_path / "other"], "cityscapes", tmp_path / "out")
    ids = json.loads((tmp_path / "out/export.json").read_text())["class_ids"]
    labels = np.array(Image.open(max((tmp_path / "out").rglob("*labelIds.png"))))
    assert ((labels == ids["cone"]) == (open_release(tmp_path / "other")[0].semantic == 35)).all()
    assert ids["cone"] == 34 != ids["barrel"]


@pytest.mark.parametrize(
    ("rename", "classes", "says"),
    [
        ({"lorry": "car"}, (), "'lorry' is not one of .*traffic_light.red"),
        ({"car": "a car"}, (), "letters, digits"),
        ({"car": "vehicle"}, ("car",), "'car' is not one of person, rider, vehicle"),
        ({"rubble": "cone"}, ("cone",), "'cone' is not one of"),
    ],
)
def test_a_renaming_that_cannot_hold_is_refused(release, tmp_path, rename, classes, says):
    with pytest.raises(InputError, match=says):
        export(release, "coco", tmp_path / "out", Options(classes, rename=rename))


@pytest.mark.parametrize(
    ("setting", "says"),
    [
        ("scene.assets.cone.label=pylon", r"'pylon' is not one of .*classes: \{pylon: \{\}\}"),
        ("classes.cone.id=60", "cone and rubble both have 60"),
        ("classes.cone.id=7", "34"),
        ("classes.car.id=40", "keeps its id of 26"),
        ("classes.road.kind=object", "cannot be changed"),
        ("classes.lane_marking.kind=object", "must be stuff"),
        ("classes.cone.models=[zebra]", "cone and lane_marking both have zebra"),
        ("classes.cone.models=[sofa]", "'sofa' is not one of"),
        ("classes.cone.models=[sign]", "parts of two classes"),
    ],
)
def test_classes_that_cannot_hold_are_refused(config, setting, says):
    with pytest.raises(InputError, match=says):
        load_config(config, [setting])


def test_signs_can_be_stuff_and_poles_objects(config):
    changed = ["classes.traffic_sign.kind=stuff", "classes.pole.kind=object"]
    frame = StreetRenderer(load_config(config, changed).program).render(Seeds(1, 2, 3))
    assert (frame.semantic == 20).any() and not frame.instance[frame.semantic == 20].any()
    assert (frame.semantic == 17).any() and frame.instance[frame.semantic == 17].all()
