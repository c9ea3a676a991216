"""Tries, relations, ages and postures against known answers. The gate judges each scene too."""

import numpy as np
import pytest

from framegate.factory import load_config
from framegate.gate.clause import Declared, Evidence
from framegate.gate.errors import InputError
from framegate.gate.layout.clause import LAYOUT
from framegate.renderer import Program, Seeds, StreetRenderer
from framegate.renderer.data.stack import Stack
from framegate.renderer.models.catalogue import build_library
from framegate.renderer.spec.relations import RELATIONS

CAR = {"model": "car", "zone": "road", "side": "right", "along_m": 15, "across": 0.5}
ROW = CAR | {"count": 2, "row_from_m": 8, "along_m": 3}


class Scenes:
    """Some frames of a street or a yard, which pass `layout`."""

    def __init__(self, frames=1, **scene):
        plain = {"camera": {"width": 32, "height": 18}, "scene": scene}
        self.program = Program.model_validate(plain)
        self.renderer = StreetRenderer(self.program)
        self.frames = [self.renderer.render(Seeds(n, n, n)) for n in range(frames)]
        assert self.problems() == []

    def problems(self, program=None):
        declared = Declared(self.program.provides(), program or self.program, self.renderer.library)
        reading = LAYOUT.measure(Evidence(Stack.of(range(len(self.frames)), self.frames), declared))
        return [reading.explain(at) for at in np.flatnonzero(reading.measured)]

    def placed(self, name, frame=0):
        record = self.frames[frame].record
        instances = record["instances"][record["instances"]["owner"] > 0]
        groups = record["things"]["group"][instances["owner"] - 1]
        return instances[np.isin(groups, self.program.scene.groups_of(name))]

    def boxes(self, name, frame=0):
        """(things, low and high, 3), along the world's axes."""
        instances, boxes = self.placed(name, frame), []
        for mesh, to_world in zip(instances["mesh"], instances["world_from_mesh"], strict=True):
            ends = self.renderer.packed.meshes[mesh][["low", "high"]].tolist()
            corners = np.array(np.meshgrid(*np.transpose(ends))).reshape(3, -1)
            points = (to_world[:, :3] @ corners).T + to_world[:, 3]
            boxes.append([points.min(axis=0), points.max(axis=0)])
        return np.array(boxes)


def test_count_is_placed_in_a_crowd_that_one_try_does_not_fill():
    def placed(**keys):
        scenes = Scenes(10, things={"crowd": {"count": 40, "along_m": {"uniform": [5, 15]}} | keys})
        return [len(scenes.placed("crowd", at)) for at in range(10)]

    assert placed() == [40] * 10
    assert max(placed(tries=1)) < 40


def test_trying_again_does_not_favour_small_things():
    mixed = {"count": 8, "model": {"choice": {"bus": 1, "bollard": 1}}, "zone": "road"}
    scenes = Scenes(
        20, road_width_m=12, things={"mixed": mixed | {"along_m": {"uniform": [9, 99]}}}
    )
    things = np.concatenate([frame.record["things"] for frame in scenes.frames])
    heights = np.concatenate([scenes.boxes("mixed", at)[:, 1, 2] for at in range(20)])
    assert len(things) > len(heights) == 160
    once = Scenes(20, things={"mixed": mixed | {"tries": 1}})
    models = np.concatenate([frame.record["things"]["model"] for frame in once.frames])
    assert np.array_equal(heights > 2, models == once.program.scene.model_names().index("bus"))


def test_a_row_goes_on_past_the_side_road():
    row = {"count": 12, "model": "bollard", "side": "left", "row_from_m": 10, "along_m": 2}
    x = Scenes(junction=1, things={"row": row}).boxes("row")[:, 0, 0]
    assert len(x) == 12 and not ((x > 21) & (x < 29)).any() and x.max() > 29


@pytest.mark.parametrize(
    ("place", "axis", "sign"),
    [
        ({"on_path_of": "cars"}, 0, 1),
        ({"following": "cars"}, 0, -1),
        ({"beside": "cars", "on_left": 1}, 1, 1),
        ({"beside": "cars", "on_left": 0}, 1, -1),
    ],
)
def test_the_gap_is_the_clear_space_on_that_side_of_the_anchor(place, axis, sign):
    one = {"model": "bin", "place": place | {"gap_m": 0.7}}
    scenes = Scenes(road_width_m=14, things={"cars": CAR, "a": one})
    (car,), (own,) = scenes.boxes("cars"), scenes.boxes("a")
    gap = own[0] - car[1] if sign > 0 else car[0] - own[1]
    assert gap[axis] == pytest.approx(0.7, abs=1e-5)
    assert own.mean(axis=0)[1 - axis] == pytest.approx(car.mean(axis=0)[1 - axis], abs=1e-5)


@pytest.mark.parametrize(("side", "sign"), [("right", 1), ("left", -1)])
def test_between_two_cars_aside_and_a_quarter_turn_are_towards_the_middle_of_the_road(side, sign):
    child = {"age": "child", "heading_deg": 90, "place": {"between": "cars", "aside_m": 0.5}}
    scenes = Scenes(things={"cars": ROW | {"side": side, "variant": 0}, "child": child})
    (first, second), (own,) = scenes.boxes("cars"), scenes.boxes("child")
    assert first[1, 0] + 0.2 <= own[0, 0] < own[1, 0] <= second[0, 0]
    assert own[:, 1].mean() - first[:, 1].mean() == pytest.approx(0.5 * sign, abs=1e-5)
    assert scenes.placed("child")["world_from_mesh"][0, 1, 0] == pytest.approx(sign)


def test_behind_is_on_the_line_of_sight_and_stands_on_whatever_is_there():
    van = CAR | {"model": "van", "along_m": 8, "across": 1, "side": "left"}
    scenes = Scenes(things={"van": van, "a": {"place": {"behind": "van", "gap_m": 0.5}}})
    eye = scenes.frames[0].camera.world_from_camera[:2, 3]
    near, far = (scenes.boxes(name)[0].mean(axis=0)[:2] - eye for name in ("van", "a"))
    assert far[1] / far[0] == pytest.approx(near[1] / near[0], abs=1e-5) and far[0] > near[0]
    assert scenes.boxes("a")[0, 0, 2] == pytest.approx(0.12)


def test_a_thing_stands_on_the_path_of_the_camera():
    scenes = Scenes(things={"a": {"place": {"on_path_of": "camera", "gap_m": 6}}})
    (own,) = scenes.boxes("a")
    assert (own[0, 0], own[:, 1].mean()) == pytest.approx((8, -1.6), abs=1e-5)


def test_a_taper_runs_evenly_from_the_kerb_and_takes_its_room_before_a_row():
    cones = {"count": 5, "model": "bollard", "variant": 0, "side": "right", "along_m": 10}
    things = {"works": cones | {"across": 0, "place": {"taper_m": 20}}, "cars": ROW | {"across": 1}}
    boxes = Scenes(things=things).boxes("works")
    assert boxes[..., 0].mean(axis=1) == pytest.approx([10, 15, 20, 25, 30], abs=1e-5)
    assert boxes[0, 0, 1] == pytest.approx(-4) and boxes[-1, :, 1].mean() == pytest.approx(
        0, abs=1e-5
    )
    assert np.ptp(np.diff(boxes[:, 0, 1])) < 1e-9


def test_those_on_a_zebra_crossing_face_the_far_kerb_and_need_one():
    people = {"count": 2, "side": "left", "place": {"crossing": "zebra"}}
    scenes = Scenes(12, crossing={"chance": 0.5}, things={"people": people})
    there = [frame.record["scene"]["crossing"][0] for frame in scenes.frames]
    assert [len(scenes.placed("people", at)) for at in range(12)] == [2 * n for n in there]
    to_world = scenes.placed("people", there.index(1))["world_from_mesh"]
    assert (to_world[:, 0, 3] == 15).all() and to_world[:, 1, 0] == pytest.approx(-1)


def test_beside_a_turned_car_in_a_yard_is_close_to_it():
    car = {"model": "car", "along": 0.5, "across": 0.5, "heading_deg": 45}
    one = {"tries": 1, "place": {"beside": "car", "gap_m": 0.1}}
    scenes = Scenes(world="yard", things={"car": car, "one": one})
    assert np.hypot(*scenes.placed("one")["world_from_mesh"][0, :2, 3]) < 1.7


@pytest.mark.parametrize("world", ["street", "yard"])
@pytest.mark.parametrize("relation", RELATIONS)
def test_the_gate_passes_each_relation_and_tells_it_from_the_next(world, relation):
    def scene(relation):
        place = {relation: "cars", "aside_m": {"uniform": [-1, 1]}, "gap_m": {"uniform": [0, 2]}}
        turned = {"count": 4, "heading_deg": {"uniform": [-180, 180]}}
        cars = turned | {"model": "car"} | ({"zone": "road"} if world == "street" else {})
        things = {"cars": cars, "a": turned | {"place": place}, "b": {"place": {"following": "a"}}}
        return {"world": world, "things": things} | ({"slope_deg": 9} if world == "yard" else {})

    scenes = Scenes(12, **scene(relation))
    assert sum(len(scenes.placed("a", at)) for at in range(12)) > 24
    other = Program.model_validate({"scene": scene(RELATIONS[RELATIONS.index(relation) - 1])})
    assert "the drawn gap from its anchor" in scenes.problems(other)[0]


def test_ages_and_postures_have_their_heights():
    def heights(**keys):
        return np.ptp(Scenes(things={"a": {"count": 12} | keys}).boxes("a")[..., 2], axis=1)

    assert heights(age="child", posture="standing").min() > 0.95
    assert heights(age="child", posture="standing").max() < 1.5
    low = [
        heights(age="adult", posture=name) for name in ("lying", "sitting", "crouching", "standing")
    ]
    assert np.median(low, axis=1) == pytest.approx([0.35, 0.95, 1.2, 1.72], abs=0.15)


def test_only_the_figures_that_can_be_drawn_are_built_and_they_take_the_class_of_person():
    things = {"a": {"age": "child", "posture": "standing"}}
    plain = {"classes": {"walker": {"models": ["person"]}}, "scene": {"things": things}}
    library = build_library(Program.model_validate(plain))
    assert {name: library.labels[name] for name in library.models if "person" in name} == {
        "person": 34,
        "person child standing": 34,
    }


@pytest.mark.parametrize(
    ("setting", "says"),
    [
        ("scene.things.x={place: {between: vans}}", "place.between: 'vans' is not one of"),
        ("scene.things.x={place: {behind: camera}}", "'camera' is not one of"),
        ("scene.things.x={place: {beside: x}}", "wait for one another"),
        ("scene.things.x={place: {gap_m: 1}}", "exactly one of"),
        ("scene.things.x={place: {beside: poles, taper_m: 9}}", "exactly one of"),
        ("scene.things.x={place: {beside: poles}, row_from_m: 0}", "cannot be given for a row"),
        ("scene.things.x={beside: poles}", "write place: {beside: poles}"),
        ("scene.things.poles.age=child", "is for the model person"),
        ("scene.things.x={count: 1000, tries: 1000}", "times their tries"),
    ],
)
def test_a_place_that_cannot_be_meant_is_refused(setting, says):
    with pytest.raises(InputError, match=says):
        load_config("lab", [setting])


def test_another_relation_replaces_an_inherited_one_and_null_removes_it():
    def place(value):
        config = load_config("hidden-child", {"scene.things.children.place": value})
        return config.scene.things["children"].place

    assert (place({"behind": "traffic"}).given(), place(None)) == (["behind"], None)
