"""Without a record, each stored output is judged, or is listed as not checked."""

import json

import numpy as np
import pytest

from framegate.factory import generate, load_config
from framegate.factory.reports.report.page import page_of
from framegate.factory.reports.report.summary import summary_of
from framegate.gate.checks.normals import NORMALS, UNIT_NORMALS
from framegate.gate.clause import Declared, Evidence
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.data.stack import Stack

SMALL = {"camera.width": 320, "camera.height": 180, "labels.normals": True}


@pytest.fixture(scope="module")
def frames():
    program = load_config("street", SMALL).program
    renderer = StreetRenderer(program)
    return program, [renderer.render(Seeds(n, n, n)) for n in range(30)]


def reading(frames, spoil, clause=NORMALS):
    stack = Stack.of(range(30), frames[1])
    stack.maps["normal"] = np.rint(
        spoil(stack.maps["normal"], stack.world_from_camera[:, None, :3, :3])
    ).astype(np.int8)
    return clause.measure(Evidence(stack, Declared(frames[0].provides() - {"record"}, frames[0])))


def test_true_normals_pass_with_room_to_spare(frames):
    measured = reading(frames, lambda normal, _: normal).measured
    assert 0 <= measured.min() <= measured.max() < NORMALS.tolerance.value / 3


@pytest.mark.parametrize(
    ("spoil", "says", "least"),
    [
        (lambda normal, _: normal * (1, -1, -1), "(x, -y, -z)", 29),
        (lambda normal, _: normal * (-1, 1, 1), "(-x, y, z)", 8),
        (lambda normal, _: -normal, "(-x, -y, -z)", 29),
        (lambda normal, turn: normal @ turn.swapaxes(2, 3), "", 29),
        (lambda normal, _: normal.any(axis=3, keepdims=True) * (0, 90, -90), "", 29),
    ],
)
def test_wrong_normals_fail_and_are_named(frames, spoil, says, least):
    found = reading(frames, spoil)
    assert np.count_nonzero(found.measured > NORMALS.tolerance.value) >= least
    assert says in found.explain(int(found.measured.argmax()))


def test_normals_of_another_length_fail(frames):
    assert reading(frames, lambda normal, _: normal, UNIT_NORMALS).measured.max() == 0
    assert reading(frames, lambda normal, _: normal // 2, UNIT_NORMALS).measured.min() == 1


class WithoutRecord(StreetRenderer):
    provides = frozenset(
        {"image", "depth_mm", "instance", "semantic", "camera", "objects", "rig"}
    ) | {f"{name}{way}" for name in ("flow", "occlusion") for way in ("", "_backward")}


@pytest.mark.slow
def test_a_plug_ins_clips_and_rig_are_judged_as_a_folders_are(tmp_path):
    config = load_config(
        "drive", SMALL | {"clip.length": 3, "labels.normals": False}, frames=3, seed=3
    )
    generate(config, tmp_path, workers=1, renderer=WithoutRecord)
    verdict = json.loads(next(tmp_path.glob("released/*/verdict.json")).read_bytes())
    passed = {result["clause"] for result in verdict["results"] if result["status"] == "pass"}
    assert passed >= {"reprojection", "flow", "warp", "tracks", "stereo", "rig-depth", "lidar"}
    assert not {"flow", "rig"} & set(verdict["not_checked"])


class WithoutDepth(StreetRenderer):
    provides = frozenset({"image", "instance", "semantic", "normal", "objects"})


def test_what_no_clause_can_judge_is_listed_in_the_verdict_and_the_datasheet(tmp_path):
    config = load_config("street", SMALL, frames=4)
    for name, renderer in ("plug-in", WithoutDepth), ("built-in", None):
        generate(config, tmp_path / name, workers=1, renderer=renderer)
    plug_in, built_in = (
        json.loads(next((tmp_path / name).glob("released/*/verdict.json")).read_bytes())
        for name in ("plug-in", "built-in")
    )
    assert {"normal", "objects.keypoints", "objects.centre_m"} <= set(plug_in["not_checked"])
    assert not {"image", "instance", "objects.box"} & set(plug_in["not_checked"])
    assert [r["status"] for r in plug_in["results"] if r["clause"] == "normals"] == ["skipped"]
    assert (
        "| `normal` | 1 |"
        in (tmp_path / "plug-in/README.md").read_text().partition("## Not checked")[2]
    )
    assert built_in["not_checked"] == []
    page = page_of(summary_of(tmp_path / "plug-in"))
    assert "normal" in page.partition("judged by nothing")[2].partition("</li>")[0]
