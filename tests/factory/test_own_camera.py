"""Frames of a real kind of camera through the gate, the store and the exports."""

import json
import tarfile
from types import SimpleNamespace

import numpy as np
import pytest

from framegate.bench.alarms.counting import count_in_random
from framegate.factory import export, generate, load_config, open_release, verify
from framegate.factory.run.batch import gate_of
from framegate.factory.store.release import Release
from framegate.factory.verifying.replaying import config_of
from framegate.gate.errors import InputError, RefusedError
from framegate.gate.protocol.rehearsal import failing_clauses, with_wrong_labels
from framegate.renderer import StreetRenderer
from framegate.renderer.data.stack import Stack

SMALL = {
    "dashcam": {
        "width": 160,
        "height": 90,
        "fx_px": {"uniform": [95, 102]},
        "cx_px": 80,
        "cy_px": 44,
    },
    "fisheye": {"width": 128, "height": 96},
}
CAMERAS = [pytest.param("dashcam", marks=pytest.mark.slow), "fisheye"]


def small(name, frames=12, **settings):
    labels = {"normals": True, "range_map": True}
    return load_config(name, {"camera": SMALL[name], "labels": labels} | settings, frames=frames)


def results_of(folder):
    return {r.clause: r.status for r in open_release(folder).release.batch(0).verdict().results}


@pytest.fixture(scope="module", params=CAMERAS)
def release(request, tmp_path_factory):
    return generate(small(request.param), tmp_path_factory.mktemp("own") / "run", workers=1).folder


def test_it_passes_and_replays_with_no_clause_switched_off(release):
    skipped = {clause for clause, status in results_of(release).items() if status != "pass"}
    frames = open_release(release)
    assert skipped == ({"range-map"} if frames[0].depth_mm is None else set())  # range is the map
    verdict = frames.release.batch(0).verdict()
    assert verdict.not_checked == []
    assert verify(release, workers=1).replayed == 12


def test_webdataset_carries_the_lens_and_kitti_says_what_to_do(release, tmp_path):
    export(release, "webdataset", tmp_path / "shards")
    first = open_release(release, "train")[0].camera
    with tarfile.open(tmp_path / "shards" / "train-000000.tar") as tar:
        camera = json.load(tar.extractfile(next(m for m in tar if m.name.endswith("json"))))[
            "camera"
        ]
    assert camera["lens"]["name"] == first.model.name
    assert camera["coefficients"] == first.coefficients.tolist()
    with pytest.raises(InputError, match=r"only a pinhole\. Export it as webdataset"):
        export(release, "kitti", tmp_path / "kitti")
    assert not (tmp_path / "kitti").exists()
    for format in ("coco", "yolo", "cityscapes"):
        export(release, format, tmp_path / format)


class WithoutARecord(StreetRenderer):
    """A plug-in that distorts and compresses, and gives only the finished frame."""

    def __init__(self, program):
        super().__init__(program)
        self.provides = program.provides() - {"record", "raw"}


LEVEL = {"scene.camber": 0, "scene.grade": 0}


class Unapplied(WithoutARecord):
    def render(self, seeds):
        frame = super().render(seeds)
        straight = load_config("street", {"camera": SMALL["dashcam"]} | LEVEL).program
        other = StreetRenderer(straight).render(seeds)
        other.camera.model = frame.camera.model
        other.camera.coefficients = frame.camera.coefficients
        return SimpleNamespace(
            **vars(frame) | {k: v for k, v in vars(other).items() if v is not None}
        )


@pytest.mark.parametrize("name", CAMERAS)
def test_a_plug_in_may_distort_and_compress_what_the_config_declares(name, tmp_path):
    assert generate(small(name), tmp_path, workers=1, renderer=WithoutARecord).passed
    assert {results_of(tmp_path)[c] for c in ("camera", "ground", "horizon", "circle")} == {"pass"}


@pytest.mark.slow
def test_a_plug_in_that_leaves_out_the_declared_lens_is_refused(tmp_path):
    config = small("dashcam", 3, **{"camera.ego": None} | LEVEL)
    with pytest.raises(RefusedError, match="ground failed on frames 0, 1, 2"):
        generate(config, tmp_path, workers=1, renderer=Unapplied)


@pytest.mark.slow
def test_only_a_frame_whose_noise_the_processor_removes_may_repeat(tmp_path):
    def excused(folder, **sensor):
        config = load_config(
            "fisheye", {"camera.width": 320, "camera.height": 240, "sensor": sensor}, frames=3
        )
        frames = open_release(generate(config, tmp_path / folder, workers=1).folder)
        return np.count_nonzero(frames.release.batch(0).verdict().repeatable(frames.rows()))

    assert excused("usual", jpeg_quality=70) == 0
    assert excused("flattened", tone_curve=[0.5, 0.5]) > 0


@pytest.mark.slow
def test_random_cameras_raise_no_alarm():
    """Among them are steep folds, a dive into a slope, and a processor that clips all noise."""
    counts = count_in_random([*range(6), 1078, 1086, 1103, 2104], 1, None, any_camera=True)
    assert [alarm for count in counts for alarm in count.alarms] == []


def test_a_bumper_that_is_under_a_millimetre_deep_raises_no_alarm(tmp_path):
    lens = {"width": 1, "height": 156, "fx_px": 0.27, "fy_px": 0.28, "cx_px": 0, "cy_px": 74}
    settings = {"camera": lens | {"ego": {"shape": "bumper", "lower_deg": -11}}}
    frame = open_release(generate(load_config("lab", settings, frames=2), tmp_path).folder)[0]
    assert frame.depth_mm[frame.semantic == 1].min() == 1


def test_a_dry_run_tries_the_witness_on_the_raw_values_of_another_scene(release):
    config = config_of(Release(release))
    stacks = list(open_release(release).stacks())
    stacks = [Stack.of(range(12), [s.frame(at) for s in stacks for at in range(len(s))])]
    gate = gate_of(Release(release), config, {})
    assert {"colour", "mask"} <= failing_clauses(gate, with_wrong_labels(stacks, 1)).keys()
