import pytest

from framegate.bench.faults.grading import bench_config
from framegate.bench.faults.suites import select
from framegate.bench.folder.trials import grade_folders


@pytest.mark.slow
def test_faults_are_caught_in_a_plain_folder_unless_they_need_a_replay():
    faults = select([], ["depth-is-range", "swapped-channels", "reused-seeds", "unseeded-noise"])
    clean, found = grade_folders(bench_config("lab", faults, 60), faults, 60, workers=1)
    assert (clean.frames, clean.fired) == (60, {})
    assert [set(one.fired) for one in found] == [
        {"ground", "flat"},
        {"sky"},
        {"dup", "lineage", "near-copy"},
        set(),
    ]
