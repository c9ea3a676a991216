import json
import resource
import shlex
import subprocess
import sys
from functools import partial
from importlib.metadata import version

import numpy as np
import pytest
from PIL import Image
from toy_runs import COMMAND, TOY, flip_a_bit

from framegate.factory import load_config, open_release
from framegate.factory.config.loading import bundled_configs
from framegate.factory.reports import drawing
from framegate.renderer import Frame
from framegate.renderer.classes import KEYPOINTS
from framegate.renderer.frame import OBJECT


def test_the_version_is_the_installed_one(cli):
    assert cli("--version")[:2] == (0, f"framegate {version('framegate')}\n")


def test_generate_verify_show_and_mend(cli, tmp_path):
    make = ("generate", "lab", "--out", "run", "--frames", 12, "--seed", 5)
    status, out, _ = cli(*make, "--set", "sensor.blur_px=0.8", "--json")
    assert (status, json.loads(out)["passed"], json.loads(out)["made"]) == (0, True, 12)
    status, out, _ = cli("verify", "run", "--replay", "all", "--json")
    assert (status, json.loads(out)["replayed"]) == (0, 12)
    status, out, _ = cli("show", "run", 11, "--out", "a.png")
    assert (status, "its replay is identical" in out) == (0, True)
    assert Image.open("a.png").width > 1000
    assert cli("show", "run", 11, "--out", "run/a.png")[0] == 2
    assert cli("generate", "lab", "--out", "run/inner")[0] == 2

    flip_a_bit(tmp_path / "run/released/batch-000000000000/train.parquet")
    status, out, _ = cli("verify", "run")
    assert (status, "released/batch-000000000000/train.parquet is altered" in out) == (1, True)
    assert cli(*make)[0] == 2
    assert cli(*make, "--set", "sensor.blur_px=0.8")[0] == cli("verify", "run")[0] == 0


def test_a_refusal_exits_1_with_a_command_that_shows_it(cli):
    status, _, errors = cli(
        "generate", TOY, "--out", "a run", "--renderer", "toys:Stale", "--workers", 1
    )
    assert status == 1
    status, out, _ = cli(*shlex.split(errors.split("To see it: framegate")[1]))
    assert (status, "was refused" in out, "has the image of frame 3" in out) == (0, True, True)


def test_a_refusal_shows_the_frame_that_it_describes(cli, tmp_path):
    errors = cli("generate", TOY, "--out", "run", "--renderer", "toys:Sinking", "--workers", 1)[2]
    assert "frame 13: road" in errors
    assert "framegate show run 13 " in errors
    assert (tmp_path / "run/quarantine/batch-000000000000/frame-000000000013.png").exists()
    cli("report", "run", "--out", "run.html")
    assert "Frame 13 fails ground" in (tmp_path / "run.html").read_text()


def test_a_plug_in_is_found_in_the_current_folder_and_kept_off_stdout(cli, tmp_path):
    (tmp_path / "my_own.py").write_text("from toys import Raising as Mine")
    status, out, errors = cli(
        "generate", TOY, "--out", "run", "--renderer", "my_own:Mine", "--workers", 1
    )
    assert (status, out) == (3, "")
    assert "no such texture" in errors


@pytest.mark.parametrize(
    "command",
    [
        "generate nowhere.yaml --out run",
        "generate lab --out run --frames 0",
        "generate lab --out run --workers 0",
        "generate lab --out run --set sensor.blur_px=9",
        "generate lab --out run --frames 1000000000 --set batch_size=10",
        "verify run",
        "verify . --workers -1",
        "verify . --replay some",
        "show . 0 --out a.png",
        "preview lab --out lab.yaml",
        "preview lab --out a.png --frames 100000",
        "configs nowhere",
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, tmp_path, command):
    status, out, errors = cli(*command.split())
    assert (status, out, errors[:11]) == (2, "", "framegate: ")
    assert not any(tmp_path.iterdir())


def test_a_preview_is_a_sheet_of_different_scenes_and_nothing_else(cli, tmp_path):
    assert cli("preview", "lab", "--out", "a.png", "--frames", 2, "--labels")[0] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]
    left, right = np.split(np.array(Image.open("a.png"))[6:-6, 3:-3], 2, axis=1)
    assert left.std() > 10
    assert (left != right).mean() > 0.5


@pytest.mark.parametrize("name", bundled_configs())
def test_a_printed_config_loads_as_the_bundled_one(cli, tmp_path, name):
    assert name in cli("configs")[1].split()
    (tmp_path / f"{name}.yaml").write_text(cli("configs", name)[1])
    assert load_config(f"{name}.yaml") == load_config(name)


def test_a_box_is_drawn_on_its_pixels_and_nonsense_draws_too():
    objects = np.zeros(2, OBJECT)
    objects["box"], objects["pixels"] = [(2, 1, 5, 3), (2**31 - 1, 9, -(2**31), -9)], 1
    objects["keypoints"][1] = np.nan, np.inf, 2
    frame = Frame(np.zeros((6, 8, 3), np.uint8), objects=objects)
    rows, columns = np.nonzero(np.array(drawing.boxes_layer(frame, (32, 24), {}))[..., 3])
    assert (columns.min(), rows.min(), columns.max(), rows.max()) == (8, 4, 19, 11)
    layers = drawing.layers_for({}, KEYPOINTS).values()
    assert drawing.overlay(frame, (32, 24), layers, [(-5, 10**9)]).size == (32, 24)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["report run --out a.html", "show run 0 --out a.png"])
def test_a_disk_that_fills_leaves_the_file_that_was_there(cli, tmp_path, command):
    cli("generate", "lab", "--out", "run", "--frames", 3)
    (kept := tmp_path / command.split()[-1]).write_text("as it was")
    room = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4096, 4096))
    done = subprocess.run([*COMMAND, *command.split()], preexec_fn=room, capture_output=True)
    assert (done.returncode, b"could not be written" in done.stderr) == (3, True)
    assert (kept.read_text(), len(list(tmp_path.iterdir()))) == ("as it was", 2)


INTERRUPT_AT_IMPORT = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
module = sys.argv.pop(1)
sys.addaudithook(lambda event, held: event == "import" and held[0] == module
    and signal.raise_signal(signal.SIGINT))
"""


@pytest.mark.parametrize("module", ["logging", "typer", "numpy._core._multiarray_umath", "numba"])
def test_an_early_ctrl_c_ends_quietly(tmp_path, module):
    command = [sys.executable, "-c", INTERRUPT_AT_IMPORT + COMMAND[-1], module]
    done = subprocess.run([*command, "generate", "lab", "--out", tmp_path], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (130, False)


@pytest.mark.parametrize("command", ["", "preview", "export", "bench faults"])
def test_help_shows_no_value_after_a_flag(cli, command):
    status, out, _ = cli(*command.split(), "--help")
    assert (status, "--help" in out, "bool" in out.lower()) == (0, True, False)


def test_a_preview_at_full_size_is_the_frame_itself(cli, tmp_path):
    size = "--set", "camera.width=2000", "--set", "camera.height=30", "--seed", 0
    assert cli("preview", "lab", *size, "--full-size", "--out", "frame.png")[0] == 0
    assert cli("generate", "lab", *size, "--frames", 1, "--out", "run")[0] == 0
    assert np.array_equal(Image.open(tmp_path / "frame.png"), open_release("run")[0].image)
