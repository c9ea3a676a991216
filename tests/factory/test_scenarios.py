"""What a config asks for is in the stored frames, or the run is refused before it begins."""

import json
from unittest.mock import Mock

import numpy as np
import pytest

from framegate.factory import generate, load_config, open_release, verify
from framegate.factory.reports.report.summary import summary_of
from framegate.factory.run.generating import RunRefusedError
from framegate.gate.clause import Declared
from framegate.gate.errors import InputError
from framegate.gate.record.requirements import QUOTAS
from framegate.renderer import Seeds, StreetRenderer
from framegate.renderer.classes import PERSON
from framegate.renderer.scenarios.pilot import ScenarioError
from framegate.renderer.scenarios.room import check_room
from framegate.renderer.scenarios.search import stratified

ASKED = {
    "scene.require.someone": {"label": "person"},
    "scene.quotas.size": {
        "large": {"share": 0.25, "label": "person", "height_px": [15, None]},
        "small": {"share": 0.5, "label": "person", "height_px": [None, 12], "light": "dusk"},
    },
    "look.light.dusk": {"weight": 0.1, "sun": 0.1},
    "siblings": 2,
    "splits": {"train": 1},
}


def rows_of(frames, table, column):
    return np.concatenate([frame.record[table][column] for frame in frames])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    config = load_config("lab", ASKED, frames=400, seed=1)
    return generate(config, tmp_path_factory.mktemp("asked") / "run", workers=1)


def test_every_frame_meets_what_it_was_dealt_and_the_shares_are_near_exact(run):
    frames = open_release(run.folder)
    names, dealt = frames.draws["requirements"].names["requirement"], []
    for frame in frames:
        people = frame.objects[(frame.objects["label"] == PERSON) & frame.objects["visible"]]
        (height,) = people["box"][:, 3] - people["box"][:, 1]
        dealt.append(names[int(frame.record["requirements"]["requirement"][1])].split(".")[-1])
        is_dusk = frame.record["light"]["sun"][0] == np.float32(0.1)
        assert {"large": height >= 15, "small": height <= 12 and is_dusk, "none": True}[dealt[-1]]
    assert dealt[::2] == dealt[1::2]
    assert [dealt.count("large"), dealt.count("small")] == pytest.approx([100, 200], abs=10)
    assert verify(run.folder, workers=1).passed


def test_the_first_attempts_are_unbiased_and_the_report_shows_those(run):
    frames = list(open_release(run.folder))[::2]
    assert rows_of(frames, "counts", "count")[1::5].mean() == 1
    assert 0.38 < (first := rows_of(frames, "first_counts", "count")[1::5]).mean() < 0.62
    charts = summary_of(run.folder).draws.comparisons()["scene.things.pedestrians"]
    assert {chart.name: chart.draws for chart in charts}["along_m"] == first.sum()


def test_each_block_of_seeds_has_one_in_every_stratum_whatever_another_quota_has():
    one, other = (np.array([stratified(name, n) for n in range(2000)]) for name in "ab")
    assert (np.sort((20 * one).astype(int).reshape(-1, 20)) == np.arange(20)).all()
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.08


def test_a_share_is_held_from_both_sides_only_where_a_record_says_what_was_dealt():
    program = load_config("lab", {"scene.require.a": {"label": "car", "share": 0.5}}).program

    def surprises(*provides):
        declared = Declared(frozenset(provides), program)
        return [QUOTAS.judge(np.array([1000, n]), declared)[0] > 10 for n in (350, 500, 650)]

    assert (surprises("record"), surprises()) == ([True, False, True], [True, False, False])


def test_preview_generate_and_the_report_count_what_was_asked_placed_and_seen(cli, tmp_path):
    far = "scene.things.far={count: 3, model: bin, along_m: 300, across: 0.5, side: left, tries: 2}"
    back = "scene.things.back={count: 2, along_m: {uniform: [-40, -10]}}"
    options = "lab", "--frames", 20, "--seed", 0, "--set", far, "--set", back
    counts = json.loads(cli("generate", *options, "--out", tmp_path / "run", "--json")[1])
    things = counts["populations"]["things"]
    assert things["far"] == {"asked": 60, "placed": 20, "seen": 0, "not_counted": 20}
    assert things["back"] == {"asked": 40, "placed": 40, "seen": 0, "not_counted": 0}
    objects = np.concatenate([frame.objects for frame in open_release(tmp_path / "run")])
    assert things["pedestrians"]["seen"] == objects["visible"][objects["label"] == PERSON].sum() > 0

    page = tmp_path / "report.html"
    facts = json.loads(cli("report", tmp_path / "run", "--out", page, "--json")[1])
    assert facts["populations"] == counts["populations"] and "not counted" in page.read_text()
    for command, out in ("preview", "sheet.png"), ("generate", "again"):
        lines = cli(command, *options, "--out", tmp_path / out)[1].splitlines()
        assert ["far", "60", "20", "not", "counted"] in [line.split() for line in lines]


SPOT = {"model": "bin", "along_m": 30, "across": 0.5, "side": "left"}


@pytest.mark.parametrize(
    ("name", "settings", "says"),
    [
        ("lab", {"scene.pavement_width_m": 2, "scene.things.x.model": "bus"}, r"zone \(pavement\)"),
        ("lab", {"scene.things.a": SPOT, "scene.things.x": SPOT}, "touches scene.things.a"),
        (
            "lab-naive",
            {"scene.things.x": {"zone": "road", "side": "right", "along_m": 1, "across": 0.3}},
            "kept for the camera",
        ),
        ("lab", {"scene.things.x.place.crossing": "zebra"}, "no zebra crossing"),
        ("lab", {"scene.things.x.place.between": "pedestrians"}, "no second thing"),
        (
            "yard",
            {"scene.shelves": 0, "scene.things.stock.tries": None},
            "stock: never fits.*no shelves",
        ),
    ],
)
def test_what_can_never_fit_is_refused_with_its_obstacle(tmp_path, name, settings, says):
    with pytest.raises(InputError, match=says):
        generate(load_config(name, settings), tmp_path / "run")
    assert not any(tmp_path.iterdir())


def test_one_that_sets_its_tries_may_find_no_room(caplog, tmp_path):
    buses = {"model": "bus", "tries": 2}
    config = load_config("lab", {"scene.pavement_width_m": 2, "scene.things.x": buses}, frames=4)
    assert generate(config, tmp_path / "run").passed
    assert "things.x: never fits" in caplog.text


@pytest.mark.parametrize("road_types", [{"town": 1}, {"town": 30, "country": 1}])
def test_trial_scenes_wait_only_for_what_the_types_of_road_can_hold(road_types):
    buses = {"model": "bus", "count": {"by_road_type": {"country": 4, "other": 0}}}
    scene = {"road_type": {"choice": road_types}, "pavement_width_m": 2, "things": {"x": buses}}
    renderer = StreetRenderer(load_config("lab", {"scene": scene}).program)
    scene_of = Mock(wraps=renderer.scene)
    if "country" in road_types:
        with pytest.raises(ScenarioError, match="never fits"):
            check_room(renderer.program.scene, scene_of)
    else:
        assert check_room(renderer.program.scene, scene_of) == []
        assert scene_of.call_count == 50


def test_a_crowd_and_a_model_that_never_fits_are_only_warned_of(caplog, tmp_path):
    things = {
        "crowd": {"count": 40, "along_m": {"uniform": [5, 6]}},
        "mixed": {"model": {"choice": {"bin": 3, "bus": 1}}, "count": 2},
    }
    config = load_config("lab", {"scene.pavement_width_m": 2, "scene.things": things}, frames=4)
    assert generate(config, tmp_path / "run").passed
    assert "things.crowd: only" in caplog.text and "mixed.model: bus never fits" in caplog.text


@pytest.mark.parametrize(
    ("require", "says"),
    [
        ({"a": {"label": "bus", "height_px": [5, None]}}, "a.label: is almost never met"),
        (
            {"a": {"label": "person", "height_px": [60, None], "visible_fraction": [0.5, 1]}},
            r"a.height_px: is almost never met: 0 of 500 .* label 4\d.* ran from \d+ to \d+",
        ),
        ({"a": {"label": "person", "count": [3, 4]}}, "a.count: is almost never met"),
        (
            {"a": {"label": "car"}, "b": {"label": "car", "count": [0, 0], "share": 0.1}},
            "never met together .* scene.require.a .*%, scene.require.b .*%",
        ),
    ],
)
def test_what_is_almost_never_met_is_refused_with_its_cause(tmp_path, require, says):
    with pytest.raises(InputError, match=says):
        generate(load_config("lab", {"scene.require": require}), tmp_path / "run")
    assert not any(tmp_path.iterdir())


def test_a_renderer_that_is_used_directly_gives_up_too():
    renderer = StreetRenderer(load_config("lab", {"scene.require.a.label": "bus"}).program)
    with pytest.raises(ScenarioError, match=r"a\.label: is almost never met"):
        renderer.render(Seeds(1, 2, 3))


@pytest.mark.parametrize(
    ("setting", "says"),
    [
        ("require.a={label: tree}", "a.label: 'tree' is not one of person"),
        ("require.a={population: kids}", "a.population: 'kids' is not one of"),
        ("require.a={light: night}", "a.light: 'night' is not one of day"),
        ("require.a={share: 0.5}", "asks for nothing"),
        ("require.a={height_px: 25}", r"write \[least, most\]"),
        ("require.a={height_px: [9, 3]}", "at or below"),
        ("require.a={visible_fraction: [20, 70]}", "less than or equal to 1"),
        ("quotas.q={a: {share: 0.7}, b: {share: 0.7}}", "sum to 1.4"),
        ("require={a: {light: day}, b: {light: dusk, share: 0.1}}", "entries of one quota"),
    ],
)
def test_a_requirement_that_cannot_be_meant_is_refused(setting, says):
    with pytest.raises(InputError, match=says):
        load_config("lab", [f"scene.{setting}"])


class Unrecorded:
    """A plug-in that keeps no record, and meets its requirements."""

    def __init__(self, program):
        self.provides, self.render = program.provides() - {"record"}, StreetRenderer(program).render


class Heedless(Unrecorded):
    def __init__(self, program):
        super().__init__(program.model_copy(update={"scene": load_config("lab").scene}))


@pytest.mark.slow
@pytest.mark.parametrize(("share", "clause"), [(1, "requirements"), (0.9, "quotas")])
def test_a_plug_in_without_a_record_is_held_to_the_requirements(tmp_path, share, clause):
    config = load_config("lab", {"scene.require.a": {"label": "person", "share": share}}, frames=80)
    assert generate(config, tmp_path / "good", renderer=Unrecorded, workers=1).passed
    with pytest.raises(RunRefusedError, match=f"{clause} failed"):
        generate(config, tmp_path / "bad", renderer=Heedless, workers=1)


def test_a_requirement_that_needs_a_record_is_refused_of_a_plug_in_without_one(tmp_path):
    config = load_config("lab", {"scene.require.a.population": "pedestrians"})
    with pytest.raises(InputError, match=r"a: cannot be checked, since .* not provide record"):
        generate(config, tmp_path / "run", renderer=Unrecorded, workers=1)


@pytest.mark.slow
def test_in_hidden_child_the_parked_cars_are_what_hides_a_child(tmp_path):
    """Each scene is drawn again without them, which the requirement's own rule never does."""
    config = load_config("hidden-child", frames=24)
    renderer, scene = StreetRenderer(config.program), config.scene
    for frame in open_release(generate(config, tmp_path / "run", workers=1).folder):
        instances, objects = frame.record["instances"].copy(), frame.objects
        group = np.append(-1, frame.record["things"]["group"])[instances["owner"]]
        children = instances["instance"][np.isin(group, scene.groups_of("children"))]
        instances["world_from_mesh"][np.isin(group, scene.groups_of("parked_cars")), 2, 3] = -99
        still = renderer.scene(np.uint64(0))
        motion = still.motion._replace(velocities=np.zeros((len(instances), 3)))
        bare = renderer.labels_of(
            still._replace(camera=frame.camera, instances=instances, motion=motion)
        )
        without = dict(zip(bare.objects["instance"], bare.objects["visible_fraction"], strict=True))
        assert any(
            0.2 <= (shown := row["visible_fraction"]) <= 0.7
            and row["box"][3] - row["box"][1] >= 25
            and without[row["instance"]] >= (1 + shown) / 2
            for row in objects[np.isin(objects["instance"], children)]
        )
