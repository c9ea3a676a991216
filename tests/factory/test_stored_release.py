"""A release that an earlier version made. Today's renderer need not draw the same frames."""

from pathlib import Path

import numpy as np

from framegate.factory import open_release, verify
from framegate.renderer.classes import ROAD

STORED = Path(__file__).parent / "stored/release"


def test_its_files_and_frames_are_intact():
    found = verify(STORED, replay=0)
    assert (found.passed, found.damaged, found.frames) == (True, [], 6)


def test_its_frames_read_with_labels_that_agree():
    frames = open_release(STORED)
    assert [len(open_release(STORED, split)) for split in ("train", "test")] == [4, 2]
    assert frames.manifest["frame"].to_pylist() == list(range(6))
    for frame in [*frames, frames[5]]:
        assert (frame.image.shape, frame.normal.shape) == ((12, 24, 3), (12, 24, 3))
        (van,) = frame.objects
        assert van["pixels"] == np.sum(frame.instance == van["instance"]) > 0
        assert van["instance"] in frame.record["instances"]["instance"]
        rows, columns = np.nonzero(frame.semantic == ROAD)
        points = frame.camera.rays(columns, rows) * frame.depth_mm[rows, columns, None] / 1000
        heights = points @ frame.camera.world_from_camera[2, :3]
        np.testing.assert_allclose(heights, -1.4, atol=0.002)
        ranges = np.linalg.norm(points, axis=1)
        np.testing.assert_allclose(ranges, frame.range_mm[rows, columns] / 1000, atol=0.002)


def test_its_library_loads():
    assert "van" in open_release(STORED).release.library().models
