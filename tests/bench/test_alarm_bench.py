import json
from dataclasses import replace
from random import Random

import pytest
from ruamel.yaml import YAML
from typer.testing import CliRunner

from framegate.bench.alarms import counting
from framegate.bench.alarms.configs import THEMES, random_config, wild_knobs
from framegate.factory import load_config
from framegate.factory.cli.app import build_app
from framegate.factory.run import batch


def run(*arguments):
    result = CliRunner().invoke(
        build_app(), ["bench", "alarms", "--workers", "1", "--json", *arguments]
    )
    return result.exit_code, json.loads(result.stdout)


def test_random_configs_are_valid_and_reach_the_corners(tmp_path):
    configs, themes = [], set()
    for seed in range(2 * len(THEMES)):
        named, document = random_config(seed)
        YAML().dump(document, tmp_path / "config.yaml")
        configs.append(load_config(tmp_path / "config.yaml"))
        themes |= set(named)
    assert random_config(7) == random_config(7)
    assert themes == {theme.__name__ for theme in THEMES}
    assert len({config.camera.width for config in configs}) > len(THEMES)
    documents = [random_config(seed)[1] for seed in range(200)]
    assert any(document["frames"] == 1 for document in documents)
    assert any(d["camera"]["width"] == d["camera"]["height"] == 1 for d in documents)


def test_wild_knobs_on_the_street_are_valid():
    street = load_config("street")
    settings = [wild_knobs(Random(seed), street) for seed in range(12)]
    assert sum(key.endswith(".beside") for each in settings for key in each) > 20
    assert all(load_config("street", each) != street for each in settings)


def test_a_count_is_one_run_that_keeps_no_passed_batch(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    held = []
    count = counting.count_in_run(
        "lab",
        load_config("lab", {"batch_size": 30}, frames=90),
        1,
        None,
        lambda _: held.append(len(list(tmp_path.glob("*/run/released/*")))),
    )
    assert (count.frames, count.batches, count.alarms) == (90, 3, [])
    assert "dup" in count.closest and 0 < count.closest["ground"].share <= 1
    assert max(held) == 0 and not any(tmp_path.iterdir())


def test_too_tight_a_tolerance_is_counted_and_its_batch_kept(tmp_path, monkeypatch):
    gate_of = batch.gate_of
    monkeypatch.setattr(
        batch, "gate_of", lambda *a, **k: replace(gate_of(*a, **k), tolerances={"ground": 0.01})
    )
    status, count = run("--frames", "20", "--seed", "5", "--keep", str(tmp_path))
    assert status == 1 and count["refused"] == 1 and "ground" in count["alarms"][0]
    assert any(tmp_path.glob("seed-5/run/quarantine/batch-*/verdict.json"))


def test_each_count_has_a_new_seed_unless_given_one():
    assert run("--frames", "1")[1]["seed"] != run("--frames", "1")[1]["seed"]


@pytest.mark.slow
def test_no_theme_raises_a_false_alarm():
    status, count = run("--random", str(len(THEMES)), "--seed", "0")
    assert (status, count["alarms"]) == (0, [])


@pytest.mark.slow
def test_no_random_clip_or_rig_raises_a_false_alarm():
    status, count = run("--random", "4", "--drives", "--seed", "2")
    assert (status, count["alarms"]) == (0, []) and count["clips"] > 4


@pytest.mark.slow
def test_flow_through_a_panorama_that_outruns_its_rolling_shutter_raises_no_false_alarm():
    status, count = run("--random", "1", "--drives", "--cameras", "--seed", "1019871592269")
    assert (status, count["alarms"]) == (0, [])
