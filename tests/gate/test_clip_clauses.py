"""The clauses on clips and rigs, in cases that the fault bench's short clips do not reach."""

import pytest
from simple_streets import PLAIN_ROAD

from framegate.bench.faults.suites import FAULTS
from framegate.factory import load_config
from framegate.factory.run.seeding import plan_rows
from framegate.gate.clause import Declared
from framegate.gate.clauses import clauses_for
from framegate.gate.judge import Gate, Inspection
from framegate.renderer import StreetRenderer
from framegate.renderer.clips import timeline, traffic
from framegate.renderer.data.stack import Stack

SMALL = {"camera.width": 48, "camera.height": 32}


def failures(source, settings):
    config = load_config(source, SMALL | settings, frames=1, seed=1)
    renderer, rows = StreetRenderer(config.program), plan_rows(config, 0, config.steps)
    declared = Declared(config.provides(), config.program, renderer.library, config.numbering)
    inspection = Inspection(Gate(clauses_for(declared), declared))
    inspection.add(Stack.of(rows.frame, [renderer.render(seeds) for seeds in rows.seeds()]))
    results = inspection.finish(0, config.steps).results
    return {result.clause: result.detail for result in results if result.status == "fail"}


@pytest.fixture(scope="module")
def red_light():
    empty = {f"scene.things.{name}.count": 0 for name in load_config("street").scene.things}
    light = {"model": "traffic_light", "along_m": 25, "across": 0.03, "side": "right", "variant": 0}
    clip = {"clip": {"length": 5, "rate_hz": 1}, "camera.speed_mps": 8, "scene.road_width_m": 8}
    return PLAIN_ROAD | empty | clip | {"scene.junction": 0, "scene.things.red": light}


def test_a_vehicle_that_stops_for_a_light_passes(red_light):
    assert failures("street", red_light) == {}


def test_a_vehicle_that_runs_a_light_is_refused(red_light, monkeypatch):
    def blind(agents, obstacles, signals, *rest):
        return traffic.simulate(agents, obstacles, signals[:0], *rest)

    monkeypatch.setattr(timeline, "simulate", blind)
    assert "runs a light" in failures("street", red_light)["traffic"]


def test_a_vehicle_may_slow_down_to_leave_the_stem_of_a_t(red_light):
    junction = {"junction": 1, "junction_at_m": 40, "side_roads": "left", "things.red.count": 0}
    car = {"model": "car", "road": "left", "zone": "road", "along_m": 3, "across": 0.4}
    cars = {f"things.{side}": car | {"side": side, "speed_mps": 8} for side in ("left", "right")}
    scene = {f"scene.{key}": value for key, value in (junction | cars).items()}
    clip = {"clip": {"length": 16, "rate_hz": 5}, "camera.speed_mps": 1}
    assert failures("street", red_light | scene | clip) == {}


def test_a_vehicle_that_stands_on_an_open_road_is_refused(red_light):
    with FAULTS["frozen-traffic"].piece(None):
        found = failures("street", red_light | {"scene.things.red.count": 0})
    assert "nothing moves" in found["traffic"]


def test_a_vehicle_that_drives_through_a_parked_one_is_refused(red_light):
    bus = {"model": "bus", "zone": "road", "place": {"on_path_of": "camera", "gap_m": 6}}
    blocked = red_light | {"scene.things.red.count": 0, "scene.things.bus": bus}
    blocked |= {"clip": {"length": 8, "rate_hz": 4}}
    assert failures("street", blocked) == {}
    with FAULTS["ghost-traffic"].piece(None):
        assert "passes through" in failures("street", blocked)["traffic"]


def test_a_roundabout_excuses_a_low_speed_only_near_its_island(red_light):
    ahead = {"scene.junction": 1, "scene.roundabout": 1, "scene.things.red.count": 0}
    assert failures("street", red_light | ahead | {"scene.junction_at_m": 25}) == {}
    with FAULTS["slow-traffic"].piece(None):
        found = failures("street", red_light | ahead | {"scene.junction_at_m": 150})
    assert "less than its drawn speed" in found["traffic"]


def test_a_rolling_shutter_that_swings_round_over_sloping_ground_passes():
    rig = {"rig.side": {"left_m": 3, "up_m": 1, "axes": "vehicle", "camera": {"readout_ms": 50}}}
    motion = {"camera.speed_mps": 5, "camera.turn_deg_per_s": 90, "scene.slope_deg": 10}
    assert failures("yard", rig | motion) == {}


def test_a_camera_with_draws_of_its_own_passes_under_a_requirement():
    rig = {"rig.wide": {"left_m": 1, "camera": {"fov_deg": {"uniform": [80, 100]}}}}
    assert failures("street", rig | {"scene.require.car": {"label": "car"}}) == {}
