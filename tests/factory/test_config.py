import pytest

from framegate.factory.config.loading import load_config
from framegate.gate.errors import InputError


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="a.yaml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    return write


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))
REFUSALS = {
    "seed: 1\nsensor:\n  blurr_px: 1": "a.yaml:3: sensor.blurr_px: unknown key; did you mean blur_",
    "camera:\n  fov: 50": "a.yaml:2: camera.fov: unknown key; did you mean fov_deg",
    "camera:\nwidth: 50": "a.yaml:2: width: unknown key; did you mean camera.width",
    "extend: lab": "a.yaml:1: extend: unknown key; did you mean extends",
    "seed: 1\nframes: 2\nseed: 3": "a.yaml:3: seed: duplicate key, first on line 1",
    "camera:\n  width: 0": "a.yaml:2: camera.width: should be greater than or equal to 1, not 0",
    "camera:\n  width: 9000": "a.yaml:2: camera.width: should be less than or equal to 8192",
    "sensor:\n  blur_px: {uniform: [0, 9]}": "a.yaml:2: sensor.blur_px: must lie from 0 to 4",
    "\nsplits: {train: 0.8, test: 0.1}": "a.yaml:2: splits: the fractions sum to 0.9, not 1",
    "splits:\n  ../x: 1": "a.yaml:2: splits.../x: ",
    "splits:\n  manifest: 1": "a.yaml:2: splits.manifest: is a reserved name",
    "frames: true": "a.yaml:1: frames: needs a number",
    "frames: 1e11": "a.yaml:1: frames: should be less than",
    "scene:\n  things:\n    a:\n      model: cat": "a.yaml:4: scene.things.a.model: 'cat' is not",
    "scene:\n  things:\n    cats:": "a.yaml:3: scene.things.cats: is empty, but removes nothing",
    "camera: 3": "a.yaml:1: camera: needs `key: value` lines",
    "camera:\n\twidth: 3": "indent with spaces",
    "seed: !!python/object/apply:os.getcwd []": "a.yaml:1: seed: the tag",
    "extends: nowhere": "a.yaml:1: extends: 'nowhere' is no file",
    "extends: a.yaml": "a.yaml:1: extends: makes a cycle",
    "seed:\xa01\nframes: 2": "no-break spaces",
    "- 1": "a.yaml:1: needs `key: value` lines",
    "# nothing": "a.yaml:1: is empty",
    "a: &a [*a]": "nested deeper than the limit",
    "a: " + "[" * 600: "nested deeper than the limit",
    BOMB: "over the limit of 50,000 values",
    "#" * 300_000: "over the limit of 256 kB",
    "licence: é".encode("latin-1"): "save it as UTF-8",
}


@pytest.mark.parametrize(("text", "message"), REFUSALS.items(), ids=range(len(REFUSALS)))
def test_bad_input_names_the_file_line_and_key(write, text, message):
    with pytest.raises(InputError) as refusal:
        load_config(write(text))
    assert message in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_as_people_save_them(write, encoding):
    text = "frames: 1e3\r\nlicense: CC0 é\r\nsensor:\r\n  blur_px: 1e-3\r\n"
    config = load_config(write(text.encode(encoding)))
    assert (config.frames, config.licence, config.sensor.blur_px.low) == (1000, "CC0 é", 0.001)


def test_a_number_in_quotes_is_that_number(write):
    quoted = load_config(write("frames: '5'\nsensor: {blur_px: '0.8'}"))
    assert quoted == load_config(write("frames: 5\nsensor: {blur_px: 0.8}"))


def test_anchors_and_merge_keys(write):
    text = "look:\n  light:\n    a: &a {sun: 2, sky: 3}\n    b: {sun: 1, <<: *a}"
    group = load_config(write(text)).look.light["b"]
    assert (group.sun.low, group.sky.low) == (1, 3)


BASE = """
splits: {train: 0.5, test: 0.5}
camera: {width: 100, fx_px: 80, fy_px: 81, height_m: {normal: [2, 0.1], within: [1, 3]}}
scene:
  things: {a: {count: 2, scale: 2, model: mine}, b: {count: 3}}
  assets: {mine: {file: car.obj, label: car, length_m: 4}}
renderer: {size: {uniform: [1, 2]}, nested: {a: 1, b: 2}}
"""


def test_extends_merges_sections_and_replaces_distributions(write, tmp_path):
    write(BASE, "sub/base.yaml")
    write("v 0 0 0\nv 1 0 1\nv 0 1 1\nf 1 2 3\n", "sub/car.obj")
    child = """
extends: sub/base.yaml
splits: {all_of_it: 1}
camera: {fov_deg: 50, height_m: {uniform: [1, 2]}}
sensor:
scene:
  things: {a: {count: 5}, b: null, c: {}}
  assets: {mine: {height_m: 1.5}}
look: {paints: {top: {hue_deg: 10}}}
renderer: {size: {poisson: 2}, nested: {a: 3}}
"""
    config = load_config(write(child))
    camera, things, asset = config.camera, config.scene.things, config.scene.assets["mine"]
    assert (camera.width, camera.fov_deg, camera.fx_px, camera.fy_px) == (100, 50, None, None)
    assert camera.height_m.written() == {"uniform": [1, 2]}
    assert config.splits == {"all_of_it": 1}
    assert (list(things), things["a"].count.low, things["a"].scale.low) == (["a", "c"], 5, 2)
    assert (asset.file, asset.length_m) == (str(tmp_path / "sub/car.obj"), None)
    assert config.look.paints.top.saturation == type(config)().look.paints.top.saturation
    assert config.renderer == {"size": {"poisson": 2}, "nested": {"a": 3, "b": 2}}


def test_an_inherited_mistake_is_placed_in_its_own_file(write):
    write("seed: 1\ncamera: {width: -1}", "base.yaml")
    with pytest.raises(InputError, match=r"base\.yaml:2: camera\.width"):
        load_config(write("extends: base.yaml\ncamera: {height: 5}"))


def test_a_longer_cycle_is_shown(write):
    write("\nextends: a.yaml", "b.yaml")
    with pytest.raises(InputError, match=r"b\.yaml:2: .* a\.yaml -> b\.yaml -> a\.yaml"):
        load_config(write("extends: b.yaml"))


def test_settings_change_one_value_each(write):
    settings = [
        *("splits.train=0.7", "splits.test=0.3", "scene.things.cars.count=9"),
        *("sensor.blur_px={uniform: [0, 1]}", "look.light.day.sun=2"),
    ]
    config = load_config(write("seed: 1"), settings, frames=7)
    assert (config.frames, config.splits) == (7, {"test": 0.3, "train": 0.7})
    assert set(config.scene.things) == {"buildings", "cars", "pedestrians"}
    assert config.scene.things["cars"].count.low == 9
    assert config.sensor.blur_px.kind == "uniform"
    assert load_config("a.yaml", {"scene.things": {}}).scene.things == {}


@pytest.mark.parametrize(
    ("setting", "message"),
    [("sensor.blur=1", "--set sensor.blur=1: sensor.blur: unknown key"), ("seed", "key=value")],
)
def test_a_bad_setting_is_named(write, setting, message):
    with pytest.raises(InputError, match=message):
        load_config(write("seed: 1"), [setting])


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("scene.things.pedestrian={count: 0}", "did you mean pedestrians?"),
        ("scene.things.pedestrain.scale=2", "did you mean pedestrians?"),
        ("scene.things.Parked-Car={model: car}", "did you mean parked_cars?"),
        ("scene.things.parkedcars.count=2", "did you mean parked_cars?"),
        ("scene.things.people.count=0", "would add nothing and remove nothing; inherited: build"),
        ("scene.things.cars.count=5", "add people. Write `model: car`"),
        ("scene.things.big_buses.count=5", "add people. Write `model: bus`"),
        ("look.light.nigth.sky=0.01", "did you mean night?"),
        ("look.light.dark.weight=0", "would add nothing and remove nothing; inherited: noon"),
    ],
)
def test_a_slip_for_an_inherited_name_adds_nothing(setting, message):
    with pytest.raises(InputError) as refusal:
        load_config("street", [setting])
    assert message in str(refusal.value)


def test_a_slip_in_a_file_is_placed_and_new_names_that_are_meant_are_taken(write):
    with pytest.raises(InputError, match=r"a.yaml:4: scene.things.pedestrian: is a new name"):
        load_config(write("extends: street\nscene:\n  things:\n    pedestrian: {count: 0}"))
    meant = """
    extends: street
    scene:
      things:
        joggers: {count: 2}
        pedestrians_far: {count: 2}
        pedestrians2: {count: 2}
        buildings_far: {model: house}
        cones: {model: bollard, count: 0}
        cyclists: null
        cyclist: {model: cyclist}
    look: {light: {dawn: {sun: 0.1}}}
    """
    things, inherited = load_config(write(meant)).scene.things, load_config("street").scene.things
    assert len(things) == len(inherited) + 5
    in_two_steps = ["scene.things.cars.count=5", "scene.things.cars.model=car"]
    assert load_config("street", in_two_steps).scene.things["cars"].model.names == ("car",)


def test_loading_leaves_the_overrides_as_they_were():
    overrides = {"look.light": {}, "look.light.own.sun": 1}
    for _ in range(2):
        assert list(load_config("lab", overrides).look.light) == ["own"]
    assert overrides == {"look.light": {}, "look.light.own.sun": 1}
