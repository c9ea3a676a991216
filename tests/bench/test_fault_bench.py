import json

import numpy as np
import pytest
from simple_streets import SPARSE, SPARSE_AND_PLAIN
from typer.testing import CliRunner

from framegate.bench.comparing import differences
from framegate.bench.faults import grading, report
from framegate.bench.faults.grading import Grade, bench_config, grade_faults
from framegate.bench.faults.injection import FaultyRenderer
from framegate.bench.faults.suites import FAULTS, SUITES, select
from framegate.bench.mutants.mutations import STAGES
from framegate.factory import load_config
from framegate.factory.cli.app import build_app
from framegate.factory.run.seeding import plan_rows
from framegate.factory.verifying.verification import Verification
from framegate.gate.errors import InputError
from framegate.renderer import StreetRenderer

MASKS = ("instance", "semantic", "objects")

# The fields that a fault must change, and the only ones that it may.
REACH = {
    **dict.fromkeys(("mirrored-image", "swapped-channels", "double-gamma"), ("image",)),
    **dict.fromkeys(("no-read-noise", "dependency-drift", "unseeded-noise"), ("image",)),
    **dict.fromkeys(("blank-image", "flipped-image", "shared-noise"), ("image",)),
    **dict.fromkeys(("over-exposure", "colour-cast", "soft-lens"), ("image",)),
    **dict.fromkeys(("depth-is-range", "byte-depth"), ("depth_mm",)),
    **dict.fromkeys(("late-boxes", "hidden-boxes", "flat-boxes"), ("objects.box",)),
    **dict.fromkeys(("mask-shift", "missing-occluder"), MASKS),
    "threshold-factor": ("objects.visible",),
    "wrapped-ids": ("instance", "objects.instance"),
    "opengl-pose": ("world_from_camera",),
    "fixed-palette": ("image", "record.paints", "record.exposure"),
    "palette-in-shading": ("image", "record.exposure"),
    "no-truncation": ("objects.truncation",),
    "swapped-keypoints": ("objects.keypoints",),
    "mirrored-normals": ("normal",),
    "range-is-depth": ("range_mm",),
    "wrong-last-row": ("image",),
    "miscounted-amodal": ("objects.amodal_pixels", "objects.visible_fraction"),
}


def run(*arguments):
    return CliRunner().invoke(build_app(), ["bench", "faults", "--workers", "1", *arguments])


@pytest.fixture(scope="module")
def busy_lab(tmp_path_factory):
    """In `lab` itself, an object is fully hidden in only one frame of a hundred."""
    path = tmp_path_factory.mktemp("config") / "busy.yaml"
    path.write_text("{extends: lab, scene: {things: {vehicles: {count: 6}}}}")
    return str(path)


@pytest.fixture(scope="module")
def clean(busy_lab):
    config = bench_config(busy_lab, select(["all"], []), 60)
    seeds, renderer = plan_rows(config, 0, 60).seeds(), StreetRenderer(config.program)
    return config, seeds, [renderer.render(each) for each in seeds]


@pytest.mark.parametrize("name", REACH)
def test_a_fault_changes_only_what_its_recipe_names(clean, name):
    config, seeds, frames = clean
    faulty = FaultyRenderer(FAULTS[name], config)
    changed = differences(frames, [faulty.render(each) for each in seeds])
    assert all(field.startswith(REACH[name]) for field in changed), list(changed)
    assert any(field.startswith(REACH[name][0]) for field in changed)


def test_a_fault_can_replace_the_shading_of_a_wet_street():
    """`lab` has no vertex colours to drop, so the puddles must be as they were."""
    config = load_config("lab", {"look.light.day.wetness": 1})
    faulty, sound = FaultyRenderer(FAULTS["white-vertices"], config), StreetRenderer(config.program)
    seeds = next(iter(plan_rows(config, 0, 1).seeds()))
    assert not differences([sound.render(seeds)], [faulty.render(seeds)])


@pytest.fixture
def graded(tmp_path):
    """The grades of some faults, on a config whose clean frames pass."""

    def grade(faults, frames, **config):
        (path := tmp_path / "config.yaml").write_text(json.dumps(config))
        control, grades = grade_faults(bench_config(str(path), faults, frames), faults, workers=1)
        assert not control.caught
        return grades

    return grade


def assert_each_trips(clauses, grades):
    assert {grade.name for grade in grades} == clauses.keys()
    assert {g.name: g.fired for g in grades if clauses[g.name] not in g.fired} == {}


CATCHES = {
    "dark-mipmaps": "colour",
    "dropped-paints": "support",
    "lost-poles": "detail",
    "doubled-faces": "coverage",
    "glossy-people": "catalogue",
    "plug-in-normals": "normals",
    "miscounted-amodal": "amodal",
    "wrong-last-row": "colour",
    "floating-things": "layout",
}


@pytest.mark.slow
def test_nothing_is_taken_on_trust(graded):
    assert_each_trips(CATCHES, graded(select(["trust"], []), 100, extends="lab-target"))


OF_THE_STREET = {
    **dict.fromkeys(("straight-road", "level-road", "right-hand-traffic"), "layout"),
    **dict.fromkeys(("open-sky", "black-walls", "one-shop", "shadowless-lamps"), "colour"),
    **dict.fromkeys(("no-beams", "dull-puddles", "no-rain", "no-snow"), "colour"),
    "sunken-things": "layout",
    "one-road-type": "rate",
    "flat-road-depth": "ground",
    "bright-night": "exposure",
}


@pytest.mark.slow
def test_each_fault_of_the_street_trips_its_clause(graded):
    grades = graded(select(["streets"], []), 60, extends="street", scene=SPARSE, seed=0)
    assert_each_trips(OF_THE_STREET, grades)


OF_THE_CAMERA = {
    **dict.fromkeys(("warped-image", "unapplied-lens", "wrong-k1", "exchanged-p1-p2"), "witness"),
    **dict.fromkeys(("warped-labels", "reversed-fringes", "no-halos", "no-motion-blur"), "colour"),
    **dict.fromkeys(("bayer-phase-in-demosaic", "jpeg-twice"), "processor"),
    **dict.fromkeys(("reversed-shutter", "frozen-things"), "witness"),
    "bayer-phase-throughout": "processor",
    "rounded-coefficients": "camera",
    "sky-in-the-corners": "circle",
    "unlabelled-bonnet": "ego",
    "uniform-noise": "pool",
}


@pytest.mark.slow
def test_each_fault_of_a_camera_trips_its_clause(graded):
    camera = {"width": 160, "height": 90, "fx_px": 99, "cx_px": 80, "cy_px": 44}
    small = {"extends": "dashcam", "camera": camera, "scene": SPARSE_AND_PLAIN, "seed": 0}
    *faults, pooled = select(["camera"], [])
    assert_each_trips(OF_THE_CAMERA, graded(faults, 16, **small) + graded([pooled], 100, **small))


OF_OWN_MODELS = {
    **dict.fromkeys(("whole-card", "class-as-another"), "witness"),
    **dict.fromkeys(("black-glass", "white-vertices", "inverted-normal-map"), "colour"),
    **dict.fromkeys(("card-shadow", "photo-out-of-scale"), "colour"),
    "amodal-card": "amodal",
    "class-in-library": "catalogue",
    "red-for-green": "box-3d",
    "unturned-sky": "sky",
}


@pytest.mark.slow
def test_each_fault_in_the_users_own_files_trips_its_clause(graded):
    camera, look = {"height": 96, "pitch_deg": 16, "height_m": 3}, {"shadow_texels": 512}
    grades = graded(select(["models"], []), 100, extends="lab", camera=camera, look=look)
    assert_each_trips(OF_OWN_MODELS, grades)


OF_SCENARIOS = {
    "unmet-requirement": "requirements",
    "wrong-share": "quotas",
    **dict.fromkeys(("kept-as-first", "biased-behind-requirement"), "rate"),
    **dict.fromkeys(("given-up-early", "wrong-relation", "another-thing-again"), "layout"),
    "same-try-again": "draws",
}


@pytest.mark.slow
def test_each_fault_of_a_scenario_trips_its_clause_alone(graded):
    grades = graded(select(["scenarios"], []), 300, extends="lab")
    assert {grade.name: grade.fired.keys() for grade in grades} == {
        name: {clause} for name, clause in OF_SCENARIOS.items()
    }


OF_CLIPS_AND_RIGS = {
    **dict.fromkeys(("negated-flow-x", "backward-for-forward", "late-flow"), "flow"),
    **dict.fromkeys(("wrong-clock", "slow-traffic"), "traffic"),
    **dict.fromkeys(("frozen-noise", "one-noise-for-two"), "independence"),
    **dict.fromkeys(("same-eyes", "long-baseline"), "witness"),
    **dict.fromkeys(("late-lidar", "frozen-sweep", "left-handed-lidar"), "lidar"),
    "late-pose": "layout",
    "rigid-flow": "flow-rays",
    "nothing-occluded": "occlusion",
    "shifted-lanes": "lanes",
    "exchanged-ids": "tracks",
    "instant-exposure": "exposure",
    "clip-across-splits": "lineage",
    "misplaced-camera": "extrinsics",
    "ids-of-its-own": "agreement",
    "quiet-lidar": "lidar-noise",
}


@pytest.mark.slow
def test_each_fault_of_a_clip_or_a_rig_trips_its_clause(graded):
    faults = select(["clips", "rigs"], [])
    faults.remove(FAULTS["frozen-traffic"])  # it needs an open road, as in test_clip_clauses.py
    faults.remove(FAULTS["ghost-traffic"])  # and this something in the way
    grades = graded(faults, 10, extends="drive", scene=SPARSE_AND_PLAIN, seed=0)
    assert_each_trips(OF_CLIPS_AND_RIGS, grades)
    assert grades[0].clips == (2, 2)


def test_no_two_faults_have_one_name():
    assert len(FAULTS) == sum(map(len, SUITES.values()))


def test_over_exposure_is_three_percent_of_linear_light(clean):
    config, seeds, frames = clean
    faulty = FaultyRenderer(FAULTS["over-exposure"], config)
    before, after = (
        (np.array([frame.image for frame in run]) / 255) ** 2.2
        for run in (frames[:20], map(faulty.render, seeds[:20]))
    )
    unclipped = before < 0.8
    assert after[unclipped].sum() / before[unclipped].sum() == pytest.approx(1.03, abs=0.002)


@pytest.mark.parametrize(
    ("touched", "flagged", "k95"), [(250, 250, 11), (500, 60, 49), (1000, 390, 7), (1000, 1000, 1)]
)
def test_k95_is_the_studys_by_formula_and_near_it_by_simulation(touched, flagged, k95):
    grade = Grade("", "", 1000, touched, flagged)
    assert grade.k95 == k95
    assert grade.k95_simulated == pytest.approx(k95, rel=0.12, abs=1)


def test_a_fault_that_no_frame_clause_flags_is_never_found_by_them():
    grade = Grade("", "", 1000, 100, 0, {"pool": 0})
    assert grade.caught and grade.k95 is None and grade.k95_simulated is None


def test_suites_have_their_sizes_and_a_slip_names_the_nearest_fault():
    assert len(select([], [])) == 17 and len(select(["field"], [])) == 11
    assert len(FAULTS) == sum(map(len, SUITES.values()))
    with pytest.raises(InputError, match="nearest is mask-shift"):
        select([], ["mask_shift"])


def test_the_command_reports_a_catch_and_draws_it(tmp_path):
    page = tmp_path / "faults.html"
    result = run("--fault", "upside-down", "--frames", "100", "--json", "--out", str(page))
    assert result.exit_code == 0
    answer = json.loads(result.stdout)
    (fault,) = answer["faults"]
    assert not answer["control"]["caught"]
    assert fault["caught"] and fault["c"] == 1 and 0.1 < fault["f"] < 0.4
    assert "horizon" in fault["caught_by"]
    assert page.read_text().count("data:image/webp") == 3


def test_a_blind_gate_fails_the_bench(monkeypatch):
    monkeypatch.setattr("framegate.factory.run.judging.clauses_for", lambda _declared: [])
    result = run("--fault", "swapped-channels", "--frames", "20")
    assert result.exit_code == 1
    assert "missed swapped-channels" in result.stdout


def test_a_blind_replay_is_a_miss_and_not_a_fault_without_effect(monkeypatch):
    monkeypatch.setattr(grading, "verify", lambda folder, **_: Verification(folder))
    _, (grade,) = grade_faults(bench_config("lab", [], 20), [FAULTS["dependency-drift"]], 1)
    assert grade.missed and grade.f == 1


def test_a_fault_that_changes_nothing_is_neither_caught_nor_missed():
    control, grades = grade_faults(bench_config("lab-naive", [], 20), [FAULTS["shared-noise"]], 1)
    assert "shared-noise changed no frame" in report.headline(control, grades)
    assert not grades[0].missed and not grades[0].caught


@pytest.mark.slow
@pytest.mark.parametrize(("suite", "frames"), [("study", 700), ("field", 50), ("labels", 50)])
def test_the_gate_catches_every_fault_of_a_suite(busy_lab, suite, frames):
    faults, source = select([suite], []), "lab" if suite == "study" else busy_lab
    control, grades = grade_faults(bench_config(source, faults, frames), faults, 1)
    assert not control.caught
    assert [grade.name for grade in grades if not (grade.touched and grade.caught)] == []


@pytest.mark.slow
def test_an_image_that_is_left_in_two_splits_is_refused():
    faults = select([], ["kept-repeats"])
    control, (grade,) = grade_faults(bench_config("lab-naive", faults), faults, 1)
    assert (control.caught, list(grade.fired), grade.touched > 0) == (False, ["dup"], True)


@pytest.mark.parametrize(("command", "names"), [("faults", SUITES), ("mutants", STAGES)])
def test_the_help_names_every_choice(command, names):
    shown = CliRunner().invoke(build_app(), ["bench", command, "--help"]).output
    assert [name for name in names if name not in shown] == []
