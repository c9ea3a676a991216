import os
import shutil

import pytest
from toy_runs import flip_a_bit, toy, tree

from framegate.factory import open_release, verify
from framegate.gate.errors import InputError


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    toy(folder, renderer="toys:Changing", frames=30)
    return folder


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "copy")


def test_a_whole_release_passes_and_is_left_as_it_was(whole, copy):
    found = verify(copy, "all", renderer="toys:Changing")
    assert (found.passed, found.frames, found.replayed) == (True, 30, 30)
    assert verify(copy, 7, renderer="toys:Changing").replayed == 7
    assert tree(copy) == tree(whole)


DAMAGE = {
    "missing": os.remove,
    "truncated": lambda path: os.truncate(path, path.stat().st_size - 1),
    "altered": flip_a_bit,
    "a pipe": lambda path: (path.unlink(), os.mkfifo(path)),
}


@pytest.mark.parametrize("how", DAMAGE)
def test_damage_to_any_file_is_named_and_is_not_taken_for_drift(whole, copy, how):
    for name, content in tree(whole).items():
        DAMAGE[how](copy / name)
        found = verify(copy, 3, renderer="toys:Changing")
        named = [damage["file"] for damage in found.damaged] or found.unsealed[0].split()[:1]
        assert (found.passed, named, found.drift) == (False, [name], [])
        (copy / name).unlink(missing_ok=True)
        (copy / name).write_bytes(content)


@pytest.mark.parametrize("name", ["x.txt", "released/x", "released/batch-000000000000/x.parquet"])
def test_an_extra_file_is_named(copy, name):
    (copy / name).touch()
    assert [damage["file"] for damage in verify(copy).damaged] == [name]


@pytest.mark.parametrize("change", ["all", "rows"])
def test_drift_is_not_taken_for_damage(whole, monkeypatch, change):
    monkeypatch.setenv("TOY_CHANGE", change)
    found = verify(whole, 5, renderer="toys:Changing")
    assert (found.passed, found.damaged, len(found.differing)) == (False, [], 5)
    assert ("golden frame" in found.drift[0]) == (change == "all")


def test_a_release_cannot_name_code_to_run(whole, monkeypatch):
    monkeypatch.setenv("TOY_CHANGE", "all")  # so that running it would show
    found = verify(whole)
    assert (found.passed, found.replayed) == (True, 0)
    assert "name it with --renderer" in found.replay
    with pytest.raises(InputError, match="name it with --renderer"):
        verify(whole, "all")


def test_a_refused_run_does_not_pass(tmp_path):
    toy(tmp_path, renderer="toys:Stale", keep_going=True)
    found = verify(tmp_path, 30, renderer="toys:Stale")
    assert (found.passed, found.damaged, found.replayed) == (False, [], 30)
    assert "quarantine/batch-000000000020 was refused" in found.unsealed


def test_a_newer_format_is_refused_clearly(copy):
    header = copy / "run.json"
    header.write_text(header.read_text().replace('"format": 1', '"format": 2'))
    for use in (verify, open_release, toy):
        with pytest.raises(InputError, match=r"format 2, which is newer.*upgrade"):
            use(copy)


def test_against_finds_scenes_and_images_across_splits(whole, tmp_path):
    halves = {"splits": {"train": 0.4, "test": 0.6}}
    for name, settings in {
        "resplit": halves,
        "renoised": halves | {"renderer.noise": 3},
        "reseeded": halves | {"seed": 8},
        "same": {},
    }.items():
        toy(tmp_path / name, settings, frames=30)
    ours, theirs = (
        set(open_release(folder, split).manifest["frame"].to_pylist())
        for folder, split in ((whole, "train"), (tmp_path / "resplit", "test"))
    )
    moved = sorted(ours & theirs)
    assert moved

    def leaks(name):
        found = verify(whole, against=tmp_path / name)
        across = [shared for shared in found.shared if shared["split"] != shared["other_split"]]
        assert found.passed == (not across)
        return {shared["kind"]: shared["frames"] for shared in across}

    assert leaks("resplit") == {"scenes": moved, "images": moved}
    assert leaks("renoised") == {"scenes": moved}
    assert leaks("reseeded") == leaks("same") == {}
