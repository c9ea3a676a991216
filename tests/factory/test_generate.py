import dataclasses
import fcntl
import json
import shutil
from contextlib import ExitStack

import numpy as np
import pytest
import toys
from threadpoolctl import threadpool_limits
from toy_runs import flip_a_bit, manifest, toy, tree

from framegate.factory import generate, load_config, open_release, verify
from framegate.factory.config.identity import identity_of
from framegate.factory.run import batch, seeding
from framegate.factory.run.generating import RunRefusedError
from framegate.factory.store.writing import writing
from framegate.gate import clauses
from framegate.gate.clause import PooledClause, Tolerance
from framegate.gate.errors import InputError, RefusedError, UnfinishedError
from framegate.renderer import StreetRenderer


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    toy(folder)
    return folder


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def failures(outcome):
    found = {}
    for result in (result for verdict in outcome.refused for result in verdict.failures):
        found.setdefault(result.clause, []).extend(result.frames)
    return found


def test_a_release_holds_exactly_the_sealed_files(whole):
    seal = json.loads((whole / "release.json").read_text())
    assert set(tree(whole)) == {*seal["files"], "release.json"}
    assert [(b["first"], b["stop"]) for b in seal["batches"]] == [(0, 20), (20, 40), (40, 50)]
    assert sorted(path.name for path in whole.glob(".*")) == []


def test_frames_do_not_depend_on_batches_or_length(whole, tmp_path):
    toy(tmp_path, {"batch_size": 7}, frames=33)
    assert manifest(tmp_path) == manifest(whole)[:33]


def test_siblings_share_a_scene_and_a_split_across_batches(tmp_path):
    toy(tmp_path, {"siblings": 3})
    rows = manifest(tmp_path)
    assert len({(row["frame"] // 3, row["scene_seed"], row["split"]) for row in rows}) == 17
    assert len({row["scene_seed"] for row in rows}) == 17
    assert len({row["look_seed"] for row in rows} | {row["sensor_seed"] for row in rows}) == 100


def test_running_again_changes_nothing(whole, copy):
    outcome = toy(copy)
    assert (outcome.passed, outcome.made, tree(copy)) == (True, 0, tree(whole))


def test_an_extension_keeps_the_short_batch(whole, copy, tmp_path):
    toy(copy, frames=75)
    toy(tmp_path / "once", frames=75)
    assert manifest(copy) == manifest(tmp_path / "once")
    after = tree(copy)
    assert all(after[n] == held for n, held in tree(whole).items() if n.startswith("released/"))
    assert "released/batch-000000000050/verdict.json" in after
    assert verify(copy).passed
    with pytest.raises(InputError, match="never shrinks"):
        toy(copy)


def test_another_identity_is_refused_with_the_difference(whole, copy):
    with pytest.raises(InputError) as refusal:
        toy(copy, {"seed": 8, "sensor.blur_px": 0.72, "renderer.noise": 3}, renderer="toys:Slow")
    for difference in (
        "seed: 7 there, 8 here",
        "sensor.blur_px: 0.7 there, 0.72 here",
        "renderer.noise: 2.0 there, 3.0 here",
        "--renderer: toys:Toy there, toys:Slow here",
    ):
        assert difference in str(refusal.value)
    with pytest.raises(InputError, match=r"blur_px: 0.7 there, \{'uniform': \[0.4, 0.8\]\} here"):
        toy(copy, {"sensor.blur_px": {"uniform": [0.4, 0.8]}})
    assert tree(copy) == tree(whole)


def test_identity_follows_content_and_not_spelling(tmp_path):
    def identity(things, name, height):
        (tmp_path / name).write_text(f"v 0 0 0\nv 1 0 1\nv 0 {height} 1\nf 1 2 3\n")
        asset = {"file": str(tmp_path / name), "label": "car", "length_m": 4}
        config = load_config("lab", {"scene.things": things, "scene.assets.a": asset})
        return identity_of(config, "")

    one = identity({"x": {"count": 1}, "y": {}}, "a.obj", 1)
    assert one == identity({"y": {}, "x": {"count": 1.0}}, "b.obj", 1)
    assert one != identity({"x": {"count": 1}, "y": {}}, "a.obj", 2)


@pytest.mark.parametrize(("change", "sign"), [("all", "golden frame"), ("rows", "made again")])
def test_an_installation_that_drifted_adds_nothing(tmp_path, monkeypatch, change, sign):
    toy(tmp_path, renderer="toys:Changing")
    before = tree(tmp_path)
    monkeypatch.setenv("TOY_CHANGE", change)
    with pytest.raises(RefusedError, match=f"no longer makes the same frames.*{sign}"):
        toy(tmp_path, renderer="toys:Changing", frames=90)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("name", ["notes.txt", "run.json"])
def test_a_folder_that_holds_something_else_is_left_alone(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    for out in (tmp_path, tmp_path / name, tmp_path / name / "inside"):
        with pytest.raises(InputError, match=name):
            toy(out)
    assert tree(tmp_path) == {name: b'{"mine": 1}'}


def test_nothing_is_written_through_a_link(copy, tmp_path):
    shutil.move(copy / "released", tmp_path / "elsewhere")
    (copy / "released").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="is a link"):
        toy(copy, frames=90)


def test_of_two_runs_on_one_folder_the_second_loses(whole, copy):
    with writing(copy) as writer:
        with pytest.raises(InputError, match="another framegate"):
            toy(copy, frames=90)
        assert writer.staging.is_dir()
    assert tree(copy) == tree(whole)


def test_a_lock_on_a_file_that_its_last_holder_has_just_removed_does_not_count(copy, monkeypatch):
    """One run opens the file, the last holder removes it, and another run takes a new one."""
    flock, second = fcntl.flock, ExitStack()

    def late(*arguments):
        monkeypatch.setattr(fcntl, "flock", flock)
        (copy / ".lock").unlink()
        second.enter_context(writing(copy))
        flock(*arguments)

    monkeypatch.setattr(fcntl, "flock", late)
    with second, pytest.raises(InputError, match="another framegate"), writing(copy):
        pass


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("name", ["train.parquet", "manifest.parquet", "verdict.json", "."])
def test_a_damaged_batch_is_made_again(whole, copy, name, sealed):
    path = copy / "released/batch-000000000020" / name
    shutil.rmtree(path) if name == "." else flip_a_bit(path)
    if not sealed:
        (copy / "release.json").unlink()
    assert toy(copy).made == 20
    assert tree(copy) == tree(whole)


def test_a_damaged_batch_is_not_replaced_by_other_frames(tmp_path, monkeypatch):
    toy(tmp_path, renderer="toys:Changing", frames=20)
    flip_a_bit(tmp_path / "released/batch-000000000000/train.parquet")
    before = tree(tmp_path)
    monkeypatch.setenv("TOY_CHANGE", "rows")
    with pytest.raises(RefusedError, match="other frames than its manifest"):
        toy(tmp_path, renderer="toys:Changing", frames=20)
    assert tree(tmp_path) == before


def test_a_damaged_library_and_seal_are_made_again(tmp_path):
    generate("lab", tmp_path, frames=5)
    before = tree(tmp_path)
    flip_a_bit(min(tmp_path.glob("library/*.npz")))
    flip_a_bit(tmp_path / "release.json")
    generate("lab", tmp_path, frames=5)
    assert tree(tmp_path) == before


def test_an_edited_datasheet_is_kept(copy):
    (copy / "README.md").write_text("my words")
    toy(copy, frames=60)
    assert [path.read_text() for path in copy.glob("quarantine/edited-*")] == ["my words"]


def test_a_refusal_stops_the_run_and_stands(tmp_path, monkeypatch):
    with pytest.raises(RunRefusedError) as refusal:
        toy(tmp_path, renderer="toys:Stale")
    for part in ("dup failed on frame 25", "1 against a limit of 0", "framegate show"):
        assert part in str(refusal.value)
    kept = tree(tmp_path)
    assert {name.split("/")[1] for name in kept if "released/" in name} == {"batch-000000000000"}
    assert "quarantine/batch-000000000020/frame-000000000025.png" in kept
    assert "release.json" not in kept

    monkeypatch.setattr(toys.Stale, "render", toys.Toy.render)
    with pytest.raises(RunRefusedError, match="dup failed on frame 25"):
        toy(tmp_path, renderer="toys:Stale")
    outcome = toy(tmp_path, renderer="toys:Stale", keep_going=True)
    assert (outcome.passed, outcome.made) == (False, 10)
    assert [verdict.passed for verdict in outcome.verdicts()] == [True, False, True]


def test_a_batch_that_fills_a_gap_is_joined_with_later_ones(tmp_path, monkeypatch):
    toy(tmp_path, renderer="toys:Stale", keep_going=True)
    shutil.rmtree(tmp_path / "quarantine")

    def render(self, seeds):
        return toys.Toy.render(self, toys.seeds_of(45) if toys.frame_number(seeds) == 25 else seeds)

    monkeypatch.setattr(toys.Stale, "render", render)
    for _ in range(2):
        with pytest.raises(RefusedError, match="frame 45 has the image of frame 25"):
            toy(tmp_path, renderer="toys:Stale")
    assert not (tmp_path / "release.json").exists()


def test_a_run_level_failure_names_the_range_and_survives_a_resume(tmp_path, monkeypatch):
    at_most_45 = PooledClause(
        "count",
        "A run has few frames.",
        frozenset(),
        Tolerance(45, "frames", "this test"),
        lambda evidence: np.array([len(evidence.stack)], float),
        lambda tally, _: (tally[0], ""),
    )
    monkeypatch.setattr(clauses, "FOR_ALL_FRAMES", (at_most_45,))
    toy(tmp_path, frames=40)
    message = "count failed on the run so far, frames 0 to 49: measured 50 against a limit of 45"
    with pytest.raises(RunRefusedError, match=message):
        toy(tmp_path)
    assert len(open_release(tmp_path)) == 40


def test_a_quiet_sensor_may_repeat_an_image_and_the_seal_counts_it(tmp_path):
    config = load_config("lab-naive", {"siblings": 3, "batch_size": 4})
    outcome = generate(config, tmp_path, frames=9, workers=1)
    images = len({row["image_digest"] for row in manifest(tmp_path)})
    assert outcome.repeats == open_release(tmp_path).release.seal.repeats == 9 - images >= 6
    assert verify(tmp_path, 0).passed


def test_replay_refuses_an_unseeded_renderer(tmp_path):
    outcome = toy(tmp_path, {"batch_size": 50}, renderer="toys:Unseeded", keep_going=True)
    assert len(failures(outcome)["replay"]) == 29


def test_the_gate_judges_what_was_stored(tmp_path, monkeypatch):
    def reversed_labels(stack, *arguments):
        maps = stack.maps | {"instance": stack.maps["instance"][::-1].copy()}
        return table_of(dataclasses.replace(stack, maps=maps), *arguments)

    table_of = batch.table_of
    monkeypatch.setattr(batch, "table_of", reversed_labels)
    found = failures(toy(tmp_path, keep_going=True))
    assert len(found["integrity"]) > 20
    assert set(found["label"]) == set(found["integrity"])


def test_a_file_that_cannot_be_read_back_is_refused(tmp_path, monkeypatch):
    def write_and_cut(path, *arguments):
        write_manifest(path, *arguments)
        path.with_name("test.parquet").write_bytes(b"PAR1")

    write_manifest = batch.write_manifest
    monkeypatch.setattr(batch, "write_manifest", write_and_cut)
    with pytest.raises(RunRefusedError, match=r"integrity(.|\n)*test\.parquet cannot be read"):
        toy(tmp_path)


def test_lineage_refuses_a_training_scene_in_the_test_split(tmp_path, monkeypatch):
    def reusing(config, first, stop):
        rows = seeding.plan_rows(config, first, stop)
        test, train = (np.flatnonzero(rows.split == code)[0] for code in (0, 1))
        rows.scene_seed[test] = rows.scene_seed[train]
        reused.append(rows.frame[test])
        return rows

    reused = []
    monkeypatch.setattr(batch, "plan_rows", reusing)
    assert failures(toy(tmp_path, keep_going=True)) == {"lineage": reused}


FLAWS = {
    "depth_mm is missing": lambda frame: vars(frame).update(depth_mm=None),
    "image is (24, 96, 3) float32": lambda f: vars(f).update(image=f.image.astype("f4")),
    "instance is (96, 24) uint16": lambda f: vars(f).update(instance=f.instance.T),
    "camera intrinsics is missing": lambda frame: vars(frame).update(camera=None),
    "objects is a list": lambda frame: vars(frame).update(objects=[]),
    "objects has other columns": lambda f: vars(f).update(objects=f.objects[["instance", "box"]]),
    "record is missing": lambda frame: vars(frame).update(record=None),
    "record table things is a str": lambda frame: frame.record.update(things=""),
}


@pytest.mark.parametrize("golden_too", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("problem", FLAWS)
def test_a_field_that_is_not_as_promised_refuses_the_batch(tmp_path, problem, golden_too):
    class Flawed(StreetRenderer):
        def render(self, seeds):
            frame = super().render(seeds)
            if golden_too or seeds.sensor == third:
                FLAWS[problem](frame)
            return frame

    third = seeding.stream_start(load_config("lab").seed, "sensor") + 3
    outcome = generate("lab", tmp_path, frames=4, renderer=Flawed, workers=1, keep_going=True)
    assert failures(outcome)["fields"] == ([0, 1, 2, 3] if golden_too else [3])
    (message,) = outcome.refusals()
    assert problem.split()[0] in message if golden_too else f"frame 3: {problem}" in message


def test_a_renderer_may_reuse_its_buffers(whole, tmp_path):
    class Thrifty(toys.Toy):
        kept = None

        def render(self, seeds):
            frame = super().render(seeds)
            self.kept = self.kept or frame
            for name in ("image", "depth_mm", "instance", "semantic"):
                getattr(self.kept, name)[:] = getattr(frame, name)
            self.kept.camera.world_from_camera[:] = frame.camera.world_from_camera
            self.kept.objects = frame.objects
            return self.kept

    toy(tmp_path, renderer=Thrifty, workers=2)
    assert manifest(tmp_path) == manifest(whole)


def test_a_renderer_cannot_change_what_is_declared(tmp_path):
    class Forgetful(StreetRenderer):
        def __init__(self, program):
            name, things = next(iter(program.scene.things.items()))
            program.scene.things[name] = type(things).model_validate(
                things.model_dump() | {"scale": 0.5}
            )
            super().__init__(program)

    outcome = generate("lab", tmp_path, frames=8, renderer=Forgetful, workers=1, keep_going=True)
    assert not outcome.passed


def test_a_renderer_that_raises_is_named_with_its_frame(tmp_path):
    message = r"toys:Raising failed on frame 25, Seeds.*KeyError: 'no such texture' .*toys\.py:\d+"
    with pytest.raises(UnfinishedError, match=message):
        toy(tmp_path, renderer="toys:Raising")
    assert len(open_release(tmp_path, partial=True)) == 20


@pytest.mark.parametrize(
    ("renderer", "settings", "message"),
    [
        ("toys", {}, "module:Class"),
        ("no_such_module:A", {}, "cannot be imported"),
        ("toys:Nothing", {}, "has no class Nothing"),
        ("builtins:id", {}, "has no method render"),
        ("toys:Toy", {"renderer.nois": 1}, "renderer.nois: unknown key; did you mean noise"),
        (None, {"renderer.noise": 1}, "name the plug-in with --renderer"),
    ],
)
def test_a_bad_plug_in_is_refused_before_anything_is_written(tmp_path, renderer, settings, message):
    with pytest.raises(InputError, match=message):
        toy(tmp_path / "out", settings, renderer=renderer)
    assert not (tmp_path / "out").exists()


def test_a_verdict_does_not_depend_on_the_threads_of_blas(tmp_path):
    for threads in (1, 3):
        with threadpool_limits(threads):
            generate("lab", tmp_path / str(threads), frames=100)
    assert tree(tmp_path / "1") == tree(tmp_path / "3")
