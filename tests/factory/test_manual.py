"""Each page's examples, run in order as a reader would, but cut short."""

import os
import re
import shlex
import signal
import subprocess
import sys
from functools import cache
from pathlib import Path

import manual_files
import numpy as np
import pytest
import typer
from ruamel.yaml import YAML
from s3_server import BUCKET, free_ports

from framegate.bench.faults.injection import Suite
from framegate.factory import generate, load_config, open_release
from framegate.factory.cli.app import build_app
from framegate.factory.config import loading
from framegate.factory.foreign.layout import Layout

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])

# CI itself installs and tests.
RUN_BY_CI = re.compile(r"pip install |make test$|(\w+=\d+ )?pytest tests/")
# What is added to a command that would take minutes. Of two values, the last counts.
SHORTER = {
    "bench faults --config street": "--frames 4 --fault mask-shift",
    "bench faults": "--frames 100 --fault mask-shift",
    "bench mutants": "--count 1 --config lab --frames 16 --stage sensor",
    "bench alarms --random": "--random 1 --seed 1",
    "bench speed": "--only stages --rounds 1 --frames 8",
    "protocol freeze": "--runs 10 --set camera.width=256 --set camera.height=144",
    "--task segmentation": "--steps 2 --no-baselines",
}
SMALL = {"camera.width": 192, "camera.height": 108, "look.light.night.weight": 10}
NEAR_PEOPLE = {"model": "person", "count": 4, "zone": "road", "along_m": {"uniform": [4, 6]}}
# The releases that a page may read without having made them.
RELEASES = {
    "street": ("street", SMALL | {"scene.things.near": NEAR_PEOPLE}),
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


def with_the_demo_spelled_out(block):
    recipe = re.search(r"^demo:.*\n((?:\t\$\(BIN\).*\n)+)", (ROOT / "Makefile").read_text(), re.M)
    return re.sub(r"make demo.*\n", recipe[1].replace("\t$(BIN)/", ""), block)


def run_commands(block, cli, release_of):
    for line in re.split(r"\n| && ", with_the_demo_spelled_out(block).replace("\\\n", "").strip()):
        if RUN_BY_CI.match(line):
            continue
        command, _, file = line.partition(" > ")
        program, *words = shlex.split(command, comments=True)
        assert program == "framegate", line
        words += next((more for start, more in SHORTER.items() if start in line), "").split()
        supply(line, release_of)
        status, out, errors = cli(*words)
        assert status == line.endswith("# refused"), f"{line}\n{out}{errors}"
        if file:
            Path(file.split()[0]).write_text(out)


def run_on_a_cluster(script):
    """In bash, with one worker on this machine's loopback, and `env` in the place of `srun`."""
    (port,) = free_ports(1)
    local = {
        r"10\.0\.0\.1|\$\(hostname\)": "127.0.0.1",
        ":8786": f":{port}",
        "dask scheduler": f"dask scheduler --port {port}",
        "dask worker": "dask worker --host 127.0.0.1 --dashboard-address 127.0.0.1:0",
        r"--nworkers \d+": "--nworkers 1",
        r"--frames \d\d+": "--frames 2",
        "srun": "env",
        "/shared": "$SCRATCH",
    }
    for old, new in local.items():
        script = re.sub(old, new, script)
    scratch = Path(f"cluster-{port}").resolve()
    scratch.mkdir()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "SCRATCH": str(scratch), "TMPDIR": str(scratch)}
    job = subprocess.Popen(["bash", "-ec", script], env=environment, start_new_session=True)
    try:
        assert job.wait(600) == 0
    finally:
        os.killpg(job.pid, signal.SIGKILL)
    assert len(open_release(scratch / "street")) == 2


def first_frame_of(block):
    """Of a config, or of one asset's entry. A layout is checked and saved."""
    document = YAML().load(block)
    if "image" in document:
        Layout.model_validate(document)
        Path(f"{document.get('root', 'layout')}.yaml").write_text(block)
        return None
    if "walker" in document:
        document = {"extends": "lab", "scene": {"assets": document}}
    YAML().dump(document, path := Path("dashcam.yaml"))
    out = Path(f"example-{len([*Path().glob('example-*')])}")
    return open_release(generate(load_config(path), out, frames=1).folder)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, cli, test_data, release_of, request, monkeypatch):
    text = page.read_text().replace("my-bucket", BUCKET)
    if page.name == "s3.md":
        request.getfixturevalue("server")
    manual_files.lay_out(page, test_data)
    monkeypatch.delitem(sys.modules, "my_module", raising=False)
    names = {"__name__": "__main__", "np": np, "SUBTLE": Suite()}  # as in bench/faults/subtle.py
    for kind, block in BLOCK.findall(text):
        if kind == "python":
            supply(block, release_of)
            exec(compile(block, page.name, "exec"), names)
        elif kind == "yaml":
            names["frame"] = first_frame_of(block)
        elif "dask scheduler" in block:
            run_on_a_cluster(block)
        else:
            run_commands(block, cli, release_of)


def test_commands_in_the_running_text_have_those_options():
    app = typer.main.get_command(build_app())
    quoted = [line for page in PAGES for line in re.findall("`framegate (.*?)`", page.read_text())]
    assert len(quoted) > 20
    for line in quoted:
        command, words = app, line.split()
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in option.opts}
        assert {word for word in words if word.startswith("--")} <= known, line
