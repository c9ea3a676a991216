import json

import numpy as np
import pytest
from toy_runs import run_cli

from framegate.bench.learning.canary import count_false_alarms
from framegate.bench.learning.leak import edge_profile, folds_by_split
from framegate.factory import generate
from framegate.factory.exam.sitting import exam


def test_only_the_random_and_copied_splits_put_a_scene_on_both_sides():
    scenes = np.repeat(np.arange(1000, 1600, dtype=np.uint64), 4)
    seen = {
        split: np.mean([np.isin(scenes[test], scenes[train]).mean() for train, test in folds])
        for split, folds in folds_by_split(scenes, 0).items()
    }
    expected = {"random": 1 - 0.2**3, "lineage": 0, "group_k_fold": 0, "copied": 0.3}
    assert seen == pytest.approx(expected, abs=0.01)


def test_an_edge_profile_ignores_exposure():
    image = np.zeros((4, 6, 3))
    image[:, 3:] = 100
    for exposure in (1, 2):
        assert edge_profile(exposure * image) == pytest.approx([0, 0.5**0.5, 0.5**0.5, 0])


@pytest.mark.slow
def test_false_alarms_are_counted_against_the_baseline():
    baseline = np.random.default_rng(0).normal(0.9, 0.005, 30).tolist()
    found = count_false_alarms(baseline, [0.9] * 36 + [0.7, 0.7, 0.7, 0.9, 0.892, 0.892])
    assert [level.alarms for level in found.levels] == [2, 1, 1]


@pytest.mark.slow
def test_the_leak_falls_with_k_and_hides_from_the_detector(monkeypatch, capsys, tmp_path):
    command = ("bench", "leak", "--seeds", 2, "--json", "--out", tmp_path / "leak.html")
    found = json.loads(run_cli(monkeypatch, capsys, *command)[1])
    *memorisers, detector = found["rows"]
    leaks = [row["leak"] for row in memorisers]
    assert leaks[0] > 0.1
    assert leaks[1:] == sorted(leaks[1:], reverse=True) and leaks[-1] < leaks[0] / 2
    assert abs(detector["leak"]) < 0.02
    assert memorisers[0]["copied"] > memorisers[0]["lineage"] + 0.08
    assert found["seen_in_training"]["lineage"] == found["seen_in_training"]["group_k_fold"] == 0
    # The two cut different folds. An AUC near 0.5 on 300 scenes of each kind has this standard
    # error, and so at most has the difference of two, averaged over two seeds.
    error = np.sqrt((1 / 300 + 1 / 300) / 12)
    assert all(abs(row["lineage"] - row["group_k_fold"]) < 3 * error for row in memorisers)
    assert "<svg" in (tmp_path / "leak.html").read_text()


@pytest.mark.slow
def test_a_fault_that_ruins_training_has_a_cost_and_sounds_the_canary(
    monkeypatch, capsys, lab_target
):
    command = ("bench", "faults", "--fault", "flipped-image", "--frames", 50, "--workers", 1)
    found = json.loads(
        run_cli(monkeypatch, capsys, *command, "--exam", "--on", lab_target, "--json")[1]
    )
    control, fault = found["control"]["exam"], found["faults"][0]["exam"]
    assert (control["canary_alarms"], fault["canary_alarms"]) == (0, 3)
    assert min(fault["cost_points"]) > 5


@pytest.mark.slow
def test_the_naive_program_passes_the_gate_and_teaches_less(tmp_path, lab_target):
    full, naive = (
        exam(generate(name, tmp_path / name, frames=600, workers=1).folder, lab_target).result
        for name in ("lab", "lab-naive")
    )
    assert naive.trained.miss_at_10.value > full.trained.miss_at_10.value + 0.08
    assert naive.own_threshold[0].own_miss < 0.05
