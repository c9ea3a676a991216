"""Releases that earlier versions wrote, in stored/format-N. They are never made again.

Beside each is what stored_values.py printed for it under the code that wrote it. stored/sources
has their configs; `amended` is toy.yaml under the plug-in toys:Coarse.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from edited_source import CATALOGUE, KNOBS, MANIFEST_COLUMN, NEXT_GENERATOR, python_with
from stored_values import read_values, values_of
from toy_runs import TOY, flip_a_bit, tree

from framegate.factory import export, generate, load_config, open_release, verify
from framegate.factory.run import batch, seeding
from framegate.renderer.classes import ROAD_USERS
from framegate.renderer.data.archives import digest_of, read_arrays

HERE = Path(__file__).parent
FORMAT_1 = HERE / "stored/format-1"
STORED = sorted(path.parent for path in HERE.glob("stored/format-*/*/run.json"))
each_release = pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)


@each_release
def test_every_value_reads_back_the_same(folder):
    assert read_values(folder.with_suffix(".txt")).items() <= values_of(folder).items()
    for path in folder.glob("library/*.npz"):
        assert digest_of(read_arrays(path)) == path.stem


def test_format_1_gets_the_classes_and_names_that_it_did_not_store():
    frames = open_release(FORMAT_1 / "siblings")
    things = frames.draws["things"]
    labels = frames[0].objects["label"]
    assert [frames.classes[label] for label in labels] == ["rider", "bicycle", "car"]
    assert [
        (list(things.groups)[int(row["group"])], things.names["model"][int(row["model"])])
        for row in frames[0].record["things"]
    ] == [("scene.things.cyclists", "cyclist"), ("scene.things.vans", "van")]
    assert things.groups["scene.things.vans"]["along_m"] == {"uniform": [9, 12]}
    wedges = open_release(FORMAT_1 / "asset")
    (wedge,) = wedges[0].record["things"]
    assert wedges.draws["things"].names["model"][int(wedge["model"])] == "wedge"


@each_release
def test_it_is_intact_and_the_message_names_the_version_that_replays_it(cli, folder):
    status, out, _ = cli("verify", folder, "--json")
    found = json.loads(out)
    assert (status, found["intact"], found["remade"], found["generator"]) == (0, True, None, 1)
    if folder.name != "amended":
        status, out, _ = cli("verify", folder, "--replay", "all")
        assert (status, "only generator 1 (framegate 0.1.0) replays" in out) == (0, True)


def test_damage_is_still_found(tmp_path):
    copy = shutil.copytree(FORMAT_1 / "siblings", tmp_path / "copy")
    flip_a_bit(copy / "released/batch-000000000000/train.parquet")
    assert (verify(copy).passed, verify(copy).intact) == (False, False)


def test_a_plug_in_replays_whichever_generator_stored_its_frames():
    found = verify(FORMAT_1 / "amended", "all", renderer="toys:Toy")  # not the one that made it
    assert (found.intact, found.remade, found.differing) == (True, False, list(range(20, 40)))


def test_another_generator_adds_nothing_and_says_which_can(cli, tmp_path):
    copy = shutil.copytree(FORMAT_1 / "siblings", tmp_path / "copy")
    for command in (
        ("generate", HERE / "stored/sources/siblings.yaml", "--out", copy, "--frames", 9),
        ("protocol", "amend", copy, "--set", "ground=5", "--reason", "a test"),
    ):
        status, _, errors = cli(*command)
        assert (status, "(framegate 0.1.0) replays or extends it" in errors) == (2, True)
    assert tree(copy) == tree(FORMAT_1 / "siblings")


def test_the_amendment_is_still_told(cli):
    assert "The road may be 10 cm out." in cli("protocol", "log", FORMAT_1 / "amended")[1]


def test_an_image_that_format_1_has_in_two_splits_is_named_and_exported_in_one(tmp_path):
    assert verify(FORMAT_1 / "noiseless").in_two_splits == [2, 3, 5]
    summary = export(FORMAT_1 / "noiseless", "yolo", tmp_path / "out")
    assert (summary["splits"], summary["releases"][0]["withheld"]) == ({"train": 5}, 3)


def test_an_old_release_and_a_new_one_export_together(tmp_path):
    new = generate(load_config(TOY), tmp_path / "new", renderer="toys:Toy", workers=1).folder
    summary = export([FORMAT_1 / "amended", new], "coco", tmp_path / "out")
    assert [release["generator"] == 1 for release in summary["releases"]] == [True, False]
    assert summary["options"]["classes"] == tuple(ROAD_USERS)  # format 1 counts no signs


USE = """
import contextlib, io, sys
from pathlib import Path
from framegate.factory.cli.app import build_app
from stored_values import values_of

def run(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert not build_app()(list(map(str, arguments)), standalone_mode=False), arguments
    return out.getvalue()

for number, folder in enumerate(map(Path, sys.argv[1:])):
    print(values_of(folder))
    run("verify", folder)
    run("show", folder, 0, "--out", f"out/{number}.png")
    run("report", folder, "--out", f"out/{number}.html")
    for format in ("coco", "yolo", "kitti", "cityscapes", "webdataset"):
        if folder.name != "amended" or format != "kitti":
            run("export", folder, "--format", format, "--out", f"out/{number}-{format}")
    if folder.name == "amended":
        print(run("exam", folder, "--on", folder, "--on-split", "test", "--json"))
"""


@pytest.mark.slow
def test_a_later_catalogue_changes_nothing_that_is_read_drawn_or_exported(tmp_path):
    """Two later versions use the stored releases and one of today's. Only one has the edits."""
    config = load_config("lab", {"labels.normals": True}, frames=12)
    releases = [*STORED, generate(config, tmp_path / "today", workers=1).folder]
    results = []
    for name, edits in ("same", []), ("edited", KNOBS + CATALOGUE + MANIFEST_COLUMN):
        done = python_with(edits + NEXT_GENERATOR, tmp_path / name)("-c", USE, *releases)
        assert done.returncode == 0, done.stderr
        results.append((done.stdout, tree(tmp_path / name / "out")))
    assert results[0] == results[1]


def test_a_manifest_with_more_columns_than_this_version_writes_is_read_whole(tmp_path, monkeypatch):
    def with_step(*arguments):
        rows = seeding.plan_rows(*arguments)
        rows.more["step"] = rows.frame % 3
        return rows

    with monkeypatch.context() as later:
        later.setattr(batch, "plan_rows", with_step)
        generate("lab", tmp_path, frames=7, workers=1)
    assert verify(tmp_path).remade
    np.testing.assert_array_equal(open_release(tmp_path).manifest["step"], np.arange(7) % 3)
