"""A run of clips keeps each clip whole, however it is batched or extended."""

import numpy as np
import pytest
from simple_streets import SPARSE_AND_PLAIN
from toy_runs import manifest

from framegate.factory import generate, load_config, open_release
from framegate.factory.verifying.verification import verify
from framegate.renderer import StreetRenderer

SMALL = {"camera.width": 64, "camera.height": 36, "rig.lidar.lidar.firings": 32, "clip.length": 4}


@pytest.mark.slow
def test_frames_and_batches_round_up_to_whole_clips_and_each_lies_in_one_split(tmp_path):
    settings = {"scene": SPARSE_AND_PLAIN} | SMALL
    settings |= {"batch_size": 6, "splits": {"train": 0.5, "val": 0.5}}
    for folder, frames in ("run", 5), ("run", 21), ("whole", 24):
        config = load_config("drive", settings, frames=frames, seed=3)
        assert generate(config, tmp_path / folder, workers=1).passed
    assert manifest(tmp_path / "run") == manifest(tmp_path / "whole")
    rows = open_release(tmp_path / "run").manifest.to_pydict()
    assert (rows["clip"], rows["step"]) == ([n // 4 for n in range(24)], [0, 1, 2, 3] * 6)
    splits = np.reshape(rows["split"], (6, 4))
    assert (splits == splits[:, :1]).all() and len(set(splits[:, 0])) == 2
    assert verify(tmp_path / "run", workers=1).differing == []


def test_a_clip_in_the_yard_passes(tmp_path):
    settings = {"camera.width": 64, "camera.height": 36, "camera.speed_mps": 2}
    settings |= {"clip.length": 3, "labels.flow": True, "rig.lidar.lidar.firings": 32}
    assert generate(load_config("yard", settings, frames=6), tmp_path, workers=1).passed


class WithoutRecord(StreetRenderer):
    def __init__(self, program):
        super().__init__(program)
        self.provides = program.provides() - {"record"}


@pytest.mark.slow
def test_a_plug_ins_clips_pass_and_say_what_was_not_checked(tmp_path):
    config = load_config("drive", SMALL | {"camera.width": 160, "camera.height": 90}, frames=4)
    assert generate(config, tmp_path, workers=1, renderer=WithoutRecord).passed
    verdict = open_release(tmp_path).release.batch(0).verdict()
    assert "objects.amodal_box" in verdict.not_checked
    passed = {result.clause for result in verdict.results if result.status == "pass"}
    assert {"tracks", "flow", "warp", "stereo"} <= passed
