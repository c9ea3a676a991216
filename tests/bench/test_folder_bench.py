import pytest

from framegate.bench.faults.grading import bench_config
from framegate.bench.faults.suites import select
from framegate.bench.folder.spoiling import SETTINGS, SPOILERS
from framegate.bench.folder.trials import grade_folders
from framegate.factory import load_config


@pytest.mark.slow
def test_faults_are_caught_in_a_plain_folder_unless_they_need_a_replay():
    faults = select([], ["depth-is-range", "swapped-channels", "reused-seeds", "unseeded-noise"])
    clean, found = grade_folders(bench_config("lab", faults, 60), [f.name for f in faults], 60, 1)
    assert (clean.frames, clean.fired) == (60, {})
    assert [set(one.fired) for one in found] == [
        {"ground", "flat"},
        {"sky"},
        {"dup", "lineage", "near-copy"},
        set(),
    ]


@pytest.mark.slow
def test_each_fault_in_finished_clips_is_refused_with_its_cause_first():
    small = {"camera.width": 480, "camera.height": 270, "rig.lidar.lidar.firings": 512}
    config = load_config("drive", SETTINGS | small, frames=4, seed=7)
    clean, found = grade_folders(config, list(SPOILERS), 4, workers=1, spoilers=True)
    assert clean.fired == {}
    assert {one.name: one.first for one in found if not one.named} == {}


def test_a_road_that_climbs_as_declared_passes_at_the_side_of_the_picture():
    """There a point is much further away than its depth."""
    steep = {"camera.yaw_deg": 40, "camera.fov_deg": 90, "scene.grade": 0.15, "scene.climb_at_m": 3}
    clean, _ = grade_folders(load_config("lab", steep, frames=8), [], 8, workers=1)
    assert (clean.frames, clean.fired) == (8, {})
