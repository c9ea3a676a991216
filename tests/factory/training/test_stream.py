import json
import pickle
from itertools import islice

import numpy as np
import pytest
from toy_runs import TOY, toy

from framegate.factory import generate, load_config, open_release, stream
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.provenance.digests import digests_of
from framegate.renderer.data.stack import Stack


def toys(split="train", **options):
    """Of toy.yaml: 50 frames in batches of 20."""
    return stream(TOY, split, **{"renderer": "toys:Toy"} | options)


def numbers(frames):
    return [number for number, _ in frames.numbered()]


def digests(frames):
    found = ((n, digests_of(Stack.of([n], [frame]))) for n, frame in frames.numbered())
    return [(number, int(image[0]), int(labels[0])) for number, (image, labels) in found]


def released(folder, split, where=None):
    rows = open_release(folder, split, where=where).manifest.to_pylist()
    return [(row["frame"], row["image_digest"], row["labels_digest"]) for row in rows]


def test_a_stream_has_the_digests_of_a_release_and_writes_nothing(tmp_path, monkeypatch):
    config = load_config("lab", {"batch_size": 25, "siblings": 2}, frames=60)
    run = generate(config, tmp_path / "run", workers=1).folder
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert digests(stream(config)) == released(run, "train")
    where = "has(person, height_px > 12)"
    assert digests(stream(config, None, where=where)) == released(run, None, where) != []
    assert list(tmp_path.iterdir()) == [run]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["street", "drive", "hidden-child"])
def test_so_do_streets_clips_with_a_rig_and_quotas(name, tmp_path):
    small = {"drive": {"clip.length": 2}, "street": {"camera.width": 160, "camera.height": 90}}
    config = load_config(name, small.get(name, {}) | {"batch_size": 2}, frames=4)
    run = generate(config, tmp_path, workers=1).folder
    assert digests(stream(config, None)) == released(run, None)
    assert len(pickle.dumps(stream(config))) < 1_000_000  # the config, and no library


@pytest.mark.slow
def test_shards_withhold_the_frames_that_a_release_does(tmp_path):
    settings = {"sensor.noise": False, "scene.things": {}, "sensor.exposure": 20, "batch_size": 8}
    config = load_config("lab-naive", settings | {"splits": {"train": 0.5, "test": 0.5}}, frames=24)
    outcome = generate(config, tmp_path, workers=1)
    shards = [stream(config, None, rank=rank, world_size=3) for rank in range(3)]
    assert outcome.withheld
    assert [row for shard in shards for row in digests(shard)] == released(tmp_path, None)


@pytest.mark.parametrize(("renderer", "clause"), [("toys:Coarse", "ground"), ("toys:Stale", "dup")])
def test_no_frame_of_a_refused_batch_is_given_out(renderer, clause):
    given = []
    with pytest.raises(RefusedError, match=f"refused frames 20 to 39:\n  {clause} failed"):
        given.extend(number for number, _ in toys(renderer=renderer).numbered())
    assert given == [number for number in numbers(toys()) if number < 20]


def test_a_fault_in_another_split_refuses_the_batch_too():
    other = "test" if 25 in numbers(toys()) else "train"
    with pytest.raises(RefusedError, match="frame 25"):
        list(toys(other, renderer="toys:Stale"))


@pytest.mark.slow
def test_an_endless_stream_goes_on_as_a_longer_release_does(tmp_path):
    due = open_release(toy(tmp_path, frames=130).folder, "train")
    for frame, stored in zip(islice(toys(endless=True), len(due)), due, strict=True):
        assert np.array_equal(frame.image, stored.image)
    assert numbers(toys(frames=130, start=45)) == [n for n in due.numbers if n >= 45]


@pytest.mark.slow
def test_ranks_share_the_frames_with_no_repeat(monkeypatch):
    shards = [numbers(toys(frames=130, start=25, rank=rank, world_size=3)) for rank in range(3)]
    assert all(shards)
    assert sorted(n for shard in shards for n in shard) == numbers(toys(frames=130, start=25))
    monkeypatch.setenv("RANK", "2")
    monkeypatch.setenv("WORLD_SIZE", "3")
    assert numbers(toys(frames=130, start=25)) == shards[2]


@pytest.mark.slow
def test_a_saved_position_resumes_at_the_next_frame():
    frames, again = toys(shuffle=True), toys(shuffle=True)
    whole = numbers(frames)
    assert sorted(whole) == numbers(toys()) != whole
    for taken in 0, sum(number < 20 for number in whole), len(whole) - 1, len(whole):
        list(islice(frames, taken))
        again.load_state_dict(json.loads(json.dumps(frames.state_dict())))
        assert numbers(again) == whole[taken:]
    assert numbers(again) == whole

    for other in toys(), toys(shuffle=True, seed=8), toys(shuffle=True, rank=0, world_size=2):
        with pytest.raises(InputError, match="no position"):
            other.state_dict()
        with pytest.raises(InputError, match="another stream's"):
            other.load_state_dict(frames.state_dict())
            iter(other)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"split": "val"}, "it has test, train"),
        ({"frames": 5, "endless": True}, "not both"),
        ({"start": 50}, "from 0 to 49"),
        ({"rank": 1}, "give both"),
        ({"rank": 2, "world_size": 2}, "rank < world_size"),
        ({"where": "light == night"}, "record none"),
    ],
)
def test_bad_arguments_are_refused_before_any_iteration(options, problem):
    with pytest.raises(InputError, match=problem):
        toys(**options)


def test_a_batch_that_is_too_large_to_hold_is_refused():
    config = load_config(TOY, {"camera.width": 320, "camera.height": 180, "batch_size": 10_000})
    with pytest.raises(InputError, match=r"batch_size.*over the limit of 4 GB"):
        stream(config, endless=True, renderer="toys:Toy")
