"""Each clause that needs a record passes clean frames, and fails on the fault that it is for."""

import copy
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from framegate.factory import load_config
from framegate.factory.run.seeding import plan_rows
from framegate.gate.clause import Declared, Evidence
from framegate.gate.clauses import WITH_A_RECORD, clauses_for
from framegate.gate.judge import Gate, Inspection
from framegate.gate.numeric.budget import FALSE_ALARM_RATE, SHARES, allowance
from framegate.gate.witness.grey_levels import residuals_of
from framegate.gate.witness.repeats import may_repeat
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.data.numbering import Numbering
from framegate.renderer.data.stack import Rows, Stack

EVERY_LABEL = ["labels.normals=true", "labels.range_map=true"]


def rendered(name="lab", overrides=(), frames=300, siblings=1):
    program = load_config(name, [*EVERY_LABEL, *overrides]).program
    renderer = StreetRenderer(program)
    made = [renderer.render(Seeds(n // siblings, n, n)) for n in range(frames)]
    declared = Declared(program.provides(), program, renderer.library, Numbering(siblings))
    return Stack.of(range(frames), made), declared


def judged(stack, declared, only=None):
    clauses = [clause for clause in clauses_for(declared) if only in (None, clause.name)]
    inspection = Inspection(Gate(clauses, declared))
    inspection.add(stack)
    return {result.clause: result for result in inspection.finish(0, len(stack)).results}


def failed(stack, declared):
    return {name for name, result in judged(stack, declared).items() if result.status == "fail"}


@pytest.fixture(scope="module")
def lab():
    return rendered()


@pytest.mark.parametrize(
    ("name", "frames"),
    [("lab", 300), ("lab-target", 300), ("street", 12), ("kitti", 4), ("yard", 12)],
)
def test_every_clause_runs_and_passes_on_a_bundled_config(name, frames):
    assert {result.status for result in judged(*rendered(name, frames=frames)).values()} == {"pass"}


def test_a_sensor_with_no_noise_is_held_to_none():
    stack, declared = rendered("lab-naive", frames=50)
    assert failed(stack, declared) == set()
    stack.maps["image"] ^= 1
    assert {"colour", "noise", "pool"} <= failed(stack, declared)


def add(array, index, amount):
    array[index] += amount


def roll(stack, *names):
    for name in names:
        stack.maps[name] = np.roll(stack.maps[name], 1, axis=2)


def column(stack, table, name):
    return stack.record[table].rows[name]


def objects(stack, name):
    return stack.objects.rows[name]


def tint_sky(stack):
    stack.maps["image"][stack.maps["semantic"] == 23] //= 2


def shade_the_left(stack):
    """By a fifth of a grey level, and lighten the right as much."""
    image = stack.maps["image"]
    chosen = (np.random.default_rng(0).random(image.shape) < 0.2) & (image > 0) & (image < 255)
    image[:, :, :48] -= chosen[:, :, :48]
    image[:, :, 48:] += chosen[:, :, 48:]


def draw_things_twice(stack):
    """Each frame's last instance is also its first, so no ray can tell which one it meets."""
    instances = stack.record["instances"]
    instances.rows[instances.starts[:-1]] = instances.rows[instances.starts[1:] - 1]


def without_last_rows(stack, table):
    kept = [stack.record[table].of(at)[:-1] for at in range(len(stack))]
    stack.record[table] = Rows.join(kept)


SPOILERS = [
    ("support", lambda s: add(column(s, "sensor", "blur_px"), 7, -0.01)),
    ("support", lambda s: add(column(s, "camera", "index"), 7, 1)),
    ("draws", lambda s: column(s, "paints", "hue_deg").sort()),
    ("layout", lambda s: add(column(s, "things", "along_m"), ..., 0.01)),
    ("layout", lambda s: add(column(s, "camera", "roll_deg"), 7, 0.001)),
    ("layout", lambda s: add(column(s, "proposals", "mesh"), 7, 1)),
    ("layout", lambda s: without_last_rows(s, "instances")),
    ("support", lambda s: without_last_rows(s, "paints")),
    ("detail", lambda s: column(s, "instances", "level").fill(0)),
    ("detail", lambda s: column(s, "instances", "level").fill(2)),
    ("box-3d", lambda s: add(objects(s, "rotation"), (7, 0, 2), 0.01)),
    ("box-3d", lambda s: add(objects(s, "extent_m"), (7, 1), 0.01)),
    ("witness", lambda s: add(s.maps["depth_mm"], s.maps["semantic"] == 11, 2)),
    ("mask", lambda s: roll(s, "instance", "semantic")),
    ("mask", lambda s: roll(s, "image")),
    ("colour", lambda s: s.maps.update(image=s.maps["image"][..., ::-1].copy())),
    ("sky", tint_sky),
    ("exposure", lambda s: add(column(s, "exposure", "gain"), 7, 0.01)),
    ("normals", lambda s: np.negative(s.maps["normal"], out=s.maps["normal"])),
    ("coverage", draw_things_twice),
    ("noise", lambda s: np.bitwise_and(s.maps["image"], 0xF0, out=s.maps["image"])),
    ("tone", shade_the_left),
    ("box-3d", lambda s: add(objects(s, "heading_deg"), 7, 1)),
    ("range", lambda s: add(objects(s, "range_m"), 7, 0.01)),
    ("range", lambda s: add(s.maps["depth_mm"], s.maps["instance"] > 0, 500)),
    (
        "keypoints",
        lambda s: add(objects(s, "keypoints")[..., 0], objects(s, "keypoints")[..., 2] > 0, 0.5),
    ),
    (
        "keypoints",
        lambda s: add(objects(s, "keypoints")[..., 2], objects(s, "keypoints")[..., 2] == 1, 1),
    ),
    ("range-map", lambda s: add(s.maps["range_mm"], (7, 20, 5), 3)),
    ("amodal", lambda s: add(objects(s, "amodal_box"), (7, 2), 1)),
    ("amodal", lambda s: add(objects(s, "truncation"), 7, 0.01)),
    ("amodal", lambda s: add(objects(s, "visible_fraction"), 7, -0.01)),
]


@pytest.mark.parametrize(("clause", "spoil"), SPOILERS)
def test_a_spoiled_stack_fails_the_clause_with_a_reason(lab, clause, spoil):
    stack = copy.deepcopy(lab[0])
    spoil(stack)
    result = judged(stack, lab[1], clause)[clause]
    assert result.status == "fail"
    assert result.detail
    assert "could not be judged" not in result.detail


# Frames made under another setting, whose records are then made to claim the declared one.
MISDECLARED = [
    ("rate", "scene.things.pedestrians.count={chance: 0.75}", None),
    ("draws", "look.paints.road.value={uniform: [0.35, 0.5]}", None),
    ("pool", "sensor.read_noise_e=0", ("read_noise_e", 8)),
    ("tone", "sensor.blur_px=0.74", ("blur_px", 0.7)),
    ("tone", "sensor.vignetting=0.04", ("vignetting", 0)),
]


@pytest.mark.parametrize(("clause", "setting", "claim"), MISDECLARED)
def test_pooling_shows_what_no_one_frame_does(lab, clause, setting, claim):
    stack, _ = rendered(overrides=[setting])
    if claim:
        column(stack, "sensor", claim[0]).fill(claim[1])
    assert judged(stack, lab[1], clause)[clause].status == "fail"


def test_noise_that_two_frames_share_is_found(lab):
    renderer = StreetRenderer(lab[1].program)
    frames = [renderer.render(Seeds(n, n, n % 25)) for n in range(50)]
    result = judged(Stack.of(range(50), frames), lab[1])["independence"]
    assert min(result.frames) >= 25 and len(result.frames) > 20  # a square can hide its noise
    assert result.detail == "frame 25: it has the same noise as frame 0"


@pytest.mark.parametrize("seed", Seeds._fields)
def test_a_seed_that_wraps_round_is_found(lab, seed):
    renderer = StreetRenderer(lab[1].program)
    frames = [renderer.render(Seeds(n, n, n)._replace(**{seed: n % 250})) for n in range(300)]
    result = judged(Stack.of(range(300), frames), lab[1])["twins"]
    assert result.status == "fail"
    assert seed in result.detail


def test_a_model_that_is_not_the_published_one_is_named(lab):
    stack, declared = lab
    van = copy.deepcopy(declared.library.models["van"])
    van.materials["glow"] += 1
    library = replace(declared.library, models=declared.library.models | {"van": van})
    result = judged(stack, replace(declared, library=library))["catalogue"]
    assert (result.status, result.detail) == ("fail", "not as published: model plain van")


@pytest.mark.parametrize(
    ("knob", "says"),
    [
        *(("along", "as far along"), ("across", "as far across"), ("lift_m", "does not rest")),
        *((knob, "not turned and sized") for knob in ("pitch_deg", "roll_deg", "girth")),
    ],
)
def test_a_thing_in_a_yard_must_follow_each_of_its_draws(knob, says):
    stack, declared = rendered("yard", ["camera.width=32", "camera.height=18"], frames=3)
    add(column(stack, "things", knob), 0, 0.001)
    result = judged(stack, declared)["layout"]
    assert result.frames == [0]
    assert says in result.detail


def test_every_amodal_count_is_made_again():
    stack, declared = rendered("street", ["camera.width=160", "camera.height=90"], frames=40)
    rows = stack.objects.rows
    chosen = stack.objects.starts[:-1] + np.random.default_rng(0).integers(
        np.diff(stack.objects.starts)
    )
    rows["amodal_pixels"][chosen] += 1
    rows["visible_fraction"] = rows["pixels"] / rows["amodal_pixels"]
    assert len(judged(stack, declared)["amodal"].frames) == 40


@pytest.mark.slow
def test_the_steps_of_a_clip_share_its_look_and_count_once(lab):
    maps = {"labels.normals": True, "labels.range_map": True}
    config = load_config("lab", maps | {"clip.length": 15, "siblings": 2}, frames=300)
    renderer, rows = StreetRenderer(config.program), plan_rows(config, 0, 300)
    stack = Stack.of(rows.frame, [renderer.render(seeds) for seeds in rows.seeds()])
    declared = replace(lab[1], program=config.program, numbering=config.numbering)
    assert failed(stack, declared) == set()
    assert "draws" in failed(stack, replace(declared, numbering=Numbering(siblings=30)))


def test_every_clause_has_a_test_that_fails_it():
    tested = {case[0] for case in SPOILERS + MISDECLARED} | {"independence", "twins", "catalogue"}
    assert tested == {clause.name for clause in WITH_A_RECORD}


@pytest.mark.parametrize(
    ("table", "name", "value"),
    [
        ("instances", "mesh", 10**6),
        ("instances", "owner", -1),
        ("paints", "pattern", 99),
        ("light", "sun", np.nan),
    ],
)
def test_a_malformed_record_fails_and_reaches_no_kernel(lab, table, name, value):
    stack = copy.deepcopy(lab[0])
    column(stack, table, name)[3] = value
    assert "malformed" in judged(stack, lab[1])["witness"].detail


@pytest.mark.parametrize(
    "setting",
    ["sensor.gain=1", "sensor.exposure=1.2", "sensor.exposure=0.001", "sensor.full_well_e=50000"],
)
def test_residuals_are_unit_normals_however_they_were_clipped_and_rounded(setting):
    residuals = residuals_of(Evidence(*rendered(overrides=[setting], frames=200)))
    scores = residuals.score[residuals.pooled]
    assert len(scores) > 10_000
    assert stats.kstest(scores, "norm").pvalue > 1e-3


def test_siblings_count_once():
    stack, declared = rendered(frames=600, siblings=60)
    assert failed(stack, declared) == set()
    assert "draws" in failed(stack, Declared(declared.provides, declared.program, declared.library))


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ([], False),
        (["sensor.noise=false"], True),
        (["sensor.exposure=1000", "sensor.longest_exposure=1000"], True),
    ],
)
def test_only_a_quiet_or_saturated_frame_may_repeat(overrides, expected):
    assert (may_repeat(Evidence(*rendered(overrides=overrides, frames=5))) == expected).all()


def test_the_budget_covers_every_clause_and_any_length_of_run(lab):
    tolerances = [
        clause.tolerance for clause in clauses_for(lab[1]) if clause.tolerance.statistical
    ]
    assert len(tolerances) < SHARES
    assert sum(tolerance.value for tolerance in tolerances) < FALSE_ALARM_RATE
    cuts = np.unique(np.geomspace(1, 1e12, 5000).astype(np.int64)) - 1
    assert 0.999 < allowance(cuts[:-1], cuts[1:]).sum() < 1


@pytest.mark.slow
def test_no_kernel_indexes_out_of_bounds_on_random_and_degenerate_programs(tmp_path):
    script = Path(__file__).with_name("degenerate_programs.py")
    checked = os.environ | {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_OPT": "1",
        "FRAMEGATE_CACHE": str(tmp_path),
    }
    done = subprocess.run(
        [sys.executable, script, tmp_path], env=checked, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
