"""Selections are checked against plain numpy on the frames, and mixes against their parts."""

import json
import pickle

import numpy as np
import pytest
from toy_runs import HERE, toy

from framegate.factory import export, generate, load_config, mix, open_release
from framegate.factory.exports.options import Options
from framegate.gate.errors import InputError, RefusedError

LIGHTS = ["dusk", "fog", "night", "noon", "overcast", "rain", "snow"]
JAYWALKERS = list(load_config("street").scene.populations()).index("jaywalkers")


def light(frame):
    return LIGHTS[int(frame.record["look"]["light"][0])]


def shown(frame, label):
    return frame.objects[frame.objects["visible"] & (frame.objects["label"] == label)]


def heights(frame):
    return np.diff(shown(frame, 24)["box"][:, 1::2])


def jaywalks(frame):
    placed = frame.record["instances"]
    rows = placed["owner"][np.isin(placed["instance"], shown(frame, 24)["instance"])] - 1
    return JAYWALKERS in frame.record["things"]["group"][rows]


@pytest.fixture(scope="module")
def street(tilted_street):
    return list(open_release(tilted_street))


@pytest.mark.parametrize(
    ("where", "holds"),
    [
        ("light == noon", lambda f: light(f) == "noon"),
        ("light not in ('noon', fog)", lambda f: light(f) not in ("noon", "fog")),
        ("has(rider)", lambda f: len(shown(f, 25))),
        ("has(person, 30 <= height_px < 50)", lambda f: any(30 <= h < 50 for h in heights(f))),
        (
            "count(car) > 2 and not has(rider)",
            lambda f: len(shown(f, 26)) > 2 > 1 > len(shown(f, 25)),
        ),
        ("has(any, population == jaywalkers)", jaywalks),
        ("has(traffic_light, state == red)", lambda f: 1 in shown(f, 19)["state"]),
        ("-1 < camera.yaw_deg\n or light.sun > 5", lambda f: f.record["camera"]["yaw_deg"][0] > -1),
        (lambda f: f.image is None and len(f.objects) % 2, lambda f: len(f.objects) % 2),
    ],
)
def test_a_selection_has_the_frames_that_meet_it(tilted_street, street, where, holds):
    due = [number for number, frame in enumerate(street) if holds(frame)]
    frames = pickle.loads(pickle.dumps(open_release(tilted_street, where=where)))
    assert 0 < len(due) < len(street)
    assert frames.manifest["frame"].to_pylist() == due
    for frame, number in zip([*frames, frames[-1]], [*due, due[-1]], strict=True):
        assert np.array_equal(frame.image, street[number].image)


@pytest.mark.parametrize(
    ("where", "problem"),
    [
        ("light == nigth", "not a value of light; try dusk"),
        ("light = night", "cannot be read"),
        ("night", "is no condition"),
        ("light > night", "compare it with =="),
        ("has(cyclist)", "not a class of objects; try person, rider"),
        ("has(car, hieght_px > 3)", "not known of an object; try .*height_px"),
        ("camera.heigth_m > 1", "try camera.height_m"),
        ("camera.height_m > 'tall'", "tall is not known of a frame"),
        ("1 == light", "write it first"),
        ("open('x', 'w') == 1", "not known of a frame"),
        ("not " * 450 + "all", "over the limit"),
        ("(" * 900 + ")" * 900, "cannot be read"),
        ("", "cannot be read"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_selection_is_named(tilted_street, where, problem):
    with pytest.raises(InputError, match=problem):
        open_release(tilted_street, where=where)


def test_a_mix_has_its_ratio_all_along_and_no_repeat(tmp_path):
    parts = [open_release(toy(tmp_path / f"{n}", seed=n).folder, "train") for n in (1, 2)]
    mixed = pickle.loads(pickle.dumps(mix(parts, [3, 1])))
    rows = mixed.manifest.to_pylist()
    sources = np.array([row["source"] for row in rows])
    assert np.bincount(sources).tolist() == [len(parts[0]), round(len(parts[0]) / 3)]
    assert abs(np.cumsum(sources - 0.25)).max() < 1
    assert len({frame.image.tobytes() for frame in mixed}) == len(mixed)
    for frame, row in zip(mixed, rows, strict=True):
        own = open_release(tmp_path / f"{row['source'] + 1}")[row["frame"]]
        assert np.array_equal(frame.image, own.image)
    assert len(mix(parts)) == sum(map(len, parts))
    for ratio in [1], [1, 0], [1, float("nan")]:
        with pytest.raises(InputError, match="a number above 0 for each"):
            mix(parts, ratio)
    with pytest.raises(InputError, match="the same split"):
        mix([parts[0], open_release(tmp_path / "2", "test")])


def test_a_mix_is_refused_if_frames_that_it_leaves_out_leak(tmp_path):
    one = toy(tmp_path / "one", renderer="toys:Unmoved").folder
    other = toy(
        tmp_path / "other", {"splits": {"train": 0.2, "test": 0.8}}, renderer="toys:Unmoved"
    ).folder
    with pytest.raises(RefusedError, match="shares images with test"):
        mix([open_release(one, "train"), open_release(other, "train")], [1, 9])
    with pytest.raises(RefusedError, match="shares images with test"):
        export(
            [one, other],
            "yolo",
            tmp_path / "out",
            Options(where=["has(person)", "not has(person)"]),
        )
    with pytest.raises(InputError, match="the same run, and both give"):
        mix([open_release(one, "train"), open_release(one, "train", where="has(person)")])


@pytest.mark.slow
def test_a_mix_numbers_the_classes_of_its_releases_apart(tmp_path):
    parts = []
    for name in "post", "mast":
        settings = {"classes": {name: {}}, "scene.assets.wedge.label": name}
        config = load_config(HERE / "stored/sources/asset.yaml", settings)
        parts.append(open_release(generate(config, tmp_path / name, workers=1).folder))
    mixed = mix(parts)
    for source, name in enumerate(("post", "mast")):
        frames = [mixed[at] for at in np.flatnonzero(mixed.places[:, 0] == source)]
        own = {mixed.classes[label] for frame in frames for label in np.unique(frame.semantic)}
        assert own & {"post", "mast"} == {name}


def test_the_command_balances_one_release_and_tags_each_image(cli, tilted_street, street, tmp_path):
    choice = ("--where", "light == noon", "--where", "light != noon", "--ratio", "1:1")
    status, out, errors = cli(
        "export", tilted_street, tilted_street, *choice, "--format", "coco", "--out", "out"
    )
    assert status == 0 and "Chosen of street" in out, errors
    rows = [json.loads(line) for line in (tmp_path / "out/tags.jsonl").read_text().splitlines()]
    for row in rows:
        tags, frame = row["tags"], street[row["tags"]["source_frame"]]
        assert (tags["source"], tags["light"]) == ("street", light(frame))
        assert np.float32(tags["camera.height_m"]) == frame.record["camera"]["height_m"][0]
    images = json.loads((tmp_path / "out/annotations/instances_train.json").read_text())["images"]
    assert [image["tags"] for image in images] == [r["tags"] for r in rows if r["split"] == "train"]
    at_noon = [image["tags"]["light"] == "noon" for image in images]
    assert 0 < sum(at_noon) == len(at_noon) / 2

    for bad, problem in {
        ("--where", "count(car) > 999"): "selects no frame",
        ("--where", "all", "--where", "all"): "once for each release",
        ("--ratio", "3/1"): "such as 3:1",
        ("--masks", "rle"): "is for coco",
    }.items():
        status, _, errors = cli("export", tilted_street, *bad, "--format", "yolo", "--out", "bad")
        assert (status, problem in errors) == (2, True)


@pytest.mark.slow
def test_a_selection_looks_through_the_camera_that_is_exported(short_drive, tmp_path):
    counts = [
        [f.objects["visible"].sum(), f.rig["rear"].objects["visible"].sum()]
        for f in open_release(short_drive)
    ]
    most = max(rear for _, rear in counts)
    export(
        short_drive, "yolo", tmp_path / "out", Options(camera="rear", where=f"count(any) == {most}")
    )
    found = sorted(int(path.stem) for path in tmp_path.glob("out/images/*/*"))
    ahead, behind = ([n for n, seen in enumerate(counts) if seen[at] == most] for at in (0, 1))
    assert found == behind != ahead
