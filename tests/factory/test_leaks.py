"""No scene and no image lies in two splits, of one release or of two."""

import json
import shutil
from collections import defaultdict
from functools import partial

import numpy as np
import pyarrow.parquet as pq
import pytest
from toy_runs import flip_a_bit, manifest, tree

from framegate.factory import export, generate, load_config, open_release, verify
from framegate.factory.protocol.amending import amend_run
from framegate.factory.reports.report.summary import summary_of
from framegate.factory.run.seeding import plan_rows
from framegate.factory.store.parquet import FrameFile
from framegate.factory.store.release import Release
from framegate.gate.errors import RefusedError
from framegate.renderer import StreetRenderer


def splits_by_image(folder):
    found = defaultdict(set)
    for split in ("train", "test"):
        for frame in open_release(folder, split):
            found[frame.image.tobytes()].add(split)
    return found


@pytest.mark.slow
def test_lab_naive_generates_with_no_image_in_two_splits(cli, tmp_path):
    status, out, _ = cli("generate", "lab-naive", "--out", "run", "--workers", 1, "--json")
    outcome = json.loads(out)
    assert (status, outcome["withheld"] + sum(outcome["splits"].values())) == (0, 2000)
    assert 0 < outcome["withheld"] < 200 < outcome["splits"]["test"]
    assert {len(splits) for splits in splits_by_image(tmp_path / "run").values()} == {1}


FEW_SCENES = {
    "scene.things.pedestrians": None,
    "scene.things.vehicles.along_m": {"choice": {18: 1, 21: 1, 24: 1, 27: 1, 30: 1}},
    "splits": {"train": 0.5, "test": 0.5},
}


def few_scenes(folder, batch_size=10, frames=40, **options):
    config = load_config("lab-naive", FEW_SCENES | {"batch_size": batch_size}, seed=1)
    return generate(config, folder, frames=frames, workers=1, **options)


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    return few_scenes(tmp_path_factory.mktemp("few") / "run")


def test_the_first_split_to_have_an_image_keeps_it_and_nothing_else_is_withheld(few):
    config = load_config("lab-naive", FEW_SCENES, seed=1)
    rows, renderer, owners = plan_rows(config, 0, 40), StreetRenderer(config.program), {}
    images = [renderer.render(seeds).image.tobytes() for seeds in rows.seeds()]
    kept = [n for n in range(40) if owners.setdefault(images[n], rows.split[n]) == rows.split[n]]
    frames = open_release(few.folder)
    assert frames.manifest["frame"].to_pylist() == kept
    assert [frame.image.tobytes() for frame in frames] == [images[n] for n in kept]
    assert [frames[at].image.tobytes() for at in range(len(kept))] == [images[n] for n in kept]
    assert few.withheld == 40 - len(kept) > 10
    stored = (pq.read_table(path)["frame"] for path in few.folder.glob("released/*/t*.parquet"))
    assert sorted(np.concatenate(list(stored))) == kept


def test_what_is_withheld_does_not_depend_on_batches_or_on_stopping(few, tmp_path):
    few_scenes(tmp_path, batch_size=1, frames=15)
    assert few_scenes(tmp_path, batch_size=7).withheld == few.withheld
    assert manifest(tmp_path) == manifest(few.folder)
    assert verify(tmp_path, "all").remade
    assert summary_of(tmp_path).state == "passed"


def test_every_command_takes_a_run_that_withheld_frames(cli, few, tmp_path):
    kept = open_release(few.folder).manifest["frame"].to_pylist()
    assert verify(few.folder).frames == verify(few.folder).replayed == len(kept)
    assert sum(export(few.folder, "coco", tmp_path / "out")["splits"].values()) == len(kept)
    assert "replay is identical" in cli("show", few.folder, kept[-1], "--out", "a.png")[1]
    status, _, errors = cli("show", few.folder, min({*range(40)} - {*kept}), "--out", "a.png")
    assert (status, "was withheld" in errors) == (2, True)
    assert f"{few.withheld} more were withheld" in (few.folder / "README.md").read_text()


def test_a_damaged_batch_is_made_again_without_the_same_frames(few, tmp_path):
    copy = shutil.copytree(few.folder, tmp_path / "copy")
    flip_a_bit(copy / "released/batch-000000000020/manifest.parquet")
    assert few_scenes(copy).mended == [20]
    assert tree(copy) == tree(few.folder)


def test_a_frame_that_is_spoilt_while_others_are_taken_out_is_refused(tmp_path, monkeypatch):
    def group(file, number, columns=None):
        rows = read(file, number, columns)
        if file.path.suffix != ".whole":
            return rows
        return rows.take(np.roll(np.arange(len(rows)), 1)).set_column(0, "frame", rows["frame"])

    read = FrameFile.group
    monkeypatch.setattr(FrameFile, "group", group)
    with pytest.raises(RefusedError, match="integrity failed"):
        few_scenes(tmp_path)


def test_a_refused_batch_keeps_its_images_in_case_an_amendment_releases_it(few, tmp_path):
    class Sinking(StreetRenderer):
        def render(self, seeds):
            frame = super().render(seeds)
            frame.objects["range_m"] += 0.05 * (seeds.sensor == first)
            return frame

    first = manifest(few.folder)[0]["sensor_seed"]
    run = partial(few_scenes, tmp_path, renderer=Sinking, keep_going=True)
    (verdict,) = run(frames=20).refused
    assert verdict.to_withhold
    assert len(Release(tmp_path).refused()[0].manifest()) == 10  # a refused batch is kept whole
    run()
    loosened = {result.clause: 2 * result.measured for result in verdict.failures}
    amend_run(tmp_path, loosened, "a test", Sinking)
    assert run().passed
    assert splits_by_image(tmp_path) == splits_by_image(few.folder)


def scenes(source, *settings, **options):
    """By seed, the split of each of a config's first scenes."""
    config = load_config(source, settings, **options)
    rows, names = plan_rows(config, 0, 300), sorted(config.splits)
    return dict(zip(rows.scene_seed.tolist(), (names[code] for code in rows.split), strict=True))


def test_edited_copies_of_a_bundled_config_share_no_scene(cli, tmp_path):
    text, plain = cli("configs", "lab")[1], json.loads(cli("configs", "lab", "--json")[1])
    (tmp_path / "copy.yaml").write_text(text.replace("frames: 2000", "frames: 5"))
    (tmp_path / "dull.yaml").write_text(text.replace("sun: {uniform: [0.2, 1]}", "sun: 0"))
    (tmp_path / "plain.json").write_text(json.dumps(plain))
    (tmp_path / "twins.json").write_text(json.dumps(plain | {"siblings": 2}))
    assert scenes("copy.yaml") == scenes("plain.json") == scenes("lab")
    others = [scenes("dull.yaml"), scenes("twins.json"), scenes("lab", "splits={train: 1}")]
    assert len({*scenes("lab")}.union(*others)) == 300 + sum(map(len, others))


def test_an_inherited_seed_moves_a_files_scenes_and_is_not_shared(tmp_path):
    base, one, other = (tmp_path / f"{name}.yaml" for name in ("base", "one", "other"))
    base.write_text("extends: lab\nseed: 5")
    one.write_text("extends: base.yaml\nsensor: {blur_px: 0.5}")
    other.write_text("extends: base.yaml\nsensor: {blur_px: 0.6}")
    before = scenes(one)
    assert len({*before, *scenes(other), *scenes(base)}) == 900
    base.write_text("extends: lab\nseed: 6")
    assert not before.keys() & scenes(one).keys()


def test_one_written_seed_shares_scenes_only_between_splits_of_one_name(tmp_path):
    (tmp_path / "a.yaml").write_text("extends: lab\nseed: 5\nlook: {light: {day: {sun: 0}}}")
    ours = scenes("lab", seed=5)
    assert scenes(tmp_path / "a.yaml") == scenes("lab", "seed=5") == ours
    for splits in ("{train: 1}", "{test: 1}", "{a: 0.3, test: 0.3, train: 0.4}"):
        theirs = scenes("lab", f"splits={splits}", seed=5)
        shared = ours.keys() & theirs.keys()
        assert shared
        assert all(ours[seed] == theirs[seed] for seed in shared)


def test_a_preview_keeps_its_scenes_while_a_look_is_edited(cli, tmp_path):
    def preview(*options):
        assert cli("preview", "lab", "--frames", 3, "--out", "a.png", *options)[0] == 0
        return (tmp_path / "a.png").read_bytes()

    unseen = ("--set", "labels.visible_min_pixels=3")  # an edit that changes no pixel
    assert preview() == preview(*unseen) == preview("--seed", 0) != preview("--seed", 1)
