"""A release opened by other tools, with no help from framegate."""

import io
import json
import shutil

import duckdb
import mlcroissant
import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from ruamel.yaml import YAML
from toy_runs import toy

from framegate.factory import load_config, open_release
from framegate.factory.config.identity import identity_of
from framegate.factory.store.release import Release

AWKWARD = '</code><script>alert(1)</script> [a](http://b.invalid) | *c* `d` "é🙂"\n---\n# e\n```\n'


@pytest.fixture
def load_dataset(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda folder: datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache")


def parts_of(folder):
    """The datasheet's header as data, and its body as Markdown's tokens."""
    header, body = (folder / "README.md").read_text("utf-8")[4:].split("\n---\n", 1)
    return YAML(typ="safe").load(header), MarkdownIt().enable("table").parse(body)


def test_hugging_face_loads_the_splits_with_decoded_images(tilted_street, load_dataset):
    dataset = load_dataset(tilted_street)
    assert sorted(dataset) == ["test", "train", "validation"]
    for split, rows in dataset.items():
        for row, frame in zip(rows, open_release(tilted_street, split), strict=True):
            assert np.array_equal(row["image"], frame.image)
            assert [one["box"] for one in row["objects"]] == frame.objects["box"].tolist()


def test_hugging_face_never_serves_a_release_that_was_extended_or_replaced(tmp_path, load_dataset):
    run = tmp_path / "run"
    for frames in (20, 50):
        toy(run, frames=frames)
        assert sum(load_dataset(run).num_rows.values()) == frames
    shutil.rmtree(run)
    toy(run, seed=8)
    assert np.array_equal(load_dataset(run)["test"][0]["image"], open_release(run, "test")[0].image)


def test_duckdb_queries_the_objects(tilted_street):
    files = str(tilted_street / "released/*/train.parquet")
    query = """select o.label, count(*) from (select unnest(objects) as o from read_parquet(?))
               where o.visible group by 1"""
    rows = np.concatenate([frame.objects for frame in open_release(tilted_street, "train")])
    labels, counts = np.unique(rows["label"][rows["visible"]], return_counts=True)
    assert sorted(duckdb.execute(query, [files]).fetchall()) == list(
        zip(labels, counts, strict=True)
    )


def test_mlcroissant_validates_the_metadata_and_reads_the_frames(tilted_street):
    dataset = mlcroissant.Dataset(tilted_street / "croissant.json")
    assert not dataset.metadata.issues.errors
    records = sorted(dataset.records("train"), key=lambda record: record["train/frame"])
    for record, frame in zip(records, open_release(tilted_street, "train"), strict=True):
        assert np.array_equal(record["train/image"], frame.image)
        boxes = [one["train/objects/box"] for one in record["train/objects"]]
        assert boxes == frame.objects["box"].tolist()


def test_hugging_face_and_duckdb_read_clips_and_a_rig(small_drive, load_dataset):
    frames = open_release(small_drive)
    for row, frame in zip(load_dataset(small_drive)["train"], frames, strict=True):
        right = Image.open(io.BytesIO(row["rig"]["right"]["image"]["bytes"]))
        assert np.array_equal(right, frame.rig["right"].image)
        points = [point["position_m"] for point in row["rig"]["lidar"]["points"]]
        assert points == frame.rig["lidar"].points_m.tolist()
    query = """select clip, step, len(rig.lidar.points)
               from read_parquet(?) a join read_parquet(?) b using (frame) order by frame"""
    files = [str(small_drive / f"released/*/{name}.parquet") for name in ("train", "manifest")]
    due = [(*divmod(n, 3), len(frame.rig["lidar"].points)) for n, frame in enumerate(frames)]
    assert duckdb.execute(query, files).fetchall() == due


def test_mlcroissant_reads_clips_and_a_rigs_images(small_drive):
    dataset = mlcroissant.Dataset(small_drive / "croissant.json")
    assert not dataset.metadata.issues.errors
    for record, frame in zip(dataset.records("train"), open_release(small_drive), strict=True):
        assert np.array_equal(record["train/rig/right/image"], frame.rig["right"].image)
    steps = [(one["manifest/clip"], one["manifest/step"]) for one in dataset.records("manifest")]
    assert steps == [divmod(number, 3) for number in range(9)]


def test_the_datasheet_describes_clips_and_sensors(small_drive, tmp_path):
    text = (small_drive / "README.md").read_text()
    assert "3 clips of 3 steps, at 10 steps a second" in text and "gives one clip," in text
    assert "| `rig.right` | a camera of 128x72" in text and "| `rig.lidar` | a spinning" in text
    (config,) = (token.content for token in parts_of(small_drive)[1] if token.info == "yaml")
    (tmp_path / "again.yaml").write_text(config)
    header, again = Release(small_drive).header, load_config(tmp_path / "again.yaml")
    assert identity_of(again, header.renderer, header.generator) == header.identity


def test_the_datasheet_lists_every_clause_and_no_licence(tilted_street):
    text = (tilted_street / "README.md").read_text()
    ran, skipped = text.split("## Clauses run")[1].split("## Clauses skipped")
    for result in Release(tilted_street).batch(0).verdict().results:
        assert f"| {result.clause} |" in (skipped if result.status == "skipped" else ran)
    assert "| normals | 2 | needs normal |" in skipped
    assert "license" not in parts_of(tilted_street)[0] and "Licence:" not in text
    assert "license" not in json.loads((tilted_street / "croissant.json").read_text())


def test_the_datasheets_config_is_the_runs(tilted_street, tmp_path):
    (config,) = (token.content for token in parts_of(tilted_street)[1] if token.info == "yaml")
    (tmp_path / "again.yaml").write_text(config)
    header, again = Release(tilted_street).header, load_config(tmp_path / "again.yaml")
    assert identity_of(again, header.renderer, header.generator) == header.identity


def test_users_text_stays_text_in_the_datasheet(tmp_path, load_dataset):
    settings = {"licence": AWKWARD, "renderer.marker": AWKWARD, "splits": {"no": 0.5, "on": 0.5}}
    run = toy(tmp_path / "run", settings).folder
    header, tokens = parts_of(run)
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} <= {"text", "code_inline", "softbreak"}
    assert not any(token.type in ("html_block", "hr") for token in tokens)
    assert f"Licence: {' '.join(AWKWARD.split())}" in [token.content for token in inline]
    assert (
        header["license"] == json.loads((run / "croissant.json").read_text())["license"] == AWKWARD
    )
    assert sorted(load_dataset(run)) == ["no", "on"]
