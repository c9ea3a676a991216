"""Each page's examples, run in order as a reader would, but with few frames."""

import re
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import typer
from PIL import Image
from ruamel.yaml import YAML

from framegate.factory import generate, load_config, open_release
from framegate.factory.cli.app import build_app
from framegate.factory.config import loading
from framegate.factory.foreign.layout import Layout

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [p for p in (ROOT / "README.md", *ROOT.glob("docs/*.md")) if BLOCK.search(p.read_text())]

# These need a server, the reader's own code or table, or minutes, and have tests of their own.
# Here a command's options are only looked up, and code is only compiled.
NOT_RUN = re.compile(
    r"s3://|\$|my_module|TABLE|people\.json|camvid|framegate (bench|protocol)|protocol:|@SUBTLE"
    r"|--scheduler|__main__|StatefulDataLoader|Kitti2015Stereo|NuScenes"
)
# What the pages call the reader's own files, and the outside data that stands for them.
FILES = {
    "cone.glb": "assets/gazebo/construction_cone.glb",
    "models/construction_cone.glb": "assets/gazebo/construction_cone.glb",
    "models/taxi.glb": "assets/gazebo/hatchback.glb",
    "Knight.glb": "assets/kaykit_people/Knight.glb",
    "photos/asphalt/1.jpg": "materials/textures/Asphalt003.jpg",
    "photos/brick_1.jpg": "materials/textures/Bricks008.jpg",
    "skies/meadow.hdr": "materials/skies/sky.hdr",
    "camchain.yaml": "calibrations/kalibr_equidistant_tumvi.yaml",
    "000000.txt": "calibrations/kitti_object_000000.txt",
    "solo": "foreign/unity_solo",
    "synthia": "foreign/synthia",
}
SMALL = {"camera.width": 192, "camera.height": 108, "look.light.night.weight": 10}
# The releases that a page may read without having made them.
RELEASES = {
    "street": ("street", SMALL),
    "works": ("street", SMALL | {"classes.traffic_cone.models": ["bollard"]}),
    "drive": ("drive", SMALL | {"rig.lidar.lidar.firings": 128}),
    "day": ("lab", {"frames": 20, "seed": 1}),
    "night": ("lab", {"frames": 20, "seed": 2}),
    "lab": ("lab", {}),
    "lab-target": ("lab-target", {}),
}


@pytest.fixture(scope="module")
def release_of(tmp_path_factory):
    """Meanwhile, every config is cut short."""
    complete = loading.complete_sensors

    def shorten(layers):
        data = layers.data
        most = 600 if data.get("camera", {}).get("width", 640) < 100 else 12
        data["frames"] = min(data.get("frames", most), most)
        if data.get("clip"):
            data["clip"]["length"], data["frames"] = 2, min(data["frames"], 4)
        complete(layers)

    @cache
    def made(name):
        return generate(load_config(*RELEASES[name]), tmp_path_factory.mktemp(name)).folder

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(loading, "complete_sensors", shorten)
        yield made


def supply(text, release_of):
    """Link to the releases that it reads, and clear the way for one that it writes."""
    for written, name in re.findall(r"(--out )?\bout/([\w.-]+)", text):
        path = Path("out", name)
        if written and path.is_symlink():
            path.unlink()
        elif not written and name in RELEASES and not path.exists():
            path.symlink_to(release_of(name))


def assert_has_the_options(words):
    command, (_, *rest) = typer.main.get_command(build_app()), words
    while hasattr(command, "commands"):
        command = command.commands[rest.pop(0)]
    known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    assert {word.lstrip("[") for word in rest if word.lstrip("[").startswith("--")} <= known


def run_commands(block, cli, release_of):
    for line in re.split(r"\n| && ", block.replace("\\\n", "")):
        if not line.startswith("framegate "):
            continue
        line, _, file = line.partition(" > ")
        assert_has_the_options(words := shlex.split(line, comments=True))
        if not NOT_RUN.search(line):
            supply(line, release_of)
            status, out, errors = cli(*words[1:])
            assert status == 0, f"{line}\n{out}{errors}"
            if file:
                Path(file.split()[0]).write_text(out)


def first_frame_of(block):
    """Of a config, or of one asset's entry. A layout is only checked."""
    document = YAML().load(block)
    if "image" in document:
        return Layout.model_validate(document) and None
    if "walker" in document:
        document = {"extends": "lab", "scene": {"assets": document}}
    YAML().dump(document, path := Path("dashcam.yaml"))
    out = Path(f"example-{len([*Path().glob('example-*')])}")
    return open_release(generate(load_config(path), out, frames=1).folder)[0]


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_examples_run(page, cli, test_data, release_of):
    for name, source in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).symlink_to(test_data / source)
    Path("out").mkdir()
    Image.fromarray(np.arange(64)[:, None].repeat(64, 1) > 56).save("bonnet.png")
    names = {"__name__": "example"}
    for kind, block in BLOCK.findall(page.read_text()):
        code = compile(block, page.name, "exec") if kind == "python" else None
        if kind == "sh":
            run_commands(block, cli, release_of)
        elif NOT_RUN.search(block):
            continue
        elif code:
            supply(block, release_of)
            exec(code, names)
        else:
            names["frame"] = first_frame_of(block)
